//! Queries, functions and definitions.

use graphq::{Input, Program, Series};

use crate::common::examples::examples;
use crate::myrial::support::{assert_fails, dumps, engine, gives};

#[test]
fn each_example_of_the_manual_gives_the_rows_shown() {
    for (program, shown) in examples(include_str!("../../docs/myrial.md"), "myrial") {
        gives(program, &shown);
    }
}

#[test]
fn a_star_before_order_by_is_every_column() {
    gives("e = scan(Edge); x = [from e emit * order by weight desc limit 1]; dump(x);", "1 3 9");
    gives("order = [7]; x = [*order]; dump(x);", "7");
}

#[test]
fn scalars() {
    for (outputs, expected) in [
        (
            "-7.5 // 2, -7.5 % 2, 7 % -2, -9223372036854775808, .5, 2e3",
            "-3 0 -1 -9223372036854775808 0.5 2000.0",
        ),
        ("1 ≤ 2 and 2 ≥ 3 or 1 ≠ 2, not 1 = 2, 1 = 1.0, FALSE and 1 / 0 > 0", "true true true false"),
        ("safediv(1, 0), safediv(1, 0, 7), safediv(1, 4), worker_id()", "0.0 7.0 0.25 0"),
        (
            "substr('añbc', 1, 3), substr('abc', -1, 9), head('abc', 0), tail('abc', 9), len('añ')",
            "ñb abc  abc 2",
        ),
        (
            r"byterange(b'\x01\xff\x02', 1, 5), string(true), string(2.0), boolean(''), float(true)",
            "ff02 True 2.0 false 1.0",
        ),
        (
            "md5('a'), md5(1) = md5('1'), least(true, false), greatest('a', 'c', 'b')",
            "919145239626757800 true false c",
        ),
    ] {
        gives(&format!("x = [{outputs}];\r\ndump(x);"), expected);
    }
}

#[test]
fn split_gives_a_row_for_each_piece() {
    gives("t = ['a b a' as s] + ['b']; n = select split(s, ' ') as w, count(*) from t; dump(n);", "a 2; b 2");
}

#[test]
fn an_unboxed_variable_is_a_source_and_a_key() {
    let start = "e = scan(Edge); two = [1 as k] + [2]; none = empty(k:int); one = [3 as k];";
    let query = |query: &str, expected| gives(&format!("{start} x = {query}; dump(x);"), expected);
    query("[from e where src > *two emit count(*)]", "2; 3");
    query("[from e emit count(*) + *none]", "");
    query("[from e where src > 99 emit count(*) + *one]", "");
    query("[from e emit *one, 'all', sum(weight) * *one.$0]", "3 all 54");
    query("[*two, *one.k]", "1 3; 2 3");
}

#[test]
fn aggregates_of_any_type_and_kind_share_their_groups() {
    gives(
        "uda product(x) { [1 as p]; [p * x]; }; uda halves(x) { [0 as s, 0 as t]; [s + x / 2, s]; s; };
         e = scan(Edge);
         x = select src < 2, min(weight > 1), max(string(dst)), product(weight), halves(weight), count(dst) from e;
         dump(x);",
        "false false 8 2 2.0 3; true true 3 45 7.0 2",
    );
}

#[test]
fn a_deviation_survives_a_large_mean() {
    gives("t = [1e12 + 1 as x] + [1e12 + 3]; s = select stdev(x) from t; dump(s);", "1.0");
}

#[test]
fn limits_are_honoured_everywhere() {
    gives("e = scan(Edge); x = select src from e order by src limit 0; dump(x);", "");
    gives("x = countall(limit(scan(Edge), 2)); dump(x);", "2");
    gives(
        "apply n() { [0 as i]; [i + 1]; }; e = scan(Edge); x = select n() as i from e order by i desc limit 2; dump(x);",
        "4; 5",
    );
}

/// `rows` rows of a position and a scrambled number below 1000.
fn numbers(program: &str, rows: i64) -> Program {
    let columns: [Series; 2] = [(0..rows).collect(), (0..rows).map(|row| row * 7919 % 1000).collect()];
    let program = format!("t = select $0 as i, $1 as x from scan(T) as t; {program}");
    Program::myrial(&program).with_input("T", Input::from(columns))
}

fn pairs(program: &str, rows: i64) -> Vec<(i64, i64)> {
    engine(true).run(numbers(program, rows)).unwrap().answers[0].rows().unwrap().collect()
}

#[test]
fn the_first_of_many_rows_come_in_order() {
    let mut expected: Vec<(i64, i64)> = (0..70_000).map(|row| (row, row * 7919 % 1000)).collect();
    expected.sort_by_key(|&(row, number)| (-number, row));
    assert_eq!(pairs("r = select * from t order by x desc, i limit 100; dump(r);", 70_000), expected[..100]);
}

#[test]
fn an_apply_carries_its_state_through_the_input_in_order() {
    let rows = pairs(
        "apply last(v) { [-1 as old, -1 as now]; [now, v]; old; }; r = select i, last(i) from t; dump(r);",
        20_000,
    );
    assert_eq!(rows, Vec::from_iter((0..20_000).map(|row| (row, row - 1))));
}

#[test]
fn a_uda_gives_the_same_whole_or_in_pieces() {
    let program = |hint| {
        format!(
            "uda whole(v) {{ [0 as s]; [(s + v) % 9973]; }}; uda part(v) {{ [0 as s]; [(s + v) % 9973]; }}; {hint}
             r = select i % 3 as k, whole(x) from t order by k limit 3; dump(r);"
        )
    };
    let total = |key| (0..3000).filter(|row| row % 3 == key).map(|row| row * 7919 % 1000).sum::<i64>() % 9973;
    for hint in ["", "uda* whole {part, part};"] {
        assert_eq!(pairs(&program(hint), 3000), [0, 1, 2].map(|key| (key, total(key))));
    }
}

#[test]
fn a_join_on_either_key_gives_each_pair_once() {
    let query = "r = select count(*), sum(a.i) from t a, t b where a.i = b.i or a.x = b.i; dump(r);";
    let matches = (0..50_000).map(|row| (row, if row == row * 7919 % 1000 { 1 } else { 2 }));
    let expected = matches.fold((0, 0), |(count, sum), (row, pairs)| (count + pairs, sum + row * pairs));
    assert_eq!(pairs(query, 50_000), [expected]);
}

#[test]
fn samples_have_the_size_asked_for() {
    let sizes = |sample: &str| {
        let program =
            format!("s = {sample}; r = [from countall(s) a, countall(distinct(s)) b emit *]; dump(r);");
        pairs(&program, 200)[0]
    };
    assert_eq!(sizes("samplescan(T, 25%, WoR)"), (50, 50));
    assert_eq!(sizes("samplescan(T, 999, WoR)"), (200, 200));
    assert_eq!(sizes("samplescan(T, 999)").0, 999);
}

#[test]
fn each_row_call_and_pass_draws_its_own_number() {
    let program = "drawn = empty(r:float); passes = [0 as n];
        do
          drawn = drawn + [from t where flip(1) and not flip(0) emit random()] + [from t emit random()];
          passes = [*passes + 1];
        while [*passes < 3];
        r = [from distinct(drawn) d emit count(*), int(min(r) >= 0 and max(r) < 1)]; dump(r);";
    assert_eq!(pairs(program, 50), [(300, 1)]);
}

#[test]
fn text_builds_on_earlier_text_and_shares_tables_with_rules() {
    let mut engine = engine(true);
    engine.run("Seed(int v, float w). Seed(v, w) :- v = 2, w = 0.5f.").unwrap();
    dumps(&mut engine, "const K: 10; seeds = scan(Seed); e = scan(Edge);").unwrap();
    assert_fails(&mut engine, "seeds = [1, 1]; x = [1 // 0]; dump(x);", &["division by zero"]);
    assert_eq!(
        dumps(&mut engine, "x = select v * K as v, w from seeds; dump(x); store(x, Big);").unwrap(),
        "20 0.5"
    );
    assert_eq!(engine.run("?- Big(v, w).").unwrap().answers[0].len(), 1);

    let count_on =
        engine.compile(Program::myrial("x = select v + 1 as v, w from scan(Big) b; store(x, Big);")).unwrap();
    (0..2).for_each(|_| drop(engine.execute(&count_on).unwrap()));
    assert_eq!(dumps(&mut engine, "x = scan(Big); dump(x);").unwrap(), "22 0.5");

    engine.bind_graph(crate::myrial::support::graph(&[(1, 2, 3)]));
    assert_fails(&mut engine, "dump(e);", &["no variable `e`"]);
}

#[test]
fn a_prompt_can_tell_when_to_wait() {
    for (text, waits) in
        [("x = [1]", true), ("do x = [1];", true), ("uda f(x) { [0 as s];", true), ("x = [1];", false)]
    {
        assert_eq!(Program::detect(text).is_unfinished(), waits, "{text}");
    }
}

#[test]
fn an_item_widens_through_a_choice() {
    for update in [
        "greatest(m, x)",
        "least(m + x, 7)",
        "case when x > m then x else m end",
        "case when x > 0 then m + x else 0 end",
    ] {
        for kind in ["uda", "apply"] {
            let definition = format!("{kind} f(x) {{ [0 as m]; [{update}]; m; }};");
            gives(&format!("{definition} t = [1.5 as x]; y = select f(x) from t; dump(y);"), "1.5");
        }
    }
}

#[test]
fn a_column_by_position_keeps_its_name() {
    for (outputs, names) in [("$2", &["a"][..]), ("q.$1, $2", &["b", "a"]), ("$0, $2, $3", &["a", "a1", "b"])]
    {
        let program = format!("x = [1 as a, 2 as b]; y = [from x as p, x as q emit {outputs}]; dump(y);");
        let report = engine(true).run(graphq::Program::myrial(&program)).unwrap();
        assert_eq!(report.answers[0].columns(), names);
    }
}
