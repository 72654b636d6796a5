//! Passes that cost what they change.

use super::pair::{Pair, both_ways, mesh, shapes, skewed};

#[test]
fn core_numbers_follow_only_the_edges_of_peeled_vertices() {
    let Some(mut pair) = Pair::new() else { return };
    let loops = ("self loops", both_ways(mesh(6)).into_iter().chain([(0, 0), (8, 8)]).collect());
    for shape in shapes().into_iter().chain([loops]) {
        pair.bind(shape);
        pair.agree("core-numbers").on("gpu", "spmv (incremental)");
    }
}

#[test]
fn a_count_follows_sources_that_come_and_go() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("directed", skewed().into_iter().map(|(u, v)| (v, u)).collect()));
    let ran = pair.agree(
        "Node(long v). Edge(long a, long b). On(int t:iter, long v). N(int t:iter, long v, int n). R(long v, int n).
         On(0, v) :- Node(v), v mod 3 == 0.
         for t in range(5) {
             N($t+1, v, $inc(1)) :- On($t, u), Edge(u, v).
             On($t+1, v) :- N($t+1, v, n), (v + n + $t) mod 2 == 0; :- Node(v), v == $t mod 2.
         }
         R(v, n) :- N($t, v, n).",
    );
    ran.on("gpu", "spmv (incremental)");
}

#[test]
fn a_product_reads_only_the_rows_that_few_sources_or_targets_touch() {
    let Some(mut pair) = Pair::new() else { return };
    let tables = "Edge(long a, long b, double w). Deg(long v, int d). X(long v, double x). R(long v, double x).
                  Deg(v, $inc(1)) :- Edge(v, _, _). X(v, x) :- Deg(v, d), (v + d) mod 2000 == 1999, x = d / 7.0.";
    for shape in [("mesh", both_ways(mesh(100))), ("skewed", both_ways(skewed()))] {
        for rule in [
            "R(v, $sum(y)) :- X(u, x), Edge(u, v, w), y = x * w.",
            "R(v, $min(y)) :- X(v, x), Edge(u, v, w), y = x + w * u.",
        ] {
            pair.bind(shape.clone());
            pair.agree(&[tables, rule].join(" ")).on("gpu", "spmv (sparse pull)");
        }
    }
}

#[test]
fn a_table_is_looked_up_through_a_column_of_vertices() {
    let Some(mut pair) = Pair::new() else { return };
    let rules = "Node(vertex v). Edge(vertex a, vertex b). Up(vertex v, vertex p). Deg(vertex v, int d).
        R(vertex v, vertex g, int d).
        Up(v, $min(u)) :- Edge(v, u). Deg(v, $inc(1)) :- Edge(v, _).
        R(v, g, d) :- Up(v, p), Up(p, g), Deg(g, e), d = e + 1.";
    for shape in [("directed", skewed()), ("mesh", both_ways(mesh(9)))] {
        pair.bind(shape);
        pair.agree(rules).on("gpu", "vertex (map) R");
    }
}
