//! Dependency order, many sources, lanes and the steps of cheap passes, on split arrays and without subgroups.

use super::{assert_agrees, cramped_gpu};
use crate::attempt::{Attempt, settle};
use crate::cpu::fixtures::{World, call, no_limits, rows};
use crate::error::Result;
use crate::kernel::counts::Recount;
use crate::kernel::lanes::{Formula, Grouped, LaneJob, Matrices, Operand, Rows};
use crate::kernel::propagate::Seeds;
use crate::kernel::{Edges, Kernels, Vertices};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Extreme, Fold, Function};
use crate::storage::{Column, Type};

const VERTICES: usize = 4200;

fn taken<T>(attempt: Attempt<T>) -> Result<T> {
    settle(attempt).map(Result::unwrap)
}

#[test]
fn a_solve_agrees_by_levels_and_by_counting() {
    let Some(gpu) = cramped_gpu() else { return };
    let (mut world, limits) = (World::new(VERTICES, &Type::Long), &no_limits());
    let (graph, levels) = (&world.graph(8000, 3000), &world.numbers(&Type::Int, 0.9));
    let seeds = &Seeds::Table(world.numbers(&Type::Int, 0.3));
    let [state, from, to] = &[0, 1, 2].map(|variable| Expr::Variable(variable, Type::Int));
    let next = &call(Function::Add, [from, &Expr::Constant(1.into())]);
    for (condition, fold, method) in [
        (call(Function::Equal, [next, to]), Fold::Sum, "by levels"),
        (call(Function::Less, [to, from]), Fold::best(Extreme::Max), "by counting"),
    ] {
        let inputs = vec![EdgeInput::State, EdgeInput::Source(0), EdgeInput::Target(0)];
        let term =
            &EdgeTerm { inputs, filter: Some(condition), value: Some(call(Function::Add, [state, to])) };
        let edges = &Edges { graph, source: Some(levels), target: Some(levels), term };
        let solve = |kernels: &Kernels| taken(kernels.topological(edges, &fold, seeds, limits));
        assert_agrees(&gpu, "gpu", solve, rows);
        assert_eq!(solve(&gpu).unwrap().method, method);
    }
}

#[test]
fn the_sizes_of_levels_agree() {
    let Some(gpu) = cramped_gpu() else { return };
    let graph = &World::new(VERTICES, &Type::Long).graph(9000, 3000).transposed();
    let seeds =
        Vec::from_iter((0..40).map(|search| Vec::from_iter(2090 + search..2090 + search + search % 3)));
    let seeds = &Vec::from_iter(seeds.iter().map(Vec::as_slice));
    for levels in [1, 3, usize::MAX] {
        assert_agrees(
            &gpu,
            "gpu",
            |kernels| kernels.level_sizes(graph, seeds, levels, &no_limits()),
            Clone::clone,
        );
    }
}

#[test]
fn counts_that_are_kept_up_are_those_of_a_product() {
    let Some(gpu) = cramped_gpu() else { return };
    let (mut world, limits, mut kept) = (World::new(VERTICES, &Type::Long), &no_limits(), None);
    let graph = &world.graph(9000, 3000).transposed();
    let term = &EdgeTerm { inputs: Vec::new(), filter: None, value: Some(Expr::Constant(1.into())) };
    let zeros = &Vertices::of_all(&world.ids, Column::Int(vec![0; VERTICES].into()));
    for density in [0.5, 1.0, 0.0, 0.01] {
        let sources = &world.numbers(&Type::Int, density);
        let ran =
            taken(gpu.recount(&Recount { graph, skips_loops: false, sources, limits }, &mut kept)).unwrap();
        let edges = &Edges { graph, source: Some(sources), target: None, term };
        let product = crate::cpu::fixtures::cpu().spmv(edges, Some(&Fold::Sum), Some(zeros)).unwrap();
        assert_eq!(ran.backend, "gpu");
        assert_eq!(rows(&Vertices::of_all(&world.ids, ran.value)), rows(&product.value));
    }
}

#[test]
fn a_lookup_agrees_where_there_is_a_pointer() {
    let Some(gpu) = cramped_gpu() else { return };
    let mut world = World::new(VERTICES, &Type::String);
    let (pointers, table) = (&world.labels(VERTICES, 0.7), &world.numbers(&Type::Double, 0.5));
    let pointing = rows(&Vertices { columns: Vec::new(), ..pointers.clone() });
    let view = |found: &Vertices| {
        Vec::from_iter(rows(found).into_iter().filter(|(it, _)| pointing.contains_key(it)))
    };
    assert_agrees(&gpu, "gpu", |kernels| taken(kernels.vertex_lookup(table, pointers, 0)), view);
}

#[test]
fn lanes_agree_over_groups_of_every_size() {
    const ROWS: u32 = 900;
    const WIDTH: usize = 7;
    let Some(gpu) = cramped_gpu() else { return };
    let cells =
        Column::Int((0..ROWS as i32 * WIDTH as i32).map(|cell| cell * 31 % 101 - 50).collect()).into();
    let value = Expr::Variable(0, Type::Int);
    let formula = &Formula {
        operands: vec![Some(Operand { cells, is_wide: true, rows: Rows::Joined(0) })],
        terms_per_match: 1,
        mask: Some(call(Function::Less, [&value, &Expr::Constant(20.into())])),
        values: vec![value],
    };
    let offsets: Vec<u32> = [0, 1, 33, 66, 1200].into_iter().chain(1201..1900).collect();
    let lists = vec![(0..1899).map(|at| at * 7 % ROWS).collect()];
    let (groups, matches, limits) =
        (offsets.len() - 1, &Grouped { offsets: offsets.into(), rows: lists }, &no_limits());
    let view = |it: &Matrices| {
        let values = it.values[0].host().unwrap();
        let values = Vec::from_iter((0..values.len()).map(|cell| values.value(cell)));
        (it.len, it.flags().unwrap().map(<[bool]>::to_vec), values)
    };
    for (names_lanes, fold) in [(true, Fold::Sum), (false, Fold::best(Extreme::Min))] {
        let job = &LaneJob { bodies: vec![(formula, matches)], groups, width: WIDTH, names_lanes, limits };
        assert_agrees(&gpu, "gpu", |kernels| kernels.fold_lanes(job, std::slice::from_ref(&fold)), view);
    }
}
