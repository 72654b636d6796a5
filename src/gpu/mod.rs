//! The kernels' steps on any GPU that wgpu drives.
//!
//! A rule's expressions are printed as WGSL into the templates in `shaders/`. The device declines
//! whatever it cannot do exactly. The CPU then does the call again, so it alone reports errors such as overflow.

mod blocks;
mod context;
mod counts;
mod device;
mod explain;
mod intersect;
mod lanes;
mod level_sizes;
mod minimum;
mod pointers;
mod policy;
mod profile;
mod profile_cache;
mod propagate;
mod relational;
mod rows;
mod scan;
mod seeds;
mod sparse;
mod spmv;
mod tables;
#[cfg(test)]
mod tests;
mod topological;
mod traversal;
mod vertex_map;
mod wgsl;

use std::sync::{Arc, OnceLock};

use self::context::Context;
pub(crate) use self::device::Transfers;
use self::device::{Device, Memory};
pub use self::device::{DeviceInfo, devices};
use self::policy::{Measure, Policy, Work};
pub(crate) use self::profile::{Profile, Sample, Timing, Workload};
use crate::attempt::{Attempt, Exit, OrDecline, decline};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Backend;
use crate::kernel::relational::RowSteps;
use crate::monitor::Monitor;

/// The GPU back end of one engine. It keeps graphs on the device for as long as they live.
pub(crate) struct Gpu {
    /// `None` if the GPU takes every call that it can.
    policy: Option<Policy>,
    /// Set by the first call that is worth a device.
    context: OnceLock<Context>,
    /// Set once the device has run out of memory or been lost.
    retired: OnceLock<()>,
    monitor: Monitor,
}

impl Gpu {
    /// Runs all that it can on the device of this number, or else on the best, even a software driver.
    pub fn required(device: Option<usize>, monitor: Monitor) -> Result<Arc<Self>> {
        Ok(Self::on(Context::new(Memory::new(Device::required(device)?, u64::MAX, monitor.clone())), monitor))
    }

    /// Opens nothing until calls come that a GPU might win.
    pub fn when_worthwhile(device: Option<usize>, measure: Measure, monitor: Monitor) -> Arc<Self> {
        Self::under(Policy::new(device, measure), monitor)
    }

    /// Fails unless the machine has a device of this number.
    pub fn require_present(device: usize) -> Result<()> {
        Device::require_present(device)
    }

    fn under(policy: Policy, monitor: Monitor) -> Arc<Self> {
        Arc::new(Self { policy: Some(policy), context: OnceLock::new(), retired: OnceLock::new(), monitor })
    }

    fn on(context: Context, monitor: Monitor) -> Arc<Self> {
        Arc::new(Self { policy: None, context: context.into(), retired: OnceLock::new(), monitor })
    }

    /// The time spent on copies so far.
    pub fn transfers(&self) -> Transfers {
        self.opened().map(|context| context.memory.transfers()).unwrap_or_default()
    }

    fn opened(&self) -> Option<&Context> {
        self.context.get()
    }

    /// Runs `work` on the device, if that is worthwhile.
    fn attempt<'a, T>(&'a self, work: Work, run: impl FnOnce(&'a Context) -> Attempt<T>) -> Attempt<T> {
        if let Some(policy) = &self.policy {
            let device = policy.admit(work, self.opened(), &self.monitor)?;
            self.context.get_or_init(|| Context::new(Memory::new(device, u64::MAX, self.monitor.clone())));
        }
        let context = self.opened().filter(|_| self.retired.get().is_none());
        self.recover(run(context.or_decline("the GPU was lost or ran out of memory earlier")?))
    }

    /// Declines where the device itself has failed, as the CPU can still do the call.
    fn recover<T>(&self, outcome: Attempt<T>) -> Attempt<T> {
        let (Err(Exit::Failed(error)), Some(context)) = (&outcome, self.opened()) else { return outcome };
        let is_unusable = error.kind() == ErrorKind::Memory
            || context.memory.device.is_lost()
            || (error.kind() == ErrorKind::Internal && self.policy.is_some());
        if is_unusable && self.retired.set(()).is_ok() {
            context.release();
            leave_to_cpu(error, &self.monitor);
        }
        if is_unusable || error.kind() == ErrorKind::Device {
            decline(error.message().to_owned())
        } else {
            outcome
        }
    }
}

fn leave_to_cpu(reason: &Error, monitor: &Monitor) {
    monitor.note(format!("{}; going on with the CPU", reason.message()));
}

impl Backend for Gpu {
    fn name(&self) -> &'static str {
        "gpu"
    }

    fn is_open(&self) -> bool {
        self.opened().is_some() && self.retired.get().is_none()
    }

    /// They are not known to win, so only a GPU that takes every call offers them.
    fn row_steps(&self) -> Option<&dyn RowSteps> {
        (self.policy.is_none() && self.is_open()).then_some(self)
    }
}
