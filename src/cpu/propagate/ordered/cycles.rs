//! Negative-cycle detection: finds a cycle among the parents, and tells whether its gain is real.

use super::queue::Entry;
use super::relax::Relaxer;
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Among, Cycles, Exchange, Gain, Method};

impl Relaxer<'_> {
    /// Looks for a cycle through a vertex of the queues, or through any vertex.
    pub fn find_cycle<'q>(
        &self,
        among: Among,
        queued: impl Iterator<Item = &'q Entry>,
        peers: Option<&dyn Exchange>,
    ) -> Result<Option<Gain>> {
        let starts: Vec<u32> = match among {
            Among::Pending => {
                queued.filter(|&&entry| self.is_current(entry)).map(|entry| entry.vertex).collect()
            }
            Among::All => (0..self.job.edges.graph.vertices() as u32).collect(),
        };
        let Some(parents) = &self.values.parents else { return Ok(None) };
        let cycle = match peers {
            Some(peers) => parents.shared_cycle_through(&starts, peers)?,
            None => parents.cycle_through(&starts),
        };
        Ok(cycle.map(|cycle| self.gain(&cycle)))
    }

    /// With rounding, a gain is proven only for a plain sum of weights whose rows are on this machine.
    fn gain(&self, cycle: &[[u32; 2]]) -> Gain {
        let is_exact = matches!(self.job.method, Method::Frontier { cycles: Cycles::Diverge, .. });
        // Every step errs upwards, and a weight stands for any number that rounds to it.
        let add = |sum: f64, &[source, target]: &[u32; 2]| {
            Some((sum + self.loss(source, target)?.next_up()).next_up())
        };
        let is_proven =
            || self.is_plain_sum && cycle.iter().try_fold(0.0, add).is_some_and(|loss| loss < 0.0);
        if is_exact || is_proven() { Gain::Exact } else { Gain::Unproven }
    }

    /// How much worse the step from `source` to `target` makes a value, at most.
    fn loss(&self, source: u32, target: u32) -> Option<f64> {
        if source as usize >= self.job.edges.graph.vertices() {
            return None;
        }
        let sign = if self.values.codec.is_flipped() { -1.0 } else { 1.0 };
        let losses = |view: &EdgeView| {
            let entries =
                view.offsets().row(source, 0).entries().filter(|&entry| view.csr.neighbors[entry] == target);
            Vec::from_iter(entries.map(|entry| sign * view.weights.get_f64(entry)))
        };
        // A filter may reject the best of some parallel edges.
        self.views.iter().flat_map(losses).reduce(if self.is_unfiltered { f64::min } else { f64::max })
    }
}
