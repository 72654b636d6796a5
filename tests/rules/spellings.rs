//! Users' own spellings of the graph programs reach the kernels, and give the right answers.

use std::path::Path;

use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::Comparison;

/// Runs each program of a folder under `tests/programs`.
fn reach(folder: &str, kernels: &[&str]) {
    let mut comparison = Comparison::new();
    for shape in [Shape::Dense, Shape::Undirected] {
        let sample = Sample::new(shape, Weights::Whole, Ids::Small, 16, 7);
        comparison.bind(&sample);
        for entry in Path::new("tests/programs").join(folder).read_dir().unwrap() {
            let program = std::fs::read_to_string(entry.unwrap().path()).unwrap();
            comparison.with_vector_operators(&program, &sample);
            let ran = comparison.take_ran();
            let reached = ran.iter().any(|name| kernels.iter().any(|kernel| name.starts_with(kernel)));
            assert!(reached, "no {kernels:?} among {ran:?} on {}\n{program}", sample.description);
        }
    }
}

#[test]
fn bfs() {
    reach("bfs", &["propagate (direction-optimizing BFS)"]);
}

#[test]
fn sssp() {
    reach("sssp", &["propagate"]);
}

#[test]
fn components() {
    reach("components", &["propagate (sampled union-find)"]);
}

#[test]
fn pagerank() {
    reach("pagerank", &["spmv"]);
}

#[test]
fn triangles() {
    reach("triangles", &["intersect (cliques)"]);
}

#[test]
fn k_core_and_cliques() {
    reach("other", &["spmv", "intersect (cliques)"]);
}
