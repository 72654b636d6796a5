//! Finding the GPUs of this machine.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use wgpu::{Adapter, DeviceType};

use super::{Device, failure};
use crate::error::Result;

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The maker's name for it.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: &'static str,
    /// The graphics interface, and the driver's name and version.
    pub driver: String,
    /// The most bytes that one binding holds. Longer arrays are split.
    pub binding_bytes: u64,
    /// Which of `long`, `double`, `64-bit atomics` and `subgroups` work, or why it cannot be used.
    pub abilities: Result<Vec<&'static str>, String>,
}

/// The machine's GPUs, best first, as `Options::device` numbers them from 0.
/// Each is opened and tried, which may take a second.
/// A process that was forked from one that had looked for them has none.
pub fn devices() -> Vec<DeviceInfo> {
    let describe = |candidate: &Candidate| {
        let (adapter, info) = (&candidate.adapter, candidate.adapter.get_info());
        DeviceInfo {
            kind: preference_and_name(info.device_type).1,
            driver: format!("{:?}, {} {}", info.backend, info.driver, info.driver_info),
            name: info.name,
            binding_bytes: binding_bytes(&adapter.limits()),
            abilities: candidate
                .open()
                .map(|device| device.abilities.names())
                .map_err(|error| error.message().to_owned()),
        }
    };
    candidates().unwrap_or_default().iter().map(describe).collect()
}

/// An adapter, and its device once that has been tried.
pub(super) struct Candidate {
    pub adapter: Adapter,
    device: OnceLock<Result<Arc<Device>>>,
}

impl Candidate {
    /// Opening and compiling are slow, so the engines of a process share the device.
    pub fn open(&self) -> Result<Arc<Device>> {
        self.device.get_or_init(|| Device::open(&self.adapter)).clone()
    }
}

/// Fails in a child of the process that loaded the drivers. It has their state but not their
/// threads, so a call would wait for ever.
pub(super) fn require_own_drivers() -> Result<()> {
    static LOADER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    match LOADER.compare_exchange(0, process, Relaxed, Relaxed) {
        Err(loader) if loader != process => {
            Err(failure("a forked process cannot use the GPU once its parent has").with_help(
                "start the process afresh, as with the `spawn` method of multiprocessing, or use the CPU",
            ))
        }
        _ => Ok(()),
    }
}

/// Best first.
pub(super) fn candidates() -> Result<&'static [Candidate]> {
    static CANDIDATES: OnceLock<Vec<Candidate>> = OnceLock::new();
    require_own_drivers()?;
    Ok(CANDIDATES.get_or_init(|| {
        // Shaders cap their own indirect dispatches. Validating them would add a dispatch to each.
        let descriptor = wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let instance = wgpu::Instance::new(descriptor);
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        adapters.sort_by_key(|adapter| preference_and_name(adapter.get_info().device_type));
        adapters.into_iter().map(|adapter| Candidate { adapter, device: OnceLock::new() }).collect()
    }))
}

pub(super) fn binding_bytes(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

fn preference_and_name(kind: DeviceType) -> (u8, &'static str) {
    match kind {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, "other"),
        DeviceType::Cpu => (4, "software"),
    }
}
