//! Searches with several bodies, columns or readers, against the vector operators.

use graphq::{Engine, Graph, Program};

use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::Comparison;
use crate::rules::support::{answer, assert_answer, assert_refused, engines, weighted};

const EDGE: &str = "Edge(vertex a, vertex b, double w). Node(vertex v). Out(vertex v, double c).";
const COST: &str = "Cost(vertex v, double c).
    Cost(v, $min(c)) :- v = $source, c = 0.0; :- Cost(u, b), Edge(u, v, w), c = b + w.";
const HOPS: &str = "Hops(vertex v, int n).
    Hops(v, $min(n)) :- v = $source, n = 0; :- Hops(u, m), Edge(u, v, _), n = m + 1.";

fn samples() -> Vec<Sample> {
    use {Ids::*, Shape::*, Weights::*};
    let recipes = [
        (Sparse, Whole, Small, 40),
        (Sparse, MostlyZero, Text, 30),
        (Undirected, Whole, Small, 60),
        (Undirected, Fractional, Beyond32Bits, 50),
        (Undirected, Absent, Text, 40),
        (Acyclic, SomeNegative, Small, 30),
        (Sparse, SomeNegative, Small, 20),
        (Hub, Whole, Small, 90),
        (Dense, Whole, Small, 60),
        (Path, Fractional, Small, 280),
    ];
    Vec::from_iter(
        recipes.into_iter().zip(1..).map(|((a, b, c, size), seed)| Sample::new(a, b, c, size, seed)),
    )
}

/// Each program must run its operator on some sample.
fn compare(programs: &[(&str, String)]) {
    let (mut comparison, mut missing) = (Comparison::new(), programs.to_vec());
    for (index, sample) in samples().into_iter().enumerate() {
        if index == 1 {
            comparison.keep_to_the_cpu();
        }
        comparison.bind(&sample);
        for (operator, program) in programs {
            comparison.with_vector_operators(&format!("{EDGE} {program}"), &sample);
            let ran = comparison.take_ran();
            let has_run = ran.iter().any(|name| name.contains(operator)) && !ran.contains("fixpoint");
            missing.retain(|(_, other)| !has_run || other != program);
        }
    }
    assert_eq!(missing, []);
}

fn from_source(columns: &str, head: &str, seed: &str, bodies: &[&str]) -> String {
    format!(" T(vertex v, {columns}). T(v, {head}) :- v = $source, {seed}; :- {}.", bodies.join("; :- "))
}

#[test]
fn several_bodies_become_one() {
    let least = |bodies| from_source("double c", "$min(c)", "c = 0.0", bodies);
    let ferry = "Ferry(vertex a, vertex b, double w). Ferry(b, a, x) :- Edge(a, b, w), w > 2, x = w / 2.";
    let shut = "Shut(vertex v). Shut(v) :- Edge(v, _, 3.0).";
    compare(&[
        (
            "delta-stepping",
            least(&[
                "T(u, b), Edge(u, v, w), w < 4, c = b + w",
                "Edge(u, v, w), T(u, b), w >= 4, c = b + w + 3",
            ]),
        ),
        (
            "delta-stepping",
            least(&[
                "T(u, b), Edge(u, v, w), w < 6, c = b + 2 * w",
                "T(u, b), Edge(u, v, w), w > 2, c = b + 7",
                "T(u, b), Edge(u, v, w), u < v, c = b + w + 1",
            ]),
        ),
        (
            "synchronous",
            least(&[
                "T(u, b), Edge(u, v, w), b < 5, w > 0, c = b + w",
                "T(u, b), Edge(u, v, w), b >= 5, w > 0, c = b + w / 2",
            ]),
        ),
        (
            "delta-stepping",
            least(&["T(u, b), Edge(u, v, w), c = b + w", "T(u, b), Edge(v, u, w), c = b + w + 5"]),
        ),
        (
            "delta-stepping",
            ferry.to_owned()
                + &least(&["T(u, b), Edge(u, v, w), c = b + w", "T(u, b), Ferry(u, v, w), c = b + 3 * w"]),
        ),
        (
            "delta-stepping",
            shut.to_owned()
                + &least(&[
                    "T(u, b), Edge(u, v, w), !Shut(v), c = b + w",
                    "T(u, b), Shut(u), Edge(u, v, _), b < 9, c = b + 1",
                ]),
        ),
        (
            "delta-stepping",
            from_source(
                "int c",
                "$max(c)",
                "c = 0",
                &["T(u, b), Edge(u, v, w), w > 1, c = b - 2", "T(u, b), Edge(u, v, w), w < 5, c = b - 3"],
            ),
        ),
        (
            "BFS",
            format!(
                "{ferry} R(vertex v). R(v) :- v = $source; :- R(u), Edge(u, v, w), w < 5; :- R(u), Ferry(u, v, _)."
            ),
        ),
    ]);
}

#[test]
fn columns_come_with_the_value() {
    let step = ["T(u, b, m), Edge(u, v, w), c = b + w, n = m + 1"];
    let second_seed = "v = $a, c = 1.0, n = v";
    compare(&[
        ("delta-stepping", from_source("double c, int n", "$min(c), n", "c = 0.0, n = 0", &step)),
        ("Bellman-Ford", from_source("double c, int n", "$max(c), n", "c = 0.0, n = 0", &step)),
        ("delta-stepping", from_source("double c, vertex n", "$min(c), n", "c = 0.0, n = v", &[second_seed, "T(u, b, n), Edge(u, v, w), c = b + w"])),
        ("BFS", from_source("int c, String n", "$min(c), n", "c = 0, n = \"\"", &["T(u, b, m), Edge(u, v, _), c = b + 1, n = m + \"/\" + v"])),
        ("delta-stepping", from_source("double c, int n", "$min(c), n", "c = 0.0, n = 3", &["T(u, b, m), Edge(u, v, w), c = b + w, n = (m * 5 + 1) mod 7"])),
        ("delta-stepping", from_source("double c, int n, vertex p", "$min(c), n, p", "c = 0.0, n = 0, p = v", &["T(p, b, m, _), Edge(p, v, w), c = b + w / 10, n = m + 1"])),
        ("delta-stepping", from_source("double c, int n", "$min(c), n", "c = 0.0, n = 0", &[step[0], "T(u, b, n), Edge(u, v, w), w > 2, c = b + 4"])),
        ("delta-stepping", from_source("double c, int n", "$min(c), n", "c = 0.0, n = 0", &[step[0], "T(u, b, m), Edge(v, u, w), c = b + w, n = m + 1"])),
        ("delta-stepping", from_source("double c, double n", "$min(c), n", "c = 0.0, n = 0.0", &["T(u, b, m), Edge(u, v, w), b < 12, w != 2, c = b + w, n = $max(m, w)"])),
        ("union-find", "T(vertex v, vertex c, int n). T(v, $min(c), n) :- Node(v), c = v, n = 0; :- T(u, c, m), Edge(u, v, _), n = m + 1.".into()),
    ]);
}

#[test]
fn a_path_that_ties_only_once_rounded_still_wins_the_tie() {
    // Vertex 3 is first reached at 0.30000000000000004, and then by a longer path at 0.3.
    let edges = [(1, 2, 0.1), (2, 3, 0.2), (1, 5, 0.0), (5, 6, 0.0), (6, 3, 0.3), (3, 4, 1.0)];
    let step = ["T(u, b, m), Edge(u, v, w), c = b + w, n = m + 1"];
    let program = format!(
        "{EDGE} {} ?- T(4, _, n).",
        from_source("double c, int n", "$min(c), n", "c = 0.0, n = 0", &step)
    );
    for (_, mut engine) in engines() {
        engine.bind_graph(weighted(&edges));
        engine.set("source", 1);
        assert_answer(&mut engine, Program::from(&*program).keeping_result(), "4 1.3 3");
    }
}

#[test]
fn edges_have_several_columns() {
    let rides = "Ride(vertex a, vertex b, double off, double on, String line).
        Ride(a, b, x, y, l) :- Edge(a, b, w), x = w * w, y = x + w, l = \"day\"; :- Edge(b, a, w), x = 9 * w, y = x + 2, l = \"night\".";
    let earliest = |columns, head, seed, body| rides.to_owned() + &from_source(columns, head, seed, &[body]);
    compare(&[
        (
            "delta-stepping",
            earliest("double t", "$min(t)", "t = 0.0", "T(u, now), Ride(u, v, off, t, _), off >= now"),
        ),
        (
            "delta-stepping",
            earliest("double t", "$max(t)", "t = 99.0", "T(u, by), Ride(v, u, t, on, _), on <= by"),
        ),
        (
            "delta-stepping",
            earliest(
                "double t, vertex p",
                "$min(t), p",
                "t = 0.0, p = v",
                "T(p, now, _), Ride(p, v, off, t, _), off >= now + 1",
            ),
        ),
        (
            "propagate",
            earliest(
                "double t, String l",
                "$min(t), l",
                "t = 0.0, l = \"\"",
                "T(u, now, _), Ride(u, v, off, on, l), t = now + off + on",
            ),
        ),
    ]);
}

#[test]
fn a_timetable_needs_no_graph() {
    let trips = "Trip(int from, int to, int leaves, int arrives). At(int stop, int time).
        Trip(-1, 2, 5, 9). Trip(-1, 2, 1, 7). Trip(2, 3, 6, 8). Trip(2, 3, 7, 12). Trip(3, 0, 11, 13). Trip(2, 0, 8, 20).
        At(s, $min(t)) :- s = -1, t = 0; :- s = 1, t = 4; :- At(r, now), Trip(r, s, leaves, t), leaves >= now.";
    for (_, mut engine) in engines() {
        assert_answer(&mut engine, trips, "-1 0; 0 20; 1 4; 2 7; 3 12");
    }
}

#[test]
fn a_search_stops_at_what_is_read() {
    let tree = |seed: &str, weight: &str| {
        let body = format!("T(p, b, _), Edge(p, v, w), c = b + {weight}");
        from_source("double c, vertex p", "$min(c), p", seed, &[&body])
            + " Up(vertex v). Up(v) :- v = $a; :- Up(u), T(u, _, v). Way(vertex v, double c, vertex p). Way(v, c, p) :- Up(v), T(v, c, p)."
    };
    let widest = from_source("double c", "$max(c)", "c = 99.0", &["T(u, b), Edge(u, v, w), c = $min(b, w)"]);
    let reach = "R(vertex v). R(v) :- v = $source; :- R(u), Edge(u, v, _).";
    compare(&[
        ("bidirectional", format!("{COST} ?- Cost($a, c).")),
        ("bidirectional", format!("{HOPS} ?- Hops($b, n).")),
        ("bidirectional", format!("{reach} No(int x). No(x) :- x = 1, !R($a).")),
        ("bidirectional", tree("c = 0.0, p = v", "w")),
        ("bidirectional", tree("c = -7.0, p = v", "w / 10")),
        ("Dijkstra", tree("c = 0.0, p = $b", "w")),
        ("(Dijkstra", format!("{COST} Few(vertex v). Few($a). Few($b). Out(v, c) :- Few(v), Cost(v, c).")),
        ("(Dijkstra", format!("{COST} Out(v, c) :- Cost(v, c), c <= 6.")),
        (
            "(Dijkstra",
            format!(
                "{COST} Most(double c). Most(2.0). Most(5.5). Out(v, left) :- Most(m), Cost(v, c), c < m, left = m - c."
            ),
        ),
        ("(Dijkstra", format!("{HOPS} Out(v, c) :- Hops(v, c), c < 3.")),
        ("(Dijkstra", format!("{HOPS} Far(vertex v). Far(v) :- Hops(v, 2); :- v = $a, Hops(v, _).")),
        ("(Dijkstra", format!("{widest} Out(v, c) :- T(v, c), c >= 6.")),
        ("(Dijkstra", format!("{widest} ?- T($a, c).")),
        ("delta-stepping", format!("{COST} Out(v, c) :- Cost(v, c), c <= 400.")),
        ("BFS", format!("{HOPS} Out(v, c) :- Hops(v, c), c <= 200.")),
        // These read more than they seem to.
        ("delta-stepping", format!("{COST} Out(v, c) :- Cost(v, c), c >= 6.")),
        ("delta-stepping", format!("{COST} Out(v, c) :- Cost($a, most), Cost(v, c), c > most.")),
        ("BFS", format!("{HOPS} Out(v, c) :- Hops(u, n), n <= 1, Edge(u, v, _), Hops(v, c).")),
    ]);
}

/// A square lattice, with a hub that is joined to every seventh vertex.
fn lattice(side: i64, weight: impl Fn(i64) -> f64) -> Graph {
    let across = (0..side * side).filter(|at| (at + 1) % side != 0).map(|at| (at, at + 1));
    let down = (0..side * (side - 1)).map(|at| (at, at + side));
    let spokes = (1..side * side).step_by(7).map(|at| (0, at));
    let edges = across.chain(down).chain(spokes).map(|(a, b)| (a, b, weight((a * 7919 + b * 104_729) % 97)));
    weighted(&Vec::from_iter(edges.flat_map(|(a, b, w)| [(a, b, w), (b, a, w)])))
}

#[test]
fn near_and_far_targets_agree_with_the_whole_search() {
    let weights: [fn(i64) -> f64; 3] = [|x| x as f64, |x| (x % 9 + 1) as f64 / 10.0, |x| (x % 2) as f64];
    let mut methods = std::collections::BTreeSet::new();
    for weight in weights {
        let mut engine = Engine::new();
        engine.bind_graph(lattice(60, weight));
        for (source, target) in
            (0..20).map(|pair| (pair * 89 % 3600, (pair * 89 + pair * pair * pair) % 3600))
        {
            engine.set("source", source);
            engine.set("target", target);
            let mut run = |program: Program| {
                engine.drop_tables();
                let report = engine.run(program).unwrap();
                methods.extend(report.stats.operators.iter().map(|operator| operator.name.clone()));
                engine.table(&report.last_table.unwrap()).unwrap()
            };
            let query = |reads: &str| Program::from(format!("{EDGE} {COST} Out(v, c) :- {reads}."));
            for reads in ["Cost(v, c), v == $target", "Cost(v, c), c < 30"] {
                let [stopped, full] = [query(reads).keeping_result(), query(reads)].map(&mut run);
                assert_eq!(super::oracle::rows(&stopped), super::oracle::rows(&full), "{source} to {target}");
            }
            let cost: Vec<(i64, f64)> = run(query("Cost(v, c), v == $target")).rows().unwrap().collect();
            let route: Vec<(i32, i64, f64)> = run(Program::find("route").unwrap()).rows().unwrap().collect();
            assert_eq!(
                (route[0], route[route.len() - 1]),
                ((0, source, 0.0), (route.len() as i32 - 1, target, cost[0].1))
            );
            for &[(_, a, before), (_, b, after)] in route.array_windows() {
                assert_eq!(before + weight((a.min(b) * 7919 + a.max(b) * 104_729) % 97), after);
            }
        }
    }
    for method in ["bidirectional Dijkstra", "Dijkstra", "delta-stepping"] {
        assert!(methods.contains(&format!("propagate ({method}) Cost")), "{methods:?}");
    }
}

#[test]
fn a_negative_edge_beyond_the_target_still_counts() {
    let program = Program::from(format!("{EDGE} {COST} ?- Cost(2, c).")).keeping_result();
    for (_, mut engine) in engines() {
        engine.set("source", 1);
        engine.bind_graph(weighted(&[(1, 2, 1.0), (1, 3, 50.0), (3, 2, -60.0)]));
        assert_eq!(answer(&mut engine, program.clone()).unwrap(), "2 -10.0");
        engine.bind_graph(weighted(&[(1, 2, 1.0), (2, 3, 50.0), (3, 4, 1.0), (4, 3, -2.0)]));
        assert_refused(&mut engine, program.clone(), "the recursion never");
    }
}

#[test]
fn explain_says_what_keeps_a_search_off_the_kernel() {
    let least = |body| from_source("double c", "$min(c)", "c = 0.0", &[body]);
    let hops = ["T(u, b, m), Edge(u, v, w), m < 3, c = b + w, n = m + 1"];
    let cases = [
        (least("T(u, b), Edge(u, x, w), Edge(x, v, _), c = b + w"), "into a table of edges first"),
        (least("T(u, b), Edge(u, v, w), T(v, z), c = b + w + z"), "one edge at a time"),
        (from_source("int n", "n", "n = 0", &["T(u, m), Edge(u, v, _), m < 3, n = m + 1"]), "under `$min`"),
        (
            from_source("double c, int n", "$min(c), n", "c = 0.0, n = 0", &hops),
            "test it after the recursion",
        ),
    ];
    let mut engine = Engine::new();
    engine.bind_graph(weighted(&[(1, 2, 1.0)]));
    engine.set("source", 1);
    for (program, advice) in cases {
        let plan = crate::explain::operators(&mut engine, format!("{EDGE} {program}"), false);
        let remarks = Vec::from_iter(plan.iter().filter_map(|node| node["no_kernel"].as_str()));
        assert!(remarks.iter().any(|remark| remark.contains(advice)), "{remarks:?}");
    }
}
