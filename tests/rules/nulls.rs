//! Optional columns: a null is a missing fact, which only a variable that does nothing else passes on.

use graphq::{Engine, Program, Series, Type, Value};

use crate::common::examples::examples;
use crate::rules::errors::assert_faults;
use crate::rules::oracle::cluster;
use crate::rules::support::{answer, assert_answer, assert_refused, engines, graph, spelled};

const TABLES: &str = r#"
    Pay(int id, String? device, int? fee).
    Pay(1, "a", 10).  Pay(2, "a", null).  Pay(3, null, 5).  Pay(4, null, null).  Pay(5, "b", null).
    Boss(int who, int? boss).
    Boss(1, null).  Boss(2, 1).  Boss(3, 2).  Boss(4, null).
"#;

/// Each program follows those tables, and runs on every back end.
#[track_caller]
fn give(cases: &[(&str, &str)]) {
    for (backend, mut engine) in engines().into_iter().chain(cluster()) {
        engine.bind_graph(graph(&[(1, 2), (2, 3), (3, 1), (4, 5)]));
        for (program, expected) in cases {
            engine.drop_tables();
            let found =
                answer(&mut engine, format!("{TABLES}{program}")).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(found, *expected, "{backend}: {program}");
        }
    }
}

#[test]
fn an_atom_that_binds_or_compares_needs_a_value() {
    give(&[
        ("T(int id). T(i) :- Pay(i, d, _).", "1; 2; 5"),
        ("T(int id). T(i) :- Pay(i, _, _).", "1; 2; 3; 4; 5"),
        ("T(int id). T(i) :- Pay(i, null, _).", "3; 4"),
        ("T(int id). T(i) :- Pay(i, _, 2 * 5).", "1"),
        ("T(int id). T(i) :- Pay(i, d, _), d != \"a\".", "5"),
        ("T(int a, int b). T(a, b) :- Pay(a, d, _), Pay(b, d, _), a < b.", "1 2"),
        ("T(long fee). T(f) :- Pay(_, _, f).", "5; 10"),
        ("L(long n). L(5). L(0). T(int id). T(i) :- Pay(i, _, f), L(f).", "3"),
        ("T(int share). T(100 / f) :- Pay(_, _, f).", "10; 20"),
    ]);
}

#[test]
fn a_negation_fails_where_its_atom_would_match() {
    give(&[
        ("T(int id). T(i) :- Pay(i, _, _), !Pay(i, null, _).", "1; 2; 5"),
        ("T(int n). T(n) :- n = $range(4, 7), !Pay(_, _, n).", "4; 6"),
        ("T(int n). T(0) :- !Pay(_, _, 0).", "0"),
        ("T(String? device). T(d) :- Pay(_, d, _), !Pay(1, d, _).", "b"),
    ]);
}

#[test]
fn only_a_variable_that_does_nothing_else_carries_a_null() {
    give(&[
        ("T(String? device). T(d) :- Pay(_, d, _).", "a; b; null"),
        ("T(double? a, long? b). T(f, f) :- Pay(i, _, f), i < 3.", "10.0 10; null null"),
        ("T(int? a, int b). T(f, f) :- Pay(_, _, f).", "5 5; 10 10"),
        ("T(int? a, int? b). T(f, f + 1) :- Pay(_, _, f).", "5 6; 10 11"),
        ("T(int? fee). T(g) :- Pay(_, _, f), g = f.", "5; 10"),
        ("T(String? device, int n). T(d, $inc(1)) :- Pay(_, d, _).", "a 2; b 1; null 2"),
        ("T(int id, String? device). T($max(i), d) :- Pay(i, d, _), i < 5.", "4 null"),
        ("T(int id, String? device). T($max(i), $any(d)) :- Pay(i, d, _), i < 5.", "4 null"),
        ("T(String? device) multiset. T(d) :- Pay(_, d, null).", "a; b; null"),
        (
            "Edge(vertex a, vertex b). T(vertex v, vertex? next). T(a, b) :- Edge(a, b), a > 3. T(5, null).",
            "4 5; 5 null",
        ),
    ]);
}

#[test]
fn a_query_shows_nulls() {
    give(&[
        ("?- Pay(i, d, null).", "2 a null; 4 null null; 5 b null"),
        ("?- Pay(i, \"a\", _).", "1 a 10; 2 a null"),
        (
            "T(int? a, int? b). T(1, 1). T(null, null). T(null, null). ?- T(x, x). ?- T(x, y).",
            "1 1 | 1 1; null null",
        ),
    ]);
}

#[test]
fn each_alternative_carries_on_its_own() {
    give(&[
        ("T(int? fee). T(f) :- Pay(2, _, f) or (Pay(1, _, _), f = 7).", "7; null"),
        ("T(int? fee, int n). T(f, $inc(1)) :- Pay(i, \"a\", f) or Pay(i, _, f).", "5 1; 10 1; null 3"),
        ("T(int? fee, int n). T(f, $inc(1)) :- Pay(1, _, f) or Pay(2, _, f) or f = 7.", "7 1; 10 1; null 1"),
        ("T(int? fee). T(f) :- Pay(i, _, f), f > 7 or i == 2.", "10"),
    ]);
}

#[test]
fn aggregates_skip_nulls() {
    give(&[
        (
            "T(int n, int sum, Avg mean, int least). T($inc(1), $sum(f), $avg(f), $min(f)) :- Pay(_, _, f).",
            "2 15 7.5 5",
        ),
        ("T(Count devices). T($count(d)) :- Pay(_, d, _).", "2"),
        ("T(String device, int sum). T(d, $sum(f : Pay(_, d, f))) :- Pay(_, d, _).", "a 10; b 0"),
        ("T(String device, int most). T(d, $max(f : Pay(_, d, f))) :- Pay(_, d, _).", "a 10"),
        ("T(int nulls, int[] fees). T($count(Pay(_, _, null)), $list(f : Pay(_, _, f))).", "3 [5, 10]"),
        (
            "T(String? device, int? sum). T(d, $sum(f)) :- Pay(_, d, f). T(d, null) :- Pay(_, d, _).",
            "a 10; b null; null 5",
        ),
        ("T(int? least, int? most). T($min(1), $max(1)). T(null, 3). T(0, null). T(null, null).", "0 3"),
        (
            "T(int? least, int id). T($min(f), i) :- Pay(i, \"b\", f). T(f, i) :- Pay(i, _, f), i mod 2 == 0.",
            "null 2",
        ),
    ]);
}

#[test]
fn a_null_passes_through_a_rank_unless_it_is_sorted_by() {
    give(&[
        ("T(int id, int? fee). T(i, f) :- $rank(i desc : Pay(i, _, f)) <= 3.", "3 5; 4 null; 5 null"),
        ("T(String? device, int id). T(d, i) :- $rank(i per d : Pay(i, d, _)) == 1.", "a 1; b 5; null 3"),
        ("T(int? fee, int n). T(f, $rank(i : Pay(i, \"a\", f))).", "10 1; null 2"),
        ("T(int? fee, int n). T(f, n) :- n = $rank(f : Pay(_, _, f)).", "5 1; 10 2"),
    ]);
}

#[test]
fn nulls_in_recursions_and_loops() {
    give(&[
        (
            "Up(int a, int? b). Up(a, b) :- Boss(a, b); :- Up(a, x), Boss(x, b). ?- Up(3, b).",
            "3 1; 3 2; 3 null",
        ),
        ("Up(int a, int? b). Up(a, b) :- Boss(a, b), a == 3; :- Up(_, a), Boss(a, b).", "1 null; 2 1; 3 2"),
        (
            "Up(int? a, long? b). Up(a, b) :- Boss(a, b); :- Up(a, x), Up(x, b). ?- Up(3, b).",
            "3 1; 3 2; 3 null",
        ),
        (
            "D(int a, int d, int? via). D(a, $min(0), null) :- Boss(a, null). D(a, $min(d + 1), b) :- D(b, d, _), Boss(a, b).",
            "1 0 null; 2 1 1; 3 2 2; 4 0 null",
        ),
        (
            "At(int t:iter, int? who). At(0, 2). for t in range(2) { At($t+1, b) :- At($t, a), Boss(a, b). } ?- At(2, w).",
            "2 null",
        ),
        ("T(int who, int? boss). for Boss(a, b) { T(a, b). }", "2 1; 3 2"),
        (
            "Boss(a, $replace(null)) :- Boss(a, 1). Boss(a, $replace(f)) :- Pay(a, null, f).",
            "1 null; 2 null; 3 5; 4 null",
        ),
    ]);
}

#[test]
fn extreme_values_and_arrays_are_keys_like_any_other() {
    let longs =
        "T(long? x). T(null). T(-1). T(0). T(1). T(9223372036854775807). T(-9223372036854775807). T(1).";
    let arrays =
        "T(int[] x). T(x) :- x = $iarray(1, 2) or x = $iarray(1) or x = $iarray(2) or x = $arraynew(0, 0).";
    give(&[
        (longs, "-9223372036854775807; -1; 0; 1; 9223372036854775807; null"),
        (&format!("{longs} U(int k, long? x). U($min(0), x) :- T(x)."), "0 null"),
        (&format!("{longs} U(int k, long? x). U($min(0), y) :- T(x), y = x."), "0 -9223372036854775807"),
        (arrays, "[]; [1]; [1, 2]; [2]"),
        (
            &format!("{arrays} U(int[] x). U(x) :- n = $range(1, 4), x = $iarray(1, n), !T(x)."),
            "[1, 1]; [1, 3]",
        ),
        (&format!("{arrays} U(int k, int[] x). U($min(0), x) :- T(x), $contains(x, 2)."), "0 [1, 2]"),
    ]);
}

#[test]
fn many_facts_keep_their_nulls() {
    let facts =
        String::from_iter((0..40).map(|n| format!("T({n}, {}).\n", if n % 4 == 0 { "null" } else { "2" })));
    give(&[(
        &format!("T(int n, long? x). {facts} U(long? x, int n). U(x, $inc(1)) :- T(_, x)."),
        "2 30; null 10",
    )]);
}

#[test]
fn a_bare_optional_decimal_takes_its_scale_from_its_values() {
    let fees = [Value::Null(Type::Decimal(2)), Value::Decimal(150, 2)];
    let fees = Series::from_values(&Type::Decimal(2).optional(), &fees).unwrap();
    let text = "T(decimal? fee). Same(decimal? fee). Finer(decimal? fee). Rounded(double? fee).
        Same(f) :- T(f).  Finer(null).  Finer(0.125).  Finer(f) :- T(f).  Rounded(f) :- T(f).
        ?- Same(f).  ?- Finer(f).  ?- Rounded(f).  ?- T(1.5).";
    let expected = "1.50; null | 0.125; 1.500; null | 1.5; null | 1.50";
    assert_answer(&mut Engine::new(), Program::from(text).with_input("T", vec![fees]), expected);
}

#[test]
fn a_used_program_refuses_the_nulls_that_it_cannot_take() {
    let program = |last| {
        format!("R(String a, String? b). R(\"x\", \"y\"). R(\"y\", {last}). use components(Edge = R).")
    };
    assert_answer(&mut Engine::new(), program("\"z\""), "x x; y x; z x");
    assert_refused(&mut Engine::new(), program("null"), "is given a null for");
}

#[test]
fn an_optional_column_keeps_the_kernel() {
    let program = "Leg(int a, int? b, double? km). Best(int v, double km).
        Leg(a, a + 1, 2) :- a = $range(0, 50).  Leg(0, null, 1).  Leg(0, 50, null).
        Best(v, $min(d)) :- v = 0, d = 0; :- Best(u, e), Leg(u, v, km), d = e + km.  ?- Best(50, d).";
    let report = Engine::new().run(Program::from(program).keeping_result()).unwrap();
    assert_eq!(spelled(&report.answers[0]), "50 100.0");
    assert!(
        report.stats.operators.iter().any(|it| it.name.starts_with("propagate")),
        "{:?}",
        report.stats.operators
    );
}

#[test]
fn rows_that_differ_only_in_their_place_are_repeats() {
    let fees = [Value::Null(Type::Long), Value::Null(Type::Long), Value::Long(3)];
    let fees = Series::from_values(&Type::Long.optional(), &fees).unwrap();
    let program = |text: &str| Program::from(text).with_input("T", vec![fees.clone()]);
    let count = "N(long? fee, int n). N(f, $inc(1)) :- T(f).";
    assert_refused(&mut Engine::new(), program(&format!("T(long? fee). {count}")), "repeated rows");
    assert_answer(&mut Engine::new(), program(&format!("T(long? fee) multiset. {count}")), "3 1; null 2");
}

#[test]
fn rust_reads_a_null_only_as_an_option() {
    let mut engine = Engine::new();
    engine.run(format!("{TABLES} T(int id, int? fee). T(i, f) :- Pay(i, \"a\", f).")).unwrap();
    let table = engine.table("T").unwrap();
    let mut rows = Vec::from_iter(table.rows::<(Option<i32>, Option<i64>)>().unwrap());
    rows.sort();
    assert_eq!(rows, [(Some(1), Some(10)), (Some(2), None)]);
    assert!(table.rows::<(i32, i64)>().is_err());
}

#[test]
fn a_parameter_cannot_be_null() {
    let mut engine = Engine::new();
    engine.set("fee", Value::Null(Type::Long));
    assert_refused(&mut engine, "T(long? fee). T($fee).", "`fee` is null");
}

#[test]
fn a_misplaced_null_is_refused_with_the_right_spelling() {
    assert_faults(&[
        ("T(1, «null»).", "`b` is not optional", "`int? b`"),
        ("T(a, 1) :- E(a, «null»).", "`b` is not optional", "`int? b`"),
        ("T(a, 1) :- E(a, _), !S(«null»).", "`s` is not optional", "`String? s`"),
        ("T(null, 1) :- E(«null», _).", "`a` is not optional", "another name"),
        ("T(a, b) :- E(a, b), b == «null».", "not a value", "`T(a, null)`"),
        ("T(a, b) :- E(a, _), b = «null».", "not a value", "`T(a, null)`"),
        ("T(a, $sum(«null»)) :- E(a, _).", "not a value", "`T(a, null)`"),
        ("T(a, b) :- E(a, b), b «is» not null.", "no `is null`", "`T(a, null)`"),
        ("U(int? a). T(1, 2) :- U(«NULL»).", "would be a variable", "write `null`"),
        ("U(Avg? «a»).", "cannot be optional", "remove the `?`"),
        ("U(int? «a»:0..9).", "cannot have a range", "the `?`"),
        ("U(«int?»[] a).", "items cannot be optional", "`double[]?`"),
        ("U(decimal(«19») a).", "at most 18 digits", "a double"),
        ("U(timestamp(«Mars/Base») a).", "not a time zone", "Europe/Paris"),
        (
            "U(int a, int? b). U(a, $min(d + 1)) :- «U(b, d)», E(a, b).",
            "aggregates an optional column",
            "`?`",
        ),
    ]);
}

#[test]
fn the_examples_of_the_manual_give_the_rows_shown() {
    for (program, shown) in examples(include_str!("../../docs/nulls.md"), "datalog") {
        assert_answer(&mut Engine::new(), program, &shown);
    }
}
