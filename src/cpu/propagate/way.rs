//! One side of the matrix, and the term on its edges.

use std::ops::Range;

use super::picks::{Pick, Row};
use crate::cpu::edge_batch::{Direction, EdgeList, EdgeView, PerEdge};
use crate::error::Result;
use crate::kernel::Edges;
use crate::kernel::propagate::Job;
use crate::kernel::simd::prefetch;
use crate::storage::{Buffer, Column, Graph, Segments, Weights, map_weights};

/// Where each vertex's row lies. A loop takes its own copy of this, which then stays in registers.
#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

impl Rows<'_> {
    #[inline(always)]
    pub fn row(self, vertex: u32, key: u64) -> Row {
        let at = vertex as usize;
        let (end, start) = match self {
            Self::Narrow(offsets) => (offsets[at + 1] as usize, offsets[at] as usize),
            Self::Wide(offsets) => (offsets[at + 1] as usize, offsets[at] as usize),
        };
        Row { start, end, key, vertex }
    }

    /// Starts loading where a vertex's row lies.
    #[inline(always)]
    pub fn expect(self, vertex: u32) {
        match self {
            Self::Narrow(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
            Self::Wide(offsets) => prefetch(offsets.as_ptr().wrapping_add(vertex as usize)),
        }
    }
}

/// What a batch of edges gives, with an entry for each.
pub(super) struct Contributions {
    /// The positions of the edges that count.
    pub passed: Vec<u32>,
    pub sources: Buffer<u32>,
    pub targets: Buffer<u32>,
    /// Junk for the edges that do not count.
    pub values: Option<Column>,
}

impl Contributions {
    /// The source and the target of each edge that counts.
    pub fn ends(&self) -> impl Iterator<Item = (u32, u32)> {
        let (sources, targets) = (&self.sources[..], &self.targets[..]);
        self.passed.iter().map(|&at| (sources[at as usize], targets[at as usize]))
    }
}

/// The state of the source of each pick.
pub(super) type States<'a> = &'a dyn Fn(&[Pick]) -> Column;

impl<'a> EdgeView<'a> {
    /// The sides that together hold the relation: rows are sources to push, and targets to pull.
    pub fn all(job: Job<'a>, direction: Direction) -> Result<Vec<Self>> {
        graphs(job).map(|graph| Self::new(&Edges { graph, ..job.edges }, direction)).collect()
    }

    /// Whether rows by target exist already. Transposing would cost more than pulling saves.
    pub fn can_pull(job: Job) -> bool {
        graphs(job).all(|graph| graph.facts.symmetric || graph.incoming.is_at_hand())
    }

    /// A vertex's edges on all `ways`.
    #[inline(always)]
    pub fn degree(ways: &[Self], vertex: u32) -> usize {
        ways.iter().map(|way| way.rows().row(vertex, 0).len()).sum()
    }

    /// The same for an average vertex of the whole graph, rounded up.
    pub fn mean_degree(ways: &[Self], graph: &Graph) -> u64 {
        graph.facts.entries.div_ceil(graph.vertices() as u64) * ways.len() as u64
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> Rows<'a> {
        match &self.csr.rows {
            Segments::Narrow(offsets) => Rows::Narrow(offsets),
            Segments::Wide(offsets) => Rows::Wide(offsets),
        }
    }

    /// The neighbours of up to `count` evenly spaced entries.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = u32> {
        self.csr.neighbors.iter().step_by(self.csr.neighbors.len() / count + 1).copied()
    }

    /// Whether none of these vertices has an edge.
    #[inline(always)]
    pub fn is_blank(&self, vertices: &Range<usize>) -> bool {
        self.csr.rows.offset(vertices.start) == self.csr.rows.offset(vertices.end)
    }

    /// Starts loading the neighbours of these entries.
    #[inline(always)]
    pub fn expect_entries(&self, entries: impl IntoIterator<Item = usize>) {
        let neighbors = self.csr.neighbors.as_ptr();
        entries.into_iter().for_each(|entry| prefetch(neighbors.wrapping_add(entry)));
    }

    /// Starts loading the first neighbours and weights of `rows`.
    #[inline(always)]
    pub(super) fn expect_rows(&self, rows: &[Row]) {
        self.expect_entries(rows.iter().map(|row| row.start));
        let (weights, width) = (self.weights.bytes().as_ptr(), self.weights.kind().width());
        if width > 0 {
            rows.iter().for_each(|row| prefetch(weights.wrapping_add(row.start * width)));
        }
    }

    /// What the picks contribute, or the first failure among them.
    pub(super) fn contributions(
        &self,
        rows: &[Row],
        picks: &[Pick],
        states: States,
    ) -> Result<Contributions> {
        fn picked<T: Copy + Send + Sync + 'static>(items: &[T], picks: &[Pick]) -> Buffer<T> {
            picks.iter().map(|pick| items[pick.entry()]).collect()
        }
        let list = EdgeList {
            len: picks.len(),
            rows: picks.iter().map(|pick| rows[pick.row()].vertex).collect(),
            neighbors: picked(&self.csr.neighbors, picks),
            weights: map_weights!(self.weights, weights => picked(weights, picks)),
        };
        let PerEdge { passed, values } = self.evaluate(&list, Some(&|| states(picks)))?;
        let passed = passed.positions().unwrap_or_else(|| (0..picks.len() as u32).collect());
        let (sources, targets) = self.oriented(list.rows, list.neighbors);
        Ok(Contributions { passed, sources, targets, values })
    }
}

fn graphs(job: Job<'_>) -> impl Iterator<Item = &Graph> {
    std::iter::once(job.edges.graph).chain(job.backwards)
}
