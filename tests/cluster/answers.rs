//! A cluster gives the answers of a single process, whichever way it spreads the work.

use std::io::Write;
use std::process::Stdio;

use graphq::{Backend, Engine, ErrorKind, Graph, Monitor, Options, Program, Report, Series};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::cluster::{Process, Workers, graphq, lines};

pub const EDGES: &str = "Edge(long a, long b). Node(long v).";
pub const WEIGHTED: &str = "Edge(long a, long b, int w). Node(long v).";

/// Each with the method that it must take, and whether a GPU takes it too.
const PROPAGATIONS: [(&str, &str, &str, bool); 9] = [
    (
        EDGES,
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 0; :- R(u, e), Edge(u, v), d = e + 1.",
        "BFS",
        true,
    ),
    (EDGES, "R(long v). R(v) :- v = 3; :- R(u), Edge(u, v), v mod 7 != 0.", "BFS", true),
    (
        WEIGHTED,
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 0; :- R(u, e), Edge(u, v, w), d = e + w.",
        "delta-stepping",
        true,
    ),
    // The sums leave 32 bits on one worker, and all start again.
    (
        WEIGHTED,
        "R(long v, long d). R(v, $min(d)) :- v = 3, d = 2147483640; :- R(u, e), Edge(u, v, w), d = e + w.",
        "delta-stepping",
        true,
    ),
    (
        WEIGHTED,
        "R(long v, int d, long p). R(v, $min(d), u) :- v = 3, u = 3, d = 0; :- R(u, e, _), Edge(u, v, w), d = e + w.",
        "delta-stepping",
        false,
    ),
    (
        EDGES,
        "R(long v, long c). R(v, $min(c)) :- Node(v), c = v; :- R(u, c), Edge(u, v); :- R(u, c), Edge(v, u).",
        "union-find",
        false,
    ),
    (
        WEIGHTED,
        "R(long v, int c). R(v, $max(c)) :- Node(v), v mod 3 == 0, c = 1000 - (int) v; :- R(u, c), Edge(u, v, w), w < 2; :- R(u, c), Edge(v, u, w), w < 2.",
        "union-find",
        false,
    ),
    (
        WEIGHTED,
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 0; :- R(u, e), Edge(u, v, w), u < v, d = e + w - 5.",
        "Bellman-Ford",
        true,
    ),
    (
        WEIGHTED,
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 50; :- R(u, e), Edge(u, v, w), d = (e * 7 + w) mod 101.",
        "synchronous",
        false,
    ),
];

const TRIANGLES: &str = "L(long a, long b). R(int n). L(a, b) :- Edge(a, b); :- Edge(b, a).
    R($inc(1)) :- L(a, b), L(b, c), L(a, c), a < b, b < c.";

/// Hubs, a long tail, and some islands.
pub fn graph(vertices: i64, edges: usize, both_ways: bool) -> Graph {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut edge = |_| {
        let hubs = random.random_range(1..vertices);
        (random.random_range(0..vertices), random.random_range(0..hubs), random.random_range(1..9))
    };
    let mut edges: Vec<(i64, i64, i32)> = (0..edges).map(&mut edge).collect();
    edges
        .extend((0..40).filter(|step| step % 30 != 29).map(|step| (vertices - 1 + step, vertices + step, 1)));
    edges.extend([(3, vertices - 1, 1), (3, vertices / 2, 1)]);
    edges.extend(edges.clone().into_iter().filter(|_| both_ways).map(|(a, b, weight)| (b, a, weight)));
    let [sources, targets]: [Series; 2] =
        [edges.iter().map(|edge| edge.0).collect(), edges.iter().map(|edge| edge.1).collect()];
    let weights = edges.iter().map(|edge| edge.2).collect();
    Graph::from_edges(&sources, &targets, Some(&weights), &Default::default(), &Monitor::default()).unwrap()
}

/// An engine on three workers, and one on none.
pub struct Rivals {
    pub engines: [Engine; 2],
    _workers: Workers,
}

impl Rivals {
    pub fn new(options: Options) -> Self {
        let workers = Workers::start(3);
        let alone = Engine::with_options(Options::default().with_backend(Backend::Cpu)).unwrap();
        Self { engines: [workers.engine(options.with_threads(2)), alone], _workers: workers }
    }

    pub fn bind(&mut self, graph: &Graph) {
        self.engines.iter_mut().for_each(|engine| _ = engine.bind_graph(graph.clone()));
    }

    /// The cluster's report, once both have the same rows in `R`, or the same kind of error.
    fn agree(&mut self, declarations: &str, rules: &str) -> Option<Report> {
        self.agree_on(&Program::from(format!("{declarations} {rules}").as_str()), rules)
    }

    /// The same for any program, which a failure calls `rules`.
    pub fn agree_on(&mut self, program: &Program, rules: &str) -> Option<Report> {
        let [spread, alone] = self.engines.each_mut().map(|engine| {
            engine.drop_tables();
            let report = engine.run(program.clone())?;
            Ok::<_, graphq::Error>((lines(&engine.table("R")?), report))
        });
        match (spread, alone) {
            (Ok((spread, report)), Ok((alone, _))) => {
                assert!(
                    spread == alone && !alone.is_empty(),
                    "{rules}: {} rows, not {}",
                    spread.len(),
                    alone.len()
                );
                Some(report)
            }
            (Err(spread), Err(alone))
                if spread.kind() == alone.kind() && alone.kind() == ErrorKind::Evaluation =>
            {
                None
            }
            (spread, alone) => panic!("{rules}: {:?}, not {:?}", spread.err(), alone.err()),
        }
    }

    fn assert_propagations(&mut self, graph: &Graph, has_gpu: bool) {
        self.bind(graph);
        for (declarations, rules, method, suits_gpu) in PROPAGATIONS {
            let operators = self.agree(declarations, rules).expect(rules).stats.operators;
            let kernel = operators.iter().find(|ran| ran.name.starts_with("propagate")).expect(rules);
            assert!(kernel.name.contains(method), "{rules}: {}", kernel.name);
            assert!(kernel.backend == "gpu" || !(has_gpu && suits_gpu), "{rules}");
            assert!(operators.iter().all(|ran| !ran.name.starts_with("fixpoint")), "{rules}");
        }
    }
}

#[test]
fn every_method_of_propagation_is_shared() {
    let mut rivals = Rivals::new(Options::default().with_backend(Backend::Cpu));
    for both_ways in [false, true] {
        rivals.assert_propagations(&graph(1500, 5000, both_ways), false);
    }
    let negative_cycle =
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 0; :- R(u, e), Edge(u, v, w), d = e + w - 2.";
    assert!(rivals.agree(WEIGHTED, negative_cycle).is_none());
    let overflow =
        "R(long v, int d). R(v, $min(d)) :- v = 3, d = 2147483645; :- R(u, e), Edge(u, v), d = e + 1.";
    assert!(rivals.agree(EDGES, overflow).is_none());
}

/// The ids decide which worker owns what, and how many of a worker's neighbours are mirrors.
#[test]
fn ids_of_any_kind_and_order_give_the_same_answers() {
    let mut rivals = Rivals::new(Options::default().with_backend(Backend::Cpu));
    let scattered = |vertex: i64| (vertex * 7919 % 1009 - 500) << 40;
    let paths = Vec::from_iter((0..700).filter(|step| step % 97 != 96).map(|step| (step, step + 1)));
    let star = Vec::from_iter((1..300).flat_map(|leaf| [(0, leaf), (leaf, leaf / 2)]));
    for edges in [paths, star, vec![(0, 1)], vec![(0, 0)]] {
        for is_text in [false, true] {
            let ids = |end: fn(&(i64, i64)) -> i64| -> Series {
                let ids = edges.iter().map(end).map(scattered);
                if is_text { ids.map(|id| format!("v{id}")).collect() } else { ids.collect() }
            };
            let (sources, targets) = (ids(|edge| edge.0), ids(|edge| edge.1));
            let graph = Graph::from_edges(&sources, &targets, None, &Default::default(), &Monitor::default());
            rivals.bind(&graph.unwrap());
            let first = if is_text { format!("\"v{}\"", scattered(0)) } else { format!("{}L", scattered(0)) };
            let search = format!(
                "R(vertex v, int d, vertex p).
                 R(v, $min(d), u) :- v = {first}, u = v, d = 0; :- R(u, e, _), Edge(u, v), d = e + 1."
            );
            let programs = [
                (&search[..], "propagate"),
                (
                    "R(vertex v, vertex c).
                     R(v, $max(c)) :- Node(v), c = v; :- R(u, c), Edge(u, v); :- R(u, c), Edge(v, u).",
                    "propagate",
                ),
                ("R(vertex v, vertex least). R(v, $min(u)) :- Edge(u, v).", "spmv"),
                (
                    "D(vertex v, int d). D(u, $inc(1)) :- Edge(u, _).
                     R(vertex v, int total). R(v, $sum(d)) :- D(u, d), Edge(u, v), u <= v; :- Node(v), d = 1.",
                    "spmv",
                ),
            ];
            for (rules, kernel) in programs {
                let report = rivals.agree("Edge(vertex a, vertex b). Node(vertex v).", rules).expect(rules);
                assert!(report.stats.operators.iter().any(|ran| ran.name.starts_with(kernel)), "{rules}");
            }
        }
    }
}

#[test]
fn times_and_decimals_travel() {
    let mut rivals = Rivals::new(Options::default().with_memory(1 << 20));
    rivals.bind(&graph(600, 1300, false));
    let paid = r#"Paid(long a, long b, timestamp at, decimal amount, bool is_large).
        Paid(a, b, at, amount, is_large) :- Edge(a, b, w), amount = w * 0.25, is_large = if w > 4 then true else false,
            at = $inZone((timestamp) "2024-03-01T00:00Z" + $hours(a + b), "Europe/Paris")."#;
    for rules in [
        r#"R(date week, bool is_large, decimal total, duration span, Avg mean, String last).
           R(week, large, $sum(x), $max(at - "2024-01-01"), $avg(x), $max(text)) :-
               Paid(_, _, at, x, large), week = (date) $truncate(at, "week"), text = $format(at, "%H %Z") + x."#,
        r#"R(long v, timestamp at).
           R(v, $min(at)) :- v = 3, at = "2024-03-01"; :- R(u, since), Paid(u, v, at, _, _), since <= at."#,
        "R(long a, decimal x). R(a, x) :- Paid(a, _, _, x, true), Edge(a, _, x).",
    ] {
        assert!(rivals.agree(&format!("{WEIGHTED} {paid}"), rules).is_some(), "{rules}");
    }
}

#[cfg(feature = "gpu")]
#[test]
fn workers_use_their_gpus() {
    if !graphq::devices().iter().any(|device| device.abilities.is_ok()) {
        return assert!(std::env::var_os("GRAPHQ_REQUIRE_GPU").is_none(), "a GPU is required");
    }
    let mut rivals = Rivals::new(Options::default().with_backend(Backend::Gpu));
    rivals.assert_propagations(&graph(200, 600, true), true);
    assert!(rivals.agree(EDGES, TRIANGLES).is_some());
}

/// With so little memory a table of over 1,024 rows is not small, and may not be on one worker.
#[test]
fn large_tables_stay_sharded() {
    let mut rivals = Rivals::new(Options::default().with_memory(1 << 20));
    rivals.bind(&graph(600, 1300, false));
    for rules in [
        // No one variable links these.
        "R(long a, int n). R(a, $inc(1)) :- Edge(a, b), Edge(b, c), Edge(c, d), a != d.",
        "R(long a, long d). R(a, d) :- Edge(a, b), Edge(b, c), Edge(c, d), !Edge(d, a), !Edge(a, c), a < 30.",
        "R(long a, int n). R(a, $inc(1)) :- Edge(a, b), Edge(b, c), Edge(d, c), Edge(a, d), b < d.",
        "L(long a, long b). R(long a, int n). L(a, b) :- Edge(a, b); :- Edge(b, a).
         R(a, $inc(1)) :- L(a, b), L(b, c), L(a, c), b < c, a != b, a != c.",
        // A closure, one that is not linear, and recursions that carry no column.
        "R(long a, long b). R(a, b) :- Edge(a, b), a < 60; :- R(a, c), Edge(c, b).",
        "R(long a, long b). R(a, b) :- Edge(a, b), a mod 3 == 0, b mod 2 == 0; :- R(a, c), R(c, b); :- R(a, c), Edge(c, b), b < 9.",
        "R(long a, long b). R(a, b) :- Edge(p, a), Edge(p, b), p < 40; :- R(p, q), Edge(p, a), Edge(q, b), a < p, b < q.",
        "R(long v, int d). S(long v, int d). R(v, $min(d)) :- v = 3, d = 0; :- S(u, e), Edge(u, v), d = e + 1.
         S(v, $min(d)) :- R(u, e), Edge(v, u), d = e + 2.",
    ] {
        assert!(rivals.agree(EDGES, rules).is_some(), "{rules}");
    }
    let twice = |start: &str, step: &str| {
        format!(
            "R(long v, int k, int d). R(v, k, $min(d)) :- v = 3, k = 0, d = {start}; :- R(u, j, e), Edge(u, v), k = 1 - j, d = {step}."
        )
    };
    assert!(rivals.agree(EDGES, &twice("0", "e - 1")).is_none(), "it never ends");
    assert!(rivals.agree(EDGES, &twice("2147483645", "e + 1")).is_none(), "it overflows");
    let loses = "R(long v, int k, int d). R(v, k, $min(d)) :- Node(v), k = 0, d = 2147483647 - (int) (v mod 2) * 9; :- R(u, k, e), Edge(u, v), d = e + 1.";
    assert!(rivals.agree(EDGES, loses).is_some(), "an overflow that loses is no error");
}

#[test]
fn triangles_are_counted_across_blocks_of_hubs() {
    let mut rivals = Rivals::new(Options::default().with_memory(1 << 20));
    rivals.bind(&graph(150, 6000, false));
    let operators = rivals.agree(EDGES, TRIANGLES).unwrap().stats.operators;
    assert!(operators.iter().any(|ran| ran.name.starts_with("intersect (cliques)")));
}

/// The matches of each join would take thousands of times the memory that a worker has.
#[test]
fn an_atom_that_need_only_exist_multiplies_nothing() {
    let mut rivals = Rivals::new(Options::default().with_memory(1 << 20));
    let [rim, hub]: [Series; 2] = [(1..=60i64).collect(), vec![0i64; 60].into()];
    rivals.bind(&Graph::from_edges(&rim, &hub, None, &Default::default(), &Monitor::default()).unwrap());
    let body = "Edge(a, b), Edge(_, b), Edge(_, b), Edge(_, b), Edge(c, b)";
    let recursion = "R(u, e), Edge(v, u), Edge(_, u), d = e + 1, d < 9";
    let many = "Many(long a, long c). Many(a, c) :- Edge(a, _), c = $range(30L, 70L).";
    for negated in ["Edge", "Many"] {
        let rules = format!(
            "{many} R(long v, int d). R(v, $min(d)) :- {body}, !{negated}(a, c), v = b, d = 0; :- {recursion}."
        );
        assert!(rivals.agree(EDGES, &rules).is_some(), "{rules}");
    }
}

#[test]
fn a_round_sends_what_changed_and_not_the_large_tables() {
    const EDGES_IN_LINE: i64 = 4000;
    let mut rivals = Rivals::new(Options::default().with_memory(1 << 20));
    let rules = format!(
        "R(long v). A(long a, long b). B(long a, long b).
         A(a, b) :- a = $range(0L, {EDGES_IN_LINE}L), b = a + 1. B(a, b) :- a = $range(0L, {EDGES_IN_LINE}L), b = a + 99.
         R(v) :- v = 0; :- R(t), A(t, u), B(u, v)."
    );
    let bytes = rivals.agree("", &rules).unwrap().stats.traffic.bytes;
    let one_table = 2 * size_of::<i64>() as u64 * EDGES_IN_LINE as u64;
    assert!(bytes < 4 * one_table, "{bytes}");
}

#[test]
fn a_table_of_many_pieces_keeps_its_rows() {
    let mut rivals = Rivals::new(Options::default());
    let texts: Series = (0..7000).map(|row| format!("{row:1000}")).collect();
    for engine in &mut rivals.engines {
        engine.run("T(int k, String text).").unwrap();
        engine.load("T", [(0..7000).collect::<Series>(), texts.clone()]).unwrap();
        engine.run("R(long sum). R($sum(n)) :- T(k, text), n = (long) k * $len(text).").unwrap();
    }
    let [spread, alone] = rivals.engines.each_ref().map(|engine| lines(&engine.table("R").unwrap()));
    assert_eq!(spread, alone);
}

#[test]
fn graph500_validates_and_a_shell_keeps_its_tables() {
    let report = Process::start(graphq("").args("graph500 --scale 8 --roots 3 --nodes 3".split(' ')))
        .finish()
        .unwrap();
    assert!(
        report.contains("bfs_harmonic_mean_TEPS") && report.contains("sssp_harmonic_mean_TEPS"),
        "{report}"
    );

    let workers = Workers::start(0);
    let mut shell = graphq("");
    shell.current_dir(&workers.folder).args(["shell", "wheel.txt", "--nodes", "2"]).stdin(Stdio::piped());
    let mut shell = Process::start(&mut shell);
    let input = "Edge(long a, long b).\nD(long v, int n).\nD(v, $inc(1)) :- Edge(v, _).\n?- D(v, 200).\n";
    shell.0.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = shell.finish().unwrap();
    assert!(output.ends_with("0\t200\n"), "{output}");
}
