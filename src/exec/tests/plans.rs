//! Whole plans: sharing, loops, passes, depth and cancellation.

use Function::*;

use super::*;
use crate::error::ErrorKind;
use crate::plan::{Origin, Scope};

fn named(plan: Plan, table: &str) -> Plan {
    plan.with_origin(Some(Origin::new(table, None)))
}

/// The value after `passes` passes. `next` is given the pass number and the value.
fn repeat(passes: i32, first: Plan, next: impl FnOnce(&Plan, &Plan) -> Plan) -> Plan {
    let scope = Scope::fresh();
    let variable = |index, schema| Plan::new(Op::Variable { scope, index }, Vec::new(), schema);
    let (counter, schema) = (variable(0, vec![Type::Int]), first.schema.clone());
    let counted = counter.map(vec![call(Add, v(0), int(1))]).filter(call(Less, v(0), int(passes)));
    let inputs = vec![Plan::row(vec![int(0)]), first, counted, next(&counter, &variable(1, schema.clone()))];
    Plan::new(Op::Output(1), vec![Plan::new(Op::Loop { scope }, inputs, Vec::new())], schema)
}

fn plus(a: &Plan, b: &Plan) -> Plan {
    query(&[(a, &[0]), (b, &[1])], Vec::new(), vec![call(Add, v(0), v(1))])
}

#[test]
fn a_node_runs_once_for_each_pass_of_the_loops_that_it_reads() {
    let one = named(Plan::row(vec![int(1)]), "Fixed");
    let total = repeat(3, one.clone(), |outer, total| {
        let step = named(plus(outer, &one), "Outer");
        repeat(4, total.clone(), |_, total| named(plus(&plus(total, &step), &step), "Inner"))
    });
    let outcome = execute(&[total], &Environment::default()).unwrap();
    let (results, stats) = (outcome.relations, outcome.profile.operators());
    assert_eq!(results[0].single_row(), Some(vec![Value::Int(1 + 8 * (1 + 2 + 3))]));
    let rows =
        |table| stats.iter().filter(|entry| entry.name.ends_with(table)).map(|entry| entry.rows).sum::<u64>();
    assert_eq!(["Fixed", "Outer", "Inner"].map(rows), [1, 3, 12]);
}

#[test]
fn a_long_chain_needs_neither_stack_nor_memory() {
    let mut environment = Environment { memory: Some(1 << 16), ..Environment::default() };
    let start = table(&mut environment, Batch::new(vec![ints(0..50)]));
    let end = (0..10_000).fold(start, |plan, _| plan.map(vec![call(Add, v(0), int(1))]));
    assert_eq!(sorted_ints(&end, &environment)[49], [10_049]);
}

#[test]
fn only_the_two_newest_passes_can_be_read() {
    let mut environment = Environment::default();
    let loaded = table(&mut environment, Batch::new(vec![ints([0, 0]), ints([10, 20])]));
    let read = |table: &Plan, pass: &Plan| {
        Plan::new(Op::ReadPass, vec![table.clone(), pass.clone()], vec![Type::Int])
    };
    let written = repeat(5, loaded, |pass, table| {
        let next = |plan: &Plan| plan.map(vec![call(Add, v(0), int(1))]);
        Plan::new(
            Op::WritePass,
            vec![table.clone(), next(pass), next(&read(table, pass))],
            table.schema.clone(),
        )
    });
    let pass = |number| read(&written, &Plan::row(vec![int(number)]));
    assert_eq!(sorted_ints(&written, &environment), [[4, 14], [4, 24], [5, 15], [5, 25]]);
    assert_eq!(run(&pass(6), &environment).unwrap().rows, 0);
    assert!(run(&pass(3), &environment).unwrap_err().message().contains("discarded"));
}

#[test]
fn a_failed_check_names_its_table_and_its_first_row() {
    let mut environment = Environment::default();
    let rows = table(&mut environment, Batch::new(vec![ints(0..20_000)]));
    let check = Op::Check { condition: call(Less, v(0), int(5000)), message: "too large".into() };
    let checked = named(Plan::new(check, vec![rows], vec![Type::Int]), "Small");
    let error = run(&named(checked.distinct(), "Later"), &environment).unwrap_err();
    assert_eq!(error.message(), "in `Small`: too large, in the row (5000)");
}

#[test]
fn cancelling_ends_a_long_loop() {
    let environment = Environment::default();
    let endless = repeat(i32::MAX, Plan::row(vec![int(0)]), |_, value| value.clone());
    let error = std::thread::scope(|threads| {
        threads.spawn(|| environment.monitor.cancel());
        run(&endless, &environment).unwrap_err()
    });
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}
