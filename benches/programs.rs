//! Criterion benchmarks of whole programs through the public engine: `cargo bench`.

use std::path::Path;

use criterion::{Criterion, Throughput};
use graphq::{Backend, Engine, Family, Generator, Graph, Monitor, Options, Program, Result, algorithms};

/// The graphs have 2^16 vertices, unless `GRAPHQ_BENCH_SCALE` gives another power.
fn scale() -> u32 {
    std::env::var("GRAPHQ_BENCH_SCALE").map_or(16, |scale| scale.parse().expect("the scale is a number"))
}

fn engine_on(family: Family) -> Result<Engine> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("graph.csr");
    Generator::new(family, scale()).with_weighted(true).write(&path, None, &Monitor::default())?;
    let mut engine = Engine::with_options(Options::default().with_backend(Backend::Cpu))?;
    engine.bind_graph(Graph::open(&path)?);

    let hub = "Edge(vertex a, vertex b). Degree(vertex v, int d). Hub(int d, vertex v).
               Degree(v, $inc(1)) :- Edge(v, _). Hub($max(d), v) :- Degree(v, d). ?- Hub(_, v).";
    for (_, source) in engine.run(hub)?.answers[0].rows::<(i32, i64)>()? {
        engine.set_text("source", &source.to_string());
    }
    engine.set("iterations", 10);
    engine.set("tolerance", 0.0);
    Ok(engine)
}

fn run_afresh(engine: &mut Engine, program: impl Into<Program>) {
    engine.drop_tables();
    engine.run(program).expect("the program runs");
}

fn kernels(criterion: &mut Criterion) {
    use algorithms::{BFS, COMPONENTS, PAGERANK, SSSP, TRIANGLES};
    for family in [Family::Kronecker, Family::Uniform, Family::Grid] {
        let mut engine = engine_on(family).expect("the graph is generated");
        let mut group = criterion.benchmark_group(format!("{family:?}").to_lowercase());
        group
            .sample_size(20)
            .throughput(Throughput::Elements(engine.graph().map_or(0, |graph| graph.info().edges)));
        for algorithm in [BFS, SSSP, PAGERANK, COMPONENTS, TRIANGLES] {
            group.bench_function(algorithm.name, |bencher| {
                bencher.iter(|| run_afresh(&mut engine, algorithm))
            });
        }
    }
}

/// Each bundled program beside the respellings and relatives in its folder of `tests/programs`.
fn spellings(criterion: &mut Criterion) {
    let mut engine = engine_on(Family::Kronecker).expect("the graph is generated");
    for folder in ["bfs", "sssp", "components", "pagerank", "triangles", "other"] {
        let mut group = criterion.benchmark_group(format!("spellings/{folder}"));
        group.sample_size(10);
        if let Some(bundled) = algorithms::find(folder) {
            group.bench_function("bundled", |bencher| bencher.iter(|| run_afresh(&mut engine, bundled)));
        }
        for entry in Path::new("tests/programs").join(folder).read_dir().expect("the folder exists").flatten()
        {
            let program = Program::file(entry.path()).expect("the program is read").keeping_result();
            group.bench_function(entry.file_name().to_string_lossy(), |bencher| {
                bencher.iter(|| run_afresh(&mut engine, program.clone()))
            });
        }
    }
}

/// Programs that no kernel takes.
fn operators(criterion: &mut Criterion) {
    const ARITHMETIC: &str =
        "Total(double x). Total($sum(y)) :- x = $range(0, 1000000), y = x * 0.5 + 1.0, y < 1e5.";
    const GROUPING: &str =
        "Size(int key, int rows). Size(k, $inc(1)) :- x = $range(0, 1000000), k = x mod 5000.";
    let mut engine = Engine::new();
    for (name, program) in [("operators/arithmetic", ARITHMETIC), ("operators/grouping", GROUPING)] {
        criterion.bench_function(name, |bencher| bencher.iter(|| run_afresh(&mut engine, program)));
    }
}

fn compiling(criterion: &mut Criterion) {
    let mut engine = engine_on(Family::Grid).expect("the graph is generated");
    let graph = engine.graph().cloned().expect("a graph is bound");
    criterion.bench_function("compile/pagerank", |bencher| {
        bencher.iter(|| {
            // Binding a graph empties the cache of plans.
            engine.bind_graph(graph.clone());
            engine.compile(algorithms::PAGERANK).expect("the program compiles")
        })
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for group in [kernels, spellings, operators, compiling] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
