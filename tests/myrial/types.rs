//! Times, decimals and registered functions.

use graphq::{Series, Signature, Type, UserFunction};

use crate::common::examples::examples;
use crate::myrial::support::{assert_fails, dumps, engine, gives};

const PAID: &str = r#"
    paid = [1 as who, timestamp("2024-01-31 10:00") as at, decimal("0.10", 2) as amount]
         + [1, timestamp("2024-02-01 12:00"), decimal("0.20", 2)] + [2, timestamp("2024-03-05 00:00"), decimal(7, 2)];"#;

#[test]
fn the_manual_gives_the_rows_shown() {
    for (program, shown) in examples(include_str!("../../docs/types.md"), "myrial") {
        gives(program, &shown);
    }
}

#[test]
fn operators_and_aggregates_keep_the_types() {
    let check = |query: &str, expected| gives(&format!("{PAID} x = [from paid {query}]; dump(x);"), expected);
    check(
        "emit who, sum(amount), max(at) - min(at), avg(at)",
        "1 0.30 26:00:00 2024-01-31T23:00:00; 2 7.00 00:00:00 2024-03-05T00:00:00",
    );
    check(
        "where at >= \"2024-02-01\" and amount < 0.21 emit year(at), month(at), day(at), hour(at)",
        "2024 2 1 12",
    );
    check(
        "where who = 2 emit amount * 1.5, amount / 2, -amount, int(amount), float(amount), string(amount)",
        "10.500 3.5 -7.00 7 7.0 7.00",
    );
    check(
        "where who = 2 emit at - hours(who), date(at) + days(1), truncate(at, \"month\")",
        "2024-03-04T22:00:00 2024-03-06 2024-03-01T00:00:00",
    );
    check(
        "emit case when who = 1 then amount else 0 end, greatest(amount, 0.125)",
        "0.00 7.000; 0.10 0.125; 0.20 0.200",
    );
    check("where who = 1 emit avg(amount), sum(at - \"2024-01-31\")", "0.15 46:00:00");
    gives("x = [year(\"2023-07-09 08:00\"), month(\"2023-07-09\")]; dump(x);", "2023 7");
    let total = "uda total(x) { [0 as t]; [t + x * 2]; t; };";
    gives(&format!("{total} {PAID} x = [from paid emit total(amount)]; dump(x);"), "14.60");
    gives(
        "x = empty(d:date, t:timestamp, w:duration, m:decimal(2)); y = [from x emit count(*)]; dump(y);",
        "0",
    );
}

#[test]
fn the_new_names_are_not_reserved() {
    gives("def round(hour): hour + 1; date = [round(1) as days]; dump(date);", "2");
    gives("def late(t): hour(t) > 17; x = [late(timestamp(\"2024-01-01 18:00\"))]; dump(x);", "true");
}

#[test]
fn a_time_is_not_a_number() {
    for (value, words) in [
        ("at + 1", "make a duration"),
        ("int(at)", "`int` takes"),
        ("at < 5", "as a string"),
        ("sum(at)", "numbers"),
    ] {
        assert_fails(&mut engine(true), &format!("{PAID} x = [from paid emit {value}]; dump(x);"), &[words]);
    }
}

/// Each number below its argument, or else the argument's half and its remainder.
struct Numbers {
    is_generator: bool,
}

impl UserFunction for Numbers {
    fn signature(&self) -> Signature {
        Signature::new([Type::Int], vec![Type::Int; if self.is_generator { 1 } else { 2 }])
            .with_generator(self.is_generator)
    }

    fn call(&self, arguments: &[Series], _: usize) -> graphq::Result<Vec<Series>> {
        let numbers = arguments[0].as_slice::<i32>()?;
        if !self.is_generator {
            return Ok(vec![
                numbers.iter().map(|n| n / 2).collect(),
                numbers.iter().map(|n| n % 2).collect(),
            ]);
        }
        let lengths = Vec::from_iter(numbers.iter().map(|&n| n as usize));
        Ok(vec![Series::from_lists(&lengths, numbers.iter().flat_map(|&n| 0..n).collect())?])
    }
}

#[test]
fn registered_functions_are_called() {
    let mut engine = engine(true);
    engine.register("halve", Numbers { is_generator: false });
    engine.register("below", Numbers { is_generator: true });
    let rows = "r = [3 as n] + [2];";
    for (program, expected) in [
        ("x = [from r emit halve(n) as [q, rest]];", "1 0; 1 1"),
        ("def each(n): below(n) * 10; x = [from r emit n, each(n)];", "2 0; 2 10; 3 0; 3 10; 3 20"),
        ("x = [from r emit halve(case when n = 3 then n else null end) as [q, rest]];", "1 1; null null"),
        ("x = [halve(9) as [q, rest]];", "4 1"),
    ] {
        assert_eq!(dumps(&mut engine, &format!("{rows} {program} dump(x);")).unwrap(), expected);
    }
    assert_fails(
        &mut engine,
        &format!("{rows} x = [from r emit below(string(n))];"),
        &["takes (int), not (string)"],
    );
    assert_fails(&mut engine, &format!("{rows} x = [from r emit below(2)];"), &["reads no column"]);
}
