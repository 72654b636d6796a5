//! Recursion through sums, other aggregates and negation, on every back end and on a cluster.

mod kernel;
mod random;

use crate::common::examples::examples;
use crate::rules::oracle::cluster;
use crate::rules::support::{answer, assert_answer, engines};

/// `D` is a diamond with a tail, and `C` a ring of three with a tail.
const TABLES: &str = "D(int a, int b). D(1, 2). D(1, 3). D(2, 4). D(3, 4). D(4, 5).
    C(int a, int b). C(1, 2). C(2, 3). C(3, 1). C(3, 4). S(int v, long n). W(int v).";

/// Each program has its rows, or after `!` some words of its error.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (backend, mut engine) in engines().into_iter().chain(cluster()) {
        for (program, expected) in cases {
            engine.drop_tables();
            match (answer(&mut engine, format!("{TABLES} {program}")), expected.strip_prefix('!')) {
                (Ok(rows), _) => assert_eq!(rows, *expected, "{backend}: {program}"),
                (Err(error), words) => {
                    let error = error.to_string();
                    assert!(words.is_some_and(|it| error.contains(it)), "{backend}: {program}\n{error}")
                }
            }
        }
    }
}

#[test]
fn each_example_gives_the_rows_shown() {
    for (_, mut engine) in engines().into_iter().chain(cluster()) {
        for (program, shown) in examples(include_str!("../../../docs/recursion.md"), "datalog") {
            engine.drop_tables();
            assert_answer(&mut engine, program, &shown);
        }
    }
}

#[test]
fn any_aggregate_is_computed_in_order() {
    check(&[
        ("S(1, 1). S(b, $sum(n)) :- S(a, n), D(a, b).", "1 1; 2 1; 3 1; 4 2; 5 2"),
        (
            "M(int v, Avg m). M(1, $avg(8)). M(b, $avg(x)) :- M(a, m), D(a, b), x = m.value / a. ?- M(4, m).",
            "4 3.333333333333333",
        ),
        (
            "K(int v, Count k). K(1, $count(0)). K(b, $count(k.value + a)) :- K(a, k), D(a, b).",
            "1 1; 2 1; 3 1; 4 2; 5 1",
        ),
        (
            "V(int v, int[] x). V(1, $sum(x)) :- x = $iarray(1, 2). V(b, $sum(x)) :- V(a, x), D(a, b). ?- V(5, x).",
            "5 [2, 4]",
        ),
        (
            "N(int v, String s). N(1, \"\"). N(b, $max(s + a)) :- N(a, s), D(a, b), !N(0, _). ?- N(5, s).",
            "5 134",
        ),
        ("S(1, 1). S(b, $sum(n * m)) :- S(a, n), S(1, m), D(a, b). S(1, 2).", "1 3; 2 9; 3 9; 4 54; 5 162"),
        ("S(1, 9000000000000000000). S(b, $sum(n)) :- S(a, n), D(a, b).", "!overflow"),
        (
            "B(int a, int b) multiset. B(1, 2). B(1, 2). S(1, 1). S(b, $sum(n)) :- S(a, n), B(a, b).",
            "1 1; 2 2",
        ),
        ("S(1, 1). S(b, $sum(n)) :- S(a, n), D(a, b) or C(a, b), a < b.", "1 1; 2 1; 3 2; 4 3; 5 3"),
        (
            "S(1, 1). S(b, $sum(n)) :- S(a, n), D(a, b), k = a mod 2, C(k, _) or D(_, k + 2).",
            "1 1; 2 1; 3 1; 4 2; 5 2",
        ),
        (
            "for t in range(2) { clear S. S(1, 1 + $t). S(b, $sum(n)) :- S(a, n), D(a, b). } ?- S(5, n).",
            "5 4",
        ),
    ]);
}

#[test]
fn negation_waits_for_the_rows_that_it_could_match() {
    check(&[
        ("W(a) :- D(a, b), !W(b).", "1; 4"),
        ("L(long a, long b). L(a, b) :- D(a, b). W((int) a) :- L(a, b), !W((int) b).", "1; 4"),
        ("P(int a, int b). P(a, b) :- D(a, b), !P(b, _).", "1 2; 1 3; 4 5"),
        ("P(int a, int b). P(a, b) :- D(a, b), !P(b, _). ?- P(1, b).", "1 2; 1 3"),
        ("S(a, $inc(1)) :- D(a, b), !S(b, 1).", "1 2; 4 1"),
        ("W(a) :- D(a, _), !W(_).", "!W(1) reads W(1)"),
    ]);
}

#[test]
fn values_may_be_looked_up_and_may_end_the_keys() {
    check(&[
        ("S(1, 1). S(b, $sum(m)) :- S(a, n), D(a, b), C(n, m).", "1 1; 2 2; 3 2; 4 6"),
        ("S(1, 0). S(b, $sum(6 / (a - 1))) :- S(a, n), D(a, b), n > 0.", "1 0"),
        ("S(0, 1). S(i + 1, $sum(n + 2)) :- S(i, n), n < 200. ?- S(100, n).", "100 201"),
        ("R(int i:0..3, int n). R(0, 1). R(i + 1, $sum(2 * n)) :- R(i, n), n < 4.", "0 1; 1 2; 2 4"),
        ("R(int i:0..3, int n). R(0, 1). R(i + 1, $sum(2 * n)) :- R(i, n).", "!range"),
        (
            "P(int v, int k, int n). P(1, 0, 1). P(b, k + 1, $sum(n)) :- P(a, k, n), D(a, b). ?- P(5, k, n).",
            "5 3 2",
        ),
        ("S(1, 1). S((int) n + 1, $sum(n)) :- S(_, n).", "!S(_, _) reads S(_, _)"),
    ]);
}

#[test]
fn a_cycle_is_an_error_once_a_row_reaches_it() {
    check(&[
        ("S(1, 1). S(b, $sum(n)) :- S(a, n), C(a, b).", "!S(1, _) reads S(3, _) reads S(2, _) reads S(1, _)"),
        ("W(a) :- C(a, b), !W(b).", "!W(1) reads W(2) reads W(3) reads W(1)"),
        ("S(1, 1). S(b, $sum(n)) :- S(b, n), W(b). W(v) :- S(v, _).", "!S(1, _) reads S(1, _)"),
        ("S(0, 1). S((i + 1) mod 50, $sum(n)) :- S(i, n).", "!S(43, _) reads ... 42 more reads S(0, _)"),
        ("S(4, 1). S(b, $sum(n)) :- S(a, n), C(a, b).", "4 1"),
        ("C(0, 1). S(0, 1). S(b, $sum(n)) :- S(a, n), n > 1, C(a, b).", "0 1"),
    ]);
}

#[test]
fn a_growing_sum_adds_each_match_once() {
    check(&[
        ("S(1, 1). S(b, $inc(1)) :- S(a, n), n > 0, C(a, b).", "1 2; 2 1; 3 1; 4 1"),
        ("S(1, 1). S(b, $inc(1)) :- S(a, _), S(b, _), S(c, _), C(a, b) or a = 1, c = 1.", "1 2"),
        (
            "S(v, $inc(1)) :- C(v, _); :- S(a, n), C(a, v), k = $range(0, 3), n > k, k < a.",
            "1 4; 2 2; 3 4; 4 3",
        ),
        ("S(v, $sum(n)) :- C(v, _), n = 1 - v; :- S(a, m), m >= 0, C(a, v), n = 1.", "1 0; 2 0; 3 -3"),
        ("S(1, 1). S(b, $sum(2 - a)) :- S(a, n), n > 0, D(a, b).", "1 1; 2 1; 3 1; 4 -1"),
        ("S(1, 1). S(b, $sum(2 - a)) :- S(a, n), n >= 0, C(a, b).", "!not with a negative term, in the row"),
        ("S(1, 1). S(b, $inc(1)) :- S(a, n), n == 1, C(a, b).", "!depends on itself"),
    ]);
}
