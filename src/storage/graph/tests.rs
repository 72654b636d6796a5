use std::collections::BTreeMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::monitor::Monitor;
use crate::storage::{Buffer, Column, Strings, Type, Value, Workspace};

type Edge = (Value, Value, Value);

fn longs(items: impl IntoIterator<Item = i64>) -> Column {
    Column::Long(items.into_iter().collect())
}

/// The edges of a side in stored order, which must be sorted.
fn listed(graph: &Graph) -> Vec<Edge> {
    let csr = graph.outgoing.csr.get().unwrap();
    let all = 0..csr.neighbors.len();
    let weights = graph.outgoing.weights.get().unwrap().column(all.clone(), &Type::Double);
    let rows = csr.rows_of(all.clone());
    assert!(all.clone().map(|at| (rows[at], csr.neighbors[at], weights.value(at))).is_sorted());
    let id = |code: u32| graph.ids.ids().value(code as usize);
    sorted(all.map(|at| (id(rows[at]), id(csr.neighbors[at]), weights.value(at))))
}

fn sorted(edges: impl IntoIterator<Item = Edge>) -> Vec<Edge> {
    let mut edges: Vec<_> = edges.into_iter().collect();
    edges.sort();
    edges
}

fn reversed(edges: &[Edge]) -> Vec<Edge> {
    sorted(edges.iter().cloned().map(|(source, target, weight)| (target, source, weight)))
}

fn distinct(edges: impl IntoIterator<Item = Edge>) -> Vec<Edge> {
    let mut edges = sorted(edges);
    edges.dedup();
    edges
}

/// Skewed ids, some negative and some far apart, with weights that are multiples of `step`.
fn random_columns(seed: u64, edges: usize, vertices: i64, step: f64) -> [Column; 3] {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut id = || match random.random_range(0..vertices) >> random.random_range(0..8) {
        id if id % 7 == 3 => (id - vertices / 2) << 33,
        id => id,
    };
    let (sources, targets) = (longs((0..edges).map(|_| id())), longs((0..edges).map(|_| id())));
    let weights = (0..edges).map(|_| step * f64::from(random.random_range(1..4))).collect();
    [sources, targets, Column::Double(weights)]
}

fn rows_of([sources, targets, weights]: &[Column; 3]) -> Vec<Edge> {
    sorted((0..sources.len()).map(|row| (sources.value(row), targets.value(row), weights.value(row))))
}

fn graph_of([sources, targets, weights]: &[Column; 3]) -> Graph {
    let (ids, codes) = Dictionary::encode(&[sources.clone(), targets.clone()]).unwrap();
    Graph::from_codes(ids, &codes[0], &codes[1], Some(weights)).unwrap()
}

#[test]
fn derived_graphs_hold_the_right_edges() {
    use WeightKind::*;
    for (step, kind) in [(1.0, U8), (300.0, U16), (-1.0, I32), (1e12, I64), (0.5, F32), (-0.1, F64)] {
        let columns = random_columns(1, 1500, 200, step);
        let (graph, edges) = (graph_of(&columns), rows_of(&columns));
        assert_eq!(graph.outgoing.weights.get().unwrap().kind(), kind);
        assert_eq!(listed(&graph), edges);
        assert_eq!(listed(&graph.transposed()), reversed(&edges));
        let pairs = distinct(edges.iter().cloned().map(|(source, target, _)| (source, target, 1.0.into())));
        assert_eq!(listed(&graph.without_weights().unwrap()), pairs);
        assert_eq!(listed(&graph.symmetrized().unwrap()), distinct([reversed(&edges), edges].concat()));
        let holds = [Type::Int, Type::Long, Type::Float].map(|ty| graph.holds_weights_as(&ty).unwrap());
        assert_eq!(holds, [kind.is_integer() && kind != I64, kind.is_integer(), !matches!(kind, I64 | F64)]);
    }
}

#[test]
fn facts_are_exact() {
    let facts = |sources: &[i64], targets: &[i64], weights: &[i64]| {
        graph_of(&[sources, targets, weights].map(|items| longs(items.iter().copied()))).facts
    };
    assert!(facts(&[], &[], &[]).symmetric);
    assert!(facts(&[1, 2, 3], &[2, 1, 3], &[5, 5, 6]).symmetric);
    assert!(!facts(&[1, 2], &[2, 1], &[5, 6]).symmetric);
    assert!(!facts(&[1, 2, 3], &[2, 3, 1], &[1, 1, 1]).symmetric);
    let star = Facts {
        entries: 4,
        symmetric: false,
        self_loops: true,
        parallel_edges: true,
        weight_range: (-2.0, 7.0),
        whole_weights: true,
        max_degree: 4,
    };
    assert_eq!(facts(&[1, 2, 2, 9], &[9, 9, 9, 9], &[7, 0, 0, -2]), star);
}

#[test]
fn dictionaries_find_ids_by_search_and_by_index() {
    let names: Strings = (0..100).map(|number| format!("user/{}", number * 37 % 100)).collect();
    for ids in [longs((0..100).map(|number| (number - 50) << 20)), Column::String(names)] {
        let (dictionary, codes) = Dictionary::encode(&[ids.slice(0..90)]).unwrap();
        assert!(dictionary.ascending().iter().map(|&code| dictionary.ids().value(code as usize)).is_sorted());
        assert_eq!(dictionary.code_of(&ids.value(7)), Some(codes[0][7]));
        assert_eq!(dictionary.code_of(&ids.value(95)), None);
        assert_eq!(*dictionary.find(&ids), [&codes[0][..], &[Dictionary::MISSING; 10]].concat());
    }
}

fn build(columns: &[Column; 3], budget: u64, undirected: bool, duplicates: Duplicates) -> Built {
    let workspace = Workspace::new(budget, 0, std::env::temp_dir(), Monitor::default());
    let mut builder = GraphBuilder::new(Arc::new(workspace), undirected, duplicates);
    for start in (0..columns[0].len()).step_by(1000) {
        let [sources, targets, weights] = columns.each_ref().map(|column| column.slice(start..start + 1000));
        builder.add_edges(EdgeBatch::new(sources, targets, Some(&weights)).unwrap()).unwrap();
    }
    builder.finish(None).unwrap()
}

#[test]
fn a_tight_budget_changes_nothing() {
    for (step, undirected) in [(1.0, true), (0.25, false)] {
        let columns = random_columns(2, 20_000, 3000, step);
        let edges = rows_of(&columns);
        let expected = distinct(if undirected { [reversed(&edges), edges].concat() } else { edges });
        for budget in [u64::MAX, 150_000] {
            let graph = build(&columns, budget, undirected, Duplicates::Merge).graph;
            assert_eq!(listed(&graph), expected);
            assert_eq!(listed(&graph.transposed()), reversed(&expected));
        }
    }
}

#[test]
fn every_repeat_is_counted_under_any_budget() {
    let columns = random_columns(4, 20_000, 60, 1.0);
    let runs_under = |budget| {
        let graph = build(&columns, budget, false, Duplicates::Count).graph;
        let types = columns.each_ref().map(Column::ty);
        let repeats: [Column; 3] = graph.repeated_rows(&types).unwrap().columns.try_into().unwrap();
        assert_eq!(sorted([listed(&graph), rows_of(&repeats)].concat()), rows_of(&columns));
        graph.repeats.runs().unwrap().to_vec()
    };
    assert!(!runs_under(u64::MAX).is_empty() && runs_under(u64::MAX) == runs_under(400_000));
}

#[test]
fn buckets_stay_within_the_rows_that_their_entries_tell_apart() {
    let (ids, _) = Dictionary::encode(&[longs(0..140_000)]).unwrap();
    let (sources, targets): (Vec<u32>, Vec<u32>) =
        (0..2000).map(|at| (at * 7919 % 140_000, at * 104_729 % 140_000)).unzip();
    let ends = |codes: &[u32]| ids.ids().take(codes);
    for weight in [1.0, 2.0, 0.5] {
        let weights = Column::repeat(&weight.into(), sources.len());
        let graph = Graph::from_codes(ids.clone(), &sources, &targets, Some(&weights)).unwrap();
        assert_eq!(listed(&graph), rows_of(&[ends(&sources), ends(&targets), weights]));
    }
}

#[test]
fn summing_leaves_one_edge_of_the_total_weight() {
    let columns = random_columns(3, 3000, 40, 100.0);
    let mut totals = BTreeMap::new();
    for (source, target, weight) in rows_of(&columns) {
        *totals.entry((source, target)).or_insert(0.0) += weight.as_f64().unwrap();
    }
    let Built { graph, tally, .. } = build(&columns, u64::MAX, false, Duplicates::Sum);
    assert_eq!((tally.pairs, tally.merged), (totals.len() as u64, 3000 - totals.len() as u64));
    assert_eq!(listed(&graph), sorted(totals.into_iter().map(|((a, b), total)| (a, b, total.into()))));
}

#[test]
fn one_name_makes_every_id_text() {
    let (ids, codes) =
        Dictionary::encode(&[longs([7, -1]), Column::String(["x", "7"].iter().collect())]).unwrap();
    assert_eq!((ids.len(), codes[0][0]), (3, codes[1][1]));
    assert_eq!(ids.code_of(&"-1".into()), Some(codes[0][1]));
}

#[test]
fn offsets_go_beyond_32_bits() {
    let mut writer = build::OffsetsWriter::new(3, 1 << 33, &Workspace::unbounded()).unwrap();
    writer.append(&[3 << 30, 3 << 30, 2]).unwrap();
    let csr = Csr { rows: writer.finish().unwrap(), neighbors: Buffer::default() };
    assert_eq!(csr.rows.range(2), 6 << 30..(6 << 30) + 2);
    assert_eq!(csr.rows_of((6 << 30) - 1..(6 << 30) + 2), [1, 2, 2]);
}
