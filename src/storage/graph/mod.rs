//! A relation between vertices, as a sparse matrix.

mod dictionary;

use std::sync::Arc;

pub(crate) use dictionary::Dictionary;

use super::{Buffer, Deferred, Segments};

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
    pub max_degree: u64,
}

/// The edges as seen from one of their ends.
pub(crate) struct Side {
    pub csr: Deferred<Csr>,
    /// In step with `csr.neighbors`.
    pub weights: Deferred<Weights>,
}

/// Compressed sparse rows. Invariant: a row for each vertex, offsets from 0 that stay inside
/// `neighbors`, and each neighbour a vertex. Rows are sorted by stored number, then by weight.
#[derive(Clone, Debug)]
pub(crate) struct Csr {
    pub rows: Segments,
    pub neighbors: Buffer<u32>,
}

/// Edge weights, in the narrowest type that holds them exactly. None is NaN.
#[derive(Clone, Debug)]
pub(crate) enum Weights {
    /// Every weight is 1.
    Unit,
    U8(Buffer<u8>),
    U16(Buffer<u16>),
    I32(Buffer<i32>),
    I64(Buffer<i64>),
    F32(Buffer<f32>),
    F64(Buffer<f64>),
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
