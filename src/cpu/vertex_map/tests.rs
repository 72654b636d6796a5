use crate::cpu::fixtures::{
    NUMBERS, RowsByVertex, World, call, combine, cpu, every_cpu, folds, map_of, number, rows,
};
use crate::error::ErrorKind;
use crate::kernel::{Array, VertexMap, Vertices, eval};
use crate::plan::{Expr, Fold, Function};
use crate::storage::{Column, Type, Value};

fn naive(map: &VertexMap) -> RowsByVertex {
    let [tables, absent] =
        [&map.tables, &map.absent].map(|tables| tables.iter().map(rows).collect::<Vec<_>>());
    let row = |&vertex: &u32| {
        let mut variables = vec![map.tables[0].ids.ids().value(vertex as usize)];
        for table in &tables {
            variables.extend_from_slice(table.get(&vertex)?);
        }
        let bound = |expr: &Expr| Some(Expr::Constant(variables[expr.as_variable()?].clone()));
        let evaluate = |expr: &Expr| eval::constant(&expr.replace(&mut &bound)).unwrap();
        let passes = absent.iter().all(|table| !table.contains_key(&vertex))
            && map.filter.as_ref().is_none_or(|filter| evaluate(filter) == true.into());
        passes.then(|| (vertex, map.output.iter().map(evaluate).collect()))
    };
    tables[0].keys().filter_map(row).collect()
}

fn check(map: &VertexMap, folds: &[Fold]) {
    let expected = naive(map);
    let fold_rows = |a: Vec<Value>, b: Vec<Value>| {
        folds.iter().zip(a.into_iter().zip(b)).map(|(fold, (a, b))| combine(fold, a, b)).collect()
    };
    let totals = expected.values().cloned().reduce(fold_rows);
    for kernels in every_cpu() {
        assert!(rows(&kernels.vertex_map(map).unwrap().value) == expected, "{:?}", map.output);
        assert_eq!(kernels.vertex_fold(map, folds).unwrap().value, totals, "{:?}", map.output);
    }
}

#[test]
fn maps_and_folds_agree_with_a_plain_loop_and_ignore_junk() {
    let mut world = World::new(333, &Type::Long);
    for ty in &NUMBERS {
        let [x, y] = [1, 2].map(|variable| Expr::Variable(variable, ty.clone()));
        let [zero, sixty] = [0, 60].map(|value| Expr::Constant(number(ty, value)));
        for densities in [[1.0, 1.0, 0.0], [0.7, 1.0, 0.2], [0.3, 0.3, 0.0], [0.5, 0.5, 1.0]] {
            let [a, b, absent] = densities.map(|density| world.numbers(ty, density));
            let output = vec![call(Function::Divide, [&sixty, &x]), call(Function::Add, [&x, &y]), y.clone()];
            let map = map_of(vec![a.clone(), b], Some(call(Function::NotEqual, [&x, &zero])), output);
            check(&VertexMap { absent: vec![absent], ..map }, &folds());
            let output =
                vec![sixty.clone(), Expr::Variable(0, Type::Long), call(Function::Less, [&x, &zero])];
            check(&map_of(vec![a], None, output), &folds());
        }
    }
}

#[test]
fn a_table_of_many_parts_with_empty_batches_agrees_with_a_plain_loop() {
    let mut world = World::new(70_001, &Type::String);
    let [id, label] = [0, 1].map(|variable| Expr::Variable(variable, Type::String));
    let output = vec![Expr::Constant(1.into()), call(Function::Greatest, [&id, &label]), label.clone()];
    for density in [0.0002, 0.02] {
        let filter = Some(call(Function::NotEqual, [&id, &label]));
        check(&map_of(vec![world.labels(500, density)], filter, output.clone()), &folds());
    }
}

#[test]
fn an_expression_fails_only_if_some_vertex_reaches_it() {
    let mut world = World::new(100, &Type::Long);
    let [one, zero] = [1, 0].map(|value| Expr::Constant(value.into()));
    let mut divide = |density| {
        let map = map_of(
            vec![world.numbers(&Type::Int, density)],
            None,
            vec![call(Function::Divide, [&one, &zero])],
        );
        cpu().vertex_map(&map).map(|ran| ran.value.count().unwrap()).map_err(|error| error.kind())
    };
    assert_eq!([divide(0.0), divide(0.5)], [Ok(0), Err(ErrorKind::Evaluation)]);
}

#[test]
fn a_fold_judges_overflow_on_its_total_and_puts_nan_last() {
    let ids = World::new(3, &Type::Long).ids;
    let fold = |column: Column, fold: &Fold| {
        let output = vec![Expr::Variable(1, column.ty())];
        let table = Vertices::of_all(&ids, column);
        cpu().vertex_fold(&map_of(vec![table], None, output), std::slice::from_ref(fold)).ok()?.value?.pop()
    };
    let [sum, min, max] = &folds();
    assert_eq!(fold(Column::Int(vec![i32::MAX, 5, -6].into()), sum), Some((i32::MAX - 1).into()));
    assert_eq!(fold(Column::Int(vec![i32::MAX, 5, -4].into()), sum), None);
    let floats = Column::Float(vec![1.0, f32::NAN, f32::INFINITY].into());
    assert_eq!(
        [fold(floats.clone(), min), fold(floats, max)],
        [Some(1f32.into()), Some(f32::INFINITY.into())]
    );
}

#[test]
fn a_merge_folds_where_both_tables_have_a_row() {
    let (mut numbered, mut named) = (World::new(333, &Type::Long), World::new(333, &Type::String));
    for densities in [[0.5, 0.5], [1.0, 0.2], [0.0, 0.0]] {
        let mut pairs =
            Vec::from(NUMBERS.map(|ty| (densities.map(|density| numbered.numbers(&ty, density)), 0)));
        pairs.push((densities.map(|density| numbered.labels(333, density)), 1));
        pairs.push((densities.map(|density| named.labels(333, density)), 1));
        let constant = Vertices {
            columns: vec![Array::Constant(2.into())],
            ..numbered.numbers(&Type::Int, densities[0])
        };
        pairs.push(([constant, numbered.numbers(&Type::Int, densities[1])], 0));
        for ([left, right], first_fold) in &pairs {
            for fold in folds()[*first_fold..].chunks(1) {
                let mut expected = rows(left);
                for (vertex, row) in rows(right) {
                    let merge =
                        |old: &mut Vec<Value>| old[0] = combine(&fold[0], old[0].clone(), row[0].clone());
                    expected.entry(vertex).and_modify(merge).or_insert(row.clone());
                }
                assert_eq!(rows(&cpu().vertex_merge(left, right, fold).unwrap().value), expected);
            }
        }
    }
}

#[test]
fn rows_scatter_unless_a_vertex_repeats_or_is_unknown() {
    let ids = World::new(3, &Type::Long).ids;
    let scatter = |codes: &[u32]| {
        let tens = Column::Int(codes.iter().map(|&code| code as i32 * 10).collect());
        Vertices::scatter(ids.clone(), codes, &[tens]).map(|table| rows(&table))
    };
    for codes in [&[0, 1, 2][..], &[2, 0, 1], &[2, 0], &[]] {
        assert_eq!(
            scatter(codes),
            Some(codes.iter().map(|&code| (code, vec![(code as i32 * 10).into()])).collect())
        );
    }
    assert_eq!([scatter(&[1, 1]), scatter(&[3])], [None, None]);
}
