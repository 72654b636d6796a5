//! What a benchmark ran on.

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::error::Result;
use crate::kernel::simd::Simd;

/// The host, as a benchmark report describes it.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The processor's name.
    pub processor: String,
    /// The instruction set that the CPU kernels use.
    pub instruction_set: &'static str,
    /// The size of main memory.
    pub memory_bytes: u64,
}

impl Machine {
    /// Describes this machine.
    pub fn detect() -> Result<Self> {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted).map_err(std::io::Error::other)?;
        Ok(Self {
            processor: system
                .cpus()
                .first()
                .map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim())
                .to_owned(),
            instruction_set: Simd::requested()?.level().name(),
            memory_bytes: system.total_memory(),
        })
    }
}
