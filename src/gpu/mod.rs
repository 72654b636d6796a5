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
mod propagate;
mod rows;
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
use self::policy::{Policy, Work, Workload};
use crate::attempt::{Attempt, Exit, OrDecline, decline, require};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Backend;
use crate::monitor::Monitor;

const NO_DEVICE: &str = "there is no discrete GPU";

/// The GPU back end of one engine. It keeps graphs on the device for as long as they live.
pub(crate) struct Gpu {
    /// `None` if the GPU takes every call that it can.
    policy: Option<Policy>,
    /// Set by the first call that is worth a device, and to `None` if there is no suitable one.
    context: OnceLock<Option<Context>>,
    /// Set once the device has run out of memory or been lost.
    retired: OnceLock<()>,
    monitor: Monitor,
}

impl Gpu {
    /// Runs all that it can on the best device, even a software driver.
    pub fn required(monitor: Monitor) -> Result<Arc<Self>> {
        Ok(Self::on(Context::new(Memory::new(Device::best()?, u64::MAX, monitor.clone())), monitor))
    }

    /// Opens nothing until a call comes that a discrete GPU should win, upload included.
    pub fn when_worthwhile(monitor: Monitor) -> Arc<Self> {
        let policy = Some(Policy::default());
        Arc::new(Self { policy, context: OnceLock::new(), retired: OnceLock::new(), monitor })
    }

    fn on(context: Context, monitor: Monitor) -> Arc<Self> {
        Arc::new(Self { policy: None, context: Some(context).into(), retired: OnceLock::new(), monitor })
    }

    /// The time spent on copies so far.
    pub fn transfers(&self) -> Transfers {
        self.opened().map(|context| context.memory.transfers()).unwrap_or_default()
    }

    fn opened(&self) -> Option<&Context> {
        self.context.get()?.as_ref()
    }

    /// Runs `work` on the device, if that is worthwhile.
    fn attempt<'a, T>(&'a self, work: Work, run: impl FnOnce(&'a Context) -> Attempt<T>) -> Attempt<T> {
        self.policy.as_ref().map_or(Ok(()), |policy| policy.admit(work, self.opened()))?;
        require(self.retired.get().is_none(), "the GPU was lost or ran out of memory earlier")?;
        let open = || {
            let device = Device::discrete().inspect_err(|error| self.leave_to_cpu(error)).ok()??;
            Some(Context::new(Memory::new(device, u64::MAX, self.monitor.clone())))
        };
        self.recover(run(self.context.get_or_init(open).as_ref().or_decline(NO_DEVICE)?))
    }

    /// Declines where the device itself has failed, as the CPU can still do the call.
    fn recover<T>(&self, outcome: Attempt<T>) -> Attempt<T> {
        let (Err(Exit::Failed(error)), Some(context)) = (&outcome, self.opened()) else { return outcome };
        let is_unusable = error.kind() == ErrorKind::Memory
            || context.memory.device.is_lost()
            || (error.kind() == ErrorKind::Internal && self.policy.is_some());
        if is_unusable && self.retired.set(()).is_ok() {
            context.release();
            self.leave_to_cpu(error);
        }
        if is_unusable || error.kind() == ErrorKind::Device {
            decline(error.message().to_owned())
        } else {
            outcome
        }
    }

    fn leave_to_cpu(&self, reason: &Error) {
        self.monitor.note(format!("{}; going on with the CPU", reason.message()));
    }
}

impl Backend for Gpu {
    fn name(&self) -> &'static str {
        "gpu"
    }

    fn is_open(&self) -> bool {
        self.opened().is_some() && self.retired.get().is_none()
    }
}
