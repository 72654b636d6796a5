//! Every row of a graph's input, with its properties, grouped by source as the matrix is.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::{Csr, Property};
use crate::error::Result;
use crate::parallel::{ROWS_PER_TASK, pieces};
use crate::pipeline::in_order;
use crate::storage::{ArrayWriter, Buffer, Column, Deferred, Segments, Workspace};

/// The matrix merges rows that agree on their ends and weight. This keeps them apart.
#[derive(Clone)]
pub(crate) struct EdgeTable {
    /// An entry for each row, and for an undirected edge one at each end. Parallel edges are in the input's order.
    pub rows: Deferred<Csr>,
    /// In step with the entries.
    pub columns: Vec<Property>,
    /// Which column is the weight.
    pub weight: Option<usize>,
    /// Whether the user has said that equal rows count once.
    pub is_merged: bool,
}

impl EdgeTable {
    /// Kernels number the entries with ints.
    pub const MOST_ENTRIES: u64 = i32::MAX as u64;

    /// The columns but for the weight.
    pub fn others(&self) -> impl Iterator<Item = &Property> {
        self.columns.iter().enumerate().filter(|&(at, _)| Some(at) != self.weight).map(|(_, column)| column)
    }

    /// Without the rows that equal an earlier one in every column. The work waits until the table is read.
    pub fn merged(&self, workspace: &Arc<Workspace>) -> Self {
        let (table, shared) = (self.clone(), workspace.clone());
        let kept = Deferred::new(move || {
            let columns = table.columns.iter().map(|column| column.values.get().cloned());
            first_entries(table.rows.get()?, &columns.collect::<Result<Vec<_>>>()?, &shared)
        });
        Self { is_merged: true, ..self.filtered(kept, workspace) }
    }

    /// Only the entries that are `kept`, which ascend.
    pub fn filtered(&self, kept: Deferred<Buffer<u32>>, workspace: &Arc<Workspace>) -> Self {
        let filter = |column: &Property| {
            let (all, kept, workspace) = (column.clone(), kept.clone(), workspace.clone());
            let values = Deferred::new(move || {
                Ok(all.series()?.gathered(kept.get()?, &workspace)?.stored_as(&all.ty))
            });
            Property { values, ..column.clone() }
        };
        let (columns, all, workspace) =
            (self.columns.iter().map(filter).collect(), self.rows.clone(), workspace.clone());
        let rows = Deferred::new(move || all.get()?.filtered(kept.get()?, &workspace));
        Self { rows, columns, ..*self }
    }
}

impl Csr {
    /// The entries of some rows, in runs that each join one pair of vertices.
    pub fn pairs(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut end = self.rows.offset(rows.start);
        rows.flat_map(|row| self.row(row).chunk_by(|a, b| a == b)).map(move |run| {
            end += run.len();
            end - run.len()..end
        })
    }

    /// Only the entries that are `kept`, which ascend.
    pub fn filtered(&self, kept: &[u32], workspace: &Workspace) -> Result<Self> {
        let mut neighbors = workspace.array(size_of_val(kept) as u64)?;
        for entries in kept.chunks(ROWS_PER_TASK) {
            neighbors.append(&Vec::from_iter(entries.iter().map(|&entry| self.neighbors[entry as usize])))?;
        }
        let mut before = 0;
        let offset = |row| {
            before +=
                kept[before..].iter().take_while(|&&entry| (entry as usize) < self.rows.offset(row)).count();
            before as u32
        };
        let offsets = workspace.park((0..=self.rows.len()).map(offset).collect())?;
        Ok(Self { rows: Segments::Narrow(offsets), neighbors: neighbors.finish()? })
    }
}

/// In order, the entries that differ from all earlier ones in an end or in one of the `columns`.
pub(crate) fn first_entries(csr: &Csr, columns: &[Column], workspace: &Workspace) -> Result<Buffer<u32>> {
    const ROWS: usize = 1 << 10;
    let order = |&a: &u32, &b: &u32| {
        let mut orders = columns.iter().map(|column| column.compare(a as usize, b as usize));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let firsts = |rows| {
        let (mut firsts, mut run) = (Vec::new(), Vec::new());
        for pair in csr.pairs(rows) {
            run.extend(pair.start as u32..pair.end as u32);
            run.sort_by(order);
            run.dedup_by(|a, b| order(a, b).is_eq());
            run.sort_unstable();
            firsts.append(&mut run);
        }
        Ok(firsts)
    };
    let mut all = ArrayWriter::growing();
    let parts = pieces(0..csr.rows.len(), ROWS).map(|rows| workspace.monitor.check().map(|()| rows));
    in_order(parts, firsts, |firsts| all.grow(&firsts, workspace))?;
    all.finish()
}
