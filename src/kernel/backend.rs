//! The choice of hardware for each call of a kernel.

use std::sync::Arc;

use super::simd::Simd;
use super::{SpmvSteps, TallySteps, VertexSteps};
use crate::attempt::Decline;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// A kind of hardware: the steps of every kernel.
pub(crate) trait Backend: Send + Sync
where
    Self: super::closure::ClosureSteps,
    Self: super::IntersectSteps,
    Self: super::propagate::PropagateSteps,
    Self: SpmvSteps,
    Self: TallySteps,
    Self: VertexSteps,
{
    /// What statistics call it.
    fn name(&self) -> &'static str;
}

/// A back end's answer to a call. `None` declines: the call is unsupported, not worth the
/// transfer, or too large. The CPU never declines.
pub(crate) type Offer<T> = Result<Option<T>>;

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

/// The back ends of one query. Each kernel adds its entry point in its own file.
#[derive(Clone)]
pub(crate) struct Kernels {
    host: Arc<dyn Backend>,
    accelerator: Option<Arc<dyn Backend>>,
    monitor: Monitor,
}

impl Kernels {
    pub fn new(host: Arc<dyn Backend>, monitor: Monitor) -> Self {
        Self { host, accelerator: None, monitor }
    }

    /// Offers every call to `accelerator` first.
    #[cfg(feature = "gpu")]
    pub fn with_accelerator(self, accelerator: Arc<dyn Backend>) -> Self {
        Self { accelerator: Some(accelerator), ..self }
    }

    pub(super) fn has_accelerator(&self) -> bool {
        self.accelerator.is_some()
    }

    pub(super) fn without_accelerator(&self) -> Self {
        Self { accelerator: None, ..self.clone() }
    }

    pub(super) fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Runs `call` on the first back end that does not decline it.
    pub(super) fn dispatch<T>(&self, call: impl Fn(&dyn Backend) -> Offer<Done<T>>) -> Result<Ran<T>> {
        Simd::requested()?;
        self.monitor.check()?;
        for backend in self.accelerator.iter().chain([&self.host]) {
            if let Some(Done { value, method }) = call(&**backend)? {
                return Ok(Ran { value, method, backend: backend.name(), declined: None });
            }
        }
        Err(Error::internal("every back end declined a kernel"))
    }
}
