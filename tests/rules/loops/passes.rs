//! Loops whose passes change little: tables updated in place, and counts that are kept up.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::differential::programs;
use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::Comparison;
use crate::rules::support::{assert_answer, assert_refused, engines, graph};

fn compare(samples: &[Sample], check: fn(&mut Comparison, &str, &Sample)) {
    let mut comparison = Comparison::new();
    for (operator, program) in programs(include_str!("../programs/passes.dl")) {
        for sample in samples {
            comparison.bind(sample);
            check(&mut comparison, program, sample);
        }
        let ran = comparison.take_ran();
        assert!(ran.iter().any(|name| name.starts_with(operator)), "no {operator} among {ran:?}\n{program}");
    }
}

#[test]
fn small_changes_agree_with_the_naive_evaluator() {
    let recipes =
        [(Shape::Sparse, Ids::Small), (Shape::Undirected, Ids::Text), (Shape::Path, Ids::Beyond32Bits)];
    let samples = recipes.map(|(shape, ids)| Sample::new(shape, Weights::Whole, ids, 70, 5));
    compare(&samples, Comparison::with_naive);
}

#[test]
fn sparse_passes_over_a_larger_graph_agree_with_the_vector_operators() {
    let samples = [Shape::Sparse, Shape::Undirected]
        .map(|shape| Sample::new(shape, Weights::Whole, Ids::Small, 600, 6));
    compare(&samples, Comparison::with_vector_operators);
}

#[test]
fn a_table_that_is_overwritten_many_times_is_probed_by_either_column() {
    let program = "Name(int t:iter, int key, String name).  New(int t:iter, int key, String name).  Alike(int t, long n).
        Name(0, k, s) :- k = $range(0, 200), s = \"n\" + (k mod 7).
        for t in range(120) {
            New($t, k, s) :- i = $range(0, 3), k = ($t * 37 + i * 11) mod 230, s = \"n\" + (($t + i) mod 9).
            Name($t+1, k, s) :- New($t, k, s); :- Name($t, k, s), !New($t, k, _).
            Alike($t, $sum(n)) :- New($t, _, s), Name($t+1, n, s); :- New($t, k, _), Name($t, k, s), Name($t, j, s), n = 1000 * j.
        }
        ?- Alike(t, n).";
    let mut names: BTreeMap<i64, i64> = (0..200).map(|key| (key, key % 7)).collect();
    let pass = |t: i64| {
        let (new, old) =
            (Vec::from_iter((0..3).map(|i| ((t * 37 + i * 11) % 230, (t + i) % 9))), names.clone());
        names.extend(new.iter().copied());
        let keys = |names: &BTreeMap<i64, i64>, name| {
            names.iter().filter(|row| Some(row.1) == name).map(|row| row.0).sum::<i64>()
        };
        let sum: i64 =
            new.iter().map(|(key, name)| keys(&names, Some(name)) + 1000 * keys(&old, old.get(key))).sum();
        format!("{t} {sum}")
    };
    let expected = Vec::from_iter((0..120).map(pass)).join("; ");
    for (_, mut engine) in engines() {
        assert_answer(&mut engine, program, &expected);
        engine.drop_tables();
        let ran: BTreeSet<_> =
            engine.run(program).unwrap().stats.operators.into_iter().map(|ran| ran.name).collect();
        assert!(ran.contains("remove Name") && ran.contains("append Name"), "{ran:?}");
    }
}

#[test]
fn a_sum_that_is_added_to_in_place_overflows_only_if_its_total_does() {
    let program = |terms: &str| {
        format!(
            "Total(int key, int n).  Term(int i, int n).  {terms}
            Total(k, $sum(n)) :- k = $range(0, 100), n = -2000000000.
            for t in range(4) {{ Total(k, $sum(n)) :- Term(_, n), k = $t. }}
            ?- Total(3, n)."
        )
    };
    for (_, mut engine) in engines() {
        assert_answer(&mut engine, program("Term(0, 2000000000).  Term(1, 2000000000)."), "3 2000000000");
        engine.drop_tables();
        assert_refused(&mut engine, program("Term(0, -2000000000)."), "overflow");
    }
}

#[test]
fn one_level_of_a_search_is_looked_up_and_not_scanned_for() {
    let edges: Vec<(i64, i64)> = (0..6_000).map(|vertex| (vertex, vertex + 100)).collect();
    let program = "Edge(long a, long b).  Depth(long v, int d).  Below(long v, long n).  Top(long n).
        Depth(v, $min(d)) :- v = $range(0, 100), d = 0; :- Depth(u, e), Edge(u, v), d = e + 1.
        Here(int t:iter, long v, long n).
        Here(0, v, 1) :- Depth(v, 60).
        for t in range(60) { Here($t+1, u, $sum(m)) :- Depth(u, 59 - $t), Edge(u, v), Here($t, v, n), m = n + 1.  Below(v, $t) :- Depth(v, $t). }
        Top($sum(m)) :- Here($t, v, n), Below(v, 0), m = n + v.";
    for (backend, mut engine) in engines() {
        engine.bind_graph(graph(&edges));
        assert_answer(&mut engine, program, "11050");
        engine.drop_tables();
        let ran = engine.run(program).unwrap().stats.operators;
        let on_arrays =
            ran.iter().filter(|ran| ran.name.starts_with("vertex") && ran.name.ends_with("Below"));
        assert!(backend != "cpu" || on_arrays.map(|ran| ran.rows).sum::<u64>() < 1000, "{ran:?}");
    }
}
