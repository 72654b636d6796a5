//! Negative-cycle detection: finds a cycle among the parents, and tells whether its gain is real.

use super::Ordered;
use super::relax::Relaxer;
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Among, Cycles, Exchange, Gain, Method};

impl Ordered<'_> {
    /// The edges of such a cycle, as source and target.
    pub(super) fn cycle(
        &mut self,
        among: Among,
        peers: Option<&dyn Exchange>,
    ) -> Result<Option<Vec<[u32; 2]>>> {
        if let (Some(peers), Some(parents)) = (peers, &mut self.relaxer.values.parents) {
            parents.gather_improvers(peers)?;
        }
        let relaxer = &self.relaxer;
        let entries = self.frontier.parts().flat_map(|(_, queue)| queue.buckets.present());
        let starts: Vec<u32> = match among {
            Among::Pending => {
                entries.filter(|&&entry| relaxer.is_current(entry)).map(|entry| entry.vertex).collect()
            }
            Among::All => (0..relaxer.job.edges.graph.vertices() as u32).collect(),
        };
        Ok(relaxer.values.parents.as_ref().and_then(|parents| parents.cycle_through(&starts)))
    }
}

impl Relaxer<'_> {
    /// With rounding, a gain is proven only for a plain sum of weights whose rows are on this machine.
    pub fn gain(&self, cycle: &[[u32; 2]]) -> Gain {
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
