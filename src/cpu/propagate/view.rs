//! What a propagation needs of an [`EdgeView`]: rows, prefetching, and the term on scattered edges.

use std::ops::Range;

use super::expand::{EdgeRef, Row};
use crate::cpu::edge_batch::{Direction, EdgeView, PerEdge};
use crate::error::Result;
use crate::kernel::Edges;
use crate::kernel::propagate::Job;
use crate::kernel::simd::prefetch;
use crate::storage::{Buffer, Column, Graph, Segments};

/// The CSR offsets. They are `Copy`, so that a loop can keep them in registers.
#[derive(Clone, Copy)]
pub(super) enum Offsets<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

impl Offsets<'_> {
    #[inline(always)]
    pub fn row(self, vertex: u32, key: u64) -> Row {
        let at = vertex as usize;
        let (end, start) = match self {
            Self::Narrow(offsets) => (offsets[at + 1] as usize, offsets[at] as usize),
            Self::Wide(offsets) => (offsets[at + 1] as usize, offsets[at] as usize),
        };
        Row { start, end, key, vertex }
    }

    /// Starts loading a vertex's offset.
    #[inline(always)]
    pub fn prefetch(self, vertex: u32) {
        match self {
            Self::Narrow(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
            Self::Wide(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
        }
    }
}

/// What a batch of edges gives, with an entry for each.
pub(super) struct Contributions {
    /// A selection vector of the edges that count.
    pub passed: Vec<u32>,
    pub sources: Buffer<u32>,
    pub targets: Buffer<u32>,
    /// Arbitrary for the edges that do not count.
    pub values: Option<Column>,
}

impl Contributions {
    /// The source and the target of each edge that counts.
    pub fn ends(&self) -> impl Iterator<Item = (u32, u32)> {
        let (sources, targets) = (&self.sources[..], &self.targets[..]);
        self.passed.iter().map(|&at| (sources[at as usize], targets[at as usize]))
    }
}

/// Gives the current value of each edge's source.
pub(super) type States<'a> = &'a dyn Fn(&[EdgeRef]) -> Column;

impl<'a> EdgeView<'a> {
    /// The views that together hold the job's edges: two if it follows them both ways, and otherwise one.
    pub fn all(job: Job<'a>, direction: Direction) -> Result<Vec<Self>> {
        graphs(job).map(|graph| Self::new(&Edges { graph, ..job.edges }, direction)).collect()
    }

    /// Whether in-edges are at hand. Transposing would cost more than pulling saves.
    pub fn can_pull(job: Job) -> bool {
        graphs(job).all(|graph| graph.facts.symmetric || graph.incoming.is_at_hand())
    }

    /// A vertex's degree over all `views`.
    #[inline(always)]
    pub fn degree(views: &[Self], vertex: u32) -> usize {
        views.iter().map(|view| view.offsets().row(vertex, 0).len()).sum()
    }

    /// The mean of that over the whole graph, rounded up.
    pub fn mean_degree(views: &[Self], job: Job) -> u64 {
        job.edges.graph.facts.entries.div_ceil(job.vertices as u64) * views.len() as u64
    }

    #[inline(always)]
    pub(super) fn offsets(&self) -> Offsets<'a> {
        match &self.csr.rows {
            Segments::Narrow(offsets) => Offsets::Narrow(offsets),
            Segments::Wide(offsets) => Offsets::Wide(offsets),
        }
    }

    /// The neighbours of up to `count` evenly spaced entries.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = u32> {
        self.csr.neighbors.iter().step_by(self.csr.neighbors.len() / count + 1).copied()
    }

    /// Whether none of these vertices has an edge.
    #[inline(always)]
    pub fn has_no_edges(&self, vertices: &Range<usize>) -> bool {
        self.csr.rows.offset(vertices.start) == self.csr.rows.offset(vertices.end)
    }

    /// Starts loading the neighbours of these entries.
    #[inline(always)]
    pub fn prefetch_entries(&self, entries: impl IntoIterator<Item = usize>) {
        let neighbors = self.csr.neighbors.as_ptr();
        entries.into_iter().for_each(|entry| prefetch(neighbors.wrapping_add(entry)));
    }

    /// Starts loading the first neighbours and weights of `rows`.
    #[inline(always)]
    pub(super) fn prefetch_rows(&self, rows: &[Row]) {
        self.prefetch_entries(rows.iter().map(|row| row.start));
        let (weights, width) = (self.weights.bytes().as_ptr(), self.weights.kind().width());
        if width > 0 {
            rows.iter().for_each(|row| prefetch(weights.wrapping_add(row.start * width)));
        }
    }

    /// What the edges contribute, or the first failure among them.
    pub(super) fn contributions(
        &self,
        rows: &[Row],
        edges: &[EdgeRef],
        states: States,
    ) -> Result<Contributions> {
        let rows = edges.iter().map(|edge| rows[edge.row()].vertex).collect();
        let list = self.pick(rows, edges.iter().map(|edge| edge.entry()));
        let PerEdge { passed, values } = self.evaluate(&list, Some(&|| states(edges)))?;
        let passed = passed.positions().unwrap_or_else(|| (0..edges.len() as u32).collect());
        let (sources, targets) = self.oriented(list.rows, list.neighbors);
        Ok(Contributions { passed, sources, targets, values })
    }
}

fn graphs(job: Job<'_>) -> impl Iterator<Item = &Graph> {
    std::iter::once(job.edges.graph).chain(job.backwards)
}
