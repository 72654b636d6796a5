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
mod labelled;
mod low_degree;
mod marks;
mod neighborhood;
mod oriented;
mod simd;
mod support;
mod tasks;
#[cfg(test)]
mod tests;

use self::counts::VertexCounts;
use self::oriented::Oriented;
use self::tasks::run_tasks;
use super::Cpu;
use crate::attempt::Attempt;
use crate::kernel::intersect::{Join, Matches, Triangles};
use crate::kernel::{Done, IntersectSteps};
use crate::limits::Limits;
use crate::storage::Graph;

impl IntersectSteps for Cpu {
    fn count_cliques(&self, graph: &Graph, size: usize, by_vertex: bool) -> Attempt<Matches> {
        let (csr, counts) =
            (graph.outgoing.csr.get()?, by_vertex.then(|| VertexCounts::new(graph.vertices())));
        if size == 3 && low_degree::suits(graph) {
            let total = low_degree::count_triangles(self, csr, counts.as_ref())?;
            return Ok(counts.map_or(Matches::Total(total), |counts| Matches::ByVertex(counts.finish())));
        }
        let oriented = Oriented::new(csr);
        let total = match &counts {
            None if size == 3 => cliques::count_triangles(self, &oriented)?,
            _ => cliques::count(self, &oriented, size, counts.as_ref())?,
        };
        Ok(oriented.matches(total, counts))
    }

    fn count_triangles(&self, triangles: &Triangles, limits: &Limits) -> Attempt<Done<Matches>> {
        let (value, method) = match triangles {
            Triangles::ByEdge(graph, support) => {
                (support::count(self, graph, *support, limits)?, "edge support")
            }
            Triangles::Labelled(labelled) => (labelled::count(self, labelled)?, "labelled triangles"),
            #[cfg(feature = "cluster")]
            Triangles::Through { own, block } => (blocks::count_triangles(self, own, block)?, "cliques"),
        };
        Ok(Done { value, method })
    }

    fn join(&self, join: &Join, limits: &Limits) -> Attempt<Matches> {
        Ok(join::run(self, join, limits)?)
    }
}
