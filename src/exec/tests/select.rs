use Function::*;

use super::*;
use crate::error::ErrorKind;

fn random_query(random: &mut Random, tables: &[Plan]) -> Plan {
    let pick = |random: &mut Random| &tables[random.random_range(0..tables.len())];
    let mut body: Vec<(&Plan, Vec<usize>)> = Vec::new();
    for _ in 0..random.random_range(1..4) {
        let input = pick(random);
        body.push((input, input.schema.iter().map(|_| random.random_range(0..5)).collect()));
    }
    let mut bound: Vec<usize> = body.iter().flat_map(|(_, variables)| variables.clone()).collect();
    let mut steps = Vec::new();
    for fresh in 5..random.random_range(5..9) {
        let [a, b, c] = [(); 3].map(|()| bound[random.random_range(0..bound.len())]);
        let step = match random.random_range(0..9) {
            0 => Step::Filter(call(Less, v(a), v(b))),
            1 => Step::Filter(call(Equal, v(a), v(b))),
            2 => Step::Filter(call(Equal, int(2), v(a))),
            3 => Step::Filter(call(Equal, v(a), call(Add, v(b), int(1)))),
            4 => Step::Filter(call(Equal, call(Least, v(a), int(3)), call(Subtract, v(b), v(c)))),
            5 => {
                let quotient = call(Equal, v(a), call(Divide, int(6), v(b)));
                Step::Filter(call(And, call(NotEqual, call(Add, v(b), int(0)), int(0)), quotient))
            }
            6 => Step::Bind(fresh, call(Add, v(a), v(b))),
            7 => Step::Unnest(fresh, call(Range, v(a), int(3))),
            _ => {
                body.push((pick(random), Vec::new()));
                let terms = [a, b, c].into_iter().take(body[body.len() - 1].0.schema.len());
                Step::Absent(terms.map(|term| random.random_bool(0.8).then_some(term)).collect())
            }
        };
        bound.extend(step.binds());
        steps.push(step);
    }
    let output =
        (0..random.random_range(0..3)).map(|_| v(bound[random.random_range(0..bound.len())])).collect();
    let body: Vec<(&Plan, &[usize])> =
        body.iter().map(|(input, variables)| (*input, &variables[..])).collect();
    query(&body, steps, output)
}

#[test]
fn random_queries_agree_with_the_model() {
    for seed in 0..40 {
        let (mut random, mut environment) = (Random::seed_from_u64(seed), Environment::default());
        let mut add = |(rows, columns)| {
            let encoding = ENCODINGS[random.random_range(0..3)];
            let below = random.random_range(4..9);
            table(&mut environment, encoded(random_ints(&mut random, rows, columns, below), encoding))
        };
        let tables = [(1, 2), (7, 2), (18, 2), (17, 3)].map(&mut add);
        for _ in 0..12 {
            let plan = random_query(&mut random, &tables);
            assert_agrees(&plan, &environment);
            assert_agrees(&plan.distinct(), &environment);
        }
    }
}

#[test]
fn cyclic_joins_agree_with_the_model() {
    let mut environment = Environment::default();
    for encoding in ENCODINGS {
        let e =
            &table(&mut environment, encoded(random_ints(&mut Random::seed_from_u64(1), 30, 2, 9), encoding));
        let square: [(&Plan, &[usize]); 5] =
            [(e, &[0, 1]), (e, &[1, 2]), (e, &[0, 2]), (e, &[2, 3]), (e, &[3, 0])];
        assert_agrees(&query(&square[..3], Vec::new(), vec![v(0), v(1), v(2)]), &environment);
        assert_agrees(&query(&square, Vec::new(), vec![v(1)]), &environment);
    }
}

/// Any join of two of the atoms has billions of rows.
#[test]
fn a_triangle_query_on_a_star_never_joins_two_spokes() {
    let (spokes, mut environment) = (1..50_000, Environment::default());
    let hub = || spokes.clone().map(|_| 0);
    let star = [
        hub().chain(spokes.clone()).chain([1]).collect::<Vec<_>>(),
        spokes.clone().chain(hub()).chain([2]).collect(),
    ];
    let e = &table(&mut environment, Batch::new(star.map(ints).into()));
    let triangles = query(&[(e, &[0, 1]), (e, &[1, 2]), (e, &[0, 2])], Vec::new(), vec![v(0), v(1), v(2)]);
    assert_eq!(sorted_ints(&triangles, &environment), [[0, 1, 2], [1, 0, 2], [1, 2, 0]]);
}

/// As a product this would have 20 billion rows.
#[test]
fn a_computed_equality_joins_large_tables_by_dense_or_sparse_keys() {
    for stride in [1, 9973] {
        let (rows, mut environment) = (140_000, Environment::default());
        let shuffled = (0..rows).map(|row| (row as i64 * 7919 % rows as i64) as i32 * stride);
        let t = &table(
            &mut environment,
            Batch::new(vec![ints(shuffled.clone()), ints(shuffled.map(|key| -key))]),
        );
        let next = Step::Filter(call(Equal, v(2), call(Add, v(0), int(stride))));
        let pairs = query(&[(t, &[0, 1]), (t, &[2, 3])], vec![next], vec![call(Add, v(0), v(3))]);
        assert_eq!(sorted_ints(&pairs, &environment), vec![[-stride]; rows as usize - 1]);
    }
}

/// Conditions between the variables 0 to 2 and 3 to 5, as on bands, distances and intervals.
fn inequalities(v: impl Fn(usize) -> Expr, three: Expr) -> Vec<Vec<Expr>> {
    let gap = || call(Subtract, v(1), v(4));
    vec![
        vec![call(Less, v(1), v(4))],
        vec![call(LessOrEqual, v(1), v(4)), call(Less, v(4), call(Add, v(1), three.clone()))],
        vec![call(LessOrEqual, Expr::call(Abs, vec![gap()], gap().ty(), None), three.clone())],
        vec![call(Equal, gap(), three.clone())],
        vec![call(Less, three, call(Subtract, v(2), gap()))],
        vec![call(Less, v(1), v(5)), call(LessOrEqual, v(4), v(2))],
        vec![call(Equal, call(Multiply, v(1), v(2)), call(Multiply, v(4), v(5)))],
    ]
}

/// Hides a condition from the planner, which then tests every pair.
fn opaque(condition: &Expr) -> Expr {
    Expr::call(Or, vec![condition.clone(), Expr::Constant(false.into())], Type::Bool, None)
}

#[test]
fn a_search_for_inequalities_loses_no_match() {
    const ODD: [f64; 4] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
    let mut random = Random::seed_from_u64(5);
    for (ty, odd_values) in [(Type::Int, 0), (Type::Double, 0), (Type::Double, 4)] {
        let mut environment = Environment::default();
        let mut add = || {
            let mut batch = random_ints(&mut random, 400, 3, 90);
            batch.columns[0] = ints((0..400).map(|row| row % 2));
            if ty == Type::Int {
                return table(&mut environment, encoded(batch, Encoding::DictionaryColumn));
            }
            let value = |n: usize| ODD[..odd_values].get(n).copied().unwrap_or(n as f64 / 2.0);
            let mut column =
                |_| Column::Double((0..400).map(|_| value(random.random_range(0..90))).collect());
            batch.columns.splice(1.., [1, 2].map(&mut column));
            table(&mut environment, batch)
        };
        let tables = vec![add(), add()];
        let three = if ty == Type::Int { int(3) } else { Expr::Constant(3.0.into()) };
        let conditions = inequalities(|variable| Expr::Variable(variable, ty.clone()), three);
        for (conditions, key) in conditions.iter().zip([0, 3].into_iter().cycle()) {
            let count_by_key = |conditions: Vec<Expr>| {
                let select = Select {
                    variables: [&tables[0].schema[..]; 2].concat(),
                    atoms: vec![vec![0, 1, 2], vec![key, 4, 5]],
                    steps: conditions.into_iter().map(Step::Filter).collect(),
                    output: vec![v(0)],
                    ..Select::default()
                };
                sorted_ints::<1>(&Plan::select(select, tables.clone()), &environment)
            };
            let expected = count_by_key(conditions.iter().map(opaque).collect());
            assert!(!expected.is_empty() && count_by_key(conditions.clone()) == expected, "{conditions:?}");
        }
    }
}

/// As a product each would have ten billion rows.
#[test]
fn bands_and_overlaps_join_large_tables() {
    let mut environment = Environment::default();
    let starts = || (0..100_000).map(|row| row * 7919 % 100_000 * 10);
    let t = &table(&mut environment, Batch::new(vec![ints(starts()), ints(starts().map(|low| low + 5))]));
    let near = call(Less, Expr::call(Abs, vec![call(Subtract, v(0), v(3))], Type::Int, None), int(6));
    let overlap = call(And, call(Less, v(0), v(3)), call(Less, v(2), v(1)));
    for (condition, matches) in [(near, 199_999), (overlap, 100_000)] {
        let pairs = query(&[(t, &[0, 1]), (t, &[2, 3])], vec![Step::Filter(condition)], Vec::new());
        assert_eq!(run(&pairs, &environment).unwrap().rows, matches);
    }
}

#[test]
fn a_selective_filter_runs_before_its_table_is_indexed() {
    let mut environment = Environment { memory: Some(1 << 20), ..Environment::default() };
    let t = &table(&mut environment, Batch::new(vec![ints(0..100_000), ints((0..100_000).rev())]));
    let few = Step::Filter(call(And, call(Less, v(0), int(3)), call(NotEqual, v(2), int(1))));
    let pairs = query(&[(t, &[0, 1]), (t, &[1, 2])], vec![few], vec![v(1), v(2)]);
    assert_eq!(sorted_ints(&pairs, &environment), [[99_997, 2], [99_999, 0]]);
}

#[test]
fn a_step_fails_only_for_a_row_that_reaches_it() {
    let mut environment = Environment::default();
    let all = &table(&mut environment, Batch::new(vec![ints(0..40)]));
    let positive = &table(&mut environment, Batch::new(vec![ints(1..400)]));
    let quotient = vec![Step::Filter(call(Equal, v(1), call(Divide, int(12), v(0))))];
    assert_agrees(
        &query(&[(all, &[0]), (positive, &[0]), (all, &[1])], quotient.clone(), vec![v(1)]),
        &environment,
    );
    let unguarded = query(&[(all, &[0]), (all, &[1])], quotient, vec![v(1)]);
    assert_eq!(run(&unguarded, &environment).unwrap_err().kind(), ErrorKind::Evaluation);
}

#[test]
fn a_runaway_product_runs_out_of_memory() {
    let mut environment = Environment { memory: Some(1 << 20), ..Environment::default() };
    let t = &table(&mut environment, Batch::new(vec![ints(0..100_000)]));
    let product = query(&[(t, &[0]), (t, &[1])], Vec::new(), vec![v(0), v(1)]);
    for plan in [product.distinct(), product] {
        assert_eq!(run(&plan, &environment).unwrap_err().kind(), ErrorKind::Memory);
    }
}
