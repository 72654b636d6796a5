//! Cliques and cyclic joins.

use super::Cpu;
use crate::kernel::intersect::{Join, Matches};
use crate::kernel::{IntersectSteps, Offer};
use crate::storage::Graph;

impl IntersectSteps for Cpu {
    fn count_cliques(&self, _: &Graph, _: usize) -> Offer<u64> {
        Ok(None)
    }

    fn count_cliques_by_vertex(&self, _: &Graph, _: usize) -> Offer<Vec<u64>> {
        Ok(None)
    }

    fn join(&self, _: &Join) -> Offer<Matches> {
        Ok(None)
    }
}
