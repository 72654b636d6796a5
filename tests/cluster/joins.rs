//! Joins and recursions over large tables copy none of them to every worker.

use graphq::{Backend, Engine, Graph, Monitor, Options, Series, Stats};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::cluster::{Workers, lines};

const PAIR_BYTES: u64 = 2 * size_of::<i64>() as u64;

/// An engine on some workers, and one on none.
struct Rivals {
    engines: [Engine; 2],
    workers: Workers,
}

impl Rivals {
    /// A table is large if it has over 1,024 rows for each of these `mebibytes`.
    fn new(nodes: usize, mebibytes: u64) -> Self {
        let (workers, options) = (Workers::start(nodes), Options::default().with_backend(Backend::Cpu));
        let spread = workers.engine(options.clone().with_threads(1).with_memory(mebibytes << 20));
        Self { engines: [spread, Engine::with_options(options).unwrap()], workers }
    }

    /// How the workers ran the `rules`, once both engines have the same rows in `R`.
    fn agree(&mut self, tables: &str, rules: &str) -> Stats {
        let [(spread, stats), (alone, _)] = self.engines.each_mut().map(|engine| {
            engine.drop_tables();
            engine.run(tables).unwrap();
            let stats = engine.run(rules).expect(rules).stats;
            (lines(&engine.table("R").unwrap()), stats)
        });
        assert!(spread == alone, "{rules}: {} rows, not {}", spread.len(), alone.len());
        stats
    }

    fn bytes_per_worker(&mut self, tables: &str, rules: &str) -> u64 {
        self.agree(tables, rules).traffic.bytes / self.workers.addresses.len() as u64
    }
}

/// Broadcasting a table would send two thirds more from each of six workers than from each of two.
fn assert_traffic_falls(graph: Option<Graph>, tables: &str, programs: &[&str]) {
    let mut clusters = [2, 6].map(|nodes| Rivals::new(nodes, 8));
    for engine in clusters.iter_mut().flat_map(|rivals| &mut rivals.engines) {
        graph.iter().for_each(|graph| _ = engine.bind_graph(graph.clone()));
    }
    for rules in programs {
        let [two, six] = clusters.each_mut().map(|rivals| rivals.bytes_per_worker(tables, rules));
        assert!(10 * six < 8 * two, "{rules}: {two} bytes, then {six}");
    }
}

#[test]
fn a_worker_sends_less_of_a_join_as_workers_are_added() {
    let tables = "A(long a, long b). A(a, b) :- a = $range(0L, 20011L), b = a * 7919 mod 20011.";
    assert_traffic_falls(
        None,
        tables,
        &[
            "R(long n). R($sum(x)) :- A(a, b), A(b, c), A(c, d), A(d, e), x = a * e.",
            "R(long n). R($sum(x)) :- A(a, b), A(b, c), !A(c, a), x = a * c.",
        ],
    );
}

#[test]
fn a_vertex_table_at_both_ends_of_the_edges_is_not_broadcast() {
    let [sources, targets]: [Series; 2] =
        [(0..20011i64).collect(), (0..20011i64).map(|source| source * 7919 % 20011).collect()];
    assert_traffic_falls(
        Some(Graph::from_edges(&sources, &targets, None, &Default::default(), &Monitor::default()).unwrap()),
        "Node(long v). Edge(long a, long b). Colour(long v, long c). Colour(v, c) :- Node(v), c = v mod 5.",
        &["R(long c, long d, int n). R(c, d, $inc(1)) :- Colour(a, c), Edge(a, b), Colour(b, d)."],
    );
}

#[test]
fn a_worker_sends_less_of_a_closure_as_workers_are_added() {
    assert_traffic_falls(
        None,
        "A(long a, long b). A(a, b) :- a = $range(0L, 12000L), b = a + 1, b mod 5 != 0.",
        &[
            "R(long a, long b). R(a, b) :- A(a, b); :- R(a, c), A(c, b).",
            "R(long a, long b). R(a, b) :- A(a, b); :- R(a, c), R(c, b).",
        ],
    );
}

#[test]
fn a_closure_along_few_edges_runs_on_its_kernel() {
    let tables = r#"A(long a, long b). A(a, b) :- a = $range(0L, 90L), b = a * a mod 97.
        S(long a, long b). S(a, b) :- a = $range(0L, 70L), b = a * 3. None(long a, long b). None(a, b) :- S(a, b), a < 0.
        T(String a, String b). T(a, b) :- A(c, d), a = "v" + c, b = "v" + d."#;
    let mut rivals = Rivals::new(3, 8);
    for rules in [
        "R(long a, long b). R(a, b) :- A(a, b); :- R(a, c), R(c, b).",
        "R(long a, long b). R(a, b) :- A(a, b); :- R(a, c), R(c, b); :- R(b, a).",
        "R(long a, long b). R(a, b) :- S(a, b); :- R(a, c), A(b, c).",
        "R(long a, long b). R(a, b) :- S(b, a); :- A(a, c), R(c, b); :- S(c, a), R(c, b).",
        "R(long a, long b). R(a, b) :- None(a, b); :- R(a, c), R(c, b).",
        "R(String a, String b). R(a, b) :- T(a, b); :- T(a, c), R(c, b).",
    ] {
        let operators = rivals.agree(tables, rules).operators;
        assert!(operators.iter().any(|ran| ran.name.starts_with("closure")), "{rules}: {operators:?}");
    }
}

#[test]
fn two_recursive_atoms_send_their_table_once() {
    let tables =
        "A(long a, long b). A(a, b) :- a = $range(1000L, 11000L), b = -a; :- a = $range(0L, 40L), b = a + 1.";
    let mut rivals = Rivals::new(3, 8);
    for rules in [
        "R(long a, long b). R(a, b) :- A(a, b); :- R(a, c), R(c, b), b == c + 1.",
        "R(long a, long b, int d). R(a, b, $min(d)) :- A(a, b), d = 1; :- a = 0, b = 5, d = 99;
            :- R(a, c, e), R(c, b, f), b == c + 1, d = e + f.",
    ] {
        let bytes = 3 * rivals.bytes_per_worker(tables, rules);
        assert!(bytes < 4 * 10_000 * PAIR_BYTES, "{rules}: {bytes} in 40 rounds");
    }
}

#[test]
fn a_hypercube_sends_less_than_one_broadcast() {
    let tables = "A(long a, long b). A(a, b) :- a = $range(0L, 64L), b = $range(0L, 64L), (a + b) mod 2 == 1 or a + b == 4.";
    let mut rivals = Rivals::new(8, 1);
    for rules in [
        "R(long a, int n). R(a, $inc(1)) :- A(a, b), A(b, c), A(c, a).",
        "R(long n). R($sum(x)) :- A(a, b), A(b, c), !A(a, c), x = a + 2 * b * c.",
        "R(long n). R($sum(x)) :- A(a, b), A(c, d), a * 64 + b < c + d, x = a * d.",
    ] {
        let bytes = 8 * rivals.bytes_per_worker(tables, rules);
        assert!(bytes < 7 * 2048 * PAIR_BYTES, "{rules}: {bytes}");
    }
}

#[test]
fn a_lookup_brings_only_the_rows_that_a_worker_asks_for() {
    let tables =
        "A(long a, long b). A(a, b) :- a = $range(0L, 1500L), k = $range(0L, 8L), b = a mod 3 * 8 + k.";
    let rules = |passes: u32| {
        format!(
            "X(long v, int t:iter, long x). Total(int t:iter, long x). R(long v, long x).
             X(v, 0, $sum(x)) :- v = $range(0L, 1500L), x = v.
             for t in range({passes}) {{
                 Total($t, $sum(z)) :- X(a, $t, x), A(a, b), X(b, $t, y), z = x * y mod 7.
                 X(v, $t+1, $sum(y)) :- X(v, $t, x), Total($t, all), y = (x + all) mod 1000.
             }}
             R(v, x) :- X(v, $t, x)."
        )
    };
    let mut rivals = Rivals::new(3, 1);
    let [few, more] = [2, 3].map(|passes| 3 * rivals.bytes_per_worker(tables, &rules(passes)));
    assert!(more - few < 1500 * PAIR_BYTES, "a pass sends {}", more - few);
}

#[test]
fn random_joins_of_large_tables_agree() {
    // A small table, one with a key, one with hubs, and one of text.
    let tables = r#"S(long a, long b). K(long a, long b). H(long a, long b). T(String a, long b).
        S(a, b) :- a = $range(0L, 90L), b = a * a mod 200.
        K(a, b) :- a = $range(0L, 1300L), b = a * 31 mod 1100.
        H(a, b) :- k = $range(0L, 1900L), a = k * 7 mod 401, b = k * k mod 1009 mod (k / 4 + 1).
        T(a, b) :- b = $range(0L, 1200L), a = "t" + b mod 700."#;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    for nodes in [3, 6] {
        let mut rivals = Rivals::new(nodes, 1);
        for _ in 0..20 {
            let (mut body, variables) = (Vec::new(), random.random_range(3..=4));
            let mut atom = |random: &mut Xoshiro256PlusPlus, sign: &str, mut ends: [usize; 2]| {
                ends.rotate_left(random.random_range(0..2));
                let table = ["S", "K", "K", "H", "H"].choose(random).unwrap();
                body.push(format!("{sign}{table}(v{}, v{})", ends[0], ends[1]));
            };
            for fresh in 1..variables {
                let known = random.random_range(0..fresh);
                atom(&mut random, "", [known, fresh]);
            }
            for _ in 0..random.random_range(0..3) {
                let ends = [(); 2].map(|()| random.random_range(0..variables));
                let sign = ["", "!", "!"].choose(&mut random).unwrap();
                atom(&mut random, sign, ends);
            }
            let more =
                ["v0 < v2", "v1 == 4", "w = v0 + v2, !K(w, _)", "T(t, v0), T(t, _)", "!H(_, v2)", "0 < 1"];
            let (more, fold) =
                (more.choose(&mut random).unwrap(), ["sum", "max"].choose(&mut random).unwrap());
            let body = body.join(", ");
            let rules = format!(
                "R(long k, long x). R(k, ${fold}(x)) :- {body}, {more}, k = v0 mod 9, x = v1 + 3 * v2."
            );
            rivals.agree(tables, &rules);
        }
    }
}
