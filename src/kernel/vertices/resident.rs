//! Data that lives on the host, on a device, or on both.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result};

/// A back end's own form of a `T`.
pub(crate) trait DeviceCopy<T>: Any + Send + Sync {
    fn read_back(&self) -> Result<T>;
}

/// An immutable value that crosses to the other side at most once. Clones share both copies.
#[derive(Clone)]
pub(crate) struct Resident<T>(Arc<Copies<T>>);

struct Copies<T> {
    host: OnceLock<T>,
    device: OnceLock<Arc<dyn DeviceCopy<T>>>,
}

impl<T: 'static> Resident<T> {
    pub fn from_host(value: T) -> Self {
        Self(Arc::new(Copies { host: value.into(), device: OnceLock::new() }))
    }

    #[cfg(feature = "gpu")]
    pub fn from_device(copy: Arc<dyn DeviceCopy<T>>) -> Self {
        Self(Arc::new(Copies { host: OnceLock::new(), device: copy.into() }))
    }

    /// The host's copy, read back if need be. Call this before a parallel loop, not inside it.
    pub fn host(&self) -> Result<&T> {
        if let Some(value) = self.0.host.get() {
            return Ok(value);
        }
        let copy = self.0.device.get().ok_or_else(|| Error::internal("a vertex array has no copy"))?;
        let value = copy.read_back()?;
        Ok(self.0.host.get_or_init(|| value))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn is_on_host(&self) -> bool {
        self.0.host.get().is_some()
    }

    /// The device's copy, if there is one of this kind.
    #[cfg(feature = "gpu")]
    pub fn device<D: DeviceCopy<T>>(&self) -> Option<Arc<D>> {
        let copy: Arc<dyn Any + Send + Sync> = self.0.device.get()?.clone();
        copy.downcast().ok()
    }

    /// Remembers an upload, unless there is a device copy already.
    #[cfg(feature = "gpu")]
    pub fn remember(&self, copy: Arc<dyn DeviceCopy<T>>) {
        self.0.device.get_or_init(|| copy);
    }
}
