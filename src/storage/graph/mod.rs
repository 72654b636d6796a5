//! A relation between vertices, as a sparse matrix.

mod build;
mod derive;
mod dictionary;
mod interner;
mod order;
#[cfg(feature = "cluster")]
mod part;
mod side;
#[cfg(test)]
mod tests;
mod tiles;
mod weights;

use std::sync::Arc;

pub(crate) use build::{Built, Duplicates, EdgeBatch, GraphBuilder};
pub(crate) use dictionary::Dictionary;
pub(crate) use side::{SectionReader, SectionWriter, Side};
pub(crate) use tiles::{Records, Tiles, with_width};
pub(crate) use weights::{WeightKind, Weights};

use super::{Buffer, Segments};

/// A bag of edges over the vertices of one dictionary: a user's graph, or a derived relation.
#[derive(Clone)]
pub(crate) struct Graph {
    pub ids: Arc<Dictionary>,
    pub facts: Facts,
    /// Row `u` lists the targets of `u`. An undirected edge is there both ways.
    pub outgoing: Arc<Side>,
    /// The transpose: the very same `Arc` as `outgoing` if the graph is symmetric.
    pub incoming: Arc<Side>,
}

/// What is known of a graph without reading its edges.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Facts {
    /// The entries of one side, so an undirected edge counts twice.
    pub entries: u64,
    /// Each edge has its reverse, with the same weight.
    pub symmetric: bool,
    /// Some edge may join a vertex to itself.
    pub self_loops: bool,
    /// Some row may name a neighbour more than once.
    pub parallel_edges: bool,
    /// The least and greatest weight. Both are 1 without weights.
    pub weight_range: (f64, f64),
    /// Every weight is a whole number.
    pub whole_weights: bool,
    /// No row of either side is longer.
    pub max_degree: u64,
}

/// Compressed sparse rows. Invariant: a row for each vertex, offsets from 0 that stay inside
/// `neighbors`, and each neighbour a vertex. Rows are sorted by stored number, then by weight.
#[derive(Clone, Debug)]
pub(crate) struct Csr {
    pub rows: Segments,
    pub neighbors: Buffer<u32>,
}

impl Graph {
    pub fn vertices(&self) -> usize {
        self.ids.len()
    }

    /// The same edges reversed, as a view.
    pub fn transposed(&self) -> Self {
        Self { outgoing: self.incoming.clone(), incoming: self.outgoing.clone(), ..self.clone() }
    }
}

impl Csr {
    #[inline(always)]
    pub fn row(&self, vertex: usize) -> &[u32] {
        &self.neighbors[self.rows.range(vertex)]
    }
}
