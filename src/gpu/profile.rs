//! How long a machine's CPU and GPU take for each kind of work, as a short measurement found.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::intersect::triangle_steps;
use crate::error::Result;
use crate::storage::Graph;

/// The measurement is short and its graphs are small, so the GPU must win by this factor.
const MARGIN: f64 = 1.25;

/// What a call does with a graph's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Workload {
    Product,
    Levels,
    UnionFind,
    /// Delta-stepping or Bellman-Ford.
    Relaxation,
    Triangles,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub upload_seconds_per_edge: f64,
    /// It lacks what the GPU declined.
    pub timings: BTreeMap<Workload, Timing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timing {
    cpu: Cost,
    gpu: Cost,
}

/// The seconds of a call, with its result in host memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cost {
    fixed: f64,
    per_step: f64,
}

/// The seconds that one call took on each side.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub steps: u64,
    pub cpu: f64,
    pub gpu: f64,
}

impl Workload {
    /// The size of one call, in steps of about one random read.
    pub fn steps(self, graph: &Graph) -> Result<u64> {
        Ok(if self == Self::Triangles {
            triangle_steps(graph.outgoing.csr.get()?)
        } else {
            graph.facts.entries
        })
    }
}

impl Timing {
    /// From a call that is nearly all overhead, and a large one.
    pub fn through(small: Sample, large: Sample) -> Self {
        let cost = |seconds: fn(Sample) -> f64| {
            let fixed = seconds(small).min(seconds(large));
            Cost { fixed, per_step: (seconds(large) - fixed) / large.steps.max(1) as f64 }
        };
        Self { cpu: cost(|sample| sample.cpu), gpu: cost(|sample| sample.gpu) }
    }
}

impl Profile {
    /// The seconds that the GPU would save on a call, with the graph there. `None` if it would not win.
    pub fn gain(&self, workload: Workload, steps: u64) -> Option<f64> {
        let Timing { cpu, gpu } = self.timings.get(&workload)?;
        let [cpu, gpu] = [cpu, gpu].map(|cost| cost.fixed + cost.per_step * steps as f64);
        (cpu > MARGIN * gpu).then_some(cpu - gpu)
    }

    /// Whether a measurement could have given it.
    pub(super) fn is_plausible(&self) -> bool {
        let costs = self.timings.values().flat_map(|timing| [timing.cpu, timing.gpu]);
        let mut figures =
            costs.flat_map(|cost| [cost.fixed, cost.per_step]).chain([self.upload_seconds_per_edge]);
        self.timings.contains_key(&Workload::Product) && figures.all(|seconds| seconds >= 0.0)
    }
}
