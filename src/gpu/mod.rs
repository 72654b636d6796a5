//! The kernels' steps on any GPU that wgpu drives.
//!
//! A rule's expressions are printed as WGSL into the templates in `shaders/`. Whatever the device
//! cannot do exactly is an [`ErrorKind::Device`] error in here, and a declined offer outside: the
//! CPU then does the call again, so it alone words errors such as overflow.

mod blocks;
mod context;
mod device;
mod explain;
mod intersect;
mod policy;
mod propagate;
mod rows;
mod spmv;
mod tables;
#[cfg(test)]
mod tests;
mod vertex_map;
mod wgsl;

use std::sync::{Arc, OnceLock};

use self::context::Context;
use self::device::Device;
pub(crate) use self::device::Transfers;
pub use self::device::{DeviceInfo, devices};
use self::policy::{Policy, Sweep, Work};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::closure::ClosureSteps;
use crate::kernel::{Backend, Offer, Tallied, TallySteps, Vertices};
use crate::monitor::Monitor;
use crate::plan::Tally;
use crate::storage::Graph;

/// The GPU back end of one engine. It keeps graphs on the device for as long as they live.
pub(crate) struct Gpu {
    /// `None` takes every call that it can.
    policy: Option<Policy>,
    /// Set by the first call that is worth a device: to `None` if there is no suitable one.
    context: OnceLock<Option<Context>>,
    /// Set once the device has run out of memory or been lost.
    retired: OnceLock<()>,
    monitor: Monitor,
}

impl Gpu {
    /// Runs all that it can on the best device, even a software driver.
    pub fn required(monitor: Monitor) -> Result<Arc<Self>> {
        Ok(Self::on(Context::new(Device::best()?, u64::MAX), monitor))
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

    /// The device to run `work` on, if it should run on one.
    fn context_for(&self, work: Work) -> Option<&Context> {
        let is_wanted = self.policy.as_ref().is_none_or(|policy| policy.accepts(work, self.opened()));
        if !is_wanted || self.retired.get().is_some() {
            return None;
        }
        let open = || {
            let device = Device::discrete().inspect_err(|error| self.leave_to_cpu(error)).ok()??;
            Some(Context::new(device, u64::MAX))
        };
        self.context.get_or_init(open).as_ref()
    }

    fn leave_to_cpu(&self, reason: &Error) {
        self.monitor.note(&format!("{}; going on with the CPU", reason.message()));
    }

    fn offer<'a, T>(&'a self, work: Work, run: impl FnOnce(&'a Context) -> Result<T>) -> Offer<T> {
        self.context_for(work).map_or(Ok(None), |context| self.or_decline(context, run(context)))
    }

    fn or_decline<T>(&self, context: &Context, outcome: Result<T>) -> Offer<T> {
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        let is_unusable = error.kind() == ErrorKind::Memory
            || context.memory.device.is_lost()
            || (error.kind() == ErrorKind::Internal && self.policy.is_some());
        if is_unusable && self.retired.set(()).is_ok() {
            context.release();
            self.leave_to_cpu(&error);
        }
        if is_unusable || error.kind() == ErrorKind::Device { Ok(None) } else { Err(error) }
    }
}

impl Backend for Gpu {
    fn name(&self) -> &'static str {
        "gpu"
    }
}

impl ClosureSteps for Gpu {}

impl TallySteps for Gpu {
    fn tally(&self, _: &[Graph], _: &Vertices, _: &Tally) -> Offer<Tallied> {
        Ok(None)
    }
}

/// Sends a call to the CPU.
fn declined(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Device, reason)
}
