//! Vertex maps, folds and merges, and through them every function that shaders compute.

use super::{assert_agrees, cramped_gpu, gpu};
use crate::cpu::fixtures::{NUMBERS, World, call, cpu, folds, map_of, number, rows, typed};
use crate::kernel::{VertexMap, Vertices};
use crate::plan::Function::{self, *};
use crate::plan::{Expr, Fold};
use crate::storage::{Column, Type, Value};

/// A table with these values in its first rows, over and over.
fn table_of(world: &World, values: &[Value]) -> Vertices {
    let column = Column::from_values(&values[0].ty(), values.iter().cycle().take(world.ids.len()));
    Vertices::of_all(&world.ids, column)
}

#[test]
fn arithmetic_comparisons_and_casts_agree() {
    let Some(gpu) = gpu() else { return };
    let mut world = World::new(700, &Type::Long);
    for ty in &NUMBERS {
        let (a, b) = (&Expr::Variable(1, ty.clone()), &Expr::Variable(2, ty.clone()));
        let zero = &Expr::Constant(number(ty, 0));
        let divides = &call(NotEqual, [b, zero]);
        let mut dividing = vec![Divide];
        dividing.extend([Remainder, FloorDivide, FloorRemainder].into_iter().filter(|_| ty.is_integer()));

        let mut output =
            Vec::from([Add, Subtract, Multiply, Least, Greatest].map(|function| call(function, [a, b])));
        output.extend([Negate, Abs].map(|function| call(function, [a])));
        output.extend([Equal, Less, LessOrEqual].map(|function| call(function, [a, b])));
        output.extend(
            dividing
                .into_iter()
                .map(|function| typed(If, [divides, &call(function, [a, b]), zero], ty.clone())),
        );
        output.push(call(Or, [&call(Not, [divides]), &call(Less, [&call(Divide, [a, b]), zero])]));
        output.extend(NUMBERS.map(|to| typed(Cast, [a], to)));
        output.push(typed(CastExactly, [a], Type::Int));
        let map = map_of(vec![world.numbers(ty, 0.8), world.numbers(ty, 1.0)], None, output);
        assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_map(&map), rows);
    }
}

#[test]
fn special_floats_keep_their_total_order() {
    let Some(gpu) = gpu() else { return };
    let world = World::new(64, &Type::Long);
    let specials = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 0.1, -7e30];
    for convert in [|x: f64| Value::Double(x), |x| Value::Float(x as f32)] {
        let columns =
            [specials.map(convert).to_vec(), specials.iter().flat_map(|&x| [x; 8].map(convert)).collect()];
        let (a, b) = (&Expr::Variable(1, convert(0.0).ty()), &Expr::Variable(2, convert(0.0).ty()));
        let output =
            vec![call(Equal, [a, b]), call(Less, [a, b]), call(Greatest, [a, b]), call(Divide, [a, b])];
        let map = map_of(columns.iter().map(|values| table_of(&world, values)).collect(), None, output);
        assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_map(&map), rows);
    }
}

#[test]
fn subnormal_floats_are_not_flushed_to_zero() {
    let Some(gpu) = gpu() else { return };
    let world = World::new(4, &Type::Long);
    let columns = [[1e-20f32, -3e-40, 1.3e-38, 1e-42], [1e-20, 1e-41, 1.2e-38, 1e30]];
    let tables = columns.iter().map(|values| table_of(&world, &values.map(Value::from))).collect();
    let (a, b) = (&Expr::Variable(1, Type::Float), &Expr::Variable(2, Type::Float));
    let mut output = Vec::from([Add, Subtract, Multiply, Divide].map(|function| call(function, [a, b])));
    let wide = &typed(Cast, [a], Type::Double);
    output.extend([typed(Cast, [wide], Type::Float), call(Multiply, [wide, &Expr::Constant(1e-200.into())])]);
    let map = map_of(tables, None, output);
    assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_map(&map), rows);
}

#[test]
fn failures_are_the_cpus_errors() {
    let Some(gpu) = gpu() else { return };
    let world = World::new(1, &Type::Long);
    let cases: [(Function, Value, Value); 7] = [
        (Add, i32::MAX.into(), 1.into()),
        (Subtract, i64::MIN.into(), 1i64.into()),
        (Multiply, 65_536.into(), 32_768.into()),
        (Multiply, i64::MIN.into(), (-1i64).into()),
        (Divide, i32::MIN.into(), (-1).into()),
        (Divide, 1.into(), 0.into()),
        (Remainder, 1i64.into(), 0i64.into()),
    ];
    let binary =
        cases.map(|(function, a, b)| (call(function, [&Expr::Variable(1, a.ty()), &Expr::Constant(b)]), a));
    let casts = [
        (Cast, Value::from(1i64 << 31)),
        (Cast, f32::NAN.into()),
        (Cast, 3e9.into()),
        (CastExactly, 0.5.into()),
    ]
    .map(|(function, a)| (typed(function, [&Expr::Variable(1, a.ty())], Type::Int), a));
    for (expr, a) in binary.into_iter().chain(casts) {
        let map = map_of(vec![table_of(&world, &[a])], None, vec![expr]);
        let [error, expected] =
            [&gpu, &cpu()].map(|kernels| kernels.vertex_map(&map).err().unwrap().to_string());
        assert_eq!(error, expected);
    }
}

#[test]
fn inexact_functions_run_on_the_cpu() {
    let Some(gpu) = gpu() else { return };
    let table = World::new(10, &Type::Long).numbers(&Type::Double, 1.0);
    let map = map_of(vec![table], None, vec![call(Log, [&Expr::Variable(1, Type::Double)])]);
    assert_eq!(gpu.vertex_map(&map).unwrap().declined.unwrap().0, "shaders have no exact `log` on double");
    assert_agrees(&gpu, "cpu", |kernels| kernels.vertex_map(&map), rows);
}

#[test]
fn ids_compare_as_their_values_do() {
    let Some(gpu) = gpu() else { return };
    for ty in [Type::Long, Type::String] {
        let mut world = World::new(5000, &ty);
        let (id, label) = (&Expr::Variable(0, ty.clone()), &Expr::Variable(1, ty.clone()));
        let known = &Expr::Constant(world.ids.ids().value(17));
        let mut output = vec![call(Least, [id, label]), call(Less, [id, label]), call(Equal, [label, known])];
        output.extend(ty.is_integer().then(|| call(Add, [id, label])));
        let map = map_of(vec![world.labels(5000, 0.5)], Some(call(NotEqual, [id, known])), output);
        let map = VertexMap { absent: vec![world.labels(1, 0.2)], ..map };
        assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_map(&map), rows);
    }
}

#[test]
fn folds_and_merges_agree_on_split_arrays() {
    let Some(gpu) = cramped_gpu() else { return };
    let mut world = World::new(9001, &Type::Long);
    for (ty, fold) in NUMBERS.iter().flat_map(|ty| folds().map(|fold| (ty, [fold]))) {
        let (left, right) = (world.numbers(ty, 0.5), world.numbers(ty, 0.3));
        assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_merge(&left, &right, &fold), rows);
        for table in [left, world.numbers(ty, 0.0)] {
            let map = map_of(vec![table], None, vec![Expr::Variable(1, ty.clone())]);
            assert_agrees(&gpu, "gpu", |kernels| kernels.vertex_fold(&map, &fold), Clone::clone);
        }
    }
}

#[test]
fn an_integer_sum_is_judged_on_its_total() {
    let Some(gpu) = gpu() else { return };
    let world = World::new(4, &Type::Long);
    let sum = |values: [i32; 4]| {
        let table = table_of(&world, &values.map(Value::from));
        let map = map_of(vec![table], None, vec![Expr::Variable(1, Type::Int)]);
        gpu.vertex_fold(&map, &[Fold::Sum]).map(|ran| ran.value)
    };
    assert_eq!(
        sum([2_000_000_000, 2_000_000_000, -2_000_000_000, 5]).unwrap(),
        Some(vec![2_000_000_005.into()])
    );
    assert!(sum([2_000_000_000, 2_000_000_000, 0, 0]).unwrap_err().message().contains("overflow"));
}
