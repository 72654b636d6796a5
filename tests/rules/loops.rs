//! Loops of many passes, each of which touches few rows.

use crate::support::{assert_answer, engines, graph};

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
fn tables_that_only_grow_get_every_pass() {
    let program =
        "Seen(int n). Bag(int n) multiset. Least(int key, int n). Total(int key, double n). Size(int rows).
        Seen(100).
        for t in range(41) {
            Seen(n) :- n = $t mod 3.
            Bag(n) :- n = $t mod 2, $t > 30.
            Least(key, $min(n)) :- key = $t mod 2, n = 50 - $t.
            Total(key, $sum(n)) :- key = $t mod 2, n = $t + 0.5.
        }
        Size($inc(1)) :- Bag(_).
        ?- Seen(n). ?- Size(n). ?- Least(key, n). ?- Total(key, n).";
    for (_, mut engine) in engines() {
        assert_answer(&mut engine, program, "0; 1; 2; 100 | 10 | 0 10; 1 11 | 0 430.5; 1 410.0");
    }
}
