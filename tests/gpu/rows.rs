//! Regions, joins and rankings of plain rows. Doubles are compared by their hashes, and so exactly.

use std::io::Write;

use super::pair::{Edges, Pair, both_ways, mesh, shapes, skewed};
use super::{graphq, has_gpu, stdout_of};

const TABLES: &str = "Node(vertex v). Edge(vertex a, vertex b, double w).";

fn rules(rules: &str) -> String {
    [TABLES, rules].join(" ")
}

fn small() -> (&'static str, Edges) {
    ("small", both_ways(skewed().into_iter().filter(|edge| edge.0 < 300).collect()))
}

fn file_of(edges: &Edges) -> tempfile::NamedTempFile {
    let mut file = tempfile::Builder::new().suffix(".txt").tempfile().unwrap();
    file.write_all(edges.iter().map(|(u, v)| format!("{u} {v}\n")).collect::<String>().as_bytes()).unwrap();
    file
}

#[test]
fn labels_spread_alike() {
    let Some(mut pair) = Pair::new() else { return };
    pair.set("iterations", "4");
    for shape in shapes() {
        pair.bind(shape);
        pair.agree("label-propagation").on("gpu", "(row by row)");
    }
    pair.bind_named("text", &skewed(), |id| format!("v{id}"));
    pair.agree("label-propagation").on("gpu", "(row by row)");
}

#[test]
fn louvain_finds_the_same_communities() {
    let Some(mut pair) = Pair::new() else { return };
    pair.set("seed", "5");
    for shape in [small(), ("directed mesh", mesh(9))] {
        pair.bind(shape);
        pair.agree("louvain").on("gpu", "(row by row)");
    }
    pair.bind_named("text", &small().1, |id| format!("v{id}"));
    pair.agree("louvain").on("gpu", "(row by row)");
}

#[test]
fn walks_take_the_same_steps() {
    let Some(mut pair) = Pair::new() else { return };
    pair.set("length", "3");
    for (p, q, shape) in
        [("1", "1", ("skewed", skewed())), ("0.5", "2", small()), ("2", "0.5", ("mesh", mesh(20)))]
    {
        pair.set("p", p);
        pair.set("q", q);
        pair.bind(shape);
        pair.agree("random-walks").on("gpu", "select (look-ups) Offer").on("gpu", "window (sort)");
    }
    pair.bind_named("text", &small().1, |id| format!("v{id}"));
    pair.agree("random-walks").on("gpu", "select (look-ups) Offer");
}

#[test]
fn an_empty_graph_gives_no_rows() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(("empty", Vec::new()));
    for program in ["label-propagation", "louvain", "random-walks"] {
        assert!(pair.agree(program).rows.is_empty());
    }
}

#[test]
fn the_best_few_of_each_key_are_the_same() {
    let Some(mut pair) = Pair::new() else { return };
    pair.set("top", "3");
    pair.bind(small());
    pair.agree("similarity").on("gpu", "window (row by row)");
    pair.bind_named("text", &mesh(9), |id| format!("v{id}"));
    pair.agree("similarity").on("gpu", "window (row by row)");
}

#[test]
fn sums_are_exact_or_are_left_to_the_cpu() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(small());
    for (ty, term, backend) in [
        ("double", "(m mod 7 - 3) * p / 7.3 + q", "gpu"),
        ("float", "(float) ((m mod 7 - 3) * p / 7.3)", "gpu"),
        ("long", "(m mod 7 - 3) * 3000000000011L", "gpu"),
        // Some totals cancel all but their smallest terms.
        ("double", "if m mod 2 == 0 then (m mod 4 - 1) * 1e30 else p / 7.3", "cpu"),
    ] {
        let program = format!(
            "Edge(long a, long b, double w). Sum(long a, long c, {ty} x). R(long a, long c, long bits).
             Sum(a, c, $sum(x)) :- Edge(a, m, p), Edge(m, c, q), x = {term}.
             R(a, c, bits) :- Sum(a, c, x), bits = $hash(x)."
        );
        pair.agree(&program).on(backend, "reduce (row by row)");
    }
}

#[test]
fn ties_and_special_floats_have_one_winner() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(small());
    for extreme in ["min", "max"] {
        let program = format!(
            "Edge(long a, long b, double w). Best(long a, double x, long b). R(long a, long bits, long b).
             Best(a, ${extreme}(x), b) :- Edge(a, b, w), x = (w - 2) / (b mod 3 - 1).
             R(a, bits, b) :- Best(a, x, b), bits = $hash(x)."
        );
        pair.agree(&program).on("gpu", "reduce (row by row)");
    }
}

#[test]
fn a_region_may_negate_join_itself_and_drop_its_key() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(small());
    let paths = "Paths(vertex a, vertex c, int n). Paths(a, c, $inc(1)) :- Edge(a, b, _), Edge(b, c, _), !Edge(a, c, _).";
    for readers in [
        "All(vertex a, int n). R(vertex a, vertex c, int rest).
         All(a, $sum(n)) :- Paths(a, _, n). R(a, c, rest) :- Paths(a, c, n), All(a, all), rest = all - n.",
        "R(int n, long pairs). R(n, $inc(1)) :- Paths(_, _, n).",
        "R(double x). R($sum(x)) :- x = 0.5; :- Paths(_, _, n), x = n / 4.0.",
    ] {
        pair.agree(&rules(&[paths, readers].join(" "))).on("gpu", "(row by row)");
    }
}

#[test]
fn plain_numbers_and_vertices_find_one_another() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind_named("gaps", &small().1, |id| 3 * id - 100);
    let tables = "Edge(long a, long b). Probe(long i, long id). Name(long id, int name). R(long i, long found).
        Probe(i, id) :- i = $range(0, 900), id = i - 150. Name(id, name) :- name = $range(0, 400), id = name / 2.";
    for rule in [
        "R(i, b) :- Probe(i, a), Edge(a, b).",
        "R(i, name) :- Probe(i, a), Edge(a, b), Name(b, name).",
        "R(i, a) :- Probe(i, a), !Edge(a, _), !Name(a, _).",
        "R(i, name) :- Probe(i, a), Name(b, name), b == a * 2 + 1.",
    ] {
        let ran = pair.agree(&[tables, rule].join(" "));
        assert!(!ran.on("gpu", "(look-ups) R").rows.is_empty());
    }
}

#[test]
fn a_reduction_takes_its_joins_along() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(small());
    let parts = "Part(vertex v, vertex p). Part(v, $max(u)) :- Edge(v, u, _).";
    for rule in [
        "Degree(vertex v, int d). R(vertex p, double w).
         Degree(v, $inc(1)) :- Edge(v, _, _). R(p, $sum(x)) :- Part(v, p), Degree(v, d), x = d / 10.0.",
        "R(double w, long least, double most, int n).
         R(w, $min(h), $max(x), $inc(1)) :- Edge(a, b, w), Part(a, p), p != b, h = $hash(p), x = w / 3;
                                         :- w = 1.0, h = 5L, x = 0.0.",
    ] {
        pair.agree(&rules(&[parts, rule].join(" "))).on("gpu", "reduce (look-ups) R");
    }
}

#[test]
fn bits_and_hashes_are_the_cpus() {
    let Some(mut pair) = Pair::new() else { return };
    for (ty, value) in [("int", "(i - 150) * 7919111"), ("long", "(i - 150) * 31415926535897931L")] {
        let program = format!(
            "In({ty} x, {ty} n). R({ty} x, {ty} left, {ty} right, {ty} mixed, long hash, double draw).
             In(x, n) :- i = $range(0, 300), x = {value}, n = i mod 141 - 70.
             R(x, x << n, x >> n, (x & n) | (x >>> n), h, r) :- In(x, n), h = $hash(x, n / 0.0), r = $random(7, x)."
        );
        pair.agree(&program).on("gpu", "(look-ups) R");
    }
}

#[test]
fn failures_are_the_cpus_errors() {
    let Some(mut pair) = Pair::new() else { return };
    pair.bind(small());
    let overflows =
        "R(vertex a, vertex c, int n). R(a, c, $sum(n)) :- Edge(a, b, _), Edge(b, c, _), n = 2000000000.";
    assert!(pair.fail_alike(&rules(overflows)).contains("overflow"));
    let divides = "Edge(long a, long b). R(long a, long x). R(a, x) :- Edge(a, b), x = a / (b - 7).";
    assert!(pair.fail_alike(divides).contains("zero"));
}

#[test]
fn little_memory_makes_many_blocks() {
    if !has_gpu() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (graph, stats) = (folder.path().join("grid.csr"), folder.path().join("stats.json"));
    stdout_of(graphq("generate grid --scale 13").arg(&graph));
    let [expected, found] = ["cpu", "gpu"].map(|backend| {
        let line = format!(
            "run label-propagation --param iterations=1 --sort vertex --memory 1M --backend {backend} --stats"
        );
        stdout_of(graphq(&line).arg(&stats).arg(&graph))
    });
    assert_eq!(found, expected);
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(stats).unwrap()).unwrap();
    let votes =
        stats["operators"].as_array().unwrap().iter().find(|it| it["name"] == "reduce (row by row) Votes");
    assert_eq!(votes.unwrap()["backend"], "gpu");
}

#[test]
fn explain_tells_what_the_gpu_takes_and_auto_takes_none() {
    if !has_gpu() {
        return;
    }
    let graph = file_of(&mesh(20));
    let explain = |line: &str| stdout_of(graphq(line).arg(graph.path()));
    let plan = explain("explain --backend gpu random-walks");
    assert!(
        plan.contains("select (look-ups) if") && plan.contains("back end: cpu (shaders have no lists)"),
        "{plan}"
    );
    assert!(explain("explain --backend gpu label-propagation").contains("back end: gpu"));
    assert!(!explain("explain random-walks").contains("look-ups"));
}
