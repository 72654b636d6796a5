//! Aggregates in a body, ranks, lists, and heads with several aggregates, on every back end and on a cluster.

use graphq::{Engine, Program};

use crate::explain;
use crate::rules::constructs::check;
use crate::rules::errors::assert_faults;
use crate::rules::support::{answer, weighted};

#[test]
fn an_aggregate_has_a_value_for_each_match_of_the_rest() {
    check(&[
        ("T(int n, int c). T(n, c) :- N(n), c = $count(Edge(n, _)).", "0 0; 1 1; 2 2; 3 1"),
        ("T(int n, long s). T(n, $sum(b : Edge(n, b))) :- N(n).", "0 0; 1 2; 2 4; 3 3"),
        ("T(int n, long m). T(n, m) :- m = $max(b : Edge(n, b)), N(n).", "1 2; 2 3; 3 3"),
        ("T(int n, double m). T(n, $avg(b : Edge(n, b))) :- N(n), n > 1.", "2 2.0; 3 3.0"),
        ("T(int rows, int ends). T($count(Edge(_, _)), $count(b : Edge(_, b))).", "4 3"),
        ("T(long b). T($argmin(b, -a : Edge(a, b), a < 3)).", "1"),
        ("T(int c, double s). T($count(N(9)), ($sum(x / 2.0 : N(x), x > 9) + 1) / 2).", "0 0.5"),
        ("T(int n, int c). T(n, c) :- N(n), c = $count(N(m), m < n).", "0 0; 1 1; 2 2; 3 3"),
        ("T(long a). T(a) :- Edge(a, b), $count(Edge(a, _)) > $count(Edge(b, _)).", "2"),
        ("T(int n). T(c) :- c = $count(Edge(m, _)), m = $max(a : Edge(a, _)).", "1"),
        ("T(int n). T(n) :- N(n), $count(Edge(n, b), $count(Edge(b, c), c > n) > 0) == 1.", "1; 2"),
        ("T(int n). T($inc(1)) :- Edge(a, _), $count(Edge(a, b) or Edge(b, a)) == 2.", "3"),
        (
            "T(int n, long m). T(n, m) :- N(n), m = $min(b : Edge(n, b)) or (!Edge(n, _), m = -1).",
            "0 -1; 1 2; 2 1; 3 3",
        ),
        ("T(int n). T(if $count(Edge(n, _)) == 0 then -1 else n) :- N(n), n < 2.", "-1; 1"),
        ("M(Avg m). M($avg(n)) :- N(n). T(int n). T(c) :- M(m), c = $count(N(n), n > m.value).", "2"),
        ("W(double w). W(1.0). T(int n). T(n / 2) :- N(n), $count(W(n)) > 0.", "0"),
        ("T(long b, int c). T(b, $count(Edge(b, _))) :- $rank(b : Edge(_, b), Edge(b, 2)) == 1.", "1 1"),
        ("T(int n, int c). T(n, $count(Edge(n, _))) :- $rank(n : N(n)) <= 2.", "0 0; 1 1"),
        ("T(ArgMin v). T($argmin(v, d)) :- Node(v), d = -$count(Edge(v, _)).", "2"),
    ]);
}

#[test]
fn the_rest_of_a_body_and_an_aggregate_guard_each_other() {
    check(&[
        ("T(int n, int s). T(n, s) :- N(n), n > 1, s = $sum(6 / n : N(_)).", "2 12; 3 8"),
        ("T(int q). T(q) :- N(n), $count(Edge(n, _)) > 0, q = 6 / n.", "2; 3; 6"),
        ("T(int s). T(s) :- N(n), s = $sum(6 / n : N(_)).", "!division by zero"),
    ]);
}

#[test]
fn aggregates_work_in_recursions_and_loops() {
    check(&[
        ("R(long v). R(1). R(v) :- R(u), Edge(u, v), $count(Edge(v, _)) > 1.", "1; 2"),
        (
            "R(long s, long v). R(0, 1). R(s, v) :- R(s, u), Edge(u, v), $count(Edge(s, _)) == 0.",
            "0 1; 0 2; 0 3",
        ),
        (
            "D(long v, int d). D(1, 0). D(v, $min(d)) :- D(u, e), Edge(u, v), d = e + $count(Edge(_, v)).",
            "1 0; 2 1; 3 3",
        ),
        ("T(int t, int c). for t in range(3) { T($t, $count(N(n), n > $t)). }", "0 3; 1 2; 2 1"),
        ("S(int n, long s). S(n, s) :- N(n), s = 1 + $sum(x : S(m, x), N(m), m < n).", "0 1; 1 2; 2 4; 3 8"),
        ("A(long v). A(1). A(v) :- Node(v), $count(Edge(u, v), A(u)) >= 1.", "1; 2; 3"),
        (
            "C(long v, int n). C(v, n) :- Node(v), n = $count(Edge(v, u), C(u, k), k < 1).",
            "!depends on itself",
        ),
        (
            "L(int n, int[] l, int c). L(0, l, 1) :- l = $iarray(7). L(n, $list(x), $inc(1)) :- L(m, _, c), N(n), m < n, x = c - m.",
            "0 [7] 1; 1 [1] 1; 2 [0, 1] 2; 3 [0, 0, 1] 3",
        ),
        ("S(int n). for t { S($t). } until $sum(n : S(n)) > 5.", "0; 1; 2; 3"),
        (
            "P(int t:iter, int n). P(0, 1). for t in range(3) { P($t+1, n) :- n = $sum(x : P($t, x)) * 2. } ?- P(3, n).",
            "3 8",
        ),
    ]);
}

#[test]
fn ranks_break_ties_by_the_shared_variables() {
    check(&[
        (
            "T(long a, long b, int r). T(a, b, r) :- r = $rank(b desc per a : Edge(a, b)).",
            "1 2 1; 2 1 2; 2 3 1; 3 3 1",
        ),
        ("T(long a, long b). T(a, b) :- $rank(b desc : Edge(a, b)) <= 1.", "2 3"),
        ("T(int r). T($rank(b : Edge(_, b))).", "1; 2; 3; 4"),
        ("T(long s). T($sum(b)) :- $rank(-b : Edge(_, b)) <= 3.", "8"),
        ("T(int n, int r). T(n, $rank($Math.abs(n - 2) per n mod 2 : N(n))).", "0 2; 1 1; 2 1; 3 2"),
        ("T(long b). T(b) :- N(i), i == 2, $rank(b per a : Edge(a, b)) == i.", "3"),
        ("T(int n). T(n) :- $rank($count(Edge(n, _)) desc : N(n)) == 1.", "2"),
        ("T(int n). T(n) :- $rank(0.0 / (n - 3) desc : N(n)) == 4.", "3"),
    ]);
}

#[test]
fn a_bound_on_a_rank_limits_the_sort_and_follows_its_parameter() {
    let mut engine = Engine::new();
    let program =
        "N(int n). T(int n). N(n) :- n = $range(0, 9). T(n) :- r = $rank(n desc : N(n)), N(n - 1), r <= $k.";
    for (k, rows) in [(2, "7; 8"), (3, "6; 7; 8"), (0, "")] {
        engine.set("k", k);
        let report = engine.run(program).unwrap();
        let window = report.stats.operators.iter().find(|ran| ran.name.starts_with("window")).unwrap();
        assert_eq!(window.rows, k.max(1) as u64);
        assert_eq!(answer(&mut engine, program).unwrap(), rows);
    }
}

#[test]
fn lists_are_sorted() {
    check(&[
        ("T(int n, long[] l). T(n, $list(b : Edge(n, b))) :- N(n), n mod 2 == 0.", "0 []; 2 [1, 3]"),
        ("T(long[] l). T($list(a sortby b desc : Edge(a, b))).", "[2, 3, 1, 2]"),
        ("T(vertex[] l). T($list(v)) :- Node(v). then T($list(2)).", "[1, 2, 2, 3]"),
        ("T(String[] l, int n). T($list(\"n\" + (9 - n)), $inc(1)) :- N(n), n > 1.", "[\"n6\", \"n7\"] 2"),
    ]);
}

#[test]
fn a_head_may_hold_several_aggregates() {
    check(&[
        (
            "T(long a, long low, long high, int n). T(a, $min(b), $max(b), $inc(1)) :- Edge(a, b), a > 1.",
            "2 1 3 2; 3 3 3 1",
        ),
        ("T(long low, long a, long high, long b). T($min(b), a, $max(b), a) :- Edge(a, b).", "1 2 3 2"),
        (
            "T(int n, Avg m, Count c, long s). T($inc(1), $avg(b), $count(b), $sum(b)) :- Edge(_, b).",
            "4 2.25 3 9",
        ),
        ("T(Avg m, Count c). T(1, 1). T(2, 1).", "1.5 1"),
        ("T(Avg m, (int n:0..3)). T($avg(n), $inc(1)) :- N(n).", "!outside its range"),
        ("T(int t:iter, int n, Avg m). T(0, $inc(1), $avg(n)) :- N(n). ?- T(0, n, m).", "0 4 1.5"),
    ]);
}

#[test]
fn misuse_is_refused() {
    assert_faults(&[
        ("T(a, n) :- n = $count(E(«a», _)).", "also used outside `$count`", "`Node(a)`"),
        ("T(1, n) :- n = $sum(«E»(_, _)).", "expected a value and `:`", "$sum(w : "),
        ("T(1, n) :- n = «$total»(x : E(x, _)).", "cannot be given a body", "$sum"),
        ("T(1, n) :- n = $sum(«x» : E(_, _)).", "`x` is never", "bind it"),
        ("S(t) :- t = «$sum»(s : S(s)).", "cannot take String", "a number"),
        ("T(1, n) :- n = $count(«F»(_)).", "not declared", "declare"),
        ("T(1, n) :- n = if 1 < 2 then «$min(a : E(a, _))» else 0.", "may have no match", "variable first"),
        ("for t in range(«$count(E(_, _))») { }", "only be in a rule", "`until`"),
        ("T(a, r) :- r = $rank(a : «T(a, _)»).", "recursive through `$rank`", "finished table"),
        ("T(a, r) :- E(a, _), r = «$rank»(a).", "is an aggregate", "give it a body"),
        ("T(a, «$list»(b)) :- E(a, b).", "cannot fill a column of type int", "an array"),
        ("«U»(Avg a, int b). U(1, 2).", "follows the accumulator `a`", "to the left"),
        ("U(Avg a, int b). U($avg(a), «b») :- E(a, b).", "no column can follow `$avg`", "an aggregate"),
    ]);
}

#[test]
fn new_words_are_still_names() {
    check(&[
        ("then(int per). then(1). T(int n). T(desc) :- then(per), sortby = per, desc = sortby.", "1"),
        ("T(int n). T(r) :- r = $rank(desc desc per per : N(desc), N(per)), desc == 0, per == 0.", "4"),
    ]);
}

#[test]
fn a_degree_in_a_body_leaves_a_search_its_kernel() {
    let mut engine = Engine::new();
    engine.bind_graph(weighted(&[(1, 2, 1.0), (2, 3, 1.0), (2, 1, 1.0)]));
    let program = "Edge(long a, long b). D(long v, int d). D(1, 0).
                   D(v, $min(d)) :- D(u, e), Edge(u, v), d = e + $count(Edge(u, _)).";
    let operators = explain::operators(&mut engine, Program::detect(program), false);
    assert!(operators.iter().any(|node| node["name"] == "propagate"), "{operators:?}");
    assert_eq!(answer(&mut engine, program).unwrap(), "1 0; 2 1; 3 3");
}
