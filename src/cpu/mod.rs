//! The kernels' steps on the CPU: parallel over rayon's pool, and vectorised within each task.

mod closure;
mod counts;
mod edge_batch;
#[cfg(test)]
pub(crate) mod fixtures;
mod forest;
mod intersect;
mod lanes;
mod level_sizes;
mod monoid;
mod parts;
mod pointers;
mod presence;
mod propagate;
mod scatter;
mod selection;
mod spmv;
mod strong_components;
mod topological;
mod totals;
mod vertex_map;

use std::sync::Arc;

#[cfg(feature = "cluster")]
pub(crate) use self::propagate::Groups;
pub(crate) use self::strong_components::StrongComponents;
use crate::error::Result;
use crate::kernel::simd::Simd;
use crate::kernel::{Backend, Done, Kernels, Ran};
use crate::monitor::Monitor;

/// The host's back end. It never declines a call.
pub(crate) struct Cpu {
    simd: Simd,
    monitor: Monitor,
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }
}

impl Kernels {
    /// The CPU alone, with the chosen instruction set.
    pub fn cpu(monitor: Monitor) -> Self {
        Self::with_simd(Simd::chosen(), monitor)
    }

    fn with_simd(simd: Simd, monitor: Monitor) -> Self {
        Self { host: Arc::new(Cpu { simd, monitor: monitor.clone() }), accelerator: None, simd, monitor }
    }

    /// Runs a kernel that has only a CPU form, and so needs no part in [`Backend`].
    fn on_cpu<T>(&self, run: impl FnOnce(&Cpu) -> Result<Done<T>>) -> Result<Ran<T>> {
        self.on_host(Self::NO_SHADER, || run(&Cpu { simd: self.simd, monitor: self.monitor.clone() }))
    }
}
