//! Tables with a vector for each key, against the vector operators.

use graphq::{Engine, Options, Program};
use serde_json::Value as Json;

use crate::explain;
use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::{Comparison, rows};

/// A has every cell but for what `flaw` does to it. B has the same lanes, in another order.
fn tables(lanes: usize, flaw: &str) -> String {
    format!(
        "A(int p, int f, double x) multiset. B(int f, String c, double y). Link(int p, int q, double w).
         A(p, f, x) :- p = $range(0, 240), i = $range(0, {lanes}), f = 3 * i, x = $Math.sin(p + 7 * f) {flaw}.
         B(f, c, y) :- i = $range(0, {lanes}), f = 3 * ({lanes} - 1 - i), n = $range(0, 9), c = \"c\" + n, y = n - f / 2.0.
         Link(p, q, w) :- p = $range(0, 250), i = $range(0, 9), q = (p * i + 1) mod 251, w = i / 4.0.
         "
    )
}

const DISTANCES: &str =
    "D(int p, String c, double d). D(p, c, $sum(d)) :- A(p, f, x), B(f, c, y), d = (x - y) * (x - y).";
const SPREAD: &str = "S(int p, int f, double x). S(p, f, $sum(e)) :- Link(p, q, w), A(q, f, x), e = w * x.";

/// Compares every back end with the vector operators. Tells whether lanes computed the last table.
fn runs_on_lanes(comparison: &mut Comparison, program: &str, sample: &Sample) -> bool {
    comparison.bind(sample);
    comparison.with_vector_operators(program, sample);
    let mut engine = Engine::new();
    engine.bind_graph(sample.graph());
    let operators = explain::operators(&mut engine, Program::detect(program).keeping_result(), true);
    let is_lanes = |ran: &Json| ran["operator"] == "lanes" && ran["declined"].is_null();
    operators.last().and_then(|node| node["ran"].as_array()).is_some_and(|ran| ran.iter().any(is_lanes))
}

fn no_graph() -> Sample {
    Sample::new(Shape::Path, Weights::Whole, Ids::Small, 2, 1)
}

#[test]
fn lanes_are_folded_together_or_kept() {
    let mut comparison = Comparison::new();
    let rules = [
        DISTANCES,
        SPREAD,
        "R(int p, Avg m). R(p, $avg(e)) :- Link(p, q, w), A(p, f, x), A(q, f, y), w > 0.3, e = w * x * y.",
        "R(int f, int p, Avg m). R(f, p, $avg(e)) :- Link(p, q, w), A(q, f, x), e = x * q / (w + 1).",
        "R(int p, int f, double x). R(p, f, $sum(e)) :- A(p, f, e); :- Link(p, q, w), A(q, f, x), e = w * x.",
        "R(int p, int f, double x). R(p, f, $sum(e)) :- p = 999, f = 3, e = 2.0; :- Link(p, q, _), A(q, f, e).",
        "R(int p, int f, double x). R(p, f, $sum(e)) :- p = 1, f = 1, e = 2.0; :- Link(p, q, _), A(q, f, e).",
        "P(int p). F(int f). P(p) :- Link(p, _, _). F(f) :- B(f, _, _), f > 0.
         R(int p, int f, double x). R(p, f, $sum(x)) :- A(p, f, x); :- P(p), F(f), x = 0.5.",
        "R(int p, int q, double e).
         R(p, q, $sum(e)) :- Link(p, q, e); :- Link(p, q, _), A(p, f, x), A(q, f, y), e = -x * y.",
        "R(int p, int q, double w, double e). R(p, q, w, $sum(e)) :- Link(p, q, w), A(p, f, x), A(q, f, y), e = x * y.",
        "R(int p, int f, String c, double e). R(p, f, c, $sum(e)) :- A(p, f, x), B(f, c, y), e = $Math.exp(x) + y.",
        "R(int p, int f, double x). R(p, f, $min(e)) :- Link(p, q, w), A(q, f, x), e = x + w.",
        "R(int p, int f, double x). R(p, f, $max(x)) :- Link(p, q, _), A(q, f, x), x < 0.2, !Link(q, p, _).",
        "R(int p, int f, long n). R(p, f, $sum(n)) :- Link(p, q, _), A(q, f, x), x > 0, n = (long) (x * 99) + f.",
        "R(int f, float x). R(f, $sum(e)) :- Link(_, q, w), A(q, f, x), e = (float) x / (float) (w + 1).",
        "R(int p, double x). R(p, $max(e)) :- Link(p, q, _), A(p, f, x), A(q, f, y), x > 0.99, e = x - y.",
    ];
    for (rule, lanes) in rules.into_iter().zip([11, 8, 5, 17, 9, 3, 16, 4, 33].into_iter().cycle()) {
        for flaw in ["", ", (p + i) mod 5 != 0"] {
            let program = tables(lanes, flaw) + rule;
            assert!(runs_on_lanes(&mut comparison, &program, &no_graph()), "{program}");
        }
    }
}

#[test]
fn a_result_stays_in_lanes_for_the_rules_that_read_it() {
    let mut comparison = Comparison::new();
    for rule in [
        "R(int p, int f, double x). R(p, f, z) :- S(p, f, x), A(p, f, y), x > y, z = $Math.max(x / f, y).",
        "R(int p, int f, double x) multiset. R(p, f, z) :- S(p, f, x), Link(p, _, w), z = x * w.",
        "R(int f, double x). R(f, $sum(x)) :- S(_, f, x).",
        "R(double x). R($min(x)) :- S(_, _, x).",
        "R(int p, double e, String c). R(p, $min(e), c) :- D(p, c, d), e = $Math.floor(d / 50).",
        "R(int p, double d, String c). R(p, $max(d), c) :- D(p, c, d), d < 400.",
        "R(int p, String c, double z). R(p, c, $max(z)) :- S(p, f, x), B(f, c, y), z = x * y + f.",
    ] {
        for flaw in ["", ", (p * i) mod 7 != 1"] {
            let program = [&tables(10, flaw), SPREAD, "\n", DISTANCES, "\n", rule].concat();
            assert!(runs_on_lanes(&mut comparison, &program, &no_graph()), "{program}");
        }
    }
}

#[test]
fn tables_with_other_lanes_meet_only_in_those_that_they_share() {
    for flaw in ["; :- p = $range(0, 240), f = 1, x = 2.0", ", f != 0; :- p = $range(0, 240), f = 1, x = 2.0"]
    {
        assert!(runs_on_lanes(&mut Comparison::new(), &(tables(6, flaw) + DISTANCES), &no_graph()));
    }
}

#[test]
fn a_cell_with_two_rows_or_a_sparse_table_is_joined_row_by_row() {
    for (lanes, flaw) in [(6, "; :- p = 0, f = 3, x = 2.0"), (200, ", (p + i) mod 50 == 0")] {
        assert!(
            !runs_on_lanes(&mut Comparison::new(), &(tables(lanes, flaw) + SPREAD), &no_graph()),
            "{flaw}"
        );
    }
}

#[test]
fn a_missing_cell_is_not_a_zero() {
    let mut comparison = Comparison::new();
    for term in [
        "x / (w - w)",
        "x * (1e300 * 1e300 * w)",
        "1e-200 * x * 1e300 * 1e-200 / (w + 1)",
        "100 / (int) (x + 3)",
    ] {
        let rule = format!(
            "R(int p, int f, double e). R(p, f, $sum(e)) :- Link(p, q, w), A(q, f, x), x > 0, e = {term}."
        );
        let program = tables(8, ", (p + i) mod 3 != 0") + &rule;
        assert!(runs_on_lanes(&mut comparison, &program, &no_graph()), "{term}");
    }
}

#[test]
fn a_sum_is_as_accurate_as_a_hash_aggregate() {
    let program = "A(int p, int f, double x). Link(int g, int p). R(int g, int f, double x).
        A(p, f, x) :- p = $range(0, 300), f = $range(0, 9), x = f + (p mod 3 - 1) * 1e17.
        Link(g, p) :- g = $range(0, 9), p = $range(0, 300).
        R(g, f, $sum(x)) :- Link(g, p), A(p, f, x).";
    let mut comparison = Comparison::new();
    comparison.keep_to_the_cpu();
    assert!(runs_on_lanes(&mut comparison, program, &no_graph()));
}

#[test]
fn vectors_spread_over_graphs_from_pass_to_pass() {
    let programs = [
        // Features, a weight matrix and a step on each cell.
        "Out(vertex v, int n). Mix(int i, int j, double m). Sum(vertex v, int t:iter, int i, double x).
         X(vertex v, int t:iter, int i, double x). Y(vertex v, int t:iter, int j, double y).
         Out(v, $inc(1)) :- Edge(v, _, _).
         Mix(i, j, m) :- i = $range(0, 12), j = $range(0, 12), m = (i * j mod 5) / 9.0.
         X(v, 0, i, x) :- Out(v, n), i = $range(0, 12), x = 1.0 / (n + i).
         for t in range(3) {
             Sum(v, $t, i, $sum(y)) :- Edge(u, v, w), Out(u, n), X(u, $t, i, x), y = x * w / n.
             Y(v, $t, j, $sum(y)) :- Mix(i, j, m), Sum(v, $t, i, x), y = m * x.
             X(v, $t+1, j, x) :- Y(v, $t, j, y), x = $Math.sqrt(y).
         }
         R(int i, float x). R(i, $sum(y)) :- X(_, $t, i, x), y = (float) x.",
        // Many sources, whose first passes are sparse.
        "Seed(vertex s). Seed(s) :- Node(s), $hash(s) mod 12 == 0.
         D(int t:iter, vertex s, vertex v, double d). D(0, s, s, 0.0) :- Seed(s).
         for t in range(12) { D($t+1, s, v, $min(d)) :- D($t, s, v, d); :- D($t, s, u, e), Edge(u, v, w), d = e + w. }
         R(vertex s, double d). R(s, $sum(d)) :- D($t, s, _, d).",
    ];
    let (mut comparison, declared) =
        (Comparison::new(), "Node(vertex v). Edge(vertex a, vertex b, double w). ");
    for (seed, shape) in (0..).zip([Shape::Undirected, Shape::Dense]) {
        for ids in [Ids::Small, Ids::Text] {
            let sample = Sample::new(shape, Weights::Whole, ids, 300, seed);
            for program in programs.map(|program| [declared, program].concat()) {
                assert!(
                    runs_on_lanes(&mut comparison, &program, &sample),
                    "{}\n{program}",
                    sample.description
                );
            }
        }
    }
}

#[test]
fn arrays_and_sketches_are_rows_of_lanes() {
    let programs = [
        "X(vertex v, double[] x). X(v, x) :- Edge(v, _, w), x = $darray(w, 1.0, -w, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0).
         R(vertex v, double[] x). R(v, $sum(y)) :- X(v, y); :- Edge(u, v, w), X(u, x), y = x * w / 4.0.",
        "X(vertex v, int[] x). X(v, $sum(x)) :- Edge(v, _, _), x = $iarray(1, 2, 3).
         R(vertex v, int[] x). R(v, $sum(y)) :- Edge(v, u, _), X(u, x), X(v, z), y = x - z * 2.",
        "Near(vertex v, int t:iter, ApproxCount c). Near(v, 0, $add(v)) :- Node(v).
         Far(vertex v, ApproxCount c). R(vertex v, long n).
         for t in range(3) { Near(v, $t+1, $add(c)) :- Near(v, $t, c); :- Edge(v, u, _), Near(u, $t, c). }
         Far(v, $add(c)) :- Edge(v, u, _), Near(u, $t, c).
         R(v, n) :- Far(v, c), n = c.value.",
    ];
    let (mut comparison, declared) =
        (Comparison::new(), "Node(vertex v). Edge(vertex a, vertex b, double w). ");
    for (seed, shape) in (0..).zip([Shape::Sparse, Shape::Hub, Shape::Dense]) {
        let sample = Sample::new(shape, Weights::Whole, Ids::Small, 600, seed);
        comparison.bind(&sample);
        for program in programs {
            comparison.with_vector_operators(&[declared, program].concat(), &sample);
            assert!(
                comparison.take_ran().iter().any(|name| name.starts_with("lanes")),
                "{}\n{program}",
                sample.description
            );
        }
    }
}

#[test]
fn a_matrix_that_outgrows_the_budget_is_left_to_the_rows() {
    let program = "A(int p, int f, double x). Link(int p, int q). R(int p, int f, double x).
        A(p, f, x) :- p = $range(0, 200), f = $range(0, 64), x = 1.0 * p, p < 20 or f == 0 or f == 1.
        Link(p, q) :- p = $range(0, 80000), q = 20 + p mod 180.
        R(p, f, $sum(x)) :- Link(p, q), A(q, f, x).";
    let run = |options: Options| {
        let mut engine = Engine::with_options(options).unwrap();
        let report = engine.run(Program::detect(program).keeping_result()).unwrap();
        (report.stats.operators.iter().any(|ran| ran.name == "lanes R"), rows(&engine.table("R").unwrap()))
    };
    let (ample, tight) = (run(Options::default()), run(Options::default().with_memory(32 << 20)));
    assert_eq!((ample.0, tight.0), (true, false));
    assert_eq!(ample.1, tight.1);
}
