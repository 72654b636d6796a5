//! Every bundled program gives on three nodes what it gives in one process.

use graphq::algorithms::{self, Algorithm};
use graphq::{Backend, Engine, Graph, Monitor, Options, Series};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::cluster::{Workers, lines};

const VERTICES: i64 = 70;
const POINTS: &str =
    r#"(id, f, x) :- i = $range(0, 90), j = $range(0, 4), id = "p" + i, f = "f" + j, x = i * (j + 1) mod 7."#;

type Edge = (i64, i64, f64);

/// Edges from lower ids to higher, with weights whose sums are rounded and whose paths do not tie.
fn edges() -> Vec<Edge> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(11);
    let mut edge = |target| (random.random_range(0..target), target, random.random_range(0.1..2.0));
    let mut edges = Vec::from_iter((0..4).flat_map(|_| 1..VERTICES).map(&mut edge));
    edges.extend([(VERTICES - 1, VERTICES, 0.3), (VERTICES + 1, VERTICES + 2, 0.7)]);
    edges.sort_by_key(|&(source, target, _)| (source, target));
    edges.dedup_by_key(|&mut (source, target, _)| (source, target));
    edges
}

fn graph(edges: &[(i64, i64, f64)], id: fn(&[i64]) -> Series) -> Graph {
    let (sources, targets): (Vec<i64>, Vec<i64>) = edges.iter().map(|edge| (edge.0, edge.1)).unzip();
    let weights = edges.iter().map(|edge| edge.2).collect();
    Graph::from_edges(&id(&sources), &id(&targets), Some(&weights), &Default::default(), &Monitor::default())
        .unwrap()
}

/// The rules that fill a program's inputs.
fn inputs(algorithm: Algorithm) -> String {
    match algorithm.name {
        "distances" => "Source(v) :- Node(v), $hash(1, v) mod 4 == 0.".into(),
        "modularity" => {
            "Community(v, c) :- Node(v), c = $min(u : Node(u), $hash(1, u) mod 3 == $hash(1, v) mod 3)."
                .into()
        }
        "kmeans" => format!("Point{POINTS}"),
        "logistic-regression" => {
            format!(r#"Sample{POINTS} Label(id, l) :- i = $range(0, 90), id = "p" + i, l = i mod 2."#)
        }
        _ => String::new(),
    }
}

fn rows(engine: &mut Engine, algorithm: Algorithm) -> Vec<String> {
    engine.drop_tables();
    // The inputs are filled between their declarations and the loops that read them.
    let (start, loops) =
        algorithm.text.split_at(algorithm.text.find("\nfor ").unwrap_or(algorithm.text.len()));
    let program = graphq::Program::from(format!("{start} {} {loops}", inputs(algorithm)).as_str());
    let result = algorithm.interface().result.name;
    engine
        .run(program.keeping([result.as_str()]))
        .unwrap_or_else(|error| panic!("{}: {error}", algorithm.name));
    lines(&engine.table(&result).unwrap())
}

/// Sums that are folded in parts may differ in their last digits.
fn are_alike(a: &str, b: &str) -> bool {
    let are_close = |a: f64, b: f64| (a - b).abs() <= 1e-9 + 1e-5 * b.abs();
    let is_alike = |(a, b): (&str, &str)| {
        a == b
            || a.contains(['.', 'e'])
                && a.parse().ok().zip(b.parse().ok()).is_some_and(|(a, b)| are_close(a, b))
    };
    a.split(' ').zip(b.split(' ')).all(is_alike)
}

fn assert_all_agree(options: Options, arrange: fn(&[Edge]) -> Vec<Edge>, id: fn(&[i64]) -> Series) {
    let (workers, edges) = (Workers::start(3), edges());
    let alone = Engine::with_options(Options::default().with_backend(Backend::Cpu).with_threads(1)).unwrap();
    let mut engines = [workers.engine(options.with_backend(Backend::Cpu).with_threads(1)), alone];
    let ratings = Vec::from_iter(edges.iter().map(|&(user, item, rating)| (user, 1000 + item, rating)));
    let [general, acyclic, ratings] = [&arrange(&edges), &edges, &ratings].map(|edges| graph(edges, id));
    for engine in &mut engines {
        for (name, vertex) in [("source", 0), ("target", VERTICES), ("a", 1), ("b", 2)] {
            engine.set(name, id(&[vertex]).values().next().unwrap());
        }
        for (name, value) in [
            ("length", "3"),
            ("iterations", "3"),
            ("rounds", "1"),
            ("samples", "9"),
            ("k", "2"),
            ("alpha", "0.01"),
            ("seed", "5"),
        ] {
            engine.set_text(name, value);
        }
    }
    for &algorithm in algorithms::ALL {
        let graph = match algorithm.name {
            "topological-order" => &acyclic,
            "collaborative-filtering" => &ratings,
            _ => &general,
        };
        let [spread, alone] = engines.each_mut().map(|engine| {
            engine.bind_graph(graph.clone());
            rows(engine, algorithm)
        });
        assert!(
            !alone.is_empty() && spread.len() == alone.len(),
            "{}: {} rows, not {}",
            algorithm.name,
            spread.len(),
            alone.len()
        );
        assert_eq!(spread.iter().zip(&alone).find(|(a, b)| !are_alike(a, b)), None, "{}", algorithm.name);
    }
}

#[test]
fn on_an_undirected_graph() {
    let both_ways =
        |edges: &[(i64, i64, f64)]| edges.iter().flat_map(|&(a, b, w)| [(a, b, w), (b, a, w)]).collect();
    assert_all_agree(Options::default(), both_ways, |ids| ids.to_vec().into());
}

/// With so little memory, the edges are not a small table.
#[test]
fn on_a_large_directed_graph_of_names() {
    let some_reversed = |edges: &[(i64, i64, f64)]| {
        edges.iter().map(|&(a, b, w)| if a > 0 && (a + b) % 3 == 0 { (b, a, w) } else { (a, b, w) }).collect()
    };
    assert_all_agree(Options::default().with_memory(200 << 10), some_reversed, |ids| {
        ids.iter().map(|id| format!("v{id}")).collect()
    });
}
