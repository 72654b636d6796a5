//! When `auto` uses the GPU.
//!
//! Opening a device and uploading a graph cost more than most single calls, and nobody knows how
//! many calls will follow. So calls stay on the CPU until the time spent there on work that the
//! device would have won adds up to that cost. This at most doubles the cost of the better choice.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Context;
use crate::attempt::{Attempt, decline, require};
use crate::storage::{Facts, Graph};

/// Below this many edges, a call takes the CPU about as long as launching shaders would.
const FEWEST_EDGES: u64 = 1 << 22;
/// A graph of no greater degree probably has a large diameter, and its many small rounds suit the CPU.
const LOW_DEGREE: u64 = 24;
/// Hubs multiply the work of counting triangles.
const HUB_DEGREE: u64 = 1 << 16;
const OPENING_NANOSECONDS: u64 = 500_000_000;
const EDGES_UPLOADED_PER_NANOSECOND: u64 = 2;

pub(super) const UNKNOWN_GAIN: &str = "a GPU is not known to win this";

/// A call, as far as its cost goes.
#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    /// A pass over vertex tables, which is worth doing where they are.
    Vertices {
        on_device: bool,
    },
    Edges(Workload, &'a Graph),
    /// Work that is not known to be quicker on a GPU, such as a general join.
    Unknown,
}

/// What a call does with a graph's edges.
#[derive(Clone, Copy)]
pub(super) enum Workload {
    Product,
    Levels,
    UnionFind,
    /// Delta-stepping or Bellman-Ford.
    Relaxation,
    Triangles,
}

#[derive(Default)]
pub(super) struct Policy {
    /// The estimated time of the declined calls since the last upload.
    forgone_nanoseconds: AtomicU64,
}

impl Workload {
    /// About how much longer the CPU would take, or why the device would not win even with the graph there.
    pub fn gain_nanoseconds(self, facts: &Facts) -> Attempt<u64> {
        let thread_picoseconds_per_edge = match self {
            _ if facts.entries < FEWEST_EDGES => return decline("the graph is too small for a GPU"),
            Self::Product => 1000,
            Self::UnionFind => return decline("union-find is as quick as reading a GPU's result back"),
            _ if facts.max_degree <= LOW_DEGREE => return decline("a graph of low degree suits the CPU"),
            Self::Levels => 400,
            Self::Relaxation => 2500,
            Self::Triangles if facts.max_degree > HUB_DEGREE => 100_000,
            Self::Triangles => 15_000,
        };
        Ok(facts.entries * thread_picoseconds_per_edge / 1000 / rayon::current_num_threads() as u64)
    }
}

impl Policy {
    /// Declines work that is better left to the CPU for now.
    pub fn admit(&self, work: Work, opened: Option<&Context>) -> Attempt<()> {
        let (workload, graph) = match work {
            Work::Vertices { on_device } => return require(on_device, "its input is not on the GPU"),
            Work::Edges(workload, graph) => (workload, graph),
            Work::Unknown => return decline(UNKNOWN_GAIN),
        };
        let gain = workload.gain_nanoseconds(&graph.facts)?;
        if opened.is_some_and(|context| context.holds(graph)) {
            return Ok(());
        }
        let cost =
            graph.facts.entries / EDGES_UPLOADED_PER_NANOSECOND + opened.map_or(OPENING_NANOSECONDS, |_| 0);
        let pays = self.forgone_nanoseconds.fetch_add(gain, Ordering::Relaxed) + gain >= cost;
        require(pays, "the work so far does not repay an upload to the GPU")?;
        self.forgone_nanoseconds.store(0, Ordering::Relaxed);
        Ok(())
    }
}
