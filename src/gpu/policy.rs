//! When `auto` uses the GPU.
//!
//! Loading a driver and uploading a graph each cost more than most single calls, and nobody knows how many calls
//! will follow. So calls stay on the CPU until their work has cost about as much as the driver would, and then
//! until the time that the device would have saved adds up to the upload. Each wait at most doubles the cost of
//! the better choice. What the device would save comes from a [`Profile`] of this machine.

use std::sync::{Arc, Mutex};

use super::device::{Chosen, Device, Eligible};
use super::profile::{Profile, Workload};
use super::{Context, profile_cache};
use crate::attempt::{Attempt, OrDecline, decline, require};
use crate::error::{ErrorKind, Result};
use crate::monitor::Monitor;
use crate::parallel::lock;
use crate::storage::{Facts, Graph};

/// A smaller graph fits the CPU's caches, and is not worth a driver.
const FEWEST_EDGES: u64 = 1 << 22;
/// A graph of no greater degree probably has a large diameter, and its many small rounds suit the CPU.
const LOW_DEGREE: u64 = 24;
/// For each thread: some tenths of a second, which is about what loading a driver takes.
const STEPS_BEFORE_OPENING: u64 = 1 << 29;

pub(super) const UNKNOWN_GAIN: &str = "a GPU is not known to win this";
const NO_DEVICE: &str = "there is no GPU to use";
const SLOWER: &str = "this machine's GPU was measured to be no quicker";
const UNPAID: &str = "the work so far does not repay an upload to the GPU";

/// Times the device of this number, and the CPU on as many threads as the caller has.
pub(crate) type Measure = fn(usize, &Monitor) -> Result<Profile>;

/// A call, as far as its cost goes.
#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    /// A pass over vertex tables, which is worth doing where they are.
    Vertices {
        on_device: bool,
    },
    Edges(Workload, &'a Graph),
    /// As much as this many calls.
    Repeated(Workload, &'a Graph, u64),
    /// Work that is not known to be quicker on a GPU, such as a general join.
    Unknown,
}

pub(super) struct Policy {
    /// The device that the user named.
    number: Option<usize>,
    measure: Measure,
    stage: Mutex<Stage>,
}

enum Stage {
    /// No driver is loaded. The CPU has taken this many steps that a GPU might have.
    Waiting(u64),
    /// The seconds are those that the device would have saved since the last upload.
    Measured(Arc<Device>, Profile, f64),
    NoDevice,
}

impl Policy {
    pub fn new(number: Option<usize>, measure: Measure) -> Self {
        Self { number, measure, stage: Mutex::new(Stage::Waiting(0)) }
    }

    #[cfg(test)]
    pub fn with_profile(self, device: Arc<Device>, profile: Profile) -> Self {
        Self { stage: Mutex::new(Stage::Measured(device, profile, 0.0)), ..self }
    }

    /// The device for the work, unless that is better left to the CPU for now.
    pub fn admit(&self, work: Work, opened: Option<&Context>, monitor: &Monitor) -> Attempt<Arc<Device>> {
        let (workload, graph, calls) = match work {
            Work::Vertices { on_device } => {
                let context = opened.filter(|_| on_device).or_decline("its input is not on the GPU")?;
                return Ok(context.memory.device.clone());
            }
            Work::Edges(workload, graph) => (workload, graph, 1),
            Work::Repeated(workload, graph, calls) => (workload, graph, calls),
            Work::Unknown => return decline(UNKNOWN_GAIN),
        };
        admit_shape(workload, &graph.facts)?;
        let (steps, is_there) = (workload.steps(graph)?, opened.is_some_and(|context| context.holds(graph)));
        let mut stage = lock(&self.stage);
        if let Stage::Waiting(taken) = &mut *stage {
            *taken = taken.saturating_add(steps.saturating_mul(calls));
            require(*taken / rayon::current_num_threads() as u64 >= STEPS_BEFORE_OPENING, UNPAID)?;
            *stage = match self.open(monitor) {
                Err(error) if error.kind() != ErrorKind::Cancelled => {
                    super::leave_to_cpu(&error, monitor);
                    Stage::NoDevice
                }
                outcome => outcome?,
            };
        }
        let Stage::Measured(device, profile, forgone) = &mut *stage else { return decline(NO_DEVICE) };
        let gain = profile.gain(workload, steps).or_decline(SLOWER)?;
        if !is_there {
            *forgone += gain * calls as f64;
            require(*forgone >= profile.upload_seconds_per_edge * graph.facts.entries as f64, UNPAID)?;
            *forgone = 0.0;
        }
        Ok(device.clone())
    }

    /// Where a call would run once enough work has been done, as far as that is known without a measurement.
    pub fn foresee(&self, workload: Workload, facts: &Facts) -> Attempt<&'static str> {
        admit_shape(workload, facts)?;
        let Chosen { identity, .. } =
            Device::choose(self.number, Eligible::Hardware)?.or_decline(NO_DEVICE)?;
        let key = profile_cache::key(&identity)?;
        let Some(profile) = profile_cache::folder().and_then(|folder| profile_cache::read(&folder, &key))
        else {
            return Ok("gpu, if it is measured to win, once that repays the upload");
        };
        // Only the rows tell how long triangles take.
        let steps = if workload == Workload::Triangles { u64::MAX } else { facts.entries };
        profile.gain(workload, steps).or_decline(SLOWER)?;
        Ok("gpu, once that repays the upload")
    }

    fn open(&self, monitor: &Monitor) -> Result<Stage> {
        let Some(Chosen { number, identity, device }) = Device::choose(self.number, Eligible::Hardware)?
        else {
            return Ok(Stage::NoDevice);
        };
        let (folder, key) = (profile_cache::folder(), profile_cache::key(&identity)?);
        let profile =
            profile_cache::get_or_measure(folder.as_deref(), key, || (self.measure)(number, monitor))?;
        Ok(Stage::Measured(device, profile, 0.0))
    }
}

/// Declines graphs that are unlike those of the measurement.
fn admit_shape(workload: Workload, facts: &Facts) -> Attempt<()> {
    require(facts.entries >= FEWEST_EDGES, "the graph is too small for a GPU")?;
    let is_one_pass = matches!(workload, Workload::Product | Workload::UnionFind);
    require(is_one_pass || facts.max_degree > LOW_DEGREE, "a graph of low degree suits the CPU")
}
