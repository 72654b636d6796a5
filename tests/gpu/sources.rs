//! Many sources.

use super::pair::{Pair, both_ways, mesh, path, shapes, skewed};

const DEPTHS: &str =
    "Node(vertex v). Edge(vertex a, vertex b). Source(vertex s). D(vertex s, vertex v, int d).
    D(s, v, $min(d)) :- Source(s), v = s, d = 0; :- D(s, u, e), Edge(u, v), d = e + 1.";

#[test]
fn betweenness_stays_on_the_device_from_the_search_to_the_sum() {
    let Some(mut pair) = Pair::new() else { return };
    pair.set("samples", "3");
    for shape in shapes() {
        pair.bind(shape);
        pair.agree("betweenness")
            .on("gpu", "source by source")
            .on("gpu", "(row by row) Onward")
            .on("gpu", "reduce (row by row)");
    }
    pair.bind_named("text", &both_ways(mesh(5)), |id| format!("v{id}"));
    pair.agree("betweenness").on("gpu", "source by source").on("gpu", "reduce (row by row)");
    pair.agree("weighted-betweenness").on("gpu", "source by source").on("gpu", "reduce (row by row)");
    pair.agree("edge-betweenness").on("gpu", "source by source");
}

#[test]
fn betweenness_is_right_where_the_paths_are_more_than_any_double() {
    // 16^260 is 2^1040.
    const WIDTH: i64 = 16;
    const LAYERS: i64 = 262;
    let Some(mut pair) = Pair::new() else { return };
    let onward = |u: i64| (0..WIDTH).map(move |place| (u, (u / WIDTH + 1) * WIDTH + place));
    pair.bind(("layers", (0..WIDTH * (LAYERS - 1)).flat_map(onward).collect()));
    let ran = pair.agree(
        "Edge(vertex a, vertex b). Source(vertex s). Source(0).
         D(vertex s, vertex v, int d). P(vertex s, vertex v, double n). O(vertex s, vertex v, double x). T(vertex v, double x).
         D(s, v, $min(d)) :- Source(s), v = s, d = 0; :- D(s, u, e), Edge(u, v), d = e + 1.
         P(s, v, $logsumexp(n)) :- Source(s), v = s, n = 0.0; :- P(s, u, n), Edge(u, v), D(s, u, d), D(s, v, d + 1).
         O(s, u, $logsumexp(x)) :- P(s, u, n), x = -n; :- O(s, v, x), Edge(u, v), D(s, u, d), D(s, v, d + 1).
         T(v, $sum(x)) :- P(s, v, n), O(s, v, share), s != v, x = $Math.expm1(n + share).",
    );
    assert_eq!(ran.on("gpu", "topological").rows.len() as i64, WIDTH * (LAYERS - 1));
    for row in &ran.rows {
        // The vertices of a layer share the paths to all later ones.
        let later_layers = (LAYERS - 1 - row[0].as_i64().unwrap() / WIDTH) as f64;
        assert!((row[1].as_f64().unwrap() - later_layers).abs() <= 1e-9 * later_layers, "{row:?}");
    }
}

#[test]
fn levels_are_counted_for_many_searches_at_once() {
    let Some(mut pair) = Pair::new() else { return };
    let sizes = "Source(s) :- Node(s), s < 290. Source(-1). R(vertex s, int d, int n). R(s, d, $inc(1)) :- D(s, _, d).";
    for shape in shapes().into_iter().chain([("long", both_ways(path(70)))]) {
        pair.bind(shape);
        pair.agree(&[DEPTHS, sizes].join(" ")).on("gpu", "levels");
    }
    pair.agree(&[&DEPTHS.replace("d = e + 1", "e < 2, d = e + 1"), sizes].join(" ")).on("gpu", "levels");
    pair.agree("closeness").on("gpu", "levels");
}

#[test]
fn the_readers_of_each_search_run_on_its_arrays() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("skewed", both_ways(skewed())));
    let search = [&DEPTHS.replace("vertex", "long"), "Source(s) :- Node(s), s mod 1000 == 5."].join(" ");
    for reader in [
        "R(long v, long n, int far). R(v, $sum(n), $max(d)) :- D(_, v, d), n = d * 2L.",
        "R(long s, long n). R(s, $sum(n)) :- D(s, v, d), n = v * d.",
        "R(long n). R($sum(n)) :- D(s, v, d), s < v, n = v * d + s.",
        "R(long v, long s). R(v, s) :- D(s, v, d), d == 1, Node(v), v mod 2 == 0.",
    ] {
        pair.agree(&[&search, reader].join(" "))
            .on("gpu", "source by source")
            .on("gpu", "select (row by row)");
    }
    // The union has no one column for the origin.
    let both_ends = "U(long a, long b) multiset. R(long n). U(s, v) :- D(s, v, 1); :- D(v, s, 99).
                     R($sum(n)) :- U(a, b), n = 3 * a + b. T(long n). T($sum(a)) :- U(a, _).
                     Both(long n, long m). Both(n, m) :- R(n), T(m).";
    pair.agree(&[&search, both_ends].join(" "));
    // These need rows.
    for reader in [
        "R(int d, long n). R(d, $sum(v)) :- D(_, v, d).",
        "Source(-1). R(long v, int d). R(v, $sum(d)) :- D(_, v, d).",
    ] {
        pair.agree(&[&search, reader].join(" "));
    }
    pair.set("samples", "5");
    pair.agree("closeness").on("gpu", "propagate (source by source)").on("gpu", "(row by row) Sampled");
}

#[test]
fn a_graph_may_be_empty() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("empty", Vec::new()));
    for program in ["betweenness", "closeness", "core-numbers", "topological-order"] {
        assert!(pair.agree(program).rows.is_empty());
    }
}
