//! Loops and recursions of many passes, each of which touches few rows.

mod passes;

use crate::rules::support::{assert_answer, engines, graph, weighted};

#[test]
fn a_narrow_frontier_is_joined_and_a_wide_one_multiplied() {
    // A path of 20 edges leads to a hub, whose 40,000 leaves all lead to one last vertex.
    let leaves = (100..40_100i64).flat_map(|leaf| [(20, leaf), (leaf, 21)]);
    let edges: Vec<(i64, i64)> = (0..20).map(|step| (step, step + 1)).chain(leaves).collect();
    let (_, mut engine) = engines().swap_remove(1);
    engine.bind_graph(graph(&edges));
    let program = "Edge(long s, long t). Paths(int level:iter, long v, long count). Paths(0, 0, 1).
        for t in range(22) { Paths($t+1, v, $sum(n)) :- Paths($t, u, n), Edge(u, v). }
        ?- Paths(22, v, n).";
    let report = engine.run(program).unwrap();
    assert!(report.answers[0].rows::<(i32, i64, i64)>().unwrap().eq([(22, 21, 40_000)]));
    let rows = |name: &str| -> u64 {
        report.stats.operators.iter().filter(|ran| ran.name.starts_with(name)).map(|ran| ran.rows).sum()
    };
    assert!(rows("reduce") >= 20 && rows("spmv") == 40_001, "{:?}", report.stats.operators);
}

#[test]
fn large_tables_that_only_grow_get_every_addition() {
    let start = "Seen(int n). Bag(int n) multiset. Least(int key, int n). Total(int key, double n). Size(int of, int rows).
        Seen(n) :- n = $range(1, 2000).  Bag(n) :- Seen(n).
        Least(n, $min(99)) :- n = $range(0, 2000).  Total(n, $sum(1.0)) :- n = $range(0, 2000).";
    let additions = "Seen(n) :- n = $t mod 3.  Bag(n) :- n = $t mod 2, $t > 30.
        Least(key, $min(n)) :- key = $t mod 2, n = 50 - $t.  Total(key, $sum(n)) :- key = $t mod 2, n = $t + 0.5.";
    let queries = "Size(0, $inc(1)) :- Seen(_).  Size(1, $inc(1)) :- Bag(_).
        ?- Size(of, n).  ?- Least(1, n).  ?- Least(2, n).  ?- Total(0, n).";
    let expected = "0 2000; 1 2009 | 1 11 | 2 99 | 0 431.5";
    for (_, mut engine) in engines() {
        assert_answer(
            &mut engine,
            format!("{start} for t in range(41) {{ {additions} }} {queries}"),
            expected,
        );
        engine.drop_tables();
        engine.run(start).unwrap();
        for t in 0..41 {
            engine.set("t", t);
            let ran = engine.run(additions).unwrap().stats.operators;
            let is_cheap =
                |operator: &graphq::OperatorStats| operator.name.starts_with("append") || operator.rows <= 4;
            assert!(ran.iter().all(is_cheap), "{ran:?}");
            assert!(t != 20 || engine.table("Seen").unwrap().len() == 2000);
        }
        assert_answer(&mut engine, queries, expected);
    }
}

#[test]
fn longest_paths_are_right_once_the_frontier_is_put_in_order() {
    // Each vertex of a ladder is improved once for every vertex before it. A loop of no length hangs on its middle.
    let rungs = (0..600).flat_map(|vertex| [(vertex, vertex + 1, 2.0), (vertex, vertex + 2, 3.0)]);
    let edges: Vec<_> = rungs.chain([(300, 900, 1.0), (900, 300, -1.0)]).collect();
    let program = "Node(long v). Edge(long s, long t, long w). Length(long v, long d). Wrong(long v).
        Length(v, $max(d)) :- Node(v), d = 0; :- Length(u, e), Edge(u, v, w), d = e + w.
        Wrong(v) :- Length(v, d), d != 2 * v.
        ?- Wrong(v). ?- Length(900, d).";
    for (_, mut engine) in engines() {
        engine.bind_graph(weighted(&edges));
        assert_answer(&mut engine, program, "601; 900 | 900 601");
    }
}
