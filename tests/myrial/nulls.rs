//! Nulls follow SQL.

use crate::common::examples::examples;
use crate::myrial::support::{assert_fails, dumps, engine, gives};

const PAY: &str = r#"
    pay = [1 as id, "a" as shop, 10 as fee] + [2, "a", null] + [3, string(null), 5] + [4, string(null), null] + [5, "b", null];
"#;

#[track_caller]
fn each_gives(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(relation, rows)| gives(&format!("{PAY} r = {relation}; dump(r);"), rows));
}

#[test]
fn a_function_of_a_null_is_null() {
    each_gives(&[
        ("select id, 100 // fee + 1, len(shop) from pay where id < 4", "1 11 1; 2 null 1; 3 21 null"),
        ("select coalesce(fee, null, id), coalesce(shop, null) from pay where id > 2", "4 null; 5 b; 5 null"),
        (
            "select case when fee > 7 then null when fee < 7 then 'low' else 'none' end from pay where id < 4",
            "low; none; null",
        ),
        ("select id, split(shop, ',') from pay where id > 2", "5 b"),
    ]);
}

#[test]
fn conditions_have_three_values() {
    let values = "v = [true as x] + [false] + [boolean(null)];";
    gives(
        &format!(
            "{values} r = select a.x, b.x, a.x and b.x, a.x or b.x, not a.x from v a, v b where b.x is null; dump(r);"
        ),
        "false null false null true; true null null true false; null null null null null",
    );
    each_gives(&[
        ("select id from pay where fee != 10", "3"),
        ("select id from pay where not (fee = 10 and shop = 'a')", "3; 5"),
        ("select id from pay where fee = 5 or shop = 'b'", "3; 5"),
        ("select id from pay where fee + 1 is null and shop is not null", "2; 5"),
        ("select id from pay where id is null", ""),
        (&format!("select id from pay where not (fee = 5{})", " or fee = 6".repeat(60)), "1"),
    ]);
}

#[test]
fn nulls_never_join_but_are_one_value_in_a_set() {
    each_gives(&[
        ("select a.id, b.id from pay a, pay b where a.shop = b.shop and a.id < b.id", "1 2"),
        ("countall(join(pay, fee, pay, fee))", "2"),
        ("select distinct shop from pay", "a; b; null"),
        ("union([7], [from pay emit fee])", "5; 7; 10; null"),
        ("intersect([from pay emit fee], [null])", "null"),
        ("diff([from pay emit fee], [5] + [null])", "10"),
    ]);
}

#[test]
fn aggregates_skip_nulls() {
    each_gives(&[
        (
            "select count(*), count(fee), sum(fee), avg(fee), stdev(fee), min(shop), max(fee) from pay",
            "5 2 15 7.5 2.5 a 10",
        ),
        (
            "select shop, count(fee), sum(100 // fee), min(fee), sum(id) from pay",
            "a 1 10 10 3; b 0 null null 5; null 1 20 5 7",
        ),
        ("select count(fee), sum(fee), max(fee), avg(fee) from pay where id > 3", "0 null null null"),
        ("select count(fee), sum(fee) + 1 from pay where id > 9", "0 null"),
    ]);
    let product = "uda product(x) { [1 as p]; [p * x]; p; };";
    gives(
        &format!("{PAY} {product} r = select shop, product(fee) from pay; dump(r);"),
        "a 10; b null; null 5",
    );
}

#[test]
fn nulls_are_sorted_last() {
    each_gives(&[
        ("select fee from pay order by fee limit 1", "5"),
        ("select fee from pay order by fee desc limit 1", "10"),
        ("select fee, id from pay order by fee, id desc limit 3", "5 3; 10 1; null 5"),
    ]);
}

#[test]
fn a_loop_may_gain_or_lose_nulls() {
    let countdown = "do s = select n - 1 as n, case when n = 2 then null else x end as x from s; while [from s emit n > 0];";
    gives(&format!("s = [4 as n, 7 as x]; {countdown} dump(s);"), "0 null");
    gives(
        "s = [null as x]; do s = select coalesce(x, 0) + 1 as x from s; while [from s emit x < 3]; dump(s);",
        "3",
    );
    let chain = "do up = [a, b] <- [from pay where id = 3 emit id as a, fee as b] + [from up, pay where b = id emit id, fee];";
    gives(&format!("{PAY} {chain} until convergence; dump(up);"), "3 5; 5 null");
}

#[test]
fn rules_and_myrial_share_optional_columns() {
    let mut engine = engine(true);
    engine.run("T(int id, int? fee). T(1, 4). T(2, null).").unwrap();
    assert_eq!(
        dumps(&mut engine, "r = select id, fee * 2 from scan(T) t; store(r, U); dump(r);").unwrap(),
        "1 8; 2 null"
    );
    assert_eq!(engine.run("?- U(id, null).").unwrap().answers[0].len(), 1);
}

#[test]
fn the_new_words_are_not_reserved() {
    gives(
        "def coalesce(x): x + 1; t = [1 as null, 2 as is]; r = select null, coalesce(is) from t; dump(r);",
        "1 3",
    );
}

#[test]
fn what_sql_leaves_open_is_refused() {
    for (relation, words) in [
        ("select id from pay where fee = null", ["never true", "is null"]),
        ("select greatest(id, fee) from pay", ["may be given a null", "coalesce"]),
        ("select coalesce(fee, shop) from pay", ["one type", "(int, string)"]),
    ] {
        assert_fails(&mut engine(true), &format!("{PAY} r = {relation}; dump(r);"), &words);
    }
}

#[test]
fn the_example_of_the_manual_gives_the_rows_shown() {
    for (program, shown) in examples(include_str!("../../docs/nulls.md"), "myrial") {
        gives(program, &shown);
    }
}
