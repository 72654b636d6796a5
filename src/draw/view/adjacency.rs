//! A graph's vertices and edges, as the views read them.

use crate::error::{Error, Result};
use crate::formats::{Graph, GraphInfo};
use crate::storage::graph::{Csr, Dictionary, Weights};
use crate::storage::{Type, Value};

pub struct Adjacency<'a> {
    pub info: GraphInfo,
    pub ids: &'a Dictionary,
    outgoing: &'a Csr,
    incoming: &'a Csr,
    /// If each pair of vertices has one.
    weights: Option<&'a Weights>,
}

impl<'a> Adjacency<'a> {
    pub fn of(graph: &'a Graph) -> Result<Self> {
        let (matrix, info) = (graph.matrix(), graph.info());
        let weights =
            (info.weighted && !info.parallel_edges).then(|| matrix.outgoing.weights.get()).transpose()?;
        let (outgoing, incoming) = (matrix.outgoing.csr.get()?, matrix.incoming.csr.get()?);
        Ok(Self { info, ids: &matrix.ids, outgoing, incoming, weights })
    }

    pub fn id(&self, vertex: u32) -> String {
        self.ids.ids().value(vertex as usize).to_string()
    }

    /// Its place in the order of the ids. Ties go by this, so how a graph is stored does not show.
    pub fn rank(&self, vertex: u32) -> u32 {
        self.ids.ranks()[vertex as usize]
    }

    pub fn find(&self, id: &Value) -> Result<u32> {
        let text = id.to_string();
        let id = if self.info.id_type == Type::String {
            Some((&*text).into())
        } else {
            text.parse().ok().map(Value::Long)
        };
        id.and_then(|id| self.ids.code_of(&id))
            .ok_or_else(|| Error::data(format!("the graph has no vertex `{text}`")))
    }

    /// The distinct targets of its edges.
    pub fn successors(&self, vertex: u32) -> impl Iterator<Item = u32> + use<'a> {
        self.outgoing.row(vertex as usize).chunk_by(|a, b| a == b).map(|same| same[0])
    }

    /// The other vertices that it shares an edge with.
    pub fn neighbors(&self, vertex: u32) -> Vec<u32> {
        let mut neighbors = [self.outgoing.row(vertex as usize), self.incoming.row(vertex as usize)].concat();
        neighbors.retain(|&other| other != vertex);
        neighbors.sort();
        neighbors.dedup();
        neighbors
    }

    /// How many edges start or end there.
    pub fn ends(&self, vertex: u32) -> usize {
        self.outgoing.row(vertex as usize).len() + self.incoming.row(vertex as usize).len()
    }

    pub fn has_weights(&self) -> bool {
        self.weights.is_some()
    }

    /// That of the edge, if there is one.
    pub fn weight(&self, source: u32, target: u32) -> Option<f64> {
        let at = self.outgoing.row(source as usize).binary_search(&target).ok()?;
        Some(
            self.weights
                .map_or(1.0, |weights| weights.get_f64(self.outgoing.rows.offset(source as usize) + at)),
        )
    }
}
