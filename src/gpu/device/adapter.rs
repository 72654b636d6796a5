//! Finding the GPUs of this machine.

use std::sync::OnceLock;

use wgpu::{Adapter, DeviceType};

use super::Device;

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

/// The machine's GPUs, best first. Each is opened and tried, which may take a second.
pub fn devices() -> Vec<DeviceInfo> {
    let describe = |adapter: &Adapter| {
        let info = adapter.get_info();
        DeviceInfo {
            kind: preference_and_name(info.device_type).1,
            driver: format!("{:?}, {} {}", info.backend, info.driver, info.driver_info),
            name: info.name,
            binding_bytes: binding_bytes(&adapter.limits()),
            abilities: Device::open(adapter)
                .map(|device| device.abilities.names())
                .map_err(|error| error.message().to_owned()),
        }
    };
    adapters().iter().map(describe).collect()
}

/// Best first.
pub(super) fn adapters() -> &'static [Adapter] {
    static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
    ADAPTERS.get_or_init(|| {
        // Shaders cap their own indirect dispatches. Validating them would add a dispatch to each.
        let descriptor = wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let instance = wgpu::Instance::new(descriptor);
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        adapters.sort_by_key(|adapter| preference_and_name(adapter.get_info().device_type));
        adapters
    })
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
