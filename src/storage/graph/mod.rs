//! A relation between vertices, as a sparse matrix.

mod build;
mod csr;
mod derive;
mod dictionary;
mod edge_table;
mod entries;
mod interner;
mod order;
#[cfg(feature = "cluster")]
mod part;
mod profile;
mod properties;
mod repeats;
mod side;
#[cfg(test)]
mod tests;
mod tiles;
mod weights;

use std::sync::Arc;

pub(crate) use build::{Built, Duplicates, EdgeBatch, EdgeCounts, GraphBuilder, NumberedRows, RowBlock};
#[cfg(feature = "cluster")]
pub(crate) use build::{EdgeBlock, EdgeList, PendingBlock};
pub(crate) use csr::Csr;
pub(crate) use dictionary::Dictionary;
pub(crate) use edge_table::EdgeTable;
pub(crate) use entries::Entries;
#[cfg(feature = "cluster")]
pub(crate) use profile::Profile;
pub(crate) use properties::{Properties, Property};
pub(crate) use repeats::{RepeatRun, RepeatedEdges};
pub(crate) use side::{SectionReader, SectionWriter, Side};
pub(crate) use tiles::{Records, Tiles, with_width};
pub(crate) use weights::{WeightKind, Weights, each_kind, map_weights};

use crate::error::{Error, Result};
use crate::storage::{Column, Type};

/// A bag of edges over the vertices of one dictionary: a user's graph, or a derived relation.
#[derive(Clone)]
pub(crate) struct Graph {
    pub ids: Arc<Dictionary>,
    pub facts: Facts,
    /// Row `u` lists the targets of `u`. An undirected edge is there both ways.
    pub outgoing: Arc<Side>,
    /// The transpose: the very same `Arc` as `outgoing` if the graph is symmetric.
    pub incoming: Arc<Side>,
    /// Kernels never read these, and a graph that is made from this one has none.
    pub repeats: RepeatedEdges,
    /// Nor has it these, which a run is given only if its program names them.
    pub properties: Properties,
    /// If its edges have more than a weight. What stands as the weight of an edge is then its row in these.
    /// Each comes with a range that holds its numbers.
    pub columns: Vec<(Column, (f64, f64))>,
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

impl Facts {
    /// `long` or `double`, whichever holds every weight.
    pub fn weight_type(&self) -> Type {
        if self.whole_weights { Type::Long } else { Type::Double }
    }
}

impl Graph {
    /// A bare matrix, with no repeats, properties or columns.
    fn of_sides(ids: Arc<Dictionary>, facts: Facts, outgoing: Arc<Side>, incoming: Arc<Side>) -> Self {
        let (repeats, properties) = (RepeatedEdges::None, Properties::default());
        Self { ids, facts, outgoing, incoming, repeats, properties, columns: Vec::new() }
    }

    pub fn vertices(&self) -> usize {
        self.ids.len()
    }

    /// The same edges reversed, as a view.
    pub fn transposed(&self) -> Self {
        let (outgoing, incoming) = (self.incoming.clone(), self.outgoing.clone());
        Self {
            outgoing,
            incoming,
            repeats: RepeatedEdges::None,
            properties: Properties::default(),
            ..self.clone()
        }
    }
}

/// Vertices are numbered in 32 bits, and the last number stands for none.
pub(crate) fn check_vertex_count(vertices: u64) -> Result<()> {
    if vertices < u32::MAX.into() {
        return Ok(());
    }
    Err(Error::data(format!("a graph must have fewer than {} vertices", u32::MAX)))
}
