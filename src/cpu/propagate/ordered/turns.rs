//! Orders a frontier by the graph's strong components, once it has gone over the edges several times.
//!
//! Longest paths on an acyclic graph then take each vertex once, where a frontier takes it again
//! for every better way to reach it.

use super::Ordered;
use super::queue::Entry;
use crate::cpu::StrongComponents;
use crate::error::Result;
use crate::kernel::propagate::{Job, Method};
use crate::limits::Limits;

/// Finding the components costs about as much as this many passes over the graph.
const PASSES_BEFORE_ORDERING: u64 = 4;

/// The edges to push before ordering, or `None` if the order is fixed or cannot help.
pub(super) fn patience(job: Job) -> Option<u64> {
    let graph = job.edges.graph;
    let may_help = matches!(job.method, Method::Frontier { synchronous: false, .. })
        && !graph.facts.symmetric
        && job.backwards.is_none()
        && job.own.is_none();
    may_help.then(|| PASSES_BEFORE_ORDERING * (graph.facts.entries + graph.vertices() as u64))
}

impl Ordered<'_> {
    /// Gives each vertex a turn after those of all the other components that reach it.
    pub(super) fn assign_turns(&mut self) -> Result<()> {
        let (relaxer, limits) = (&mut self.relaxer, Limits::new(self.cpu.monitor.clone(), None));
        let csr = relaxer.ways[0].csr;
        let StrongComponents { of_vertex: mut turns, heights, .. } =
            StrongComponents::new(csr.rows.len(), &[csr], &limits)?;
        let highest = heights.iter().copied().max().unwrap_or(0);
        turns.iter_mut().for_each(|component| *component = highest - heights[*component as usize]);
        relaxer.turns = Some(turns);
        let mut waiting: Vec<Entry> = Vec::new();
        for (_, queue) in self.team.parts() {
            queue.wheel.take_present(&mut waiting);
            waiting.drain(..).for_each(|entry| queue.wheel.file(relaxer.bucket(entry.vertex, 0), entry));
        }
        Ok(())
    }
}
