//! The back ends that an engine's options come to.

#[cfg(any(feature = "gpu", feature = "cluster"))]
use std::sync::Arc;

use super::{Backend, Options};
use crate::error::Result;
use crate::exec::{self, Environment, Outcome};
#[cfg(feature = "gpu")]
use crate::gpu::Gpu;
use crate::kernel::Kernels;
use crate::monitor::Monitor;
use crate::plan::{Kernel, Plan};
use crate::storage::Facts;

#[cfg(feature = "cluster")]
pub(super) use crate::cluster::Delegated;

#[cfg(not(feature = "cluster"))]
#[derive(Default)]
pub(super) struct Delegated {}

pub(super) struct Hardware {
    pub memory: Option<u64>,
    pub specialize: bool,
    /// One for the engine's life, as it keeps graphs on the device between runs.
    #[cfg(feature = "gpu")]
    pub gpu: Option<Arc<Gpu>>,
    #[cfg(feature = "cluster")]
    pub cluster: Option<Arc<crate::cluster::Client>>,
    /// The bound graph, if the cluster has read it.
    #[cfg(feature = "cluster")]
    pub graph_in_parts: Option<crate::cluster::GraphInParts>,
}

impl Hardware {
    pub fn new(options: &Options) -> Result<Self> {
        match (options.backend, options.device) {
            // Only the workers need the GPU.
            #[cfg(feature = "cluster")]
            _ if options.cluster.is_some() => Ok(Self::automatic(options)),
            #[cfg(feature = "cluster")]
            _ if options.checkpoint.is_some() => {
                Err(crate::Error::new(crate::ErrorKind::Cluster, "only a cluster takes checkpoints")
                    .with_help("give the nodes to run on too, or leave out the checkpoint location"))
            }
            (Backend::Auto, None) | (Backend::Cpu, _) => Ok(Self::automatic(options)),
            #[cfg(feature = "gpu")]
            (Backend::Auto, Some(device)) => Gpu::require_present(device).map(|()| Self::automatic(options)),
            #[cfg(feature = "gpu")]
            (Backend::Gpu, device) => Ok(Self {
                gpu: Some(Gpu::required(device, options.monitor.clone())?),
                ..Self::automatic(options)
            }),
            #[cfg(not(feature = "gpu"))]
            _ => Err(crate::Error::new(crate::ErrorKind::Device, "this build has no GPU support")
                .with_help("build graphq with the feature `gpu`")),
        }
    }

    /// Opens no device yet, and so cannot fail.
    pub fn automatic(options: &Options) -> Self {
        Self {
            memory: options.memory,
            specialize: options.specialize,
            #[cfg(feature = "cluster")]
            cluster: super::worker::client_of(options).map(Arc::new),
            #[cfg(feature = "cluster")]
            graph_in_parts: None,
            #[cfg(feature = "gpu")]
            gpu: (options.backend == Backend::Auto).then(|| {
                Gpu::when_worthwhile(options.device, super::measure_gpu::measure, options.monitor.clone())
            }),
        }
    }

    /// Whether what a run builds on a table is there for the next. Workers are sent their rows anew.
    pub fn keeps_tables(&self) -> bool {
        #[cfg(feature = "cluster")]
        if self.cluster.is_some() {
            return false;
        }
        true
    }

    pub fn kernels(&self, monitor: &Monitor) -> Option<Kernels> {
        let kernels = self.specialize.then(|| Kernels::cpu(monitor.clone()))?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = &self.gpu {
            return Some(kernels.with_accelerator(gpu.clone()));
        }
        Some(kernels)
    }

    /// The value of each of `roots`, from the cluster if there is one. It gives no rows for a `delegated` output.
    #[cfg_attr(not(feature = "cluster"), expect(unused_variables))]
    pub fn execute(
        &self,
        roots: &[Plan],
        key_ranges: Vec<std::ops::RangeInclusive<i64>>,
        delegated: &Delegated,
        environment: &Environment,
    ) -> Result<Outcome> {
        #[cfg(feature = "cluster")]
        if let Some(cluster) = &self.cluster {
            return cluster.execute(
                roots,
                key_ranges,
                (self.graph_in_parts.as_ref(), delegated),
                environment,
            );
        }
        exec::execute(roots, environment)
    }

    /// The back end that a kernel would run on, and its shader if that may be a GPU.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub fn place(&self, kernel: &Kernel, facts: Option<&Facts>) -> (String, Option<String>) {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = &self.gpu {
            return gpu.explain(kernel, facts);
        }
        ("cpu".to_owned(), None)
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
