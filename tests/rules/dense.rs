//! Sums over tables with a row for each coordinate, against the vector operators.

use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::Comparison;

/// A is dense but for what `flaw` does to it. B has the same lanes, in another order.
fn tables(lanes: usize, flaw: &str) -> String {
    format!(
        "A(int p, int f, double x) multiset. B(int f, String c, double y). Link(int p, int q, double w).
         A(p, f, x) :- p = $range(0, 30), i = $range(0, {lanes}), f = 3 * i, x = $Math.sin(p + 7 * f) {flaw}.
         B(f, c, y) :- i = $range(0, {lanes}), f = 3 * ({lanes} - 1 - i), n = $range(0, 9), c = \"c\" + n, y = n - f / 2.0.
         Link(p, q, w) :- p = $range(0, 32), i = $range(0, 7), q = (p * i + 1) mod 33, w = i / 4.0.
         "
    )
}

const DISTANCES: &str =
    "R(int p, String c, double d). R(p, c, $sum(d)) :- A(p, f, x), B(f, c, y), d = (x - y) * (x - y).";

fn runs_dense(comparison: &mut Comparison, program: &str) -> bool {
    comparison.with_vector_operators(program, &Sample::new(Shape::Dense, Weights::Whole, Ids::Small, 2, 1));
    comparison.take_ran().iter().any(|name| name.starts_with("dense"))
}

#[test]
fn lanes_are_added_together_or_kept() {
    let mut comparison = Comparison::new();
    for (lanes, rule) in [
        (11, DISTANCES),
        (
            5,
            "R(int p, Avg m). R(p, $avg(e)) :- Link(p, q, w), A(p, f, x), A(q, f, y), w > 0.3, e = w * x * y.",
        ),
        (8, "R(int f, int p, Avg m). R(f, p, $avg(e)) :- Link(p, q, w), A(q, f, x), e = x * q / (w + 1)."),
        (
            9,
            "R(int p, int f, double x). R(p, f, $sum(e)) :- A(p, f, e); :- Link(p, q, w), A(q, f, x), e = w * x.",
        ),
        (
            4,
            "R(int p, int q, double e). R(p, q, $sum(e)) :- Link(p, q, e); :- Link(p, q, _), A(p, f, x), A(q, f, y), e = -x * y.",
        ),
        (
            3,
            "R(int p, int q, double e). R(p, q, $sum(e)) :- Link(p, q, _), A(p, f, x), A(q, f, y), e = x * y.",
        ),
        (
            3,
            "R(int p, int q, double w, double e).
             R(p, q, w, $sum(e)) :- Link(p, q, w), A(p, f, x), A(q, f, y), e = x * y.",
        ),
        (
            17,
            "R(int p, int f, String c, double e). R(p, f, c, $sum(e)) :- A(p, f, x), B(f, c, y), e = $Math.exp(x) + y.",
        ),
    ] {
        assert!(runs_dense(&mut comparison, &(tables(lanes, "") + rule)), "{rule}");
    }
}

#[test]
fn a_table_that_is_nearly_dense_is_joined_row_by_row() {
    let mut comparison = Comparison::new();
    let (missing, other_lane) = (", p + f != 0", "; :- p = 0, f = 1, x = 2.0");
    let repeated = "; :- p = 0, f = 3, x = 2.0";
    let products = "R(int p, int q, double d). R(p, q, $sum(d)) :- A(p, f, x), A(q, f, y), d = x * y.";
    assert!(runs_dense(&mut comparison, &(tables(6, "") + products)));
    for flaw in [missing, other_lane, &[missing, other_lane].concat(), &[missing, repeated].concat()] {
        assert!(!runs_dense(&mut comparison, &(tables(6, flaw) + products)), "{flaw}");
    }
}

#[test]
fn dense_tables_with_other_lanes_meet_only_in_those_that_they_share() {
    for flaw in ["; :- p = $range(0, 30), f = 1, x = 2.0", ", f != 0; :- p = $range(0, 30), f = 1, x = 2.0"] {
        runs_dense(&mut Comparison::new(), &(tables(6, flaw) + DISTANCES));
    }
}
