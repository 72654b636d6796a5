//! Alternatives, operators and functions at their edges, on every back end and on a cluster.

use crate::rules::oracle::cluster;
use crate::rules::support::{answer, engines, graph};

const TABLES: &str = "Node(vertex v). Edge(long a, long b). N(int n). N(n) :- n = $range(0, 4).";

/// Each program has its rows, or after `!` some words of its error.
#[track_caller]
pub fn check(cases: &[(impl AsRef<str>, &str)]) {
    for (backend, mut engine) in engines().into_iter().chain(cluster()) {
        engine.bind_graph(graph(&[(1, 2), (2, 1), (2, 3), (3, 3)]));
        for (program, expected) in cases {
            let program = program.as_ref();
            engine.drop_tables();
            match (answer(&mut engine, format!("{TABLES} {program}")), expected.strip_prefix('!')) {
                (Ok(rows), _) => assert_eq!(rows, *expected, "{backend}: {program}"),
                (Err(error), words) => {
                    assert!(
                        words.is_some_and(|it| error.message().contains(it)),
                        "{backend}: {program}\n{error}"
                    )
                }
            }
        }
    }
}

#[test]
fn a_match_counts_once_however_many_alternatives_hold() {
    check(&[
        ("T(int n). T($inc(1)) :- N(n), n < 3 or n > 0.", "4"),
        ("T(long a, int n). T(a, $inc(1)) :- Edge(a, b) or Edge(b, a).", "1 1; 2 2; 3 2"),
        ("T(int n). T($inc(1)) :- Edge(a, _), Edge(a, c) or Edge(_, a).", "4"),
        ("T(int n). T($inc(1)) :- N(_), Edge(1, _) or Edge(2, _).", "4"),
        ("T(long n). T($sum(x)) :- x = 1 or x = 1L or x = 2.", "3"),
        ("T(int n). T(x) :- x = 5 or x = 5. T($sum(x)) :- N(x).", "11"),
        ("M(int n) multiset. M(1). M(1). T(int n) multiset. T(n) :- M(n), N(n) or !Edge(n, n).", "1; 1"),
        ("T(int n). T($inc(1)) :- (N(a), a < 2) or a = 1, N(b) and b < a or b = 0.", "2"),
        ("T(Avg m). T($avg(x)) :- N(x) or x = 3.", "1.5"),
        (
            "P(int t:iter, int n). for t in range(2) { P($t, $inc(1)) :- N(n) and n <= $t or n = 0. } ?- P(1, n).",
            "1 2",
        ),
    ]);
}

#[test]
fn alternatives_guard_recurse_and_end_loops() {
    check(&[
        ("T(int n). T(n) :- N(n), n = 0 or 6 / n = 2.", "0; 3"),
        ("T(int n). T(n) :- N(n), 6 / n == 2 or n == 0.", "!division by zero"),
        ("T(int n). T(n) :- N(n), !(n == 1 or (n > 2, n < 9)), ((n + 1) * 2 > 0).", "0; 2"),
        ("T(long v). T(v) :- v = 3 or (T(u), Edge(u, v) or Edge(v, u)).", "1; 2; 3"),
        (
            "T(long v, int d). T(v, $min(d)) :- (v = 1, d = 0) or (T(u, e), Edge(u, v), d = e + 1).",
            "1 0; 2 1; 3 2",
        ),
        ("T(int t). for t in range(9) { T($t). } until Edge($t, $t) or $t > 5.", "0; 1; 2; 3"),
        (
            "or(int or, int and). or(or, and) :- N(or), and = or, (long) or < 1 or and > 2 and N(and).",
            "0 0; 3 3",
        ),
    ]);
}

#[test]
fn only_the_chosen_branch_can_fail() {
    check(&[
        ("T(int n). T(if n == 0 then -1 else 6 / n) :- N(n).", "-1; 2; 3; 6"),
        ("T(int n). T(x) :- N(n), x = if n < 9 then 1 else 1 / 0.", "1"),
        ("T(int n). T(x) :- N(n), x = if n < 3 then 1 else 1 / 0.", "!division by zero"),
        (
            "T(long a, long s). T(a, $sum(x)) :- Edge(a, b), x = if a != 1 then 6 / (b - 2) else 7.",
            "1 7; 2 0; 3 6",
        ),
        ("T(double x). T(x) :- N(n), x = 1 + if -n < -2 or !(n > 0) then 0.5 else n * 2.", "1.5; 3.0; 5.0"),
        ("T(vertex v). T(w) :- Node(u), Node(v), u != v, w = if (u < v) then u else v.", "1; 2"),
        (
            "if(int if, int then). if(if, then) :- N(then), then < 1, if = then + 1, else = if - then, else = if.",
            "1 0",
        ),
    ]);
}

/// Each expression has its value as text.
#[track_caller]
fn check_values(cases: &[(&str, &str)]) {
    let program = |value| format!("T(String s). T(s) :- s = $toStr({value}).");
    check(&Vec::from_iter(cases.iter().map(|&(value, expected)| (program(value), expected))));
}

#[test]
fn every_shift_has_a_result() {
    check_values(&[
        ("1 | 6 ^ 3 & 5 << 1 - 1", "7"),
        ("~5", "-6"),
        ("-1 & 4294967296L", "4294967296"),
        ("1 << 31", "-2147483648"),
        ("1 << 32", "0"),
        ("1 << 4294967296L", "0"),
        ("1L << 32", "4294967296"),
        ("-8 >> 99", "-1"),
        ("-8 >>> 28", "15"),
        ("-8L >>> 64", "0"),
        ("-8 << -2", "-2"),
        ("3 >>> -2", "12"),
        ("-1L << -9223372036854775808L", "-1"),
        ("$bitCount(-1) + $bitCount(-1L)", "96"),
    ]);
}

#[test]
fn string_functions_count_code_points() {
    check_values(&[
        (
            r#"$Str.substring("añb😀c", 1, 4) + $Str.substring("abc", 2) + $Str.substring("abc", -1, 1)"#,
            "ñb😀ca",
        ),
        (r#"$Str.indexOf("ñ😀c", "c") + "," + $Str.indexOf("a", "b") + "," + $Str.length("ñ")"#, "2,-1,1"),
        (r#"$Str.replace("aaa", "aa", "b") + $Str.replace("xy", "", "-")"#, "ba-x-y-"),
        (r#"$Str.toUpperCase($Str.trim("\t é ")) + $Str.toLowerCase("É")"#, "Éé"),
        (r#"$Str.splitIter("a,b", ",") + $itemAt($Str.split("c d", " "), 1)"#, "ad; bd"),
        (
            r#"if $Str.like("abc", "_b%") and $Str.contains("ab", "a") and !$Str.startsWith("ab", "b") then 1 else 0"#,
            "1",
        ),
        (r#"$Str.substring("abc")"#, "!cannot take"),
    ]);
}

#[test]
fn hashes_depend_on_values_alone() {
    // XXH64 of "a" with the seed 0 is d24ec4f1a98c6e5b.
    check_values(&[(r#"$hash("a")"#, "7577133169179506477"), ("$random()", "!cannot take")]);
    check(&[
        (
            "T(int n). T(n) :- N(n), Node(v), v == n, $hash(v, 0.5f) == $hash(n, 0.5), $hash(n) == $hash((long) n).",
            "1; 2; 3",
        ),
        (
            "T(int n). T(1) :- $hash(0.0, 0.0 / 0) == $hash(-0.0, -(0.0 / 0)), $hash(1, 2) != $hash(2, 1).",
            "1",
        ),
        (r#"T(int n). T(1) :- $hash("a", "b") != $hash("ab", "")."#, "1"),
    ]);
}

#[test]
fn a_wildcard_in_a_head_fills_the_range() {
    check(&[
        ("T[int a: -1..0]((long b:1..2, String s:64)). T(_, _, \"x\").", "-1 1 x; -1 2 x; 0 1 x; 0 2 x"),
        ("T(int a:0..$N-1, int n:8). T(_, $inc(1)) :- N(n), Edge(n, _) or n = 1.", "0 3; 1 3; 2 3"),
        ("T(int a:0..1, int t:iter, float x). T(_, 0, 0.5f). ?- T(a, 0, x).", "0 0 0.5; 1 0 0.5"),
        ("T(long a:9223372036854775807..9223372036854775807). T(_).", "9223372036854775807"),
        ("T(long a:0..9000000000). T(_).", "!array items"),
    ]);
}

#[test]
fn arithmetic_on_arrays_is_item_by_item() {
    check_values(&[
        ("-$iarray(1, 2) * $larray(3, 4) mod 5", "[-3, -3]"),
        ("6 / $iarray(4, -1) + 0.5f", "[1.5, -5.5]"),
        ("1 - $darray()", "[]"),
        ("$iarray(1, 2) + $iarray(1)", "!lengths 2 and 1"),
        ("1 / $iarray(1, 0)", "!division by zero in 1 / 0"),
        ("$iarray(2147483647) + 1", "!overflow"),
        (r#"$sarray("a") * 2"#, "!expected a number"),
    ]);
    let vectors = "V(long v, double[] x). V(v, x) :- Edge(v, _), x = $darray(v, 1). T(long v, double[] x).";
    check(&[
        (
            format!("{vectors} T(b, $sum(0.5 * x * b / a)) :- V(a, x), Edge(a, b)."),
            "1 [0.5, 0.25]; 2 [1.0, 1.0]; 3 [3.0, 1.25]",
        ),
        (
            format!("{vectors} T(a, if a < 2 then a - x else x) :- V(a, x), a < 3."),
            "1 [0.0, 0.0]; 2 [2.0, 1.0]",
        ),
    ]);
}

#[test]
fn arrays_grow_and_are_searched() {
    check(&[
        ("T(long[] a). T(a) :- N(n), n < 2, a = $append($array(n, 5L), 7).", "[0, 5, 7]; [1, 5, 7]"),
        ("T(int n). T(n) :- N(n), $contains($array(3, 1), n).", "1; 3"),
        ("T(int n). T(n) :- N(n), !$contains($arraynew(n, 1), 1).", "0"),
        (r#"T(int n). T(n) :- N(n), $contains($append($sarray("0"), "2"), $toStr(n))."#, "0; 2"),
        ("T(int[] a). T(a) :- a = $append($array(1), 0.5).", "!expected int"),
        (r#"T(int[] a). T(a) :- a = $array(1, "x")."#, "!cannot take these arguments"),
    ]);
}

#[test]
fn logarithms_add_up_without_overflow() {
    let total = |terms: &str| {
        format!(
            "L(double x). T(long n). L($logsumexp(x)) :- {terms}. T(n) :- L(x), n = $Math.round(1000 * x)."
        )
    };
    check(&[
        (total("N(_), x = 5000"), "5001386"),
        (total("N(n), x = -5000.0 * n - 900"), "-900000"),
        (total("N(n), x = $Math.log(n)"), "1792"),
        ("T(int x). T($logsumexp(n)) :- N(n).".into(), "!cannot fill a column of type int"),
    ]);
}

#[test]
fn several_tables_are_cleared_at_once() {
    check(&[("T(int n). T(9). clear N, T. T(n) :- N(n); :- n = 1.", "1")]);
}
