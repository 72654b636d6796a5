//! `then`, `$replace` and loops over rows, on every back end and on a cluster.

use graphq::{Engine, Program};

use crate::rules::constructs::check;
use crate::rules::errors::assert_faults;
use crate::rules::support::assert_answer;

#[test]
fn then_ends_a_block() {
    check(&[
        ("A(int n). B(int n). A(0). B(n + 1) :- A(n), n < 5. then A(n) :- B(n).", "0; 1"),
        ("A(int n). B(int n). A(0). for t in range(2) { B(n + 1) :- A(n). then A(n) :- B(n). }", "0; 1; 2"),
    ]);
}

#[test]
fn replacing_changes_only_the_keys_that_are_given() {
    let values = "V(int k, int x). V(n, n) :- N(n), n > 1.";
    let cases = [
        ("V(2, $replace(7)). V(5, $replace(1)). V(2, $replace(8)).", "2 8; 3 3; 5 1"),
        ("V(2, 9). V(2, $replace(0)).", "2 0; 3 3"),
        ("V(k, $replace(x)) :- V(5 - k, x), N(k).", "2 3; 3 2"),
        ("for t in range(3) { V(k, $replace(2 * x)) :- V(k, x), x < 10. }", "2 16; 3 12"),
        ("V(2, $replace(1)) :- N(_); :- V(_, _). T(int x). T(x) :- V(_, x).", "1; 3"),
        ("V(2, $replace(n)) :- N(n).", "!different values where `k` is 2"),
        ("V(2, $replace(x)) :- x = 1; :- x = 2.", "!different values"),
        ("V($replace(0), 1).", "0 1"),
        ("V(k, $replace($count(N(n), n < k))) :- V(k, _), k > 2.", "2 2; 3 3"),
        ("S(int k, int x). S(k, $sum(x)) :- V(k, x). S(2, $replace(0)). S(2, $sum(1)).", "2 1; 3 3"),
        ("A(int k, int[] x). A(1, $replace(a)) :- a = $iarray(1, 2).", "1 [1, 2]"),
        ("Edge(2, $replace(2)). ?- Edge(a, b).", "1 2; 2 2; 3 3"),
    ];
    check(&cases.map(|(program, rows)| (format!("{values} {program}"), rows)));
}

#[test]
fn a_cell_that_replaces_builds_on_the_others() {
    let mut engine = Engine::new();
    let cell = |text: &str| Program::detect(text).in_cell(None);
    engine.run(cell("V(int k, int x). V(k, k) :- k = $range(1, 3).")).unwrap();
    for _ in 0..2 {
        assert_answer(&mut engine, cell("V(1, $replace(x + 5)) :- V(1, x)."), "1 6; 2 2");
    }
}

#[test]
fn a_loop_goes_through_matches_in_order() {
    check(&[
        ("T(int t, long a, long b). for t in Edge(a, b) { T($t, a, b). }", "0 1 2; 1 2 1; 2 2 3; 3 3 3"),
        ("T(int t, long a). for t in Edge(a, b), a > 1 sortby b desc { T($t, a). }", "0 2; 1 3; 2 2"),
        ("T(int n). for t in N(n), n > 9 { T(n). } T($t).", "0"),
        ("T(int n). for N(_) { T($inc(1)). }", "4"),
        ("T(int n, long b). for N(n) { T(n, b) :- Edge(n, b). } until Edge(n, 1).", "1 2; 2 1; 2 3"),
        (
            "T(int n, int t, long b). for N(n), n > 1 { for t in Edge(n, b) { T(n, $t, b). } }",
            "2 0 1; 2 1 3; 3 0 3",
        ),
        ("T(int n). for N(a) { for N(b), b < a { T($sum(b)). } }", "4"),
        ("T(int n, int r). for N(n), n > 1 { T(n, $rank(b : Edge(n, b))). }", "2 1; 2 2; 3 1"),
        ("T(int n, int c). for N(n), n < 2 { T(n, $count(Edge(n, _))). }", "0 0; 1 1"),
        ("for N(n) { N(n + 4). } T(int n). T($inc(1)) :- N(_).", "8"),
        ("T(int n). for N(n) { T(n). } T(n) :- n = 9.", "0; 1; 2; 3; 9"),
        (
            "M(long a, Avg m). M(a, b) :- Edge(a, b). T(int t, long a). for t in M(a, m) sortby m.value desc { T($t, a). }",
            "0 3; 1 1; 2 2",
        ),
    ]);
}

#[test]
fn misuse_is_refused() {
    assert_faults(&[
        ("T(1, 2). «then»", "expected a declaration or a rule", "looks like"),
        ("for a in «E» { }", "a range or an atom", "for Job(id, cost)"),
        ("for E(a, b) sortby «c» { T(a, b). }", "`c` is never", "bind it"),
        ("P(1, «$replace(2)»).", "`iter` column", "plain table"),
        ("T($replace(a), «$min(b)») :- E(a, b).", "no other call", "in the body"),
        ("T(a, $sum(b)) :- E(a, b). «T($replace(1), 2)».", "another key than its `$sum`", "same column"),
        ("T(a, b) :- E(a, _), b = «$replace»(a).", "not a function", "head"),
    ]);
}
