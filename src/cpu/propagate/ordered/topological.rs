//! Puts a slow Bellman-Ford into the topological order of the graph's strong components.
//!
//! Longest paths on an acyclic graph then process each vertex once, and not again for every better path.

use super::Ordered;
use super::queue::Entry;
use crate::cpu::StrongComponents;
use crate::error::Result;
use crate::kernel::propagate::{Job, Method};
use crate::limits::Limits;

/// Finding the components costs about as much as this many passes over the graph.
const PASSES_BEFORE_ORDERING: u64 = 4;

/// The edges to relax before ordering, or `None` if the order is fixed or cannot help.
pub(super) fn edges_before_ordering(job: Job) -> Option<u64> {
    let graph = job.edges.graph;
    let may_help = matches!(job.method, Method::Frontier { synchronous: false, .. })
        && !graph.facts.symmetric
        && job.backwards.is_none()
        && job.own.is_none();
    may_help.then(|| PASSES_BEFORE_ORDERING * (graph.facts.entries + graph.vertices() as u64))
}

impl Ordered<'_> {
    /// Gives each vertex a bucket after those of all the other components that reach it.
    pub(super) fn order_by_components(&mut self) -> Result<()> {
        let (relaxer, limits) = (&mut self.relaxer, Limits::new(self.cpu.monitor.clone(), None));
        let csr = relaxer.views[0].csr;
        let StrongComponents { of_vertex: mut topological_ranks, heights, .. } =
            StrongComponents::new(csr.rows.len(), &[csr], &limits)?;
        let highest = heights.iter().copied().max().unwrap_or(0);
        topological_ranks
            .iter_mut()
            .for_each(|component| *component = highest - heights[*component as usize]);
        relaxer.topological_ranks = Some(topological_ranks);
        let mut waiting: Vec<Entry> = Vec::new();
        for (_, queue) in self.frontier.parts() {
            queue.buckets.take_present(&mut waiting);
            waiting.drain(..).for_each(|entry| queue.buckets.insert(relaxer.bucket(entry.vertex, 0), entry));
        }
        Ok(())
    }
}
