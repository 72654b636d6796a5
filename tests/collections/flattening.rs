//! The plan depends on the query, and not on the data.

use graphq::collections::List;
use graphq::{Engine, Format, Options};

use crate::collections::support::{check, engine, explain, lists, numbers};

fn summary(rows: &List<Vec<i64>>) -> List<(i64, Vec<i64>)> {
    rows.map(|row| (row.sum(), row.filter(|x| x.gt(0)).sorted().take(2)))
}

#[test]
fn check_04_the_plan_and_its_runs_do_not_grow_with_the_data() {
    let engine = engine();
    let [few, many] = [10, 20_000].map(|count| {
        let prepared = engine.prepare(summary(&List::from(lists(1, count)))).unwrap();
        let (value, stats) = prepared.run().unwrap();
        assert_eq!(value.len(), count);
        let ran: Vec<String> = stats.operators.into_iter().map(|operator| operator.name).collect();
        (prepared.explain(Format::Text).unwrap(), ran)
    });
    assert_eq!(few, many);
    assert_eq!(few.0.matches(" is #").count(), 2, "a flat result for each list in the type");
}

#[test]
fn ten_rows_and_ten_million_have_one_plan() {
    let [few, many] = [10, 10_000_000].map(|count| {
        let flags = List::from(vec![true; count]);
        explain(flags.group_by(|flag| flag).map(|(flag, group)| (flag, group.len(), group.take(3)))).text
    });
    assert_eq!(few, many);
}

#[test]
fn check_05_depth_costs_no_operator() {
    let one = numbers(1, 3, 9);
    let (two, three) = (vec![one.clone()], vec![vec![one.clone()]]);
    let plans = [
        explain(List::from(one).map(|x| x + 1)),
        explain(List::from(two).map(|a| a.map(|x| x + 1))),
        explain(List::from(three.clone()).map(|a| a.map(|b| b.map(|x| x + 1)))),
        explain(List::from(vec![three]).map(|a| a.map(|b| b.map(|c| c.map(|x| x + 1))))),
    ];
    for plan in plans {
        assert_eq!(plan.text.matches("+ 1").count(), 1, "{}", plan.text);
        assert!(!plan.text.contains("join") && plan.count("reduce") == 0, "{}", plan.text);
    }
}

#[test]
fn check_06_segments_follow_their_owners() {
    let rows = vec![vec![], vec![1_i64], vec![], vec![2, 3], vec![]];
    let list = List::from(&rows[..]);
    check(&list, rows);
    check(list.map(|row| row.number()), vec![vec![], vec![(1, 1)], vec![], vec![(2, 1), (3, 2)], vec![]]);
    check(list.sort_by(|row| -row.len()).take(3), vec![vec![2, 3], vec![1], vec![]]);
}

#[test]
fn check_07_a_list_that_every_item_uses_is_held_once() {
    const COUNT: i64 = 20_000;
    let small = Engine::with_options(Options::default().with_memory(16 << 20)).unwrap();
    let (large, positions) = (List::from_iter((0..COUNT).map(|x| 3 * x)), List::from_iter(0..COUNT));
    let paired = positions.map(|position| (position, large.rev()));
    let picked = paired.map(|(position, list)| list.at(position) + list.len());
    assert!(small.collect(picked).unwrap().into_iter().eq((0..COUNT).rev().map(|x| 3 * x + COUNT)));
}

#[test]
fn a_value_too_large_to_hold_is_an_error() {
    let small = Engine::with_options(Options::default().with_memory(16 << 20)).unwrap();
    let list = List::from_iter(0..300_i64);
    let error = small.collect(list.map(|_| list.map(|_| &list))).unwrap_err();
    assert_eq!(error.kind(), graphq::ErrorKind::Memory);
}
