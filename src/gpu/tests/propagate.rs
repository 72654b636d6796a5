//! Every method of propagation.

use std::collections::BTreeMap;

use super::{assert_agrees, cramped_gpu, gpu, gpu_without_wide_atomics};
use crate::attempt::settle;
use crate::cpu::fixtures::{RowsByVertex, World, call, cpu, graph_of, number, rows};
use crate::error::Result;
use crate::kernel::propagate::Seeds;
use crate::kernel::{Array, Edges, Kernels, Ran, Vertices};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Extreme, Function, Parent, Propagate};
use crate::storage::{Column, Graph, Type, Value};

const SOURCE: u32 = 3;

/// A rule from its value, given the state and the weight.
fn rule(ty: &Type, extreme: Extreme, value: impl Fn(&Expr, &Expr) -> Expr) -> Propagate {
    let value = Some(value(&Expr::Variable(0, ty.clone()), &Expr::Variable(1, ty.clone())));
    let term = EdgeTerm { inputs: vec![EdgeInput::State, EdgeInput::Weight], filter: None, value };
    Propagate { term, extreme, both_ways: false, parent: None, carried: Default::default() }
}

fn depths() -> Propagate {
    rule(&Type::Int, Extreme::Min, |state, _| call(Function::Add, [state, &Expr::Constant(1.into())]))
}

fn distances(ty: &Type) -> Propagate {
    rule(ty, Extreme::Min, |state, weight| call(Function::Add, [state, weight]))
}

fn from_source(value: Value) -> Seeds {
    Seeds::Listed { vertices: vec![SOURCE].into(), values: Some(Column::repeat(&value, 1)) }
}

fn run(kernels: &Kernels, graph: &Graph, rule: &Propagate, seeds: &Seeds) -> Result<Ran<Vertices>> {
    run_on(kernels, &Edges { graph, source: None, target: None, term: &rule.term }, rule, seeds.clone())
}

fn run_on(kernels: &Kernels, edges: &Edges, rule: &Propagate, seeds: Seeds) -> Result<Ran<Vertices>> {
    Ok(settle(kernels.propagate(edges, rule, seeds, None))?.expect("it is decided"))
}

#[track_caller]
fn check(gpu: &Kernels, graph: &Graph, rule: &Propagate, seeds: &Seeds, method: &str) {
    assert_eq!(run(&cpu(), graph, rule, seeds).unwrap().method, method);
    assert_agrees(gpu, "gpu", |kernels| run(kernels, graph, rule, seeds), rows);
}

/// Sparse and dense, with long rows in both directions.
fn graphs(world: &mut World) -> [Graph; 3] {
    let with_hub = world.graph(12_000, 3000);
    [world.graph(9000, 0), with_hub.symmetrized().unwrap(), with_hub]
}

/// The path from `SOURCE` through all later vertices.
fn path(vertices: u32) -> Graph {
    graph_of(&World::new(vertices as usize, &Type::Long).ids, (SOURCE..).zip(SOURCE + 1..vertices))
}

#[test]
fn levels_agree_on_split_arrays() {
    let Some(gpu) = cramped_gpu() else { return };
    let mut world = World::new(4500, &Type::Long);
    for graph in &graphs(&mut world) {
        graph.incoming.csr.get().unwrap();
        check(&gpu, graph, &depths(), &from_source(0.into()), "direction-optimizing BFS");
    }
}

#[test]
fn a_pull_finds_a_source_at_the_end_of_a_long_row() {
    let Some(gpu) = gpu() else { return };
    // The last vertex has nearly all edges. Vertices 1 and 2 first list many that nothing reaches.
    let edges = (10..100)
        .map(|unreached| (unreached, 1))
        .chain((10..3000).map(|unreached| (unreached, 2)))
        .chain((1..3).chain(3000..5999).map(|target| (5999, target)));
    let graph = &graph_of(&World::new(6000, &Type::Long).ids, edges);
    graph.incoming.csr.get().unwrap();
    let reach = Propagate { term: EdgeTerm { value: None, ..depths().term }, ..depths() };
    let seeds = Seeds::Listed { vertices: vec![5999].into(), values: None };
    check(&gpu, graph, &reach, &seeds, "direction-optimizing BFS");
}

#[test]
fn buckets_agree_on_split_arrays() {
    let Some(gpu) = cramped_gpu() else { return };
    let [_, symmetric, directed] = &graphs(&mut World::new(4500, &Type::Long));
    let sums = distances(&Type::Double);
    check(&gpu, symmetric, &sums, &from_source(0.0.into()), "delta-stepping");
    check(
        &gpu,
        directed,
        &Propagate { both_ways: true, ..sums },
        &from_source(0.25.into()),
        "delta-stepping",
    );
}

#[test]
fn wide_values_are_lowered_by_halves() {
    let Some(gpu) = gpu_without_wide_atomics() else { return };
    let mut world = World::new(2500, &Type::Long);
    let graph = &world.graph(9000, 3000).symmetrized().unwrap();
    let scaled = |factor: Value| {
        rule(&factor.ty(), Extreme::Min, |state, weight| {
            call(Function::Add, [state, &call(Function::Multiply, [weight, &Expr::Constant(factor.clone())])])
        })
    };
    // Values differ in their low halves alone, or have halves that sort in opposite ways.
    for (seed, factor) in [(1e9.into(), 0.1.into()), (Value::Long(-(1 << 33)), Value::Long((1 << 31) - 7))] {
        check(&gpu, graph, &scaled(factor), &from_source(seed), "delta-stepping");
    }
    let longest = Propagate { extreme: Extreme::Max, ..distances(&Type::Long) };
    check(&gpu, &path(40), &longest, &from_source(Value::Long((1 << 32) - 9)), "Bellman-Ford");
    let least = Propagate { both_ways: true, ..rule(&Type::Long, Extreme::Min, |state, _| state.clone()) };
    let seeds = Seeds::Table(world.numbers(&Type::Long, 0.3));
    check(&gpu, &world.graph(1500, 0), &least, &seeds, "sampled union-find");
}

#[test]
fn widest_paths_and_frontiers_agree() {
    let Some(gpu) = gpu() else { return };
    let ty = &Type::Float;
    let graph = &World::new(500, &Type::Long).graph(2500, 0);
    let widest = rule(ty, Extreme::Max, |state, weight| call(Function::Least, [state, weight]));
    check(&gpu, graph, &widest, &from_source(f32::INFINITY.into()), "delta-stepping");
    let longest = Propagate { extreme: Extreme::Max, ..distances(ty) };
    check(&gpu, &path(40), &longest, &from_source(number(ty, 0)), "Bellman-Ford");
}

#[test]
fn components_agree_on_split_arrays() {
    let Some(gpu) = cramped_gpu() else { return };
    let mut world = World::new(4500, &Type::String);
    let everyone = Seeds::Table(Vertices::of_all(&world.ids, Array::of_ids(&world.ids, Type::String)));
    let copy = |ty, extreme| Propagate { both_ways: true, ..rule(ty, extreme, |state, _| state.clone()) };
    for graph in [world.graph(2500, 0), world.graph(12_000, 9000).symmetrized().unwrap()] {
        check(&gpu, &graph, &copy(&Type::String, Extreme::Min), &everyone, "sampled union-find");
        let few = Seeds::Table(world.numbers(&Type::Long, 0.05));
        check(&gpu, &graph, &copy(&Type::Long, Extreme::Max), &few, "sampled union-find");
    }
}

#[test]
fn parents_form_a_tree_of_best_paths_over_zero_weights() {
    let Some(gpu) = gpu() else { return };
    let graph = &World::new(600, &Type::Long).graph(2000, 400).symmetrized().unwrap();
    let (csr, weights) = (graph.outgoing.csr.get().unwrap(), graph.outgoing.weights.get().unwrap());
    for (rule, is_weighted) in [(depths(), false), (distances(&Type::Int), true)] {
        let (rule, seeds) = (Propagate { parent: Some(Parent::Any), ..rule }, from_source(0.into()));
        let values = |table: &Vertices| {
            Vec::from_iter(rows(table).into_iter().map(|(vertex, row)| (vertex, row[0].clone())))
        };
        assert_agrees(&gpu, "gpu", |kernels| run(kernels, graph, &rule, &seeds), values);

        let found: RowsByVertex = rows(&run(&gpu, graph, &rule, &seeds).unwrap().value);
        let parents = BTreeMap::from_iter(
            found.iter().map(|(&vertex, row)| (vertex, graph.ids.code_of(&row[1]).unwrap())),
        );
        for (&vertex, &parent) in parents.iter().filter(|(vertex, _)| **vertex != SOURCE) {
            let step = found[&vertex][0].as_i64().unwrap() - found[&parent][0].as_i64().unwrap();
            let weight = |edge| {
                if is_weighted { weights.column(edge..edge + 1, &Type::Long).value(0) } else { 1i64.into() }
            };
            assert!(
                csr.rows
                    .range(parent as usize)
                    .any(|edge| csr.neighbors[edge] == vertex && weight(edge) == step.into())
            );
            let mut ancestors =
                std::iter::successors(Some(vertex), |at| Some(parents[at])).take(parents.len());
            assert!(ancestors.any(|ancestor| ancestor == SOURCE));
        }
        assert_eq!(parents[&SOURCE], SOURCE);
    }
}

#[test]
fn tables_and_filters_limit_the_edges() {
    let Some(gpu) = gpu() else { return };
    let mut world = World::new(800, &Type::Long);
    let (graph, open) = (&world.graph(6000, 0), world.labels(1, 0.7));
    let mut rule = distances(&Type::Long);
    let (state, limit) = (&Expr::Variable(0, Type::Long), &Expr::Constant(4i64.into()));
    rule.term.filter = Some(call(Function::Less, [state, limit]));
    let edges = Edges { graph, source: None, target: Some(&open), term: &rule.term };
    assert_agrees(&gpu, "gpu", |kernels| run_on(kernels, &edges, &rule, from_source(0i64.into())), rows);
}

#[test]
fn overflow_and_divergence_are_the_cpus_errors() {
    let Some(gpu) = gpu() else { return };
    let graph = &World::new(100, &Type::Long).graph(400, 0);
    let longest = Propagate { extreme: Extreme::Max, ..distances(&Type::Float) };
    for (rule, seed) in [(distances(&Type::Int), Value::Int(i32::MAX - 1)), (longest, 0f32.into())] {
        let error = |kernels| run(kernels, graph, &rule, &from_source(seed.clone())).err().unwrap().kind();
        assert_eq!(error(&gpu), crate::ErrorKind::Evaluation);
    }
}

#[test]
fn a_long_path_is_left_to_the_cpu() {
    let Some(gpu) = gpu() else { return };
    let graph = &path(3000);
    assert_agrees(&gpu, "cpu", |kernels| run(kernels, graph, &depths(), &from_source(0.into())), rows);
}
