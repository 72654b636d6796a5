//! Cliques and cyclic joins.
//!
//! Both intersect sorted rows by marking one in a bitmap and probing it with the others.

#[cfg(feature = "cluster")]
mod blocks;
mod candidates;
mod cliques;
mod counts;
mod groups;
mod join;
mod lanes;
mod marks;
mod mesh;
mod neighborhood;
mod oriented;
mod roles;
mod sides;
#[cfg(test)]
mod tests;
mod workers;

use self::counts::VertexCounts;
use self::oriented::Oriented;
use self::workers::share_out;
use super::Cpu;
use crate::kernel::intersect::{Join, Matches, Roles, Sides};
use crate::kernel::{IntersectSteps, Offer};
use crate::limits::Limits;
use crate::storage::Graph;

impl IntersectSteps for Cpu {
    fn count_cliques(&self, graph: &Graph, size: usize) -> Offer<u64> {
        let csr = graph.outgoing.csr.get()?;
        Ok(Some(match size {
            3 if mesh::suits(graph) => mesh::count_triangles(self, csr, None)?,
            3 => cliques::count_triangles(self, &Oriented::new(csr))?,
            _ => cliques::count(self, &Oriented::new(csr), size, None)?,
        }))
    }

    fn count_cliques_by_vertex(&self, graph: &Graph, size: usize) -> Offer<Vec<u64>> {
        let csr = graph.outgoing.csr.get()?;
        let counts = VertexCounts::new(graph.vertices());
        if size == 3 && mesh::suits(graph) {
            mesh::count_triangles(self, csr, Some(&counts))?;
            return Ok(Some(counts.finish()));
        }
        let oriented = Oriented::new(csr);
        cliques::count(self, &oriented, size, Some(&counts))?;
        Ok(Some(oriented.by_stored_number(counts.finish())))
    }

    fn count_triangles_by_side(&self, graph: &Graph, sides: Sides, limits: &Limits) -> Offer<Matches> {
        sides::count(self, graph, sides, limits).map(Some)
    }

    fn count_triangles_by_role(&self, roles: &Roles) -> Offer<Matches> {
        roles::count(self, roles)
    }

    #[cfg(feature = "cluster")]
    fn count_triangles_through(&self, own: &Graph, block: &Graph) -> Offer<u64> {
        blocks::count_triangles(self, own.outgoing.csr.get()?, block.outgoing.csr.get()?).map(Some)
    }

    fn join(&self, join: &Join, limits: &Limits) -> Offer<Matches> {
        join::run(self, join, limits).map(Some)
    }
}
