//! Booleans, times and decimals in rules.

use graphq::jiff::civil::{Date, DateTime, date};
use graphq::jiff::{SignedDuration, Timestamp, ZonedDateTime};
use graphq::{Decimal, Engine, Format, Series, Signature, Type, UserFunction, Value};

use crate::common::examples::examples;
use crate::rules::support::{answer, assert_answer, assert_refused, engines, graph};

/// One value of each type. `paris` is an hour after its clocks went back, and `early` is before 1970.
const ROW: &str = r#"
    V(date d, timestamp t, timestamp early, timestamp("Europe/Paris") paris, duration w, decimal(2) m, decimal(3) rate, bool yes, int n).
    V("2024-02-29", "2024-03-10 17:45:30.25", "1969-12-31 23:59:59.5", "2024-10-27T02:30:00+01:00", "90m", -10.25, 0.125, true, 3).
    R(String text)."#;

fn with_row(expression: &str) -> String {
    format!("{ROW} R(s) :- V(d, t, early, paris, w, m, rate, yes, n), s = $toStr({expression}).")
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    let mut engine = Engine::new();
    for (expression, expected) in cases {
        engine.drop_tables();
        let found = answer(&mut engine, with_row(expression)).unwrap_or_else(|error| error.to_string());
        assert_eq!(found, *expected, "{expression}");
    }
}

#[test]
fn the_manual_gives_the_rows_shown() {
    for (_, mut engine) in engines() {
        for (program, shown) in examples(include_str!("../../docs/types.md"), "datalog") {
            engine.drop_tables();
            assert_answer(&mut engine, program, &shown);
        }
    }
}

#[test]
fn times_and_durations_add_up() {
    assert_values(&[
        ("t + w", "2024-03-10T19:15:30.25"),
        ("$days(n) + t - $seconds(0.25)", "2024-03-13T17:45:30"),
        ("d + $days(1)", "2024-03-01"),
        ("d - 2 * $days(n)", "2024-02-23"),
        ("d + w", "2024-02-29T01:30:00"),
        ("d - \"2024-01-01\"", "1416:00:00"),
        ("d - t", "-257:45:30.25"),
        ("paris - $hours(1)", "2024-10-27T02:30:00+02:00"),
        ("paris - \"2024-10-27\"", "03:30:00"),
        ("w * 1.5", "02:15:00"),
        ("w * rate", "00:11:15"),
        ("-w / 4", "-00:22:30"),
        ("w / $hours(1)", "1.5"),
        ("w mod $hours(1)", "00:30:00"),
        ("$Math.abs(d - t)", "257:45:30.25"),
        ("$max(d, t)", "2024-03-10T17:45:30.25"),
        ("t + \"!\"", "2024-03-10T17:45:30.25!"),
    ]);
}

#[test]
fn decimals_are_exact() {
    assert_values(&[
        ("m + rate", "-10.125"),
        ("m * rate", "-1.28125"),
        ("m * n - 1", "-31.75"),
        ("0.1 + 0.2 + m", "-9.95"),
        ("m * (1 - 0.15)", "-8.7125"),
        ("m + 9007199254740993.01", "9007199254740982.76"),
        ("m + 1e0", "-9.25"),
        ("m * 0.5f", "-5.125"),
        ("m / rate", "-82.0"),
        ("m mod 3", "-1.25"),
        ("if n * 1.10 == m + 13.55 then 1 else 0", "1"),
        ("if yes then m else 0", "-10.25"),
        ("$Math.max(m, 0.5)", "0.50"),
        ("$round(m, 1)", "-10.3"),
        ("$round(rate, 2)", "0.13"),
        ("$round(m / 2, 2)", "-5.13"),
        ("$round(1.005e0, 2)", "1.01"),
        ("$truncate(m, 1)", "-10.2"),
        ("$Math.round(m)", "-10"),
        ("(int) m + (int) yes", "-9"),
        ("(double) rate", "0.125"),
        ("(decimal(4)) n", "3.0000"),
        ("$toDecimal(\"\" + m, 3)", "-10.250"),
        ("if $hash(m) == $hash((decimal(5)) m) then 1 else 0", "1"),
        ("$array(m, rate)", "[-10.250, 0.125]"),
    ]);
}

#[test]
fn parts_and_truncation_follow_the_zone() {
    let parts = |time: &str| {
        ["year", "month", "day", "weekday", "hour", "minute", "second"]
            .map(|it| format!("${it}({time})"))
            .join(", ")
    };
    let [t, early, paris] = ["t", "early", "paris"].map(|time| format!("$array({})", parts(time)));
    assert_values(&[
        (&t, "[2024, 3, 10, 7, 17, 45, 30]"),
        (&early, "[1969, 12, 31, 3, 23, 59, 59]"),
        (&paris, "[2024, 10, 27, 7, 2, 30, 0]"),
        ("$truncate(t, \"year\")", "2024-01-01T00:00:00"),
        ("$truncate(early, \"quarter\")", "1969-10-01T00:00:00"),
        ("$truncate(early, \"minute\")", "1969-12-31T23:59:00"),
        ("$truncate(d, \"week\")", "2024-02-26"),
        ("$truncate(paris, \"hour\")", "2024-10-27T02:00:00+01:00"),
        ("$truncate(paris, \"day\")", "2024-10-27T00:00:00+02:00"),
        ("$truncate($inZone(paris, \"Asia/Kolkata\") + w, \"hour\")", "2024-10-27T08:00:00+05:30"),
        ("$truncate(-w, \"hour\")", "-01:00:00"),
        ("(date) early", "1969-12-31"),
        ("(date) $inZone(paris, \"America/New_York\")", "2024-10-26"),
        ("(timestamp) paris", "2024-10-27T02:30:00+01:00"),
        ("$clock(paris)", "2024-10-27T02:30:00"),
        ("$inZone(t, \"America/New_York\")", "2024-03-10T17:45:30.25-04:00"),
        // Clocks there went from midnight to one.
        ("$inZone($toDate(\"2018-11-04\"), \"America/Sao_Paulo\")", "2018-11-04T01:00:00-02:00"),
    ]);
}

#[test]
fn times_go_to_text_and_back() {
    assert_values(&[
        ("$format(paris, \"%d %b %Y, %H:%M %Z\")", "27 Oct 2024, 02:30 CET"),
        ("$format(d, \"%A\")", "Thursday"),
        ("$toDate($format(d, \"%d.%m.%Y\"), \"%d.%m.%Y\")", "2024-02-29"),
        ("$toTimestamp(\"\" + t)", "2024-03-10T17:45:30.25"),
        ("$toTimestamp(\"\" + paris, \"UTC\")", "2024-10-27T01:30:00Z"),
        ("$toTimestamp(\"1/2/2024 8:00 +0100\", \"%d/%m/%Y %H:%M %z\")", "2024-02-01T07:00:00Z"),
        ("$toTimestamp(\"2024/07/01\", \"%Y/%m/%d\", \"Europe/Paris\")", "2024-07-01T00:00:00+02:00"),
        ("$toDuration(\"\" + -w)", "-01:30:00"),
        ("(duration) \"7 days\"", "168:00:00"),
    ]);
}

#[test]
fn what_has_no_one_meaning_is_refused() {
    for (expression, words) in [
        ("t - paris", "only one has a time zone"),
        ("if t < \"2024-01-01T00:00Z\" then 1 else 0", "cannot compare timestamp with timestamp(UTC)"),
        ("paris - \"2024-10-27 02:30\"", "showed it twice"),
        ("$inZone($clock(paris), \"Europe/Paris\")", "showed it twice"),
        ("$toTimestamp(\"\" + paris)", "name a zone"),
        ("$toDate(\"\" + t)", "is not a date"),
        ("d - \"2023-02-29\"", "\"2023-02-29\" is not a date"),
        ("t + 1", "make a duration"),
        ("t + t", "cannot compute timestamp + timestamp"),
        ("(long) t", "cannot convert timestamp to long"),
        ("(decimal) rate", "needs its scale"),
        ("$toDuration(\"1 month\")", "is not a duration"),
        ("$toDecimal(\"\" + rate, 2)", "\"0.125\" is not a decimal(2)"),
        ("$truncate(w, \"month\")", "cannot be truncated"),
        ("$format(t, \"%z\")", "cannot be written"),
        ("$inZone(t, \"Mars\")", "not a time zone"),
        ("$iarray(1) * m", "expected a number, found decimal(2)"),
        ("m & 1", "expected an integer"),
        ("m / (n - 3)", "division by zero"),
        ("m * 10000000000000000L", "overflow: -10.25 * 10000000000000000 does not fit the type decimal(2)"),
        ("w * 4000000000L", "overflow: 01:30:00 * 4000000000 does not fit the type duration"),
        ("$round(1e30 * n, 2)", "does not fit the type decimal(2)"),
        ("$year(t + $days(4000000))", "beyond the years"),
    ] {
        assert_refused(&mut Engine::new(), with_row(expression), words);
    }
}

#[test]
fn a_bool_is_a_condition_and_the_new_type_names_are_still_variables() {
    let program = "F(int date, bool on). R(int duration, bool off). F(1, true). F(2, false). F(3, true).
        R(duration, off) :- F(date, on), on or date == 2, !(on and date > 2), duration = (date) - 1,
                            off = if !on then true else false.";
    assert_answer(&mut Engine::new(), program, "0 false; 1 true");
    let values = "N(int n). N(1). N(2). N(3). Is(int n, bool big, bool middle, bool small). Any(bool big, bool all).
        Is(n, big, (n > 1 and n < 3), small) :- N(n), big = n > 2, small = !big.
        Any($max(big), $min(big)) :- Is(_, big, _, _).
        Reached(int n, bool big). Reached(n, $max(big)) :- Is(n, big, _, _); :- Reached(m, big), N(n), n == m - 1.
        ?- Is(n, a, b, c). ?- Any(a, b). ?- Reached(1, b).";
    let rows = "1 false false true; 2 false true true; 3 true false false | true false | 1 true";
    engines().into_iter().for_each(|(_, mut engine)| assert_answer(&mut engine, values, rows));
}

#[test]
fn joins_and_negations_match_values_and_not_their_counts() {
    let program = r#"A(decimal(1) x). B(decimal(3) x). C(long x). A(1.5). A(2.0). A(150.0). B(1.500). B(0.015). C(2). C(15).
        D(date d). T(timestamp("Asia/Tokyo") t). U(timestamp(UTC) t).
        D("2024-01-02"). T("2024-01-02 00:00"). T("2024-01-02 09:00"). U("2024-01-02 00:00").
        AB(decimal(1) x). AC(long x). Only(decimal x). DT(date d). TU(timestamp t).
        AB(x) :- A(x), B(x).  AC(x) :- C(x), A(x).  Only(x) :- A(x), !B(x), !C(x).
        DT(d) :- D(d), T(d).  TU(t) :- T(t), U(t).
        ?- AB(x). ?- AC(x). ?- Only(x). ?- DT(d). ?- TU(t)."#;
    for (_, mut engine) in engines() {
        assert_answer(&mut engine, program, "1.5 | 2 | 150.0 | 2024-01-02 | 2024-01-02T00:00:00Z");
    }
}

#[test]
fn aggregates_keep_the_types() {
    let program = r#"P(date d, decimal m, duration w). P("2024-01-01", 0.1, "1h"). P("2024-01-02", 0.25, "2h").
        S(decimal m, duration w, date d, Avg am, Avg aw, Avg ad, Count c, date[] all). Inner(decimal m, duration w).
        S($sum(m), $sum(w), $max(d), $avg(m), $avg(w), $avg(d), $count(m), $list(d)) :- P(d, m, w).
        Inner(m, w) :- m = $sum(x : P(_, x, _), x > 1), w = $avg(x : P(_, _, x)).
        ?- S(a, b, c, d, e, f, g, h). ?- Inner(m, w)."#;
    let rows = "0.35 03:00:00 2024-01-02 0.175 01:30:00 2024-01-01T12:00:00 2 [2024-01-01, 2024-01-02] | 0.00 01:30:00";
    engines().into_iter().for_each(|(_, mut engine)| assert_answer(&mut engine, program, rows));
    let too_much =
        "P(decimal x). P(90000000000000000.01). P(90000000000000000.02). S(decimal x). S($sum(x)) :- P(x).";
    assert_refused(&mut Engine::new(), too_much, "overflow");
}

#[test]
fn bare_columns_are_settled_by_their_rules() {
    let mut engine = Engine::new();
    let chain =
        "A(decimal x). B(decimal x). C(decimal x). C(x * 0.5) :- B(x). B(x) :- A(x). A(1.5). A(2.25).";
    assert_answer(&mut engine, format!("{chain} ?- C(x)."), "0.750; 1.125");
    assert_refused(&mut engine, "A(0.125).", "has type decimal(2), but is given decimal(3)");
    assert_answer(&mut engine, "L(decimal[] all). L(l) :- l = $list(x : A(x)).", "[1.50, 2.25]");
    let replaced =
        "K(int k, decimal x). K(1, 1.5). K(2, 2). K(k, $replace(x * 0.25)) :- k = 1, x = (decimal(1)) 1.5.";
    assert_answer(&mut engine, replaced, "1 0.375; 2 2.000");
    let from_a_literal = r#"Leg(int a, int b, timestamp("Asia/Tokyo") leaves, timestamp("Asia/Tokyo") arrives).
        Leg(1, 2, "2024-05-01 08:30", "2024-05-01 09:00"). Leg(1, 3, "2024-05-01 07:30", "2024-05-01 09:00").
        At(int v, timestamp t).
        At(v, $min(t)) :- v = 1, t = "2024-05-01 08:00"; :- At(u, s), Leg(u, v, leaves, t), s <= leaves."#;
    assert_answer(&mut engine, from_a_literal, "1 2024-05-01T08:00:00+09:00; 2 2024-05-01T09:00:00+09:00");
}

#[test]
fn parameters_are_read_like_what_they_stand_beside() {
    let mut engine = Engine::new();
    let program = format!(
        "{ROW} param window = $days(1). param limit = 100. param on = true.
         R(s) :- V(_, t, _, paris, _, m, _, _, _), $on, paris > $since, s = \"\" + (t + $window) + \" \" + (m + $limit)."
    );
    let mut check = |settings: &[(&str, &str)], expected: &str| {
        settings.iter().for_each(|(name, text)| engine.set_text(name, text));
        let found = answer(&mut engine, program.as_str()).unwrap_or_else(|error| error.to_string());
        assert!(found == expected || !expected.is_empty() && found.contains(expected), "{found}");
    };
    check(&[("since", "2024-10-27")], "2024-03-11T17:45:30.25 89.75");
    check(&[("window", "2h"), ("limit", "0.001")], "2024-03-10T19:45:30.25 -10.249");
    check(&[("since", "2024-10-27T01:30Z")], "");
    check(&[("since", "2024-01-01"), ("on", "false")], "");
    check(&[("window", "soon")], "cannot hold `soon`");
    engine.set("window", Value::try_from(SignedDuration::from_mins(1)).unwrap());
    engine.set("since", date(2024, 1, 1));
    engine.set("limit", 0.1);
    engine.set("on", true);
    assert_answer(&mut engine, program.as_str(), "2024-03-10T17:46:30.25 -10.15");
}

#[test]
fn searches_over_times_and_decimals_reach_the_kernel_of_longs() {
    for (ty, start, step, expected) in [
        ("long", "0", "w + 2", "1 0; 2 2; 3 2"),
        (
            "timestamp",
            "\"2024-01-01\"",
            "w + $hours(2)",
            "1 2024-01-01T00:00:00; 2 2024-01-01T02:00:00; 3 2024-01-01T02:00:00",
        ),
        ("date", "\"2024-01-01\"", "w + $days(2)", "1 2024-01-01; 2 2024-01-03; 3 2024-01-03"),
        ("decimal", "0", "w + 0.25", "1 0.00; 2 0.25; 3 0.25"),
    ] {
        let mut engine = Engine::new();
        engine.bind_graph(graph(&[(1, 2), (2, 3), (1, 3)]));
        let program = format!(
            "Edge(vertex a, vertex b). At(vertex v, {ty} t).
             At(v, $min(t)) :- v = 1, t = {start}; :- At(u, w), Edge(u, v), t = {step}."
        );
        let compiled = engine.compile(program.as_str()).unwrap();
        let plan = engine.explain(&compiled, Format::Text).unwrap();
        assert!(plan.contains("propagate") && plan.contains("BFS"), "{plan}");
        assert_answer(&mut engine, program, expected);
    }
}

#[test]
fn a_plan_shows_logical_constants() {
    let mut engine = Engine::new();
    let program = "P(timestamp t, decimal(2) m). R(timestamp t). P(\"2024-05-06\", 7.5).
        R(t + $hours(36)) :- P(t, m), t > \"2024-01-01\", m < 100.5.";
    let compiled = engine.compile(program).unwrap();
    let plan = engine.explain(&compiled, Format::Text).unwrap();
    for words in ["36:00:00", "2024-01-01T00:00:00", "100.50", "2024-05-06T00:00:00, 7.50"] {
        assert!(plan.contains(words), "{plan}\nlacks {words}");
    }
}

#[test]
fn rust_values_go_in_and_come_out() {
    let (day, clock) = (date(1969, 7, 20), date(2024, 3, 1).at(9, 30, 0, 5_000));
    let moment: Timestamp = "2024-03-01T09:30:00Z".parse().unwrap();
    let (took, amount) = (SignedDuration::from_millis(-1500), Decimal::new(1250, 2));
    let mut engine = Engine::new();
    engine.run("T(date d, timestamp c, timestamp(\"Asia/Tokyo\") m, duration w, decimal x).").unwrap();
    let columns =
        [[clock][..].try_into(), [moment][..].try_into(), [took][..].try_into(), [amount][..].try_into()];
    let columns = [vec![day].into()].into_iter().chain(columns.map(Result::unwrap));
    engine.load("T", Vec::<Series>::from_iter(columns)).unwrap();
    let table = engine.table("T").unwrap();
    let rows: Vec<(Date, DateTime, ZonedDateTime, SignedDuration, Decimal)> = table.rows().unwrap().collect();
    assert_eq!(rows, [(day, clock, moment.in_tz("Asia/Tokyo").unwrap(), took, amount)]);
    assert_eq!((rows[0].2.hour(), rows[0].4.scale()), (18, 2));
    assert!(table.rows::<(i32, i64, i64, i64, i64)>().is_err(), "counts are not values");
    assert!(table.rows::<(Date, Timestamp, Timestamp, SignedDuration, Decimal)>().is_err(), "it has no zone");
    assert!(Value::try_from(SignedDuration::from_nanos(1)).is_err());
    assert!(Value::try_from(Decimal::MAX).is_err());
}

#[test]
fn loaded_rows_settle_a_table_and_later_ones_may_widen_it() {
    let amounts = |texts: &[&str]| [Series::from(texts.to_vec())];
    let mut engine = Engine::new();
    engine.run("P(decimal x). Whole(decimal(0) x). S(decimal x).").unwrap();
    engine.load("P", amounts(&["1.5", "2", "1.5"])).unwrap();
    assert_answer(&mut engine, "?- P(x).", "1.5; 1.5; 2.0");
    engine.load("P", amounts(&["0.125", "2"])).unwrap();
    assert_answer(&mut engine, "?- P(x).", "0.125; 1.500; 1.500; 2.000; 2.000");
    assert!(engine.load("Whole", amounts(&["1.5"])).unwrap_err().to_string().contains("1.5"));
    let program = graphq::Program::from("Q(decimal x). Q(0.0001). R(decimal x). R(x * 2) :- Q(x).");
    let program = program.with_input("Q", amounts(&["1.5"])).with_input("Q", amounts(&["0.25"]));
    assert_answer(&mut engine, program, "0.0002; 0.5000; 3.0000");
}

#[test]
fn user_functions_see_logical_values() {
    struct Describe;
    impl UserFunction for Describe {
        fn signature(&self) -> Signature {
            Signature::new([Type::Decimal(4), Type::Timestamp(None)], [Type::String, Type::Date])
        }

        fn call(&self, arguments: &[Series], rows: usize) -> graphq::Result<Vec<Series>> {
            let texts = arguments[0].values().zip(arguments[1].values()).map(|(a, b)| format!("{a} {b}"));
            Ok(vec![texts.collect(), vec![date(2000, 1, 2); rows].into()])
        }
    }
    let mut engine = Engine::new();
    engine.register("year", Describe);
    let program = format!("{ROW} R(s + \" \" + e) :- V(d, _, _, _, _, m, _, _, _), (s, e) = $year(m, d).");
    assert_answer(&mut engine, program, "-10.2500 2024-02-29T00:00:00 2000-01-02");
}
