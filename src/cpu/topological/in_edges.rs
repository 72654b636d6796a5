//! The edges into some vertices, with all that can be known of them before their sources are finished.

use std::ops::Range;

use super::order::Levels;
use crate::cpu::edge_batch::{Direction, EdgeList, EdgeView};
use crate::error::Result;
use crate::kernel::simd::prefetch;
use crate::kernel::{Edges, eval};
use crate::plan::{EdgeTerm, Expr};
use crate::storage::{Bitmap, Buffer, Column, Csr, Type};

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
        if self.test.is_none() && operands.is_empty() {
            let (offsets, sources) = self.allowed(targets, |_, source| source);
            return Ok(InEdges { targets, offsets, sources: sources.into(), operands: Vec::new() });
        }
        let (mut offsets, mut entries) = self.allowed(targets, |entry, _| entry);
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

    /// What `keep` makes of the place and the source of each edge that the levels allow, and where each target's start.
    fn allowed<T: Copy + Default>(
        &self,
        targets: &[u32],
        keep: impl Fn(usize, u32) -> T,
    ) -> (Vec<usize>, Vec<T>) {
        let Csr { rows, neighbors } = self.csr();
        let neighbors = &neighbors[..];
        // A wave's rows lie far apart, so all are asked for before any is read.
        let rows = Vec::from_iter(targets.iter().map(|&target| rows.range(target as usize)));
        rows.iter().for_each(|row| prefetch(neighbors.as_ptr().wrapping_add(row.start)));
        let mut kept = vec![T::default(); rows.iter().map(Range::len).sum()];
        let (mut offsets, mut count) = (Vec::with_capacity(targets.len() + 1), 0);
        offsets.push(0);
        for (&target, row) in targets.iter().zip(rows) {
            let edges = row.clone().zip(&neighbors[row]);
            let mut add = |entry, source, is_allowed: bool| {
                kept[count] = keep(entry, source);
                count += usize::from(is_allowed);
            };
            match self.levels.map(|levels| levels.allowed_at(target)) {
                Some(allows) => edges.for_each(|(entry, &source)| add(entry, source, allows(source))),
                None => edges.for_each(|(entry, &source)| add(entry, source, true)),
            }
            offsets.push(count);
        }
        kept.truncate(count);
        (offsets, kept)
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
    let mut rows = Vec::new();
    if view.reads_rows() {
        targets.iter().zip(&offsets[1..]).for_each(|(&target, &end)| rows.resize(end, target));
    }
    view.pick(rows.into(), entries.iter().copied())
}
