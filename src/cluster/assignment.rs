//! How the client deals out the vertices of a graph that it holds.

use std::sync::Arc;

use super::ranges::Ranges;
use super::shard::Numbers;
use crate::error::Result;
use crate::parallel::{self, ROWS_PER_TASK};
use crate::storage::{Buffer, Dictionary, Graph};

pub(super) struct Assignment {
    pub ranges: Ranges,
    pub ids: Arc<Dictionary>,
    /// Each worker's vertices, by its codes. They keep the graph's stored order.
    pub members: Vec<Buffer<u32>>,
    /// The number that the workers give each vertex.
    pub numbers: Vec<u32>,
}

impl Assignment {
    pub fn new(graph: &Graph, nodes: usize) -> Result<Self> {
        let (ranges, ids) = (Ranges::assign(graph, nodes)?, graph.ids.clone());
        let pieces = parallel::pieces(0..ids.len(), ROWS_PER_TASK);
        let owners = parallel::map(pieces, |piece| ranges.owners(&ids.ids().slice(piece)));
        let mut members = vec![Vec::new(); nodes];
        owners
            .iter()
            .flatten()
            .zip(0..)
            .for_each(|(&owner, vertex)| members[usize::from(owner)].push(vertex));

        let scheme = Numbers::new(members.iter().map(|own| own.len() as u32).collect())?;
        let mut numbers = vec![0; ids.len()];
        for (node, own) in members.iter().enumerate() {
            own.iter()
                .zip(0..)
                .for_each(|(&vertex, code)| numbers[vertex as usize] = scheme.number(node, code));
        }
        Ok(Self { ranges, ids, members: members.into_iter().map(Buffer::from).collect(), numbers })
    }
}
