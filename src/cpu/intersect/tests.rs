//! Every method, on every instruction set, against trying all assignments.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::cpu::fixtures::{clique, cpu, every_cpu, graph_of, no_limits, stored_as};
use crate::error::ErrorKind;
use crate::kernel::Kernels;
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::plan::Constraint::{Less, NotEqual};
use crate::plan::{Constraint, Intersect};
use crate::storage::{Dictionary, Graph};

type Edges = BTreeSet<(u32, u32)>;
type Counts = BTreeMap<Vec<i64>, i64>;

/// The ids `0..count`, in an order unrelated to the stored one.
fn shuffled_ids(random: &mut Random, count: u32) -> Arc<Dictionary> {
    let mut ids = Vec::from_iter(0..i64::from(count));
    ids.shuffle(random);
    stored_as(ids)
}

fn both_ways(edges: impl IntoIterator<Item = (u32, u32)>) -> Edges {
    edges.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect()
}

fn ascending(variables: usize) -> Vec<Constraint> {
    (1..variables).map(|variable| Less(variable - 1, variable)).collect()
}

/// Extends `bound` in every way, a variable at a time.
fn brute_force(pattern: &Intersect, graphs: &[Graph], bound: &mut Vec<u32>, counts: &mut Counts) {
    let id = |vertex: u32| graphs[0].ids.ids().value(vertex as usize).as_i64().unwrap();
    let next = bound.len();
    if next == pattern.variables {
        *counts.entry(pattern.group_by.iter().map(|&variable| id(bound[variable])).collect()).or_default() +=
            1;
        return;
    }
    let row = |graph: &Graph, vertex: u32| graph.outgoing.csr.get().unwrap().row(vertex as usize).to_vec();
    let edges = || pattern.edges.iter().zip(graphs);
    let candidates = match edges().rfind(|&(&[a, b], _)| b == next && a < next) {
        Some((&[a, _], graph)) => row(graph, bound[a]),
        None => (0..graphs[0].vertices() as u32).collect(),
    };
    for candidate in candidates {
        bound.push(candidate);
        let allows = |constraint: &Constraint| match *constraint {
            Less(a, b) => a.max(b) != next || id(bound[a]) < id(bound[b]),
            NotEqual(a, b) => a.max(b) != next || bound[a] != bound[b],
        };
        let holds = |(&[a, b], graph): (&[usize; 2], &Graph)| {
            a.max(b) != next
                || graph.outgoing.csr.get().unwrap().row(bound[a] as usize).binary_search(&bound[b]).is_ok()
        };
        if pattern.constraints.iter().all(allows) && edges().all(holds) {
            brute_force(pattern, graphs, bound, counts);
        }
        bound.pop();
    }
}

/// The counts and the method, which must not depend on the instruction set.
fn run(pattern: &Intersect, graphs: &[Graph]) -> (Counts, &'static str) {
    let on = |kernels: Kernels| {
        let ran = kernels.intersect(pattern, graphs, &no_limits()).unwrap();
        let entry = |row| {
            let mut key: Vec<i64> = ran.value.row(row).iter().map(|value| value.as_i64().unwrap()).collect();
            let count = key.pop().unwrap();
            (key, count)
        };
        let counts: Counts = (0..ran.value.rows).map(entry).collect();
        assert_eq!(counts.len(), ran.value.rows, "a key repeats in {pattern:?}");
        (counts, ran.method)
    };
    let mut outcomes: Vec<_> = every_cpu().map(on).collect();
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "instruction sets disagree on {pattern:?}");
    outcomes.remove(0)
}

fn check(pattern: &Intersect, graphs: &[Graph]) -> (Counts, &'static str) {
    let mut expected = Counts::new();
    brute_force(pattern, graphs, &mut Vec::new(), &mut expected);
    let (counts, method) = run(pattern, graphs);
    assert_eq!(counts, expected, "{pattern:?} by {method}");
    (counts, method)
}

fn on_one(pattern: &Intersect, graph: &Graph) -> Vec<Graph> {
    vec![graph.clone(); pattern.edges.len()]
}

#[test]
fn random_patterns_match_brute_force() {
    let mut methods = BTreeMap::new();
    for seed in 0..2000 {
        let random = &mut Random::seed_from_u64(seed);
        let vertices = random.random_range(0..9);
        let ids = shuffled_ids(random, vertices);
        let (symmetric, loops) = (random.random_bool(0.6), random.random_bool(0.4));
        let relations: Vec<Graph> = (0..=usize::from(random.random_bool(0.3)))
            .map(|_| {
                let pairs = (0..vertices).flat_map(|a| (0..vertices).map(move |b| (a, b)));
                let edges = pairs.filter(|(a, b)| (loops || a != b) && random.random_bool(0.55));
                graph_of(&ids, if symmetric { both_ways(edges) } else { edges.collect() })
            })
            .collect();
        let variables = [1, 2, 3, 3, 3, 4, 4, 5][random.random_range(0..8)];
        let mut pattern = clique(variables, &[], &[]);
        let any_two = |random: &mut Random| [(); 2].map(|()| random.random_range(0..variables));
        if variables == 1 || random.random_bool(0.4) {
            pattern.edges = (0..random.random_range(1..8)).map(|_| any_two(random)).collect();
        }
        pattern.edges.iter_mut().for_each(|edge| edge.shuffle(random));
        for _ in 0..random.random_range(0..4) {
            let [a, b] = any_two(random);
            pattern.constraints.push(if random.random_bool(0.5) { Less(a, b) } else { NotEqual(a, b) });
        }
        pattern.group_by = (0..variables).collect();
        pattern.group_by.shuffle(random);
        pattern.group_by.truncate([0, 0, 1, 1, 2, 3, 5][random.random_range(0..7)]);
        let pick = |_| relations[random.random_range(0..relations.len())].clone();
        let (counts, method) = check(&pattern, &Vec::from_iter(pattern.edges.iter().map(pick)));
        *methods.entry(method).or_insert(0) += usize::from(!counts.is_empty());
    }
    assert!(methods["cliques"] > 20 && methods["generic join"] > 100, "{methods:?}");
}

#[test]
fn every_symmetric_spelling_counts_cliques() {
    let random = &mut Random::seed_from_u64(1);
    let ids = shuffled_ids(random, 14);
    let pairs = (0..14).flat_map(|a| (0..a).map(move |b| (a, b)));
    let edges = both_ways(pairs.filter(|_| random.random_bool(0.75)));
    let plain = graph_of(&ids, edges.clone());
    let looped = graph_of(&ids, edges.into_iter().chain([(0, 0), (5, 5)]));
    let distinct = [NotEqual(0, 1), NotEqual(2, 0), NotEqual(1, 2)];
    for (pattern, graph, expected) in [
        (clique(3, &[], &[]), &plain, "cliques"),
        (clique(3, &[], &[]), &looped, "generic join"),
        (clique(3, &distinct, &[2]), &looped, "cliques"),
        (clique(3, &ascending(3), &[]), &looped, "cliques"),
        (clique(3, &ascending(3), &[0]), &plain, "labelled triangles"),
        (clique(3, &[Less(1, 2)], &[0]), &plain, "cliques"),
        (clique(3, &[], &[2, 0]), &plain, "edge support"),
        (clique(3, &[Less(0, 1)], &[1, 0]), &plain, "edge support"),
        (clique(3, &distinct, &[0, 1]), &looped, "edge support"),
        (clique(3, &[Less(0, 2)], &[0, 1]), &plain, "generic join"),
        (clique(4, &[Less(0, 1), Less(0, 2)], &[]), &plain, "cliques"),
        (clique(4, &[Less(1, 2), Less(2, 3)], &[0]), &plain, "cliques"),
        (clique(6, &ascending(6), &[]), &looped, "cliques"),
    ] {
        let (counts, method) = check(&pattern, &on_one(&pattern, graph));
        assert!(!counts.is_empty() && method == expected, "{pattern:?} by {method}");
    }
}

#[test]
fn a_triangle_within_a_symmetric_relation_is_found_once() {
    let mut by_labels = 0;
    for seed in 0..200 {
        let random = &mut Random::seed_from_u64(seed);
        let ids = shuffled_ids(random, 10);
        let pairs = (0..10).flat_map(|a| (0..10).map(move |b| (a, b)));
        let edges: Edges =
            pairs.filter(|(a, b)| (seed % 4 == 0 || a != b) && random.random_bool(0.4)).collect();
        let some = edges.iter().copied().filter(|_| random.random_bool(0.7)).collect();
        let relations = [both_ways(edges.clone()), edges, some].map(|edges| graph_of(&ids, edges));
        let constraints = [Less(0, 1), Less(2, 1), NotEqual(0, 1), NotEqual(2, 0), NotEqual(1, 2)];
        let constraints = Vec::from_iter(constraints.into_iter().filter(|_| random.random_bool(0.5)));
        let mut pattern = clique(3, &constraints, [&[][..], &[0], &[2]][seed as usize % 3]);
        pattern.edges.extend(random.random_bool(0.3).then_some([2, 1]));
        let mut graphs =
            Vec::from_iter(pattern.edges.iter().map(|_| relations[random.random_range(0..3)].clone()));
        graphs[random.random_range(0..3)] = relations[0].clone();
        let (counts, method) = check(&pattern, &graphs);
        by_labels += usize::from(method == "labelled triangles" && !counts.is_empty());
    }
    assert!(by_labels > 100, "{by_labels}");
}

/// Rows of several lines, bitmap heads with tails, hubs that span tasks, and both stored orders.
#[test]
fn skewed_graphs_agree_between_methods() {
    const VERTICES: u32 = 1500;
    for hubs_last in [false, true] {
        let random = &mut Random::seed_from_u64(2);
        let ids = shuffled_ids(random, VERTICES);
        let mut skewed = || (random.random::<f64>().powi(3) * f64::from(VERTICES)) as u32;
        let edges = (0..7000).map(|_| (skewed(), skewed())).filter(|(a, b)| a != b);
        let place = |vertex| if hubs_last { VERTICES - 1 - vertex } else { vertex };
        let graph = graph_of(&ids, both_ways(edges.map(|(a, b)| (place(a), place(b)))));
        let by_vertex = clique(3, &[Less(1, 2)], &[0]);
        let (triangles, _) = check(&by_vertex, &on_one(&by_vertex, &graph));
        let by_side = clique(3, &[Less(0, 1)], &[0, 1]);
        assert_eq!(check(&by_side, &on_one(&by_side, &graph)).1, "edge support");
        let total = |pattern: Intersect| run(&pattern, &on_one(&pattern, &graph)).0.values().sum::<i64>();
        for key in [&[][..], &[1], &[0, 2], &[2, 1, 0]] {
            assert_eq!(total(clique(3, &ascending(3), key)) * 3, triangles.values().sum::<i64>());
        }
        assert_eq!(total(clique(4, &ascending(4), &[])), total(clique(4, &ascending(4), &[0, 3])));
    }
}

#[test]
fn a_neighbourhood_may_span_several_lines() {
    // The last two vertices each have 570 lower neighbours, on a thick ring.
    const RING: u32 = 700;
    let ids = shuffled_ids(&mut Random::seed_from_u64(3), RING + 2);
    let ring = (0..RING).flat_map(|a| (1..=64).map(move |step| (a, (a + step) % RING)));
    let spokes = (0..RING).flat_map(|a| [(a, RING), (a, RING + 1)]).take(2 * 570);
    let graph = graph_of(&ids, both_ways(ring.chain(spokes).chain([(RING, RING + 1)])));
    let counts = |group_by| {
        let pattern = clique(3, &[], group_by);
        run(&pattern, &on_one(&pattern, &graph)).0.values().sum::<i64>() / 6
    };
    let edges_under_spokes: i64 = (1..=64).map(|step| 570 - step).sum();
    let expected = 700 * (64 * 63 / 2) + 2 * edges_under_spokes + 570;
    assert_eq!((counts(&[]), counts(&[0])), (expected, expected));
}

#[test]
fn a_graph_of_low_degree_is_read_in_place() {
    const SIDE: u32 = 40;
    let random = &mut Random::seed_from_u64(4);
    let ids = shuffled_ids(random, SIDE * SIDE);
    let steps = (0..SIDE * SIDE).flat_map(|a| [0, 1, 2, SIDE - 1, SIDE, SIDE + 1].map(|step| (a, a + step)));
    let graph = graph_of(&ids, both_ways(steps.filter(|&(_, b)| b < SIDE * SIDE && random.random_bool(0.6))));
    assert!(super::low_degree::suits(&graph) && graph.facts.max_degree > 8);
    for key in [&[][..], &[0]] {
        let pattern = clique(3, &[Less(1, 2), NotEqual(0, 1), NotEqual(0, 2)], key);
        assert_eq!(check(&pattern, &on_one(&pattern, &graph)).1, "cliques");
    }
}

#[test]
fn a_listing_obeys_the_memory_limit() {
    let ids = shuffled_ids(&mut Random::seed_from_u64(5), 40);
    let graph = graph_of(&ids, both_ways((0..40).flat_map(|a| (0..a).map(move |b| (a, b)))));
    let pattern = clique(3, &[], &[0, 1, 2]);
    let outcome =
        cpu().intersect(&pattern, &on_one(&pattern, &graph), &Limits::new(Monitor::default(), Some(100_000)));
    assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::Memory));
}
