//! Products, over rows of every length.

use super::{assert_agrees, cramped_gpu, gpu};
use crate::cpu::fixtures::{NUMBERS, World, call, folds, graph_of, rows};
use crate::kernel::{Edges, Vertices};
use crate::plan::{EdgeInput, EdgeTerm, Expr, Extreme, Fold, Function};
use crate::storage::{Column, Dictionary, Type};

#[test]
fn a_hoisted_term_agrees_in_every_type_and_fold() {
    let Some(gpu) = gpu() else { return };
    // Enough vertices for several blocks, one of which ends inside the hub.
    let mut world = World::new(8100, &Type::Long);
    let graph = &world.graph(30_000, 20_000);
    for (ty, fold) in NUMBERS.iter().zip(folds().iter().cycle()).chain([(&Type::Float, &Fold::Sum)]) {
        let (source, initial) = (world.numbers(ty, 0.4), world.numbers(ty, 0.1));
        let value = Some(Expr::Variable(0, ty.clone()));
        let term = &EdgeTerm { inputs: vec![EdgeInput::Source(0)], filter: None, value };
        let edges = Edges { graph, source: Some(&source), target: None, term };
        assert_agrees(&gpu, "gpu", |kernels| kernels.spmv(&edges, Some(fold), Some(&initial)), rows);
    }
}

#[test]
fn a_term_of_both_ends_and_the_weight_agrees_on_split_arrays() {
    let Some(gpu) = cramped_gpu() else { return };
    let mut world = World::new(5000, &Type::Long);
    let ty = Type::Long;
    let [from, to, weight] = &[0, 1, 2].map(|variable| Expr::Variable(variable, ty.clone()));
    let term = &EdgeTerm {
        inputs: vec![EdgeInput::Source(0), EdgeInput::Target(0), EdgeInput::Weight],
        filter: Some(call(Function::Less, [to, weight])),
        value: Some(call(Function::Multiply, [from, weight])),
    };
    let (source, target) = (world.numbers(&ty, 0.9), world.numbers(&ty, 0.9));
    for into_hub in [0, 300, 5000, 17_000] {
        let graph = &world.graph(20_000, into_hub);
        let edges = Edges { graph, source: Some(&source), target: Some(&target), term };
        assert_agrees(&gpu, "gpu", |kernels| kernels.spmv(&edges, Some(&Fold::Sum), None), rows);
    }
}

#[test]
fn degrees_least_neighbours_and_bare_reach_agree() {
    let Some(gpu) = gpu() else { return };
    let mut world = World::new(5000, &Type::String);
    let source = world.labels(1, 0.5);
    let cases = [
        (None, Some(Expr::Constant(1.into())), Some(Fold::Sum)),
        (None, Some(Expr::Variable(0, Type::String)), Some(Fold::best(Extreme::Max))),
        (Some(&source), None, None),
    ];
    for graph in [&world.graph(6000, 100), &world.graph(0, 0)] {
        for (source, value, fold) in cases.clone() {
            let term = &EdgeTerm { inputs: vec![EdgeInput::SourceId], filter: None, value };
            let edges = Edges { graph, source, target: None, term };
            assert_agrees(&gpu, "gpu", |kernels| kernels.spmv(&edges, fold.as_ref(), None), rows);
        }
    }
}

#[test]
fn a_float_sum_into_a_hub_stays_accurate() {
    const EDGES: usize = 300_000;
    let Some(gpu) = gpu() else { return };
    let ids = World::new(2, &Type::Long).ids;
    let graph = &graph_of(&ids, vec![(0, 1); EDGES]);
    let term = &EdgeTerm { inputs: Vec::new(), filter: None, value: Some(Expr::Constant(0.1f32.into())) };
    let edges = Edges { graph, source: None, target: None, term };
    let product: Vertices = gpu.spmv(&edges, Some(&Fold::Sum), None).unwrap().value;
    let sum = rows(&product)[&1][0].as_f64().unwrap();
    assert!((sum / (0.1 * EDGES as f64) - 1.0).abs() < 1e-6, "{sum}");
}

#[test]
fn blocks_agree_beyond_the_first_window_of_sources() {
    const VERTICES: u32 = (1 << 20) + 500;
    let Some(gpu) = gpu() else { return };
    let (ids, _) = Dictionary::encode(&[Column::Long((0..i64::from(VERTICES)).collect())]).unwrap();
    let graph = &graph_of(&ids, (0..VERTICES).step_by(97).map(|source| (source, 7)));
    let value = Some(Expr::Variable(0, Type::Int));
    let term = &EdgeTerm { inputs: vec![EdgeInput::SourceId], filter: None, value };
    let edges = Edges { graph, source: None, target: None, term };
    assert_agrees(&gpu, "gpu", |kernels| kernels.spmv(&edges, Some(&Fold::best(Extreme::Max)), None), rows);
}
