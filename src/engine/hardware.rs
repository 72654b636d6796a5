//! The back ends that an engine's options come to.

#[cfg(feature = "gpu")]
use std::sync::Arc;

use super::{Backend, Options};
use crate::error::Result;
#[cfg(feature = "gpu")]
use crate::gpu::Gpu;
use crate::kernel::Kernels;
use crate::monitor::Monitor;

pub(super) struct Hardware {
    pub memory: Option<u64>,
    pub specialize: bool,
    /// One for the engine's life, as it keeps graphs on the device between runs.
    #[cfg(feature = "gpu")]
    pub gpu: Option<Arc<Gpu>>,
}

impl Hardware {
    pub fn new(options: &Options) -> Result<Self> {
        match options.backend {
            Backend::Auto | Backend::Cpu => Ok(Self::automatic(options)),
            #[cfg(feature = "gpu")]
            Backend::Gpu => {
                Ok(Self { gpu: Some(Gpu::required(options.monitor.clone())?), ..Self::automatic(options) })
            }
            #[cfg(not(feature = "gpu"))]
            Backend::Gpu => Err(crate::Error::new(crate::ErrorKind::Device, "this build has no GPU support")
                .with_help("build graphq with the feature `gpu`")),
        }
    }

    /// Opens no device yet, and so cannot fail.
    pub fn automatic(options: &Options) -> Self {
        Self {
            memory: options.memory,
            specialize: options.specialize,
            #[cfg(feature = "gpu")]
            gpu: (options.backend == Backend::Auto).then(|| Gpu::when_worthwhile(options.monitor.clone())),
        }
    }

    pub fn kernels(&self, monitor: &Monitor) -> Option<Kernels> {
        let kernels = self.specialize.then(|| Kernels::cpu(monitor.clone()))?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = &self.gpu {
            return Some(kernels.with_accelerator(gpu.clone()));
        }
        Some(kernels)
    }

    /// The time so far spent on copies to a GPU, and on copies back.
    pub fn copy_seconds(&self) -> (f64, f64) {
        #[cfg(feature = "gpu")]
        if let Some(transfers) = self.gpu.as_ref().map(|gpu| gpu.transfers()) {
            return (transfers.upload_seconds, transfers.read_back_seconds);
        }
        (0.0, 0.0)
    }
}
