//! What `auto` makes of a measurement, and how one is kept.

use std::cell::Cell;
use std::path::Path;

use super::{Device, or_skip};
use crate::attempt::settle;
use crate::cpu::fixtures::{graph_of, stored_as};
use crate::gpu::policy::{Policy, Work};
use crate::gpu::{Profile, Sample, Timing, Workload, profile_cache};
use crate::monitor::Monitor;

const EDGES: u64 = 1 << 24;

/// For a graph of [`EDGES`], a product takes the CPU a second, and an upload takes two.
fn profile(gpu: f64) -> Profile {
    let timing =
        Timing::through(Sample { steps: 1, cpu: 0.0, gpu: 0.0 }, Sample { steps: EDGES, cpu: 1.0, gpu });
    Profile { upload_seconds_per_edge: 2.0 / EDGES as f64, timings: [(Workload::Product, timing)].into() }
}

#[test]
fn a_quicker_device_takes_over_sooner_and_a_slow_one_never() {
    let Some(device) = or_skip(Device::best()) else { return };
    let mut graph = graph_of(&stored_as(vec![0, 1]), [(0, 1)]);
    graph.facts.entries = EDGES;
    let first_admitted = |gpu: f64, workload: Workload| {
        let policy = Policy::new(None, |_, _| unreachable!()).with_profile(device.clone(), profile(gpu));
        let admit = || policy.admit(Work::Edges(workload, &graph), None, &Monitor::default());
        (1..100).find(|_| settle(admit()).unwrap().is_ok())
    };
    assert_eq!(first_admitted(0.0, Workload::Product), Some(2));
    assert_eq!(first_admitted(0.75, Workload::Product), Some(8));
    assert_eq!(first_admitted(0.9, Workload::Product), None);
    assert_eq!(first_admitted(0.0, Workload::UnionFind), None);
}

#[test]
fn a_profile_is_measured_again_only_if_it_is_missing_or_damaged() {
    let (folder, measurements) = (tempfile::tempdir().unwrap(), Cell::new(0));
    let get = |folder: &Path, key: &str| {
        let measure = || {
            measurements.set(measurements.get() + 1);
            Ok(profile(0.5))
        };
        assert!(profile_cache::get_or_measure(Some(folder), key.into(), measure).unwrap().is_plausible());
        measurements.replace(0)
    };
    let cache = &folder.path().join("graphq");
    assert_eq!([get(cache, "driver 1"), get(cache, "driver 1")], [1, 0]);
    let file = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&file).unwrap();
    for damaged in ["", &text[..text.len() / 2], &text.replace("\"fixed\": 0.0", "\"fixed\": -1.0")] {
        std::fs::write(&file, damaged).unwrap();
        assert_eq!([get(cache, "driver 1"), get(cache, "driver 1")], [1, 0]);
    }
    assert_eq!(get(cache, "driver 2"), 1);
    // No folder can be made under a file.
    assert_eq!([get(&file, "driver 3"), get(&file, "driver 3")], [1, 0]);
}
