//! The bundled programs whose answers the naive evaluator cannot vouch for.

use std::collections::{BTreeMap, BTreeSet};

use graphq::algorithms::*;
use graphq::{Engine, ExplainOptions, Graph, Program, ReadOptions, Series};

use crate::rules::graphs::{Ids, Sample, Shape, Weights, small_samples};
use crate::rules::naive::{Datum, Naive};
use crate::rules::oracle::{Comparison, rows};
use crate::rules::support::{assert_answer, assert_refused, engines, graph, weighted};

#[test]
fn paths_form_a_tree_of_shortest_paths() {
    let mut comparison = Comparison::new();
    for sample in small_samples(2).into_iter().filter(|sample| !sample.vertices.is_empty()) {
        comparison.bind(&sample);
        let source = &sample.vertices[0];
        let mut naive = Naive::new(&sample.vertices, &sample.edges);
        naive.set("source", source.clone());
        let distances = naive.run(SSSP.text).ok().map(|tables| tables["Distance"].clone());
        for (backend, table) in comparison.results(PATHS.text, &sample) {
            println!("{backend} on {}", sample.description);
            let paths = table.as_ref().map(rows);
            assert_eq!(
                paths.as_ref().map(|paths| paths.iter().map(|row| row[..2].to_vec()).collect()),
                distances
            );
            let tree: BTreeMap<_, _> =
                paths.iter().flatten().map(|row| (&row[0], (row[1].real(), &row[2]))).collect();
            for (&vertex, &(distance, parent)) in &tree {
                let edge = vec![parent.clone(), vertex.clone(), Datum::Real(distance - tree[parent].0)];
                assert!(if vertex == source { parent == source } else { sample.edges.contains(&edge) });
                assert_eq!((0..tree.len()).fold(vertex, |below, _| tree[below].1), source);
            }
        }
    }
}

#[test]
fn a_route_is_listed_in_order() {
    for (_, mut engine) in engines() {
        engine.bind_graph(weighted(&[
            (9, 5, 1.0),
            (5, 7, 0.0),
            (7, 5, 0.0),
            (7, 1, 2.0),
            (9, 1, 4.0),
            (3, 9, 1.0),
        ]));
        engine.set("source", 9);
        engine.set("target", 1);
        engine.run(ROUTE).unwrap();
        let steps: Vec<(i32, i64, f64)> = engine.table("Route").unwrap().rows().unwrap().collect();
        assert_eq!(steps, [(0, 9, 0.0), (1, 5, 1.0), (2, 7, 1.0), (3, 1, 3.0)]);
        engine.set("target", 9);
        assert_answer(&mut engine, ROUTE, "0 9 0.0");
        engine.set("target", 3);
        assert_answer(&mut engine, ROUTE, "");
    }
}

#[test]
fn a_search_takes_several_sources() {
    for (_, mut engine) in engines() {
        engine.bind_graph(graph(&[("a", "b"), ("b", "c"), ("c", "a,c"), ("d", "a")]));
        for (sources, depths) in [("a,b", "a 0; a,c 2; b 0; c 1"), ("a,c", "a,c 0"), ("c,c", "a,c 1; c 0")] {
            engine.set_text("source", sources);
            assert_answer(&mut engine, BFS, depths);
        }
        engine.set_text("source", "a,z");
        assert_refused(&mut engine, BFS, "the graph has no vertex `z`");
        let given = "T(String a, String b). T(\"a\", \"b\"). use bfs(Edge = T).";
        assert_refused(&mut engine, given, "the given graph has no vertex z");
    }
}

#[test]
fn an_undirected_graph_counts_each_path_once() {
    let (sources, targets) = (Series::from(vec![1, 2, 2, 3]), Series::from(vec![2, 1, 3, 2]));
    let mut engine = Engine::new();
    for (is_undirected, scores) in [(false, "1 0; 2 2; 3 0"), (true, "1 0; 2 1; 3 0")] {
        let options = ReadOptions::default().with_undirected(is_undirected);
        engine
            .bind_graph(Graph::from_edges(&sources, &targets, None, &options, &Default::default()).unwrap());
        let rounded = "T(vertex v, long n). T(v, n) :- Betweenness(v, x), n = $Math.round(x).";
        assert_answer(&mut engine, format!("use betweenness. {rounded}"), scores);
        let one_way = "L(vertex a, vertex b). Edge(vertex a, vertex b). L(a, b) :- Edge(a, b), a < b.";
        assert_answer(
            &mut engine,
            format!("{one_way} use betweenness(Edge = L). {rounded}"),
            "1 0; 2 1; 3 0",
        );
    }
}

#[test]
fn searches_that_are_joined_each_run_once() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[(1, 2), (2, 3)]));
    let program = "Node(vertex v). Edge(vertex a, vertex b). A(vertex v, int n). B(vertex v, int n). T(vertex v, int n).
        A(v, $max(n)) :- Node(v), n = 0; :- A(u, m), Edge(u, v), n = m + 1.
        B(u, $max(n)) :- Node(u), n = 0; :- B(v, m), Edge(u, v), n = m + 1.
        T(v, a + b) :- A(v, a), B(v, b).";
    let report = engine.run(Program::from(program).keeping_result()).unwrap();
    assert!(!report.stats.to_json().contains("fixpoint"), "{}", report.stats.to_json());
}

#[test]
fn strong_components_are_the_vertices_that_reach_each_other() {
    let definition =
        "Node(vertex v). Edge(vertex a, vertex b). Reach(vertex a, vertex b). Least(vertex v, vertex c).
        Reach(v, v) :- Node(v).
        Reach(a, c) :- Reach(a, b), Edge(b, c).
        Least(a, $min(b)) :- Reach(a, b), Reach(b, a).";
    let mut engine = Engine::new();
    for seed in 0..4 {
        engine.bind_graph(Sample::new(Shape::Sparse, Weights::Absent, Ids::Small, 40, seed).graph());
        engine.drop_tables();
        engine.run(definition).unwrap();
        engine.run(STRONG_COMPONENTS).unwrap();
        assert_eq!(rows(&engine.table("Component").unwrap()), rows(&engine.table("Least").unwrap()));
    }
}

/// Points named 0, 1, .., as a row for each coordinate.
fn features(points: &[[f64; 2]]) -> [Series; 3] {
    let ids = (0..points.len()).flat_map(|id| [id.to_string(), id.to_string()]).collect();
    [ids, points.iter().flat_map(|_| ["x", "y"]).collect(), points.iter().flatten().copied().collect()]
}

#[test]
fn kmeans_separates_distant_groups() {
    let points =
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [20.0, 20.0], [21.0, 19.0], [-9.0, 15.0], [-10.0, 14.0]];
    let program = Program::from(KMEANS).with_input("Point", features(&points));
    assert_answer(&mut Engine::new(), program, "0 0; 1 0; 2 0; 3 1; 4 1; 5 2; 6 2");
}

#[test]
fn logistic_regression_matches_plain_gradient_descent() {
    let (points, labels) =
        ([[0.5, 1.0], [1.5, -1.0], [-1.0, 0.5], [-0.5, -2.0], [0.2, 0.1]], [1, 1, 0, 0, 0]);
    let mut expected = [0.0_f64; 3];
    for _ in 0..10 {
        let before = expected;
        for ([x, y], label) in points.into_iter().zip(labels) {
            let miss = f64::from(label) - 1.0 / (1.0 + (-before[0] - before[1] * x - before[2] * y).exp());
            expected
                .iter_mut()
                .zip([1.0, x, y])
                .for_each(|(weight, input)| *weight += 0.5 * miss * input / 5.0);
        }
    }
    let mut engine = Engine::new();
    engine.set("iterations", 10);
    let labelled = [["0", "1", "2", "3", "4"].into_iter().collect(), labels.into_iter().collect()];
    let program = Program::from(LOGISTIC_REGRESSION).with_input("Sample", features(&points));
    engine.run(program.with_input("Label", labelled)).unwrap();
    let weights = rows(&engine.table("Weight").unwrap());
    assert_eq!(weights.len(), 3);
    weights.iter().zip(expected).for_each(|(row, weight)| assert!((row[1].real() - weight).abs() < 1e-12));
}

#[test]
fn collaborative_filtering_fits_opposite_tastes() {
    let rating = |user: i64, item: i64| if (user + item) % 2 == 0 { 5.0 } else { 1.0 };
    let ratings: Vec<_> =
        (0..4).flat_map(|user| (10..14).map(move |item| (user, item, rating(user, item)))).collect();
    let mut engine = Engine::new();
    engine.bind_graph(weighted(&ratings));
    engine.set("iterations", 60);
    engine.run(COLLABORATIVE_FILTERING).unwrap();
    let factors = engine.table("Factor").unwrap().rows::<(i64, i32, f64)>().unwrap();
    let factors: BTreeMap<_, _> = factors.map(|(vertex, factor, value)| ((vertex, factor), value)).collect();
    for (user, item, rating) in ratings {
        let predicted: f64 = (0..8).map(|factor| factors[&(user, factor)] * factors[&(item, factor)]).sum();
        assert!((predicted - rating).abs() < 0.5, "{predicted} for {rating}");
    }
}

#[test]
fn the_manual_lists_every_program() {
    let listed: BTreeSet<&str> = include_str!("../../docs/algorithms.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split("` |").next())
        .flat_map(|names| names.split("`, `"))
        .collect();
    assert_eq!(listed, ALL.iter().map(|algorithm| algorithm.name).collect());
}

#[test]
fn a_table_at_both_ends_of_an_edge_is_computed_once() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[(1, 2), (2, 3), (3, 1), (3, 4)]));
    let options = ExplainOptions::default().with_analyze(true);
    let compiled = engine.compile(BICONNECTED_COMPONENTS).unwrap();
    let plan = engine.explain(&compiled, options).unwrap().to_string();
    assert!(plan.contains("ran propagate") && !plan.contains(" times"), "{plan}");
}

#[test]
fn the_default_back_end_has_the_methods_of_the_cpu() {
    let mut engine = Engine::new();
    engine
        .bind_graph(graph(&Vec::from_iter((0..200).flat_map(|vertex| [(vertex, vertex + 1), (vertex, 7)]))));
    for (algorithm, method) in [(CORE_NUMBERS, "spmv (incremental)"), (BRIDGES, "propagate (by counting)")] {
        let ran = engine.run(algorithm).unwrap().stats.to_json();
        assert!(ran.contains(method), "{ran}");
    }
}
