use std::sync::Arc;

use super::*;
use crate::kernel::{eval, sketch};
use crate::plan::{
    Extreme, Fold, Growth, NamedFunction, Reduction, Regrouping, Signature, Sketch, UserFunction,
};
use crate::storage::Series;

fn random_value(random: &mut Random, ty: &Type) -> Value {
    let choice = random.random_range(0..5);
    match ty {
        Type::Bool => (choice < 2).into(),
        Type::Int => [0, 1, -7, i32::MIN, i32::MAX][choice].into(),
        Type::Long => [0, -1, 1 << 40, i64::MIN, i64::MAX][choice].into(),
        Type::Float => [0.0, -0.0, -1.5, f32::NAN, f32::INFINITY][choice].into(),
        Type::Double => [0.0, 0.1, -1e300, f64::NAN, f64::NEG_INFINITY][choice].into(),
        Type::String => ["", "a", "ab", "b", "é"][choice].into(),
        Type::Bytes => Value::Bytes(vec![0; choice].into()),
        Type::List(item) => {
            let items: std::collections::BTreeSet<Value> =
                (0..choice / 2).map(|_| random_value(random, item)).collect();
            Value::List(Type::clone(item), items.into_iter().collect())
        }
        logical => random_value(random, &logical.erased()).typed(logical),
    }
}

fn column(values: impl IntoIterator<Item = impl Into<Value>>) -> Column {
    let values: Vec<Value> = values.into_iter().map(Into::into).collect();
    Column::from_values(&values[0].ty(), values.iter())
}

fn fold_all(fold: Fold, values: Column) -> Result<Value> {
    let reduction = Reduction { keys: 0, folds: vec![fold] };
    Ok(crate::exec::reduce::run(&reduction, &Batch::new(vec![values]), &Environment::default())?
        .row(0)
        .remove(0))
}

#[test]
fn every_fold_obeys_the_laws_that_it_declares() {
    let number = |n: i64| Value::from(n * 7 % 23 + 1);
    let set = |n: i64| Value::List(Type::Long, [number(n)].into());
    let sketched = |n: i64| Column::Bytes(sketch::of(&column([n]))).value(0);
    let folds: [(Fold, &dyn Fn(i64) -> Value); _] = [
        (Fold::Sum, &number),
        (Fold::best(Extreme::Min), &number),
        (Fold::best(Extreme::Max), &number),
        (Fold::LogSum, &|n| Value::from(n as f64 / 8.0)),
        (Fold::Union, &set),
        (Fold::List { descending: Vec::new() }, &set),
        (Fold::Sketch(Sketch::Count), &sketched),
        (Fold::Sketch(Sketch::Members), &sketched),
    ];
    for ((fold, value), rows) in folds.iter().flat_map(|fold| [1, 5, 12].map(|rows| (fold, rows))) {
        let of = |parts: &[&[Value]]| fold_all(fold.clone(), column(parts.concat())).unwrap();
        let apply = |function, values: &[Value]| {
            let arguments = values.iter().cloned().map(Expr::Constant).collect();
            eval::constant(&Expr::call(function, arguments, values[0].ty(), None)).unwrap()
        };
        let (some, row, laws) = (&Vec::from_iter((1..=rows).map(value)), &[value(20)], fold.properties());
        let (before, after) = (of(&[some]), of(&[some, row]));
        let pair = [before.clone(), value(20)];
        let holds = [
            laws.operator.is_none_or(|operator| apply(operator, &pair) == after),
            laws.identity.is_none_or(|identity| of(&[some, &[identity(&before.ty())]]) == before),
            laws.is_idempotent == (of(&[some, row, row]) == after),
            !laws.is_invertible || of(&[some, row, &[apply(Function::Negate, row)]]) == before,
            !laws.keeps_a_lone_row || of(&[row]) == row[0],
            laws.regrouping == Regrouping::Inexact || of(&[&pair]) == after,
            match laws.growth {
                Growth::Toward(Extreme::Min) => Some(&after) == pair.iter().min(),
                Growth::Toward(Extreme::Max) => Some(&after) == pair.iter().max(),
                Growth::Additive => apply(Function::Add, &pair) == after,
                Growth::Superset => of(&[std::slice::from_ref(&after), some]) == after,
                Growth::Unknown => true,
            },
        ];
        assert_eq!(holds, [true; 7], "{fold:?} of {rows} rows");
    }
}

#[test]
fn keys_and_folds_of_any_type_agree_with_the_model() {
    use Type::*;
    let types = [Bool, Int, Long, Float, Double, String, Bytes, String.list(), Double.list().list()];
    for seed in 0..150 {
        let (mut random, mut environment) = (Random::seed_from_u64(seed), Environment::default());
        let keys = random.random_range(0..4);
        let mut schema: Vec<Type> =
            (0..keys + 3).map(|_| types[random.random_range(0..types.len())].clone()).collect();
        let mut folds = vec![
            Fold::best(Extreme::Min),
            Fold::Best { extreme: Extreme::Max, tie_breakers: 1, witnesses: 0 },
        ];
        if seed % 2 == 0 {
            schema.push(schema[0].clone().list());
            folds.push(Fold::Union);
        }
        let mut columns: Vec<_> =
            schema.iter().map(|ty| column((0..40).map(|_| random_value(&mut random, ty)))).collect();
        columns.push(ints(0..40));
        folds.push(Fold::Sum);
        assert_agrees(
            &table(&mut environment, Batch::new(columns)).reduce(Reduction { keys, folds }),
            &environment,
        );
    }
}

#[test]
fn plain_and_coded_parts_fall_into_the_same_groups() {
    let (mut random, mut environment) = (Random::seed_from_u64(2), Environment::default());
    let part = |(encoding, below)| {
        table(&mut environment, encoded(random_ints(&mut random, 20, 2, below), encoding))
    };
    let parts = [(Encoding::DictionaryColumn, 6), (Encoding::Plain, 12), (Encoding::Graph, 9)].map(part);
    for fold in [Fold::best(Extreme::Max), Fold::Sum] {
        let union = Plan::union(vec![Type::Int; 2], parts.to_vec());
        assert_agrees(&union.reduce(Reduction { keys: 1, folds: vec![fold] }), &environment);
    }
}

#[test]
fn many_groups_are_shared_among_threads() {
    let (groups, mut environment) = (150_000, Environment::default());
    for stride in [5, 14_009] {
        let keys = (0..2 * groups).map(|row| row % groups * stride);
        let rows = Batch::new(vec![ints(keys), ints(0..2 * groups), ints(0..2 * groups)]);
        let reduction = Reduction { keys: 1, folds: vec![Fold::Sum, Fold::best(Extreme::Max)] };
        let reduced = table(&mut environment, rows).reduce(reduction);
        let expected: Vec<_> =
            (0..groups).map(|key| [key * stride, 2 * key + groups, key + groups]).collect();
        assert!(sorted_ints(&reduced, &environment) == expected);
    }
}

#[test]
fn a_join_is_reduced_in_less_memory_than_its_rows_need() {
    let mut environment = Environment::default();
    let e = &table(&mut environment, random_ints(&mut Random::seed_from_u64(3), 4000, 2, 64));
    let paths = query(&[(e, &[1, 2]), (e, &[0, 1])], Vec::new(), vec![v(0), v(2), int(1)]);
    let all: Vec<[i32; 3]> = sorted_ints(&paths, &environment);
    let expected: Vec<_> =
        all.chunk_by(|a, b| a == b).map(|same| [same[0][0], same[0][1], same.len() as i32]).collect();
    environment.memory = Some(size_of_val(&all[..]) as u64 * 2 / 3);
    assert!(run(&paths, &environment).is_err());
    assert_eq!(
        sorted_ints(&paths.reduce(Reduction { keys: 2, folds: vec![Fold::Sum] }), &environment),
        expected
    );
}

#[test]
fn a_sum_overflows_only_if_its_total_does() {
    assert_eq!(fold_all(Fold::Sum, column([i64::MAX, i64::MAX, -i64::MAX])).unwrap(), i64::MAX.into());
    assert!(fold_all(Fold::Sum, column([i32::MAX, 1])).unwrap_err().message().contains("overflow"));
}

#[test]
fn float_sums_lose_nothing_to_their_order() {
    assert_eq!(fold_all(Fold::Sum, column([1e17, 1.0, -1e17])).unwrap(), 1.0.into());
    assert_eq!(fold_all(Fold::Sum, column([1.0, f64::INFINITY, 1.0])).unwrap(), f64::INFINITY.into());
    assert_eq!(fold_all(Fold::Sum, Column::repeat(&0.1f32.into(), 50_000)).unwrap(), 5000f32.into());
}

#[test]
fn lists_of_one_length_add_item_by_item() {
    let list = |items: &[i32]| Value::List(Type::Int, items.iter().map(|&item| item.into()).collect());
    assert_eq!(fold_all(Fold::Sum, column([list(&[1, 2]), list(&[30, 40])])).unwrap(), list(&[31, 42]));
    assert!(
        fold_all(Fold::Sum, column([list(&[1, 2]), list(&[3])])).unwrap_err().message().contains("lengths")
    );
}

#[test]
fn a_user_fold_takes_each_group_in_order() {
    struct AppendDigit;
    impl UserFunction for AppendDigit {
        fn signature(&self) -> Signature {
            Signature { arguments: Some(vec![Type::Int; 2]), results: vec![Type::Int], generator: false }
        }

        fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
            let appended = call(Function::Add, call(Function::Multiply, v(0), int(10)), v(1));
            let columns: Vec<Column> = arguments.iter().map(|series| series.0.clone()).collect();
            Ok(vec![Series::of(&eval::evaluate(&appended, &columns, rows)?)])
        }
    }
    let mut environment = Environment::default();
    let rows = table(&mut environment, Batch::new(vec![ints([7, 5, 6, 5, 7, 5]), ints(1..7)]));
    let folds = vec![Fold::User(NamedFunction::new("append", Arc::new(AppendDigit)))];
    assert_eq!(
        sorted_ints(&rows.reduce(Reduction { keys: 1, folds }), &environment),
        [[5, 246], [6, 3], [7, 15]]
    );
}
