//! Every row of a graph's input, with its properties, grouped by source as the matrix is.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Csr, Property};
use crate::error::Result;
use crate::parallel::{self, ROWS_PER_TASK};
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
    /// Whether equal rows count once. They are still here, as finding them would read every column.
    pub is_merged: bool,
}

impl EdgeTable {
    /// Kernels number the entries with ints.
    pub const MOST_ENTRIES: u64 = i32::MAX as u64;

    /// The columns but for the weight.
    pub fn others(&self) -> impl Iterator<Item = &Property> {
        self.columns.iter().enumerate().filter(|&(at, _)| Some(at) != self.weight).map(|(_, column)| column)
    }

    /// Only these entries, which ascend.
    pub fn filtered(&self, entries: &[u32], workspace: &Workspace) -> Result<Self> {
        let filter =
            |it: &Property| Ok(Property::new(it.name.clone(), it.series()?.gathered(entries, workspace)?));
        let rows = Deferred::ready(self.rows.get()?.filtered(entries, workspace)?);
        Ok(Self { rows, columns: self.columns.iter().map(filter).collect::<Result<_>>()?, ..*self })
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

    /// In order, the entries of some rows that differ from all earlier ones in an end or in one of the `columns`.
    pub fn first_entries_of(&self, rows: Range<usize>, columns: &[Column]) -> Vec<u32> {
        let order = |&a: &u32, &b: &u32| {
            let mut orders = columns.iter().map(|column| column.compare(a as usize, b as usize));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        let (mut firsts, mut run) = (Vec::new(), Vec::new());
        for pair in self.pairs(rows) {
            run.extend(pair.start as u32..pair.end as u32);
            run.sort_by(order);
            run.dedup_by(|a, b| order(a, b).is_eq());
            run.sort_unstable();
            firsts.append(&mut run);
        }
        firsts
    }

    /// The same for all rows.
    pub fn first_entries(&self, columns: &[Column]) -> Vec<u32> {
        parallel::map(self.tasks(), |rows| self.first_entries_of(rows, columns)).concat()
    }

    /// The same within a budget.
    pub fn first_entries_within(&self, columns: &[Column], workspace: &Workspace) -> Result<Buffer<u32>> {
        let (mut all, firsts) = (ArrayWriter::growing(), |rows| Ok(self.first_entries_of(rows, columns)));
        let tasks = self.tasks().map(|rows| workspace.monitor.check().map(|()| rows));
        in_order(tasks, firsts, |firsts| all.grow(&firsts, workspace))?;
        all.finish()
    }

    /// Ranges that cover the rows, each with few entries or with one row.
    pub fn tasks(&self) -> impl Iterator<Item = Range<usize>> + Send {
        let mut start = 0;
        std::iter::from_fn(move || {
            let goal = (start < self.rows.len()).then(|| self.rows.offset(start) + ROWS_PER_TASK)?;
            let end = self.rows.list_at(goal).clamp(start + 1, self.rows.len());
            Some(std::mem::replace(&mut start, end)..end)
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
