//! The `topological` kernel against the vector operators.

use graphq::{Engine, Graph, Value};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::rules::support::{engines, weighted};

const TABLES: &str =
    "Node(long v). Edge(long a, long b, int w). X(long v, double x). N(long v, long n). I(long v, int n).
    Hops(long v, int h). Hops(v, $min(h)) :- v = 0, h = 0; :- Hops(u, g), Edge(u, v, _), h = g + 1.
    Far(long s, long v, int h). Y(long s, long v, double x). Z(long v, long s, long n).
    Far(s, v, $min(h)) :- s = $range(0, 3), v = s, h = 0; :- Far(s, u, g), Edge(u, v, _), h = g + 1.";

/// Each with its method. These need acyclic edges.
const ON_ACYCLIC: &[(&str, &str)] = &[
    ("X(v, $sum(x)) :- Node(v), x = 1; :- Edge(v, p, w), X(p, y), x = w * y * 0.001.", "by counting"),
    (
        "X(v, $sum(x)) :- v = $range(-2, 9), x = 2; :- X(u, y), Edge(u, v, w), x = 3 - 1 / (y + w * 100).",
        "by counting",
    ),
    (
        "N(v, $sum(n)) :- v = 0, n = 1; :- N(u, m), Edge(u, v, w), m != 5, n = (m * m + w) mod 11.",
        "by counting",
    ),
    (
        "N(v, $sum(n)) :- Node(v), n = v; :- N(u, m), Edge(u, v, w), w > 1, Hops(v, h), n = m / 9000 - h.",
        "by counting",
    ),
    (
        "I(v, $sum(n)) :- Node(v), v mod 3 == 0, n = 1; :- I(u, m), m > 1, Edge(u, v, w), n = w.",
        "by counting",
    ),
    ("I(v, $max(n)) :- Node(v), n = 0; :- I(u, m), Edge(u, v, _), n = m + 1.", "by counting"),
    ("X(v, $min(x)) :- Node(v), v < 20, x = 0; :- X(u, y), Edge(u, v, w), x = y + w - 2.", "by counting"),
    (
        "Z(v, s, $sum(n)) :- s = $range(0, 4), v = s, n = s; :- Z(u, s, m), Edge(u, v, w), n = (m + w) mod 7.",
        "by counting",
    ),
];

const ON_ANY: &[(&str, &str)] = &[
    (
        "P(long v, double n). P(v, $sum(n)) :- v = 0, n = 1; :- P(u, n), Hops(u, h), Edge(u, v, _), Hops(v, h + 1).
         X(u, $sum(x)) :- Hops(u, _), x = 0;
             :- X(v, y), Edge(u, v, _), Hops(u, h), Hops(v, h + 1), P(u, a), P(v, b), x = a / b * (1 + y).",
        "by levels",
    ),
    ("X(v, $sum(x)) :- v = 0, x = 1; :- X(u, y), Hops(u, g), Edge(u, v, w), Hops(v, h), g < h, w < 3, x = y / w.", "by levels"),
    ("X(v, $sum(x)) :- Node(v), x = 1; :- X(u, y), Hops(u, g), Edge(u, v, _), Hops(v, h), g - 1 >= h, x = y / 99.", "by levels"),
    ("N(v, $sum(n)) :- Node(v), n = 1; :- N(u, m), Edge(u, v, _), u > v, n = m mod 3.", "by levels"),
    ("X(v, $sum(x)) :- v = 0, x = 1; :- X(u, x), Hops(u, g), Edge(u, v, _), Hops(v, h), h - g == 1.", "by counting"),
    (
        "Y(s, v, $sum(x)) :- Far(s, v, _), x = 1;
             :- Y(s, u, y), Edge(v, u, _), Far(s, v, h), Far(s, u, h + 1), v != s, x = y / (h + 2).",
        "by levels",
    ),
];

/// A random graph with hubs, a mesh, a path and a star. Their edges ascend.
fn graphs() -> [Vec<(i64, i64, f64)>; 4] {
    let random = &mut Random::seed_from_u64(3);
    let mut skewed = |_| (random.random_range(0..55_i64).pow(2), random.random_range(1..4000));
    let skewed = Vec::from_iter((0..12_000).map(&mut skewed).filter(|(u, v)| u < v).chain([(0, 1), (1, 2)]));
    let mesh = (0..900).flat_map(|v| [(v, v + 1), (v, v + 30)]).collect();
    let (path, star) = ((0..300).map(|v| (v, v + 1)).collect(), (1..9000).map(|v| (0, v)).collect());
    [skewed, mesh, path, star]
        .map(|pairs| pairs.into_iter().map(|(u, v)| (u, v, (1 + (u + v) % 3) as f64)).collect())
}

/// The rows of the last table, or the error, and what ran.
fn run(engine: &mut Engine, graph: &Graph, program: &str) -> (Result<Vec<Vec<Value>>, String>, String) {
    engine.drop_tables();
    engine.bind_graph(graph.clone());
    let name = &program[program.rfind(", $").map_or(0, |at| program[..at].rfind('(').unwrap() - 1)..][..1];
    match engine.run(graphq::Program::from(format!("{TABLES} {program}")).keeping([name])) {
        Ok(report) => {
            let mut rows = Vec::from_iter(engine.table(name).unwrap().rows().unwrap());
            rows.sort();
            (Ok(rows), report.stats.operators.iter().map(|operator| &*operator.name).collect())
        }
        Err(error) => (Err(error.message().to_owned()), String::new()),
    }
}

fn compare(edges: &[(i64, i64, f64)], programs: &[(&str, &str)]) {
    let mut edges = edges.to_vec();
    edges.sort_by_key(|&(a, b, _)| (a, b));
    edges.dedup();
    let (graph, mut engines) = (weighted(&edges), engines());
    for (program, method) in programs {
        let expected = run(&mut engines[0].1, &graph, program).0.unwrap();
        let (rows, ran) = run(&mut engines[1].1, &graph, program);
        assert!(ran.contains(method), "{program}\n{ran}");
        let rows = rows.unwrap();
        assert_eq!(rows.len(), expected.len(), "{program}");
        for (found, expected) in rows.iter().flatten().zip(expected.iter().flatten()) {
            let is_close = matches!((found, expected), (Value::Double(a), Value::Double(b)) if (a - b).abs() <= 1e-11 * b.abs());
            assert!(found == expected || is_close, "{program}\n{found} is not {expected}");
        }
    }
}

#[test]
fn acyclic_edges_are_ordered_by_counting() {
    graphs().iter().for_each(|edges| compare(edges, ON_ACYCLIC));
}

#[test]
fn a_condition_orders_edges_that_have_cycles() {
    for edges in graphs() {
        compare(&Vec::from_iter(edges.iter().flat_map(|&(u, v, w)| [(u, v, w), (v, u, w)])), ON_ANY);
    }
}

#[test]
fn the_fallback_judges_cycles_and_failures() {
    let graph = weighted(&[(0, 1, 1.0), (1, 2, 2.0), (3, 4, 0.0), (4, 3, 1.0), (5, 2, 0.0)]);
    let cases = [
        ("N(v, $sum(n)) :- v = 0, n = 1; :- N(u, n), Edge(u, v, _).", Ok(3)),
        ("N(v, $sum(n)) :- v = 3, n = 1; :- N(u, n), Edge(u, v, _).", Err("depends on itself")),
        ("N(v, $sum(n)) :- v = 0, n = 1; :- N(u, m), Edge(u, v, w), v < 3, n = m + 6 / w.", Ok(3)),
        ("I(v, $sum(n)) :- Node(v), n = 2000000000; :- I(u, n), Edge(u, v, _), u < v.", Err("overflow")),
        (
            "I(v, $sum(n)) :- Node(v), n = 1; :- I(u, m), Edge(u, v, w), u < v, n = m / w.",
            Err("division by zero"),
        ),
        (
            "I(v, $sum(n)) :- Node(v), n = 1; :- I(u, n), Edge(u, v, _), Hops(u, g), Hops(v, h), g <= h.",
            Ok(6),
        ),
    ];
    for (backend, mut engine) in engines() {
        for (program, expected) in cases {
            match (run(&mut engine, &graph, program).0, expected) {
                (Ok(rows), Ok(count)) => assert_eq!(rows.len(), count, "{backend}: {program}"),
                (Err(error), Err(words)) => assert!(error.contains(words), "{backend}: {error}"),
                (outcome, _) => panic!("{backend}: {program}\n{outcome:?}"),
            }
        }
    }
}
