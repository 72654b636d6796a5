//! Devices that lack something, or fail.

use super::{Abilities, Device, Gpu, assert_agrees, kernels_on, or_skip};
use crate::cpu::fixtures::{World, cpu, rows};
use crate::kernel::{Edges, Kernels};
use crate::monitor::Monitor;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Fold};
use crate::storage::Type;

#[track_caller]
fn check_product(kernels: &Kernels, backend: &str, ty: Type) {
    let mut world = World::new(300, &Type::Long);
    let (graph, source) = (&world.graph(5000, 0), world.numbers(&ty, 1.0));
    let term =
        &EdgeTerm { inputs: vec![EdgeInput::Source(0)], filter: None, value: Some(Expr::Variable(0, ty)) };
    let edges = Edges { graph, source: Some(&source), target: None, term };
    assert_agrees(kernels, backend, |kernels| kernels.spmv(&edges, Some(&Fold::Sum), None), rows);
}

#[test]
fn a_device_without_wide_numbers_computes_them_in_software() {
    let Some(device) = or_skip(Device::best()) else { return };
    let narrow = device.with(Abilities { longs: false, doubles: false, wide_atomics: false, subgroup: 1 });
    let kernels = &kernels_on(narrow, u64::MAX);
    check_product(kernels, "gpu", Type::Float);
    check_product(kernels, "gpu", Type::Double);
    check_product(kernels, "gpu", Type::Long);
}

#[test]
fn a_graph_that_needs_too_many_bindings_runs_on_the_cpu() {
    let Some(device) = or_skip(Device::best()) else { return };
    let backend = if device.most_bindings() < 100 { "cpu" } else { "gpu" };
    check_product(&kernels_on(device, 256), backend, Type::Float);
}

#[test]
fn the_cpu_takes_over_from_a_lost_device() {
    let Some(device) = or_skip(Device::open_best()) else { return };
    let kernels = &kernels_on(device.clone(), u64::MAX);
    check_product(kernels, "gpu", Type::Float);
    device.lose();
    check_product(kernels, "cpu", Type::Float);
}

#[test]
fn a_fault_in_a_poll_is_a_lost_device() {
    let Some(device) = or_skip(Device::open_best()) else { return };
    let kernels = &kernels_on(device.clone(), u64::MAX);
    assert!(device.fail_in_a_poll().unwrap_err().message().starts_with("the GPU was lost"));
    check_product(kernels, "cpu", Type::Float);
}

/// The harness hides what a test prints, so those above run again in a process that shows it.
#[test]
fn losing_a_device_prints_no_panic() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    let output = tests.args(["a_lost_device", "--nocapture"]).output().unwrap();
    let [report, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(report.contains("2 passed") && !said.contains("panicked"), "{report}{said}");
}

#[test]
fn auto_opens_no_device_for_a_small_graph() {
    let auto = Gpu::when_worthwhile(None, |_, _| unreachable!(), Monitor::default());
    check_product(&cpu().with_accelerator(auto.clone()), "cpu", Type::Float);
    assert!(auto.context.get().is_none());
}
