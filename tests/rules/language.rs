//! What the constructs of the language mean, beyond the reference's own examples.

use std::sync::atomic::{AtomicI64, Ordering};

use graphq::algorithms::{KMEANS, SSSP};
use graphq::{Engine, Program, Series, Signature, Type, UserFunction};

use crate::rules::support::{assert_answer, assert_refused, engines, graph};

#[track_caller]
fn check(program: &str, expected: &str) {
    engines().iter_mut().for_each(|(_, engine)| assert_answer(engine, program, expected));
}

#[track_caller]
fn check_fails(program: &str, words: &str) {
    engines().iter_mut().for_each(|(_, engine)| assert_refused(engine, program, words));
}

#[test]
fn arithmetic_follows_java() {
    let values = "-7 / 2, -7 mod 2, (double) (7 / 2), (int) -2.9, -(1 + 2) * 2, 1 - 2 - 3, 2147483647 + 1L";
    check(
        &format!("T(int a, int b, double c, int d, int e, int f, long g). T({values})."),
        "-3 -1 3.0 -2 -6 -4 2147483648",
    );
    check("T(long a). T(a) :- a = $Math.round(9007199254740993L).", "9007199254740993");
    check_fails("T(long a). T(2147483647 + 1).", "overflow");
    check_fails("T(int a). T((int) 3e10).", "int");
}

#[test]
fn strings_and_arrays() {
    check(
        r#"T(String[] p). T(p) :- p = $split("a,,b,", ","); :- p = $split("x\ty", 3)."#,
        r#"["a", "", "b"]; ["x", "y", ""]"#,
    );
    check(r#"T(String s). T(s) :- s = $concat("n" + 1, 2.5)."#, "n1 2.5");
    check(
        "T(double[] v, int n). T(v, n) :- v = $sum($iarray(1, 2), $arraynew(2, 0.5)), n = $len(v).",
        "[1.5, 2.5] 2",
    );
    check_fails("T(int a). T(b) :- (a, b) = $iarray(1).", "1");
}

#[test]
fn an_assignment_to_a_bound_variable_is_a_test() {
    check("E(int a, int b). T(int a). E(1, 2). E(2, 2). T(a) :- b = a + 1, E(a, b).", "1");
    check("T(int a). T(c) :- c = b * 2, a = b, a = 4.", "8");
}

#[test]
fn a_guard_protects_a_division_wherever_it_is_bound() {
    check("T(int q). T(q) :- g != 0, q = 6 / x, g = x, x = $range(0, 3).", "3; 6");
}

#[test]
fn layout_and_hints_change_nothing() {
    let program = "R[int a:0..9]((int b, (int c:0..3))) indexby a, groupby(1), concurrent. N(int a, int n).
        R(1, 1, 1). R[1](2, 1). R(1, 2, 3).
        N(a, $inc(1)) :- R[a](_, _), !R(77, _, _).";
    check(program, "1 3");
    check_fails("R(int a, (int b:0..3)). R(1, 4).", "column `b` of `R`");
    check_fails("R(long a:0..9). R(0). R(a + 1) :- R(a).", "outside its range");
}

#[test]
fn plain_rules_contribute_to_an_aggregate_in_any_block() {
    check("E(int a). T(int s). E(1). E(2). T(5) :- E(_). for t in range(2) { T($sum(1)). }", "12");
    check("M(Avg m). M(1). M($avg(x)) :- x = $range(2, 4).", "2.0");
}

#[test]
fn accumulators_take_the_types_of_their_rules() {
    let program = r#"S(String who, long score). Best(ArgMin who). Kinds(Count n). Name(String who).
        S("b", 9007199254740992). S("a", 9007199254740993). S("c", 9007199254740992).
        Name(w) :- Best(pick), w = pick.value.
        Kinds($count(w)) :- Best(pick), w = pick.value; :- S(w, 9007199254740992).
        Best($argmin(w, s)) :- S(w, s).
        ?- Name(w). ?- Kinds(n)."#;
    check(program, "b | 2");
    check("M(Avg[] m). M($avg(v)) :- x = $range(0, 2), v = $iarray(x, 4).", "[0.5, 4.0]");
}

#[test]
fn approximate_columns_are_close() {
    let program = "Seen(ApproxSet s). Size(ApproxCount n). Lost(int x). Near(int n).
        Seen($add(x)) :- x = $range(0, 2000).
        Size($add(x mod 3000)) :- x = $range(0, 5000).
        Lost(x) :- Seen(s), x = $range(0, 2000), !$contains(s, x).
        Near(1) :- Size(n), n.value > 2700, n.value < 3300.
        ?- Lost(x). ?- Near(n).";
    check(program, " | 1");
}

#[test]
fn clear_and_drop_act_where_they_are_written() {
    check("T(int a). U(int a). T(1). U(a) :- T(a). clear T. T($max(2)). ?- T(a). ?- U(a).", "2 | 1");
    check(r#"T(int a). T(1). ?- T(a). drop T. T(String s). T("x"). ?- T(s)."#, "1 | x");
    check("T(int a). for t in range(3) { clear T. T($t). }", "2");
}

#[test]
fn the_counter_ends_one_past_the_last_pass() {
    let after = |range: &str, until: &str| format!("T(int t). for t in range({range}) {{ }} {until} T($t).");
    check(&after("3", ""), "3");
    check(&after("5, 2", ""), "5");
    check(&after("-2, 9", "until $t == 4."), "5");
}

#[test]
fn a_pass_number_means_the_counter_of_its_own_place() {
    let tables = "P(int i:iter, int x). U(int x). V(int x). P(0, 10). P(1, 11).";
    for (rules, expected) in [
        ("for t in range(1) { U(x) :- P($t, x). } V(x) :- P($t, x).", "11"),
        ("for t in range(1) { U(x) :- P($t*1, x). } for t in range(1, 2) { V(x) :- P($t*1, x). }", "11"),
        ("clear P. for t in range(3) {} P($t*1, 7). for t in range(2, 3) { V(x) :- P($t*1+1, x). }", "7"),
        (r#"V(x) :- P($len(" "), x); :- P($len(""), x)."#, "10; 11"),
    ] {
        check(&format!("{tables} {rules}"), expected);
    }
}

#[test]
fn only_the_two_newest_passes_are_kept() {
    let passes = "P(int x, int i:iter). T(int x). P(1, 0). for t in range(4) { P(x * 2, $t+1) :- P(x, $t). }";
    check(&format!("{passes} ?- P(x, i). ?- P(x, 3). ?- P(x, 9)."), "8 3; 16 4 | 8 3 | ");
    check_fails(&format!("{passes} T(x) :- P(x, 2)."), "P");
    check_fails(&format!("{passes} P(5, 2)."), "P");
}

#[test]
fn a_pass_folds_in_its_earlier_rows() {
    check("P(int i:iter, int s). P(1, 10). for t in range(2) { P($t, $sum(1)). }", "0 1; 1 11");
    check("P(int i:iter, int s). for t in range(2) { P($t, $sum(1)). P($t+1, $sum(10)). }", "1 11; 2 10");
    check("param k = 0. P(int i:iter, int s). T(int s). T(s) :- P($k, s). P(0, 7). ?- T(s).", "7");
}

#[test]
fn tables_persist_and_fold_again() {
    let mut engine = Engine::new();
    engine.run("E(int k, int x). T(int k, int s). C(Count n). E(1, 2). E(1, 3). T(1, 1). T(1, 2).").unwrap();
    for expected in ["1 8 | 2", "1 13 | 2"] {
        assert_answer(
            &mut engine,
            "T(k, $sum(x)) :- E(k, x). C($count(x)) :- E(_, x). ?- T(k, s). ?- C(n).",
            expected,
        );
    }
    assert_refused(&mut engine, "T(k, $min(x)) :- E(k, x).", "different aggregate");
    engine.load("T", [vec![1, 2].into(), vec![100, 5].into()]).unwrap();
    assert_answer(&mut engine, "?- T(k, s).", "1 113; 2 5");
}

#[test]
fn a_caller_can_drive_the_passes() {
    let mut engine = Engine::new();
    engine.run("P(int i:iter, long x). P(0, 1).").unwrap();
    for pass in 0..5 {
        engine.set("t", pass);
        engine.run("P($t+1, $sum(x)) :- P($t, x), n = $range(0, 3).").unwrap();
    }
    assert_answer(&mut engine, "?- P(i, x).", "4 81; 5 243");
}

#[test]
fn parameters_are_typed_by_default_or_by_use() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[("007", "7"), ("7", "x")]));
    engine.set_text("source", "007");
    engine.set_text("half", "1");
    assert_answer(&mut engine, SSSP, "007 0.0; 7 1.0; x 2.0");
    assert_answer(
        &mut engine,
        "param half = 0.0. T(double a, int b, int n). T($half / 2, $source / 2, $N).",
        "0.5 3 3",
    );
    engine.set_text("half", "many");
    assert_refused(&mut engine, "param half = 0.0. T($half, 0, 0).", "cannot hold `many`");
}

#[test]
fn a_fraction_may_be_typed_in_any_usual_way() {
    let mut engine = Engine::new();
    for (text, expected) in [(".5", "0.5"), ("+2.", "2.0"), ("100000000000000000000", "1e20")] {
        engine.set_text("x", text);
        assert_answer(&mut engine, "param x = 0.0f. T(float x). clear T. T($x).", expected);
    }
    engine.set_text("x", "nan");
    assert_refused(&mut engine, "param x = 0.0f. T($x).", "cannot hold `nan`");
}

#[test]
fn a_used_file_has_its_own_scope_and_reads_its_users_tables() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "scale.dl",
        "param by = 2.0. In(long x). Help(long x). Out(double x). Help(x) :- In(x). Out(x / $by) :- Help(x).",
    );
    write(
        "main.dl",
        "param by = 4. In(int x). Help(int x). In(2). Help(9). use \"scale.dl\". ?- Out(x). ?- Help(x).",
    );
    write("circle.dl", "use \"circle.dl\".");
    let file = |name: &str| Program::file(folder.path().join(name)).unwrap();
    assert_answer(&mut Engine::new(), file("main.dl"), "0.5 | 9");
    assert_refused(&mut Engine::new(), file("circle.dl"), "cannot use itself");
}

#[test]
fn a_bundled_program_reads_the_engines_tables() {
    let mut engine = Engine::new();
    engine
        .run(r#"Point(int id, String f, int x). Point(1, "x", 0). Point(2, "x", 9). Point(3, "x", 8)."#)
        .unwrap();
    engine.set("k", 2);
    assert_answer(&mut engine, KMEANS, "1 0; 2 1; 3 1");
}

#[test]
fn counting_an_input_that_had_repeats_is_refused() {
    let mut engine = Engine::new();
    engine.run("Paid(int who, int x). Copy(int x). T(int n).").unwrap();
    engine.load("Paid", [vec![1, 1].into(), vec![5, 5].into()]).unwrap();
    engine.run("Copy(y) :- Paid(_, x), y = x * 2.").unwrap();
    assert_refused(&mut engine, "T($inc(1)) :- Paid(_, _).", "Paid");
    assert_answer(&mut engine, "T($sum(x)) :- Copy(x).", "10");
}

/// Takes two longs, and gives their product, or with `both` their product and their sum.
struct Multiply {
    both: bool,
}

impl UserFunction for Multiply {
    fn signature(&self) -> Signature {
        Signature::new(vec![Type::Long; 2], vec![Type::Long; 1 + usize::from(self.both)])
    }

    fn call(&self, arguments: &[Series], _rows: usize) -> graphq::Result<Vec<Series>> {
        let pairs = arguments[0].as_slice::<i64>()?.iter().zip(arguments[1].as_slice::<i64>()?);
        let (products, sums) =
            (pairs.clone().map(|(a, b)| a * b).collect(), pairs.map(|(a, b)| a + b).collect());
        Ok([products].into_iter().chain(self.both.then_some(sums)).collect())
    }
}

#[test]
fn user_functions_compute_unpack_and_aggregate() {
    let mut engine = Engine::new();
    engine.register("times", Multiply { both: false });
    engine.register("both", Multiply { both: true });
    assert_answer(&mut engine, "T(long p, long s). T(p, s) :- (p, s) = $both($times(2, 3), 4).", "24 10");
    engine.register("bitCount", Multiply { both: false });
    assert_answer(&mut engine, "U(long p). U(p) :- p = $bitCount(2, 3).", "6");
    assert_answer(&mut engine, "F(long f). F($times(n)) :- n = $range(1, 6).", "120");
    assert_refused(&mut engine, "F($times(n)) :- F(n).", "F(_) reads F(_)");
}

/// Gives 0, 1, 2 and so on.
struct Next(AtomicI64);

impl UserFunction for Next {
    fn signature(&self) -> Signature {
        Signature::new(Vec::new(), vec![Type::Long])
    }

    fn call(&self, _arguments: &[Series], rows: usize) -> graphq::Result<Vec<Series>> {
        Ok(vec![(0..rows).map(|_| self.0.fetch_add(1, Ordering::Relaxed)).collect()])
    }
}

#[test]
fn user_functions_keep_their_calls_and_names_beside_subqueries() {
    let (mut engine, tables) = (Engine::new(), "N(long n). N(2). N(3). T(long n).");
    engine.register("next", Next(AtomicI64::new(2)));
    assert_refused(&mut engine, format!("{tables} T(k + c) :- k = $next(), c = $count(N(k))."), "in a table");
    assert_refused(
        &mut engine,
        format!("{tables} T(c) :- k = $next(), c = $count(N(n), n < k)."),
        "in a table",
    );
    for name in ["list", "replace", "times"] {
        engine.register(name, Multiply { both: false });
        assert_answer(&mut engine, format!("{tables} T(${name}(n)) :- N(n)."), "6");
    }
    assert_answer(&mut engine, format!("{tables} T($times(n : N(n)))."), "6");
}

#[test]
fn a_user_function_is_called_only_where_its_branch_is_chosen() {
    let mut engine = Engine::new();
    engine.register("next", Next(AtomicI64::new(0)));
    assert_answer(
        &mut engine,
        "T(long x). T(x) :- n = $range(0, 4), x = if n > 1 then $next() else -1.",
        "-1; 0; 1",
    );
    assert_answer(&mut engine, "U(int n). U(n) :- n = $range(0, 4), n < 3 or $next() == 2.", "0; 1; 2; 3");
    assert_refused(&mut engine, "V(long x). V($sum(x)) :- x = $next(), T(x) or U(x).", "cannot be counted");
}

#[test]
fn the_deepest_nesting_that_is_allowed_runs() {
    let loops: String = (0..60).map(|level| format!("for t{level} in range(1) {{ ")).collect();
    let sum = format!("{}$t0{}", "(1 + ".repeat(60), ")".repeat(60));
    check(&format!("T(int a). {loops} T({sum}). {}", "}".repeat(60)), "60");
}

#[test]
fn a_long_chain_of_tables_needs_no_deep_stack() {
    let link = |n: usize| format!("T{n}(int a). T{n}(a + 1) :- T{}(a).", n - 1);
    let chain: String = (1..=300).map(link).collect::<Vec<_>>().join(" ");
    assert_answer(
        &mut Engine::new(),
        Program::from(format!("T0(int a). T0(0). {chain}")).keeping_result(),
        "300",
    );
}
