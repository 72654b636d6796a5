//! The choice of hardware for each call of a kernel.

use std::sync::Arc;

use super::counts::CountSteps;
use super::lanes::LaneSteps;
use super::level_sizes::LevelSteps;
use super::pointers::PointerSteps;
use super::propagate::PropagateSteps;
use super::relational::RowSteps;
use super::simd::Simd;
use super::topological::TopologicalSteps;
use super::{IntersectSteps, SpmvSteps, VertexSteps};
use crate::attempt::{Attempt, Decline, Exit, settle};
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The environment variable that tells a worker which of its machine's it is, so that each takes its own GPU.
#[cfg(any(feature = "cluster", feature = "gpu"))]
pub(crate) const LOCAL_RANK: &str = "GRAPHQ_LOCAL_RANK";

/// A kind of hardware: the steps of each kernel that has both a CPU and a GPU form.
///
/// An accelerator may decline any step, even part way through, and the CPU then does the whole call.
pub(crate) trait Backend:
    CountSteps
    + IntersectSteps
    + LaneSteps
    + LevelSteps
    + PointerSteps
    + PropagateSteps
    + SpmvSteps
    + TopologicalSteps
    + VertexSteps
    + Send
    + Sync
{
    /// What statistics call it.
    fn name(&self) -> &'static str;

    /// False while it is only on call, and has no device.
    fn is_open(&self) -> bool {
        true
    }

    /// The host has none, as the vector operators do that work there.
    fn row_steps(&self) -> Option<&dyn RowSteps> {
        None
    }
}

/// A result, and the method that gave it.
pub(crate) struct Done<T> {
    pub value: T,
    pub method: &'static str,
}

/// A result, and how and where it was computed.
pub(crate) struct Ran<T> {
    pub value: T,
    pub method: &'static str,
    pub backend: &'static str,
    /// Why the accelerator left it to the host.
    pub declined: Option<Decline>,
}

impl<T> Ran<T> {
    /// For work that took no kernel call.
    pub fn on_cpu(value: T) -> Self {
        Self { value, method: "", backend: "cpu", declined: None }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Ran<U> {
        Ran { value: change(self.value), method: self.method, backend: self.backend, declined: self.declined }
    }

    /// The same call, with `value` as its result.
    pub fn giving<U>(self, value: U) -> Ran<U> {
        self.map(|_| value)
    }
}

/// The back ends of one query. Each kernel adds its entry point in its own file.
#[derive(Clone)]
pub(crate) struct Kernels {
    pub host: Arc<dyn Backend>,
    pub accelerator: Option<Arc<dyn Backend>>,
    pub simd: Simd,
    pub monitor: Monitor,
}

impl Kernels {
    /// Why a kernel that has only a CPU form does not run on an accelerator.
    pub const NO_SHADER: &str = "this kernel has no shader";

    /// Tries every call on `accelerator` first.
    #[cfg(feature = "gpu")]
    pub fn with_accelerator(self, accelerator: Arc<dyn Backend>) -> Self {
        Self { accelerator: Some(accelerator), ..self }
    }

    /// Whether tables may be on a device, so that a method of the host's would have to read them back.
    pub fn has_open_device(&self) -> bool {
        self.accelerator.as_ref().is_some_and(|accelerator| accelerator.is_open())
    }

    /// Runs `call` on the accelerator, and on the host if there is none or it declines.
    pub(super) fn dispatch<T>(&self, call: &dyn Fn(&dyn Backend) -> Attempt<Done<T>>) -> Result<Ran<T>> {
        settle(self.try_each(&mut |backend| call(backend)))?
            .map_err(|_| Error::internal("every back end declined a kernel"))
    }

    /// The same for a kernel that the host may decline too.
    pub(super) fn try_each<T>(
        &self,
        call: &mut dyn FnMut(&dyn Backend) -> Attempt<Done<T>>,
    ) -> Attempt<Ran<T>> {
        self.check()?;
        let mut declined = None;
        for backend in self.accelerator.iter().chain([&self.host]) {
            match settle(call(&**backend))? {
                Ok(Done { value, method }) => {
                    return Ok(Ran { value, method, backend: backend.name(), declined });
                }
                Err(reason) => declined = Some(reason),
            }
        }
        Err(declined.map_or_else(|| Error::internal("there is no back end").into(), Exit::Declined))
    }

    /// Runs `call` on the host, without trying the accelerator, for the given reason.
    pub fn on_host<T>(&self, reason: &'static str, call: impl FnOnce() -> Result<Done<T>>) -> Result<Ran<T>> {
        self.check()?;
        let Done { value, method } = call()?;
        let declined = self.accelerator.is_some().then(|| Decline(reason.into()));
        Ok(Ran { value, method, backend: self.host.name(), declined })
    }

    fn check(&self) -> Result<()> {
        Simd::requested()?;
        self.monitor.check()
    }
}
