//! Triangles, larger cliques and general patterns.

use std::collections::BTreeSet;

use super::{assert_agrees, cramped_gpu, gpu};
use crate::cpu::fixtures::{self, World, no_limits};
use crate::kernel::Kernels;
use crate::plan::{Constraint, Intersect};
use crate::storage::{Batch, Graph, Type};

#[track_caller]
fn check(gpu: &Kernels, backend: &str, graph: &Graph, pattern: &Intersect) {
    let graphs = vec![graph.clone(); pattern.edges.len()];
    let rows = |batch: &Batch| {
        assert!(batch.rows > 0);
        BTreeSet::from_iter((0..batch.rows).map(|row| batch.row(row)))
    };
    assert_agrees(gpu, backend, |kernels| kernels.intersect(pattern, &graphs, &no_limits()), rows);
}

/// A clique of distinct vertices.
fn clique(size: usize, group_by: &[usize]) -> Intersect {
    let pattern = fixtures::clique(size, &[], group_by);
    Intersect {
        constraints: pattern.edges.iter().map(|&[a, b]| Constraint::NotEqual(a, b)).collect(),
        ..pattern
    }
}

fn simple(graph: &Graph) -> Graph {
    graph.without_weights().unwrap().symmetrized().unwrap()
}

#[test]
fn triangles_agree_on_short_and_long_rows() {
    let (Some(gpu), Some(cramped)) = (gpu(), cramped_gpu()) else { return };
    let dense = simple(&World::new(200, &Type::Long).graph(9000, 0));
    // The hub needs slices, and has more lower neighbours than there are hashed marks.
    let with_hub = simple(&World::new(50_000, &Type::Long).graph(150_000, 60_000));
    for group_by in [&[][..], &[1]] {
        check(&cramped, "gpu", &dense, &clique(3, group_by));
        check(&gpu, "gpu", &with_hub, &clique(3, group_by));
    }
}

#[test]
fn larger_cliques_agree() {
    let Some(gpu) = gpu() else { return };
    let graph = &simple(&World::new(60, &Type::Long).graph(700, 50));
    check(&gpu, "gpu", graph, &clique(4, &[0]));
    check(&gpu, "gpu", graph, &clique(5, &[]));
}

#[test]
fn directed_patterns_agree() {
    let Some(gpu) = gpu() else { return };
    let graph = &World::new(80, &Type::Long).graph(600, 50).without_weights().unwrap();
    let cycle = |variables: usize, constraints, group_by| {
        let edges = (0..variables).map(|from| [from, (from + 1) % variables]).collect();
        Intersect { variables, edges, constraints, group_by, ..Intersect::default() }
    };
    check(&gpu, "gpu", graph, &cycle(3, vec![], vec![2]));
    check(&gpu, "gpu", graph, &cycle(4, vec![Constraint::Less(0, 2), Constraint::NotEqual(1, 3)], vec![]));
    check(&gpu, "cpu", graph, &cycle(3, vec![], vec![0, 1, 2]));
}
