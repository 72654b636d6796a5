//! The edges into some vertices, with all that can be known of them before their sources are finished.

use super::order::Levels;
use crate::cpu::edge_batch::{Direction, EdgeList, EdgeView};
use crate::error::Result;
use crate::kernel::{Edges, eval};
use crate::plan::{EdgeTerm, Expr};
use crate::storage::{Bitmap, Buffer, Column, Csr, Type, Weights, map_weights};

/// A vertex costs about as much as this many edges.
const EDGES_PER_VERTEX: usize = 4;

pub(super) struct Reader<'a> {
    pub edges: Edges<'a>,
    levels: Option<&'a Levels>,
    present_targets: Option<&'a Bitmap>,
    /// `None` if every edge passes that the levels allow.
    test: Option<EdgeView<'a>>,
    view: EdgeView<'a>,
}

pub(super) struct InEdges<'a> {
    pub targets: &'a [u32],
    /// Where the edges of each target start, and then where the last end.
    pub offsets: Vec<usize>,
    pub sources: Buffer<u32>,
    pub operands: Vec<Column>,
}

impl<'a> Reader<'a> {
    /// Reads the edges that pass `test`, and that `levels` allow.
    pub fn new(edges: &Edges<'a>, test: &'a EdgeTerm, levels: Option<&'a Levels>) -> Result<Self> {
        let view = |term| Ok(EdgeView::new(&Edges { term, ..*edges }, Direction::Pull)?.given_present_rows());
        let has_test = test.filter.is_some() || levels.is_none() && edges.present_sources()?.is_some();
        let test: Result<_> = has_test.then(|| view(test)).transpose();
        let (present_targets, view) = (edges.present_targets()?, view(edges.term)?);
        Ok(Self { edges: *edges, levels, present_targets, test: test?, view })
    }

    pub fn csr(&self) -> &'a Csr {
        self.view.csr
    }

    pub fn drops_edges(&self) -> bool {
        self.test.is_some() || self.present_targets.is_some()
    }

    /// The vertices that may have an edge to read, ascending.
    pub fn targets(&self) -> Vec<u32> {
        let mut targets =
            self.present_targets.map_or_else(|| (0..self.csr().rows.len() as u32).collect(), Bitmap::members);
        targets.retain(|&vertex| !self.csr().rows.range(vertex as usize).is_empty());
        targets
    }

    /// With the value of each of `operands` on each edge.
    pub fn read<'t>(&self, targets: &'t [u32], operands: &[Expr]) -> Result<InEdges<'t>> {
        let (Csr { rows, neighbors }, mut count) = (self.csr(), 0);
        let (neighbors, row) = (&neighbors[..], |&target: &u32| rows.range(target as usize));
        let (mut offsets, mut entries) = (vec![0], vec![0; targets.iter().map(|it| row(it).len()).sum()]);
        for target in targets {
            let allows = self.levels.map(|levels| levels.allowed_at(*target));
            for (entry, &source) in row(target).zip(&neighbors[row(target)]) {
                entries[count] = entry;
                count += usize::from(allows.as_ref().is_none_or(|allows| allows(source)));
            }
            offsets.push(count);
        }
        entries.truncate(count);
        if let Some(test) = &self.test
            && let Some(kept) =
                test.evaluate(&list(test, targets, &offsets, &entries), None)?.passed.positions()
        {
            let mut before = 0;
            for offset in &mut offsets {
                before += kept[before..].iter().take_while(|&&at| (at as usize) < *offset).count();
                *offset = before;
            }
            entries = kept.iter().map(|&at| entries[at as usize]).collect();
        }
        let list = list(&self.view, targets, &offsets, &entries);
        let mut values = Vec::new();
        if !operands.is_empty() {
            let variables = self.view.variables(&list, Some(&|| Column::empty(&Type::Bool)))?;
            for operand in operands {
                values.push(eval::evaluate(operand, &variables, list.len)?.decoded());
            }
        }
        Ok(InEdges { targets, offsets, sources: list.neighbors, operands: values })
    }

    /// Cuts vertices into runs that are each about a batch of work.
    pub fn chunks<'v>(&self, vertices: &'v [u32]) -> Vec<&'v [u32]> {
        let mut work = 0;
        let is_last = |&vertex: &u32| {
            work += EDGES_PER_VERTEX + self.csr().rows.range(vertex as usize).len();
            work >= 2 * eval::BATCH && std::mem::take(&mut work) > 0
        };
        vertices.split_inclusive(is_last).collect()
    }
}

fn list(view: &EdgeView, targets: &[u32], offsets: &[usize], entries: &[usize]) -> EdgeList {
    fn pick<T: Copy + Send + Sync + 'static>(items: &[T], entries: &[usize]) -> Buffer<T> {
        entries.iter().map(|&entry| items[entry]).collect()
    }
    let mut rows = Vec::new();
    if view.reads_rows() {
        targets.iter().zip(&offsets[1..]).for_each(|(&target, &end)| rows.resize(end, target));
    }
    let weights = map_weights!(view.weights, weights => pick(weights, entries));
    EdgeList { len: entries.len(), rows: rows.into(), neighbors: pick(&view.csr.neighbors, entries), weights }
}
