//! The GPU back end, as its users see it.
#![cfg(all(feature = "cli", feature = "gpu"))]

mod lanes;
mod order;
mod pair;
mod passes;
mod rows;
mod sources;

use std::io::Write;
use std::process::Command;

use serde_json::Value as Json;

fn graphq(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graphq"));
    command.args(line.split(' '));
    command
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn has_gpu() -> bool {
    let found = graphq::devices().iter().any(|device| device.abilities.is_ok());
    if !found {
        assert!(std::env::var_os("GRAPHQ_REQUIRE_GPU").is_none(), "a GPU is required");
        // The test harness would hide `eprintln!`.
        std::io::stderr().write_all(b"skipped a test of --backend gpu: no GPU was found\n").unwrap();
    }
    found
}

fn small_graph() -> tempfile::NamedTempFile {
    let mut file = tempfile::Builder::new().suffix(".txt").tempfile().unwrap();
    file.write_all(b"1 2 5\n2 3 1\n1 3 9\n").unwrap();
    file
}

#[test]
fn all_five_kernels_run_on_the_gpu() {
    if !has_gpu() {
        return;
    }
    let report = stdout_of(&mut graphq("bench --scale 8 --trials 1 --backend gpu --json"));
    let report: Json = serde_json::from_str(&report).unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), 5);
    for result in results {
        assert!(result["backend"] == "gpu" && result["validated"] == true, "{result}");
    }
}

#[test]
fn explain_shows_the_rule_in_its_shader_or_the_reason_for_the_cpu() {
    if !has_gpu() {
        return;
    }
    let graph = small_graph();
    let explain = |line: &str| stdout_of(graphq(line).arg(graph.path()));
    let plan = explain("explain --backend gpu --wgsl --param source=1 bfs");
    assert!(plan.contains("back end: gpu") && plan.contains("add_i32(state, uniforms."), "{plan}");
    let plan = explain("explain --backend gpu --wgsl betweenness");
    assert!(plan.contains("add_logs_f64(") && !plan.contains("back end: cpu"), "{plan}");
}

#[test]
fn auto_keeps_a_small_graph_on_the_cpu() {
    let plan = stdout_of(graphq("explain pagerank").arg(small_graph().path()));
    assert!(plan.contains("back end: cpu (the graph is too small for a GPU)"), "{plan}");
}

/// Vulkan is the only interface on Linux, and the environment can hide its drivers.
#[cfg(target_os = "linux")]
#[test]
fn asking_for_a_missing_gpu_is_a_clear_error() {
    let without_drivers = |line: &str| {
        let mut command = graphq(line);
        command.envs([("VK_DRIVER_FILES", "/dev/null"), ("VK_ICD_FILENAMES", "/dev/null")]);
        command
    };
    assert!(stdout_of(&mut without_drivers("devices")).starts_with("No GPU was found"));
    let output = without_drivers("run --backend gpu triangles").arg(small_graph().path()).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(said.contains("no GPU was found") && said.contains("--backend cpu"), "{said}");
}

fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_device_is_chosen_by_its_number() {
    if !has_gpu() {
        return;
    }
    let (graph, first) = (small_graph(), graphq::devices().swap_remove(0).name);
    let count = |flags: &str, variable: &str| {
        let mut command = graphq(&format!("run triangles {flags}"));
        command.arg(graph.path()).env("GRAPHQ_DEVICE", variable);
        command
    };
    assert!(stdout_of(&mut graphq("devices")).starts_with(&format!("0: {first}")));
    for (flags, variable) in
        [("--backend gpu --device 0", "99"), ("--backend gpu", "0"), ("--backend cpu", "x")]
    {
        assert_eq!(stdout_of(&mut count(flags, variable)), "count\n1\n");
    }
    for (flags, variable) in
        [("--backend gpu --device 99", "0"), ("--device 99", ""), ("--backend gpu", "99")]
    {
        let said = refusal(&mut count(flags, variable));
        assert!(said.contains("there is no device 99") && said.contains(&format!("0 ({first})")), "{said}");
    }
    assert!(refusal(&mut count("--backend gpu", "first")).contains("GRAPHQ_DEVICE must be a number"));
    if cfg!(feature = "cluster") {
        assert_eq!(stdout_of(&mut count("--backend gpu --nodes 2", "")), "count\n1\n");
        assert!(refusal(&mut count("--backend gpu --nodes 2 --device 99", "")).contains("no device 99"));
    }
}
