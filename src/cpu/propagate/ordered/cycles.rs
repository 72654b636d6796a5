//! Finds a cycle round which a value has improved, and tells whether it has truly gained.

use super::Ordered;
use super::relax::Relaxer;
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Among, Cycles, Gain, Merge, Method};

impl Ordered<'_> {
    /// The edges of one, as source and target.
    pub(super) fn cycle(&mut self, among: Among, merge: Option<&dyn Merge>) -> Result<Option<Vec<[u32; 2]>>> {
        if let (Some(merge), Some(parents)) = (merge, &mut self.relaxer.values.parents) {
            parents.splice_improvers(merge)?;
        }
        let relaxer = &self.relaxer;
        let entries = self.team.parts().flat_map(|(_, queue)| queue.wheel.present());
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
    /// A rounded gain is proven only for plain weights whose rows are here.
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
        let sign = if self.values.coding.is_flipped() { -1.0 } else { 1.0 };
        let losses = |way: &EdgeView| {
            let entries =
                way.rows().row(source, 0).entries().filter(|&entry| way.csr.neighbors[entry] == target);
            Vec::from_iter(entries.map(|entry| sign * way.weights.get_f64(entry)))
        };
        // A filter may bar the best of some parallel edges.
        self.ways.iter().flat_map(losses).reduce(if self.is_unfiltered { f64::min } else { f64::max })
    }
}
