use super::*;
use crate::storage::Series;

/// The triangle 1, 2, 3, then 3 - 4 = 5 with a weight of zero, and apart from those 8 - 9.
fn graph() -> Graph {
    let ends = [Series::from(vec![1i64, 2, 1, 3, 4, 8]).0, Series::from(vec![2i64, 3, 3, 4, 5, 9]).0];
    let (ids, codes) = Dictionary::encode(&ends).unwrap();
    let weights = Series::from(vec![1, 1, 5, 2, 0, 1]).0;
    Graph::from_codes(ids, &codes[0], &codes[1], Some(&weights)).unwrap().symmetrized().unwrap()
}

fn check(kernel: Kernel, columns: &[Series]) -> Verdict {
    let graph = graph();
    let source = graph.ids.code_of(&1i64.into()).filter(|_| kernel.has_source());
    let result = Batch::new(columns.iter().map(|series| series.0.clone()).collect());
    Validator::new(kernel, &graph, &Monitor::default()).check(&result, source).unwrap()
}

fn passes(kernel: Kernel, vertices: &[i64], values: impl Into<Series>) -> bool {
    matches!(check(kernel, &[vertices.to_vec().into(), values.into()]), Verdict::Right { .. })
}

#[test]
fn depths_must_be_exact_and_complete() {
    let reached = Series::from(vec![1i64, 2, 3, 4, 5]);
    assert_eq!(check(Kernel::Bfs, &[reached, vec![0, 1, 1, 2, 3].into()]), Verdict::Right { edges: 5 });
    assert!(!passes(Kernel::Bfs, &[1, 2, 3, 4, 5], vec![0, 1, 2, 3, 4]));
    assert!(!passes(Kernel::Bfs, &[1, 2, 3, 4], vec![0, 1, 1, 2]));
    assert!(!passes(Kernel::Bfs, &[1, 2, 3, 4, 5, 8], vec![0, 1, 1, 2, 3, 4]));
    assert!(!passes(Kernel::Bfs, &[1, 2, 3, 4, 5, 5], vec![0, 1, 1, 2, 3, 3]));
}

#[test]
fn distances_may_not_rest_on_a_cycle_of_zero_weight() {
    assert!(passes(Kernel::Sssp, &[1, 2, 3, 4, 5], vec![0.0, 1.0, 2.0, 4.0, 4.0]));
    assert!(!passes(Kernel::Sssp, &[1, 2, 3, 4, 5], vec![0.0, 1.0, 2.0, 3.0, 3.0]));
}

#[test]
fn components_may_be_neither_joined_nor_split() {
    let passes = |labels: [i64; 7]| passes(Kernel::Components, &[1, 2, 3, 4, 5, 8, 9], labels.to_vec());
    assert!(passes([1, 1, 1, 1, 1, 8, 8]));
    assert!(!passes([1; 7]) && !passes([1, 1, 1, 4, 4, 8, 8]) && !passes([1, 1, 1, 1, 1, 9, 9]));
}

#[test]
fn ranks_and_counts_are_compared() {
    let ranks = pagerank::ranks(&graph(), &Monitor::default()).unwrap();
    assert!((ranks.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    assert!(!passes(Kernel::PageRank, &[1, 2, 3, 4, 5, 8, 9], vec![1.0f32 / 7.0; 7]));
    assert_eq!(check(Kernel::Triangles, &[vec![1i64].into()]), Verdict::Right { edges: 6 });
    assert_eq!(
        check(Kernel::Triangles, &[vec![2i64].into()]),
        Verdict::Wrong("the count is 2, not 1".into())
    );
}
