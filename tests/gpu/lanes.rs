//! A vector for each key.

use super::pair::{Pair, both_ways, shapes, skewed};

const FEATURES: &str = "Node(long v). Edge(long a, long b, double w). H(long v, int f, float x).
    H(v, f, x) :- Node(v), f = $range(0, 20), x = (float) ((v + f * 31) mod 101) / 101.0f.";

#[test]
fn features_are_propagated_through_the_passes_of_a_loop() {
    let Some(mut pair) = Pair::new() else { return };
    let layers = "Deg(long v, int d). W(int f, int g, float w). A(long v, int t:iter, int f, float x).
        X(long v, int t:iter, int f, float x). Z(long v, int t:iter, int f, float x). R(long v, int f, float x).
        Deg(v, $inc(1)) :- Edge(_, v, _).
        W(f, g, w) :- f = $range(0, 20), g = $range(0, 20), w = ((f * 7 + g * 13) mod 17 - 6) / 64.0f.
        X(v, 0, f, x) :- H(v, f, x).
        for t in range(2) {
            A(v, $t, f, $sum(x)) :- X(u, $t, f, x), Edge(u, v, _).
            Z(v, $t, g, $sum(z)) :- A(v, $t, f, x), W(f, g, w), z = x * w.
            X(v, $t+1, g, x) :- Z(v, $t, g, z), Deg(v, d), x = $Math.max(z / d, 0.1f).
        }
        R(v, f, x) :- X(v, $t, f, x), v < 200.";
    for shape in shapes() {
        pair.bind(shape);
        pair.agree(&[FEATURES, layers].join(" "))
            .on("gpu", "lanes A")
            .on("gpu", "lanes Z")
            .on("gpu", "lanes X");
    }
}

#[test]
fn cells_may_be_absent_and_lanes_may_be_folded_together() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("skewed", both_ways(skewed())));
    for rule in [
        "R(long v, int f, float x). R(v, f, $max(x)) :- Edge(u, v, _), H(u, f, x), x < 0.1f, v < 300.",
        "R(long v, int f, long n, int c). R(v, f, $sum(n), $inc(1)) :- Edge(u, v, _), H(u, f, x), x > 0.9f, n = u * f.",
        "R(long v, double x). R(v, $sum(y)) :- Edge(u, v, w), H(u, f, a), H(v, f, b), y = w * a * b.",
        "R(int f, float x). R(f, $sum(x)) :- H(_, f, x).",
        "R(long v, int f, float x). R(v, f, $sum(x)) :- H(v, f, x), v < 9; :- Edge(u, v, _), H(u, f, x), v < 99.",
        "R(long v, float x, int f). R(v, $min(y), f) :- H(v, f, x), y = x * (f + 1).",
    ] {
        pair.agree(&[FEATURES, rule].join(" ")).on("gpu", "lanes R");
    }
    let overflow = "R(long v, int f, int n). R(v, f, $sum(n)) :- Edge(u, v, _), H(u, f, _), n = f * 1000000.";
    assert!(pair.fail_alike(&[FEATURES, overflow].join(" ")).contains("overflow"));
}
