use Function::*;

use super::*;
use crate::error::ErrorKind;
use crate::plan::{Extreme, Fold, Origin, Reduction, Scope};

/// The last member of a fixpoint. `steps` is given the variables.
fn recursion(seeds: &[&Plan], reduction: Reduction, steps: impl FnOnce(&[Plan]) -> Vec<Plan>) -> Plan {
    let (scope, schema) = (Scope::fresh(), &seeds[0].schema);
    let variable = |index| Plan::new(Op::Variable { scope, index }, Vec::new(), schema.clone());
    let variables: Vec<Plan> = (0..seeds.len()).map(variable).collect();
    let inputs = seeds.iter().copied().cloned().chain(steps(&variables)).collect();
    let fixpoint =
        Plan::new(Op::Fixpoint { scope, reductions: vec![reduction; seeds.len()] }, inputs, Vec::new());
    let named = fixpoint.with_origin(Some(Origin::new("Paths", None)));
    Plan::new(Op::Output(seeds.len() - 1), vec![named], schema.clone())
}

fn least(keys: usize) -> Reduction {
    Reduction { keys, folds: vec![Fold::best(Extreme::Min)] }
}

/// From vertex 0, by `combine(distance, weight)`.
fn distances(roads: &Plan, combine: impl Fn(Expr, Expr) -> Expr) -> Plan {
    recursion(&[&Plan::row(vec![int(0), int(0)])], least(1), |r| {
        vec![query(&[(&r[0], &[0, 1]), (roads, &[0, 2, 3])], Vec::new(), vec![v(2), combine(v(1), v(3))])]
    })
}

fn sum(a: Expr, b: Expr) -> Expr {
    call(Add, a, b)
}

#[test]
fn recursions_over_sets_agree_with_the_model() {
    for (seed, encoding) in (0..6).zip(ENCODINGS.into_iter().cycle()) {
        let (mut random, mut environment) = (Random::seed_from_u64(seed), Environment::default());
        let e = &table(&mut environment, encoded(random_ints(&mut random, 18, 2, 17), encoding));
        let f = &table(&mut environment, random_ints(&mut random, 5, 2, 20));
        let rule = |body: &[(&Plan, &[usize])]| query(body, Vec::new(), vec![v(0), v(1)]);
        let (pairs, none) = (|| Reduction::distinct(2), &Plan::union(e.schema.clone(), Vec::new()));
        let any_of = |rules: Vec<Plan>| vec![Plan::union(e.schema.clone(), rules)];
        let programs = [
            recursion(&[e], pairs(), |r| vec![rule(&[(&r[0], &[0, 2]), (e, &[2, 1])])]),
            recursion(&[e], pairs(), |r| vec![rule(&[(&r[0], &[0, 2]), (&r[0], &[2, 1])])]),
            recursion(&[f], pairs(), |r| vec![rule(&[(e, &[2, 0]), (&r[0], &[2, 3]), (e, &[3, 1])])]),
            recursion(&[e, none], pairs(), |r| vec![rule(&[(&r[1], &[0, 2]), (e, &[2, 1])]), r[0].clone()]),
            recursion(&[e, f], pairs(), |r| {
                vec![rule(&[(&r[1], &[1, 0])]), rule(&[(&r[0], &[0, 2]), (&r[1], &[2, 1]), (e, &[0, 3])])]
            }),
            recursion(&[none], pairs(), |r| {
                any_of(vec![
                    e.clone(),
                    rule(&[(f, &[0, 2]), (&r[0], &[2, 3]), (&r[0], &[3, 1])]),
                    rule(&[(f, &[0, 2]), (&r[0], &[2, 1])]),
                ])
            }),
        ];
        programs.iter().for_each(|program| assert_agrees(program, &environment));
    }
}

#[test]
fn recursions_over_minimums_agree_with_the_model() {
    for (seed, encoding) in (0..6).zip(ENCODINGS.into_iter().cycle()) {
        let (mut random, mut environment) = (Random::seed_from_u64(seed), Environment::default());
        let e = &table(&mut environment, encoded(random_ints(&mut random, 20, 3, 12), encoding));
        let through = |left: &Plan, right: &Plan, length: Expr| {
            vec![query(&[(left, &[0, 2, 3]), (right, &[2, 1, 4])], Vec::new(), vec![v(0), v(1), length])]
        };
        // The answer to this one depends on which values each round sees.
        let erratic = call(Remainder, sum(call(Multiply, v(3), int(7)), v(4)), int(31));
        let with_parent = Reduction {
            keys: 1,
            folds: vec![Fold::Best { extreme: Extreme::Min, tie_breakers: 1, witnesses: 0 }],
        };
        let programs = [
            distances(e, sum),
            recursion(&[e], least(2), |r| through(&r[0], e, sum(v(3), v(4)))),
            recursion(&[e], least(2), |r| through(&r[0], &r[0], sum(v(3), v(4)))),
            recursion(&[e], least(2), |r| through(&r[0], e, erratic.clone())),
            recursion(&[e], least(2), |r| through(&r[0], &r[0], erratic.clone())),
            recursion(&[&e.project([0, 2, 0])], with_parent, |r| {
                vec![query(
                    &[(&r[0], &[0, 1, 4]), (e, &[0, 2, 3])],
                    Vec::new(),
                    vec![v(2), sum(v(1), v(3)), v(0)],
                )]
            }),
        ];
        programs.iter().for_each(|program| assert_agrees(program, &environment));
    }
}

/// A binary tree whose edges cost 1, with a dearer road from the root to every vertex.
#[test]
fn large_rounds_are_shared_among_threads() {
    let (below_root, mut environment) = (1..40_000, Environment::default());
    let sources = below_root.clone().map(|vertex| (vertex - 1) / 2).chain(below_root.clone().map(|_| 0));
    let lengths = below_root.clone().map(|_| 1).chain(below_root.clone().map(|_| 99));
    let roads = Batch::new(vec![ints(sources), ints(below_root.clone().chain(below_root)), ints(lengths)]);
    let found = sorted_ints(&distances(&table(&mut environment, roads), sum), &environment);
    assert!(found == (0..40_000i32).map(|vertex| [vertex, (vertex + 1).ilog2() as i32]).collect::<Vec<_>>());
}

#[test]
fn a_cycle_is_an_error_only_if_it_improves_for_ever() {
    let ring = |last_length, environment: &mut Environment| {
        let lengths = (0..300).map(|vertex| if vertex == 299 { last_length } else { -1 });
        table(environment, Batch::new(vec![ints(0..300), ints((1..300).chain([0])), ints(lengths)]))
    };
    let mut environment = Environment::default();
    let (level, sloping) = (ring(299, &mut environment), ring(298, &mut environment));
    assert_eq!(sorted_ints(&distances(&level, sum), &environment)[299], [299, -299]);
    let error = run(&distances(&sloping, sum), &environment).unwrap_err();
    assert!(error.message().contains("`Paths`") && error.message().contains("never ends"), "{error}");
    let floored = distances(&sloping, |a, b| call(Greatest, sum(a, b), int(-305)));
    assert_eq!(sorted_ints(&floored, &environment)[299], [299, -305]);
}

#[test]
fn an_overflow_is_an_error_only_if_no_better_offer_comes() {
    let (far, mut environment) = (2_000_000_000, Environment::default());
    let roads = Batch::new(vec![ints([0, 0, 2, 1, 4]), ints([1, 2, 1, 4, 0]), ints([far, 1, 1, far, far])]);
    let found = sorted_ints(&distances(&table(&mut environment, roads.clone()), sum), &environment);
    assert_eq!(found, [[0, 0], [1, 2], [2, 1], [4, far + 2]]);
    let without_detour = table(&mut environment, roads.take(&[0, 3]));
    assert!(run(&distances(&without_detour, sum), &environment).unwrap_err().message().contains("overflow"));
}

#[test]
fn large_non_linear_rounds_are_planned_afresh() {
    let mut environment = Environment::default();
    let e = &table(&mut environment, random_ints(&mut Random::seed_from_u64(4), 3000, 2, 4000));
    let closure = |step: &dyn Fn(&Plan) -> Plan| {
        recursion(&[e], Reduction::distinct(2), |r| {
            vec![query(&[(&r[0], &[0, 2]), (&step(&r[0]), &[2, 1])], Vec::new(), vec![v(0), v(1)])]
        })
    };
    assert!(
        sorted_ints::<2>(&closure(&Plan::clone), &environment)
            == sorted_ints(&closure(&|_| e.clone()), &environment)
    );
}

#[test]
fn a_recursion_with_no_bound_runs_out_of_memory() {
    let environment = Environment { memory: Some(1 << 20), ..Environment::default() };
    let numbers = recursion(&[&Plan::row(vec![int(1)])], Reduction::distinct(1), |r| {
        let digit = Step::Unnest(1, call(Range, int(0), int(2)));
        vec![query(&[(&r[0], &[0])], vec![digit], vec![sum(sum(v(0), v(0)), v(1))])]
    });
    let error = run(&numbers, &environment).unwrap_err();
    assert!(error.kind() == ErrorKind::Memory && error.message().contains("`Paths`"), "{error}");
}

#[test]
fn a_chain_of_doublings_overflows_without_being_written_out() {
    const DOUBLINGS: usize = 70;
    let steps = (1..=DOUBLINGS).map(|at| Step::Bind(at + 1, sum(v(at), v(at)))).collect();
    let plan = recursion(&[&Plan::row(vec![int(0), int(1)])], least(1), |r| {
        let (variables, output) = (vec![Type::Int; DOUBLINGS + 2], vec![int(1), v(DOUBLINGS + 1)]);
        vec![Plan::select(
            Select { variables, atoms: vec![vec![0, 1]], steps, output, ..Select::default() },
            r.to_vec(),
        )]
    });
    let error = execute(&[plan], &Environment::default()).err().unwrap();
    assert!(error.message().contains("overflow"), "{error}");
}
