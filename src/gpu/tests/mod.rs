//! Compares the GPU with the CPU on seeded random data. Without a device the tests say so and
//! pass, unless `GRAPHQ_REQUIRE_GPU` is set.

mod cramped;
mod dispatch;
mod expressions;
mod faults;
mod intersect;
mod policy;
mod propagate;
mod read_back;
mod soft;
mod spmv;
mod translation;

use std::io::Write;
use std::sync::Arc;

use super::wgsl::Abilities;
use super::{Context, Device, Gpu, Memory};
use crate::cpu::fixtures::cpu;
use crate::error::Result;
use crate::kernel::{Kernels, Ran};
use crate::monitor::Monitor;

/// Small enough to split every array of the tests' larger graphs.
const TINY_BINDING: u64 = 16 << 10;
const TINY_ALLOWANCE: u64 = 8 << 10;

fn or_skip(device: Result<Arc<Device>>) -> Option<Arc<Device>> {
    let skip = |error: &crate::Error| {
        assert!(std::env::var_os("GRAPHQ_REQUIRE_GPU").is_none(), "a GPU is required: {error}");
        // The test harness would hide `eprintln!`.
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        writeln!(std::io::stderr(), "skipped {test}: {}", error.message()).unwrap();
    };
    device.inspect_err(skip).ok()
}

fn kernels_on(device: Arc<Device>, binding_bytes: u64) -> Kernels {
    let memory = Memory::new(device, binding_bytes, Monitor::default());
    cpu().with_accelerator(Gpu::on(Context::new(memory), Monitor::default()))
}

/// The best device as it is.
fn gpu() -> Option<Kernels> {
    or_skip(Device::best()).map(|device| kernels_on(device, u64::MAX))
}

/// The same device with tiny bindings, dispatches that are cut into turns, and no subgroups.
fn cramped_gpu() -> Option<Kernels> {
    let device = or_skip(Device::best())?;
    let device = device.with(Abilities { subgroup: 1, ..device.abilities });
    let memory = Memory::new(device, TINY_BINDING, Monitor::default()).with_allowance(TINY_ALLOWANCE);
    Some(cpu().with_accelerator(Gpu::on(Context::new(memory), Monitor::default())))
}

/// The same device without 64-bit atomics, and with tiny bindings.
fn gpu_without_wide_atomics() -> Option<Kernels> {
    let device = or_skip(Device::best())?;
    Some(kernels_on(device.with(Abilities { wide_atomics: false, ..device.abilities }), TINY_BINDING))
}

/// Asserts that `call` runs on `backend`, and that `view` of its result is what the CPU's gives.
#[track_caller]
fn assert_agrees<T, V: PartialEq + std::fmt::Debug>(
    kernels: &Kernels,
    backend: &str,
    call: impl Fn(&Kernels) -> Result<Ran<T>>,
    view: impl Fn(&T) -> V,
) {
    let (ran, expected) = (call(kernels).unwrap(), call(&cpu()).unwrap());
    assert_eq!(ran.backend, backend, "the back end of {}", expected.method);
    assert_eq!(ran.declined.is_some(), backend == "cpu", "{:?}", ran.declined);
    assert_eq!(view(&ran.value), view(&expected.value), "the result of {}", expected.method);
}
