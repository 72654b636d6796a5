//! Dependency order.

use super::pair::{Pair, acyclic_shapes, both_ways, mesh, path, shapes};

const EDGES: &str = "Node(vertex v). Edge(vertex a, vertex b, double w).";
const PATHS: &str = "P(vertex v, long n). P(v, $sum(n)) :- Node(v), n = 1L; :- P(u, n), Edge(u, v, _).";

#[test]
fn counting_orders_any_acyclic_graph() {
    let Some(mut pair) = Pair::new() else { return };
    let longest =
        "L(vertex v, double d). L(v, $max(d)) :- Node(v), d = 0.0; :- L(u, e), Edge(u, v, w), d = e + w.";
    for shape in acyclic_shapes() {
        pair.bind(shape);
        pair.agree(&[EDGES, PATHS].join(" ")).on("gpu", "topological (by counting)");
        pair.agree(&[EDGES, longest].join(" ")).on("gpu", "propagate (by counting)");
    }
}

#[test]
fn a_condition_breaks_the_cycles_and_another_reads_the_value() {
    let Some(mut pair) = Pair::new() else { return };
    let rules = "P(vertex v, double n).
                 P(v, $sum(x)) :- v = 1, x = 1.0; :- P(u, n), Edge(u, v, w), u < v, n < 50, x = n * w.";
    for shape in shapes() {
        pair.bind(shape);
        pair.agree(&[EDGES, rules].join(" ")).on("gpu", "topological");
    }
}

#[test]
fn depths_order_a_sweep_in_either_direction() {
    let Some(mut pair) = Pair::new() else { return };
    let rules = "Edge(vertex a, vertex b). D(vertex v, int d). S(vertex v, double n). X(vertex v, double x).
        D(v, $min(d)) :- v = 7, d = 0; :- D(u, e), Edge(u, v), d = e + 1.
        S(v, $sum(n)) :- v = 7, n = 1.0; :- S(u, n), D(u, d), Edge(u, v), D(v, d + 1).
        X(u, $sum(x)) :- D(u, _), x = 0.0;
                      :- X(v, y), Edge(u, v), D(u, d), D(v, d + 1), S(u, a), S(v, b), x = a / b * (1 + y).";
    for shape in shapes() {
        pair.bind(shape);
        pair.agree(rules).on("gpu", "topological (by levels) S").on("gpu", "topological (by levels) X");
    }
}

#[test]
fn the_cpu_words_a_cycle_and_an_overflow() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("cycles", both_ways(path(5))));
    pair.fail_alike(&[EDGES, PATHS].join(" "));
    pair.bind(("mesh", mesh(36)));
    assert!(pair.fail_alike(&[EDGES, PATHS].join(" ")).contains("overflow"));
}

#[test]
fn exponentials_are_within_a_few_units_in_the_last_place() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("path", path(3000)));
    let rules = "Node(long v). X(long v, double x). R(long v, double x, double a, double b).
        X(v, x) :- Node(v), x = if v < 4 then (v - 2) / 0.0 else if v < 1500 then (v - 700) * 1.01 else (v - 2000) / 777.0.
        R(v, x, a, b) :- X(v, x), a = $Math.exp(x), b = $Math.expm1(x).";
    for row in &pair.agree(rules).on("gpu", "vertex (map) R").rows {
        let [x, a, b] = [1, 2, 3].map(|column| row[column].as_f64().unwrap());
        for (found, expected) in [(a, x.exp()), (b, x.exp_m1())] {
            let is_near = found.to_bits().abs_diff(expected.to_bits()) <= 4;
            assert!(is_near || found.is_nan() && expected.is_nan(), "{found} is not {expected} at {x}");
        }
    }
}
