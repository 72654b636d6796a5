//! Times bundled programs on a GPU and on the CPU beside it, so that `auto` can choose between them.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{Backend, Engine, Options};
use crate::algorithms::{self, Algorithm};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::Graph;
use crate::gpu::{Profile, Sample, Timing, Workload};
use crate::monitor::Monitor;

/// Each with the number of calls that one run makes.
const PROGRAMS: [(Workload, Algorithm, i32); 5] = [
    (Workload::Product, algorithms::PAGERANK, PASSES),
    (Workload::Levels, algorithms::BFS, 1),
    (Workload::UnionFind, algorithms::COMPONENTS, 1),
    (Workload::Relaxation, algorithms::SSSP, 1),
    (Workload::Triangles, algorithms::TRIANGLES, 1),
];
const PASSES: i32 = 4;
/// Of Kronecker graphs. On the first, a call is nearly all overhead.
const SCALES: [u32; 5] = [8, 13, 16, 18, 20];
/// Fewer would take seconds to generate the last graph.
const THREADS_FOR_ALL_SCALES: usize = 8;
/// A program goes on to larger graphs until the edges take one side this many seconds.
const LONG_ENOUGH: f64 = 0.02;
/// The first also compiles and uploads.
const RUNS: usize = 3;
const TASK: &str = "measuring the GPU";

pub(super) fn measure(device: usize, monitor: &Monitor) -> Result<Profile> {
    let options = Options::default().with_threads(rayon::current_num_threads()).with_monitor(monitor.clone());
    // A pool's thread would take other tasks while it waits for these engines, and those may want the profile.
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().spawn_scoped(scope, || compare(options.with_device(device)))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn compare(options: Options) -> Result<Profile> {
    let [cpu, gpu] =
        [Backend::Cpu, Backend::Gpu].map(|it| Engine::with_options(options.clone().with_backend(it)));
    let (mut cpu, mut gpu) = (cpu?, gpu?);
    let scales = &SCALES[..SCALES.len() - usize::from(cpu.threads()? < THREADS_FOR_ALL_SCALES)];
    let mut profile = Profile { upload_seconds_per_edge: f64::MAX, timings: BTreeMap::new() };
    let (mut programs, mut smallest) = (PROGRAMS.to_vec(), BTreeMap::new());
    for (done, &scale) in scales.iter().enumerate() {
        options.monitor.progress(TASK, done as u64, scales.len() as u64);
        let graph = gpu.bind_graph(cpu.bind_kronecker(scale)?.clone()).clone();
        for program @ (workload, algorithm, calls) in std::mem::take(&mut programs) {
            let on_gpu = time(&mut gpu, algorithm, &graph)?;
            if !on_gpu.used_gpu {
                continue;
            }
            if workload == Workload::Product {
                let per_edge = on_gpu.upload_seconds / graph.matrix().facts.entries as f64;
                profile.upload_seconds_per_edge = profile.upload_seconds_per_edge.min(per_edge);
            }
            let [cpu, gpu] =
                [time(&mut cpu, algorithm, &graph)?, on_gpu].map(|it| it.seconds / f64::from(calls));
            let large = Sample { steps: workload.steps(graph.matrix())?, cpu, gpu };
            let small = *smallest.entry(workload).or_insert(large);
            profile.timings.insert(workload, Timing::through(small, large));
            if (large.cpu - small.cpu).max(large.gpu - small.gpu) < LONG_ENOUGH {
                programs.push(program);
            }
        }
        if programs.is_empty() {
            break;
        }
    }
    options.monitor.progress(TASK, scales.len() as u64, scales.len() as u64);
    // A device that is full or lost today must not be remembered as slow.
    let is_sound = gpu.hardware.kernels(&options.monitor).is_some_and(|kernels| kernels.has_open_device());
    is_sound.then_some(profile).ok_or_else(|| Error::new(ErrorKind::Device, "the GPU could not be measured"))
}

struct Runs {
    /// Of the quickest.
    seconds: f64,
    upload_seconds: f64,
    used_gpu: bool,
}

fn time(engine: &mut Engine, algorithm: Algorithm, graph: &Graph) -> Result<Runs> {
    // The first vertex that is stored is a hub, so a search reaches most others.
    engine.set("source", graph.matrix().ids.ids().value(0));
    engine.set("iterations", PASSES);
    engine.set("tolerance", 0.0);
    let mut runs = Runs { seconds: f64::MAX, upload_seconds: 0.0, used_gpu: false };
    for _ in 0..RUNS {
        engine.drop_tables();
        let (compiled, start) = (engine.compile(algorithm)?, Instant::now());
        let stats = engine.execute(&compiled)?.stats;
        runs.seconds = runs.seconds.min(start.elapsed().as_secs_f64());
        runs.upload_seconds += stats.upload_seconds;
        runs.used_gpu = stats.operators.iter().any(|operator| operator.backend == "gpu");
    }
    Ok(runs)
}
