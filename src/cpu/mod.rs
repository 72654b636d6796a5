//! The kernels' steps on the CPU: parallel over rayon's pool, and vectorised within each task.

mod closure;
mod edge_batch;
#[cfg(test)]
pub(crate) mod fixtures;
mod forest;
mod guarded;
mod intersect;
mod monoid;
mod parts;
mod presence;
mod propagate;
mod spmv;
mod strong_components;
mod tally;
mod totals;
mod vertex_map;

use std::sync::Arc;

pub(crate) use self::strong_components::StrongComponents;
use crate::kernel::simd::Simd;
use crate::kernel::{Backend, Kernels};
use crate::monitor::Monitor;

/// The back end that takes every call.
pub(crate) struct Cpu {
    simd: Simd,
    monitor: Monitor,
}

impl Cpu {
    pub fn new(simd: Simd, monitor: Monitor) -> Self {
        Self { simd, monitor }
    }
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }
}

impl Kernels {
    /// The CPU alone, with the chosen instruction set.
    pub fn cpu(monitor: Monitor) -> Self {
        Self::new(Arc::new(Cpu::new(Simd::chosen(), monitor.clone())), monitor)
    }
}
