//! Cases where a fast method is tempted to give another answer than the rules define.

use graphq::algorithms::{BFS, COMPONENTS, PAGERANK, SSSP};
use graphq::{Engine, Graph};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::rules::support::{assert_answer, assert_refused, engines, graph, weighted};

fn on_every_back_end(graph: Graph, check: impl Fn(&mut Engine)) {
    for (backend, mut engine) in engines() {
        println!("on {backend}");
        engine.bind_graph(graph.clone());
        engine.set("source", 0);
        check(&mut engine);
    }
}

const INT_PATHS: &str = "Edge(int a, int b, int w). Far(int v, int d).
    Far(v, $min(d)) :- v = $source, d = 0; :- Far(u, e), Edge(u, v, w), d = e + w.";

#[test]
fn overflow_is_judged_on_final_values() {
    // The first distance found for vertex 1 overflows on the way to 4, but its final one does not.
    let edges = [(0, 1, 2e9), (0, 2, 1.0), (2, 3, 1.0), (3, 1, 1.0), (1, 4, 2e9)];
    on_every_back_end(weighted(&edges), |engine| {
        assert_answer(engine, INT_PATHS, "0 0; 1 3; 2 1; 3 2; 4 2000000003")
    });
}

#[test]
fn a_distance_that_overflows_is_an_error() {
    on_every_back_end(weighted(&[(0, 1, 2e9), (1, 2, 2e9)]), |engine| {
        assert_refused(engine, INT_PATHS, "overflow")
    });
}

#[test]
fn a_sum_overflows_only_if_its_total_does() {
    let sum = "Edge(int a, int b, int w). Net(int v, int w). Net(v, $sum(w)) :- Edge(_, v, w).";
    on_every_back_end(weighted(&[(0, 9, 2e9), (1, 9, 2e9), (2, 9, -2e9)]), |engine| {
        assert_answer(engine, sum, "9 2000000000")
    });
    on_every_back_end(weighted(&[(0, 9, 2e9), (1, 9, 2e9)]), |engine| {
        assert_refused(engine, sum, "overflow")
    });
}

#[test]
fn whole_weights_are_added_exactly_beyond_32_bits() {
    let edges = [(0, 1, 2e9), (1, 2, 2e9), (2, 3, 2e9), (3, 4, 1.0)];
    let expected = "0 0.0; 1 2000000000.0; 2 4000000000.0; 3 6000000000.0; 4 6000000001.0";
    on_every_back_end(weighted(&edges), |engine| assert_answer(engine, SSSP, expected));
}

#[test]
fn a_negative_cycle_is_an_error_only_where_it_is_reached() {
    let edges = [(0, 1, 1.0), (2, 3, 1.0), (3, 2, -1.5), (3, 1, 1.0)];
    on_every_back_end(weighted(&edges), |engine| {
        assert_answer(engine, SSSP, "0 0.0; 1 1.0");
        engine.set("source", 2);
        assert_refused(engine, SSSP, "Distance");
    });
}

#[test]
fn a_long_path_is_ordinary_input() {
    let edges: Vec<(i64, i64)> = (0..3000).map(|vertex| (vertex, vertex + 1)).collect();
    on_every_back_end(graph(&edges), |engine| {
        engine.run(BFS).unwrap();
        assert_answer(engine, "?- Depth(3000, d).", "3000 3000");
    });
}

#[test]
fn a_float_sum_into_a_hub_stays_accurate() {
    let leaves = 100_000;
    let edges: Vec<(i64, i64)> = (1..=leaves).map(|leaf| (leaf, 0)).collect();
    on_every_back_end(graph(&edges), |engine| {
        engine.set("iterations", 1);
        engine.run(PAGERANK).unwrap();
        let answers = engine.run("?- Rank(0, r).").unwrap().answers;
        let (_, rank) = answers[0].rows::<(i64, f64)>().unwrap().next().unwrap();
        let start = 1.0 / (leaves + 1) as f64;
        let expected = (0.15 + 0.85 * start) * start + 0.85 * start * leaves as f64;
        assert!((rank / expected - 1.0).abs() < 1e-5, "{rank} is not {expected}");
    });
}

#[test]
fn string_ids_compare_as_text() {
    on_every_back_end(graph(&[("9", "10"), ("10", "x"), ("é", "z")]), |engine| {
        assert_answer(engine, COMPONENTS, "10 10; 9 10; x 10; z z; é z");
    });
}

#[test]
fn propagated_text_need_not_be_an_id() {
    let labels = |offer: &str| {
        format!(
            "Edge(String a, String b). Label(String v, String label).
             Label(v, $max(l)) :- Edge(v, \"b\"), l = v; :- Label(u, old), Edge(u, v), l = {offer}."
        )
    };
    on_every_back_end(graph(&[("a", "b"), ("b", "c")]), |engine| {
        for (offer, expected) in [("old + v", "a a; b ab; c abc"), ("$max(old, u)", "a a; b a; c b")] {
            engine.drop_tables();
            assert_answer(engine, labels(offer), expected);
        }
    });
}

#[test]
fn a_parameter_cannot_be_nan() {
    on_every_back_end(graph(&[(0, 1)]), |engine| {
        engine.set("damping", f32::NAN);
        assert_refused(engine, PAGERANK, "cannot hold `NaN`");
    });
}

#[test]
fn a_chain_of_comparisons_loses_no_match() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut draw = |_| [8, 8, 600].map(|count| random.random_range(0..count));
    let mut calls: Vec<[i32; 3]> = (0..1500).map(&mut draw).collect();
    calls.sort_unstable();
    calls.dedup();
    for (comparison, least_gap) in [("<", 1), ("<=", 0)] {
        let after = |last: [i32; 3], first: [i32; 3]| {
            calls.iter().filter(move |next| {
                next[0] == last[1] && (last[2] + least_gap..=first[2] + 9).contains(&next[2])
            })
        };
        let relays = |&first| after(first, first).flat_map(move |&second| after(second, first)).count();
        let expected: usize = calls.iter().map(relays).sum();
        for (_, mut engine) in engines() {
            let names = |end: usize| calls.iter().map(|call| format!("line {}", call[end])).collect();
            let times = Vec::from_iter(calls.iter().map(|call| call[2]));
            engine.run("Call(String from, String to, int at).").unwrap();
            engine.load("Call", [names(0), names(1), times.into()]).unwrap();
            let program = format!(
                "Relays(long n).
                 Relays($inc(1)) :- Call(_, b, s), Call(b, c, t), Call(c, _, u),
                                    s {comparison} t, t {comparison} u, s + 9 >= u.
                 ?- Relays(n)."
            );
            assert_answer(&mut engine, program, &expected.to_string());
        }
    }
}
