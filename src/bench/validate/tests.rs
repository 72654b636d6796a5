use super::*;
use crate::storage::Series;

/// The triangle 1, 2, 3, then 3 - 4 = 5 with a weight of zero, and apart from those 8 - 9.
fn graph() -> Graph {
    directed(&[(1, 2, 1), (2, 3, 1), (1, 3, 5), (3, 4, 2), (4, 5, 0), (8, 9, 1)]).symmetrized().unwrap()
}

fn directed(edges: &[(i64, i64, i32)]) -> Graph {
    let [sources, targets, weights] = columns_of(edges);
    let ends = [sources.0, targets.0];
    let (ids, codes) = Dictionary::encode(&ends).unwrap();
    Graph::from_codes(ids, &codes[0], &codes[1], Some(&weights.0)).unwrap()
}

fn columns_of(edges: &[(i64, i64, i32)]) -> [Series; 3] {
    let edges = || edges.iter();
    [edges().map(|it| it.0).collect(), edges().map(|it| it.1).collect(), edges().map(|it| it.2).collect()]
}

const VERTICES: [i64; 7] = [1, 2, 3, 4, 5, 8, 9];

fn assert_wrong(verdict: Verdict, how: &str) {
    assert!(matches!(&verdict, Verdict::Wrong(found) if found.contains(how)), "{verdict:?} is not: {how}");
}

fn check(kernel: Kernel, columns: &[Series]) -> Verdict {
    check_on(&graph(), kernel, columns)
}

/// A search starts from 1, and that is also the sample.
fn check_on(graph: &Graph, kernel: Kernel, columns: &[Series]) -> Verdict {
    let first = graph.ids.code_of(&1i64.into()).unwrap();
    let source = kernel.has_source().then_some(first);
    let draw = Draw { sources: vec![first], is_undirected: true };
    let result = Batch::new(columns.iter().map(|series| series.0.clone()).collect());
    Validator::new(kernel, graph, &draw, &Monitor::default()).check(&result, source).unwrap()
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

#[test]
fn strong_components_follow_direction() {
    let graph = directed(&[(1, 2, 1), (2, 1, 1), (2, 3, 1), (3, 4, 1), (4, 5, 1), (5, 3, 1), (8, 9, 1)]);
    let check = |labels: [i64; 7]| {
        check_on(&graph, Kernel::StrongComponents, &[VERTICES.to_vec().into(), labels.to_vec().into()])
    };
    assert_eq!(check([1, 1, 3, 3, 3, 8, 9]), Verdict::Right { edges: 7 });
    assert_wrong(check([1, 1, 3, 3, 3, 8, 8]), "vertex 9 is not in the component of 9");
    assert_wrong(check([1, 1, 3, 4, 3, 8, 9]), "vertex 4 is not in the component of 3");
}

#[test]
fn core_numbers_are_exact() {
    assert!(passes(Kernel::CoreNumbers, &VERTICES, vec![2, 2, 2, 1, 1, 1, 1]));
    assert!(!passes(Kernel::CoreNumbers, &VERTICES, vec![2, 2, 2, 2, 1, 1, 1]));
    assert!(!passes(Kernel::CoreNumbers, &VERTICES, vec![1; 7]));
    assert!(!passes(Kernel::CoreNumbers, &VERTICES[..6], vec![2, 2, 2, 1, 1, 1]));
}

#[test]
fn betweenness_is_scaled_from_the_sample() {
    assert!(passes(Kernel::Betweenness, &VERTICES, vec![0.0, 0.0, 7.0, 3.5, 0.0, 0.0, 0.0]));
    assert!(!passes(Kernel::Betweenness, &VERTICES, vec![0.0, 0.0, 2.0, 1.0, 0.0, 0.0, 0.0]));
    assert!(!passes(Kernel::Betweenness, &VERTICES, vec![0.0, 0.01, 7.0, 3.5, 0.0, 0.0, 0.0]));
}

#[test]
fn betweenness_survives_more_paths_than_a_double_can_count() {
    let diamond = |at: i64| [(at, at + 1, 1), (at, at + 2, 1), (at + 1, at + 3, 1), (at + 2, at + 3, 1)];
    let graph = directed(&Vec::from_iter((0..1100).flat_map(|index| diamond(1 + 3 * index))));
    let code = |id: i64| graph.ids.code_of(&id.into()).unwrap();
    let draw = Draw { sources: vec![code(1)], is_undirected: false };
    let (scores, _) = betweenness::scores(&graph, &draw, &Monitor::default()).unwrap();
    assert!((scores[code(3300) as usize] - 3301.0 / 2.0).abs() < 1e-6);
}

#[test]
fn a_forest_must_span_and_be_lightest() {
    let check = |edges: &[(i64, i64, i32)]| {
        check(Kernel::SpanningForest, &columns_of(&[edges, &[(3, 4, 2), (4, 5, 0), (8, 9, 1)]].concat()))
    };
    assert_eq!(check(&[(1, 2, 1), (2, 3, 1)]), Verdict::Right { edges: 6 });
    assert_wrong(check(&[(1, 2, 1), (1, 3, 5)]), "a lighter forest");
    assert_wrong(check(&[(1, 2, 1), (1, 3, 1)]), "is not in the graph");
    assert_wrong(check(&[(1, 2, 1), (1, 2, 1)]), "closes a cycle");
    assert_wrong(check(&[(2, 1, 1), (2, 3, 1)]), "the greater id first");
    assert_wrong(check(&[(1, 2, 1), (2, 7, 1)]), "unknown");
    assert_wrong(check(&[(1, 2, 1)]), "4 edges, not 5");
}

#[test]
fn communities_must_be_named_good_and_for_leiden_connected() {
    let check = |kernel, labels: [i64; 7]| check(kernel, &[VERTICES.to_vec().into(), labels.to_vec().into()]);
    for kernel in [Kernel::Louvain, Kernel::Leiden] {
        assert_eq!(check(kernel, [1, 1, 1, 1, 5, 8, 8]), Verdict::Right { edges: 6 });
        assert_wrong(check(kernel, [1, 1, 1, 1, 5, 9, 9]), "not named by its least id");
        assert_wrong(check(kernel, [1, 1, 1, 1, 6, 8, 8]), "vertex 5 has no community");
        assert_wrong(check(kernel, VERTICES), "where 0.180 is attainable");
    }
    assert_eq!(check(Kernel::Louvain, [1, 1, 1, 1, 5, 5, 5]), Verdict::Right { edges: 6 });
    assert_wrong(check(Kernel::Leiden, [1, 1, 1, 1, 5, 5, 5]), "cut off");
}
