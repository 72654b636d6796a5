//! Many sources, regions and recursions through sums are shared out, and give the answers of one process.

use graphq::{Backend, ErrorKind, ExplainOptions, Options, Program, Report};

use crate::cluster::answers::{EDGES, Rivals, graph};

const DEPTHS: &str = "D(long s, long v, int d).
    D(s, v, $min(d)) :- Node(s), s < 30, v = s, d = 0; :- D(s, u, e), Edge(u, v), d = e + 1.";
const PATH_COUNTS: &str = "R(long v, long n).
    R(v, $sum(n)) :- Node(v), n = 1; :- R(u, m), Edge(u, v), v < u, n = m mod 1000.";

/// A table of more rows than `kibibytes` is not small.
fn rivals(kibibytes: u64, vertices: i64, edges: usize) -> Rivals {
    let mut rivals = Rivals::new(Options::default().with_backend(Backend::Cpu).with_memory(kibibytes << 10));
    rivals.bind(&graph(vertices, edges, false));
    rivals
}

fn ran(report: &Report, operator: &str) -> bool {
    report.stats.operators.iter().any(|ran| ran.name.contains(operator))
}

fn result_of(declarations: &str, rules: &str) -> Program {
    Program::from(format!("{declarations} {rules}").as_str()).keeping(["R"])
}

impl Rivals {
    fn agree_on_result(&mut self, declarations: &str, rules: &str) -> Option<Report> {
        self.agree_on(&result_of(declarations, rules), rules)
    }

    /// What `explain --analyze` says on the cluster.
    fn analyze(&mut self, declarations: &str, rules: &str) -> String {
        let engine = &mut self.engines[0];
        engine.drop_tables();
        let compiled = engine.compile(result_of(declarations, rules)).unwrap();
        engine.explain(&compiled, ExplainOptions::default().with_analyze(true)).unwrap()
    }
}

#[test]
fn sources_are_shared_out_and_only_the_graph_travels() {
    let mut rivals = rivals(16 << 10, 1000, 5000);
    for (kernel, rules) in [
        ("levels", "R(long s, long far). R(s, $sum(d)) :- D(s, _, d)."),
        ("propagate", "R(long v, long far). R(v, $sum(d)) :- D(_, v, d)."),
        ("propagate", "R(long s, long v, int d). R(s, v, d) :- D(s, v, d)."),
        (
            "topological",
            "P(long s, long v, long n). R(long v, long n). R(v, $sum(n)) :- P(_, v, n).
             P(s, v, $sum(n)) :- D(s, v, 0), n = 1; :- P(s, u, n), Edge(u, v), D(s, u, d), D(s, v, d + 1).",
        ),
    ] {
        let report = rivals.agree_on_result(EDGES, &format!("{DEPTHS} {rules}")).unwrap();
        assert!(ran(&report, kernel) && !ran(&report, "fixpoint") && !ran(&report, "recursion"), "{rules}");
        let two_copies = 2 * 5000 * 2 * size_of::<i64>() as u64;
        let (lists_pairs, stores_no_pair) = (rules.contains("int d"), ran(&report, "source by source"));
        assert!(lists_pairs || stores_no_pair && report.stats.traffic.bytes < 2 * two_copies, "{rules}");
    }
}

/// Results are gathered worker by worker, so their order shows where each source was.
#[test]
fn neighbouring_sources_are_dealt_out_in_turn() {
    let mut rivals = rivals(16 << 10, 1000, 5000);
    let rules = format!("{DEPTHS} R(long s, long v) multiset. R(s, v) :- D(s, v, d), d != 2.");
    rivals.agree_on_result(EDGES, &rules).unwrap();
    let table = rivals.engines[0].table("R").unwrap();
    let mut workers = Vec::from_iter(table.rows::<(i64, i64)>().unwrap().map(|(source, _)| source % 3));
    workers.dedup();
    assert_eq!(workers, [0, 1, 2]);
}

#[test]
fn a_graph_that_does_not_fit_stays_partitioned() {
    let mut rivals = rivals(400, 1000, 12_000);
    let rules =
        format!("{} R(long v, long far). R(v, $sum(d)) :- D(_, v, d).", DEPTHS.replace("s < 30", "s < 2"));
    assert!(ran(&rivals.agree_on_result(EDGES, &rules).unwrap(), "fixpoint"));
    let plan = rivals.analyze(EDGES, &rules);
    assert!(plan.contains("shared out declined: the graph does not fit in a worker's memory"), "{plan}");
}

#[test]
fn a_region_sends_its_inputs_and_none_of_its_pairs() {
    let mut rivals = rivals(2 << 10, 200, 5000);
    let rules = "Shared(long a, long b, int n). R(long a, int n, long b).
        Shared(a, b, $inc(1)) :- Edge(a, m), Edge(b, m), a != b.  R(a, $max(n), b) :- Shared(a, b, n).";
    let report = rivals.agree_on_result(EDGES, rules).unwrap();
    let two_copies = 2 * 5000 * 2 * size_of::<i64>() as u64;
    assert!(
        ran(&report, "reduce (row by row)") && report.stats.traffic.bytes < two_copies,
        "{:?}",
        report.stats
    );
}

#[test]
fn a_worker_fetches_only_the_rows_that_its_keys_need() {
    const ROWS: u64 = 30_000;
    let mut rivals = rivals(2 << 10, 200, 600);
    let rules = format!(
        "Tag(long item, long tag). Votes(long v, long tag, int n). R(long v, int n, long tag).
         Tag(i, t) :- i = $range(0L, {ROWS}L), t = i mod 5.
         Votes(v, t, $inc(1)) :- Edge(v, u), Tag(u, t).  R(v, $max(n), t) :- Votes(v, t, n)."
    );
    let [alone, joined] =
        [rules.replace("R(v, $max(n), t) :- Votes(v, t, n)", "R(i, 0, t) :- Tag(i, t)"), rules]
            .map(|rules| rivals.agree_on_result(EDGES, &rules).unwrap().stats.traffic.bytes);
    assert!(joined < alone + ROWS * size_of::<i64>() as u64, "{joined}, and {alone} for the table alone");
}

/// Each way in which a region reads a large table from outside.
#[test]
fn regions_read_other_tables_by_any_column() {
    let mut rivals = rivals(1 << 10, 1500, 3000);
    let tables = "Tag(long v, long tag). Size(long tag, int n). P(long a, long b, long n).
        Tag(v, t) :- Node(v), t = v * 7 mod 1300.  Size(t, $inc(1)) :- Tag(_, t).
        P(a, t, $sum(w)) :- Edge(a, u), w = u mod 9, Tag(u, t), !Tag(u, a), a mod 5 != 0; :- Tag(a, t), w = 0.";
    for rules in [
        "R(long a, long x, long t). R(a, $max(x), t) :- P(a, t, w), Size(t, n), x = w * n.",
        "R(long a, long t). R(a, t) :- P(a, t, _), !Edge(t, a), !Size(a, 2).",
        "R(long a, long n). R(a, $sum(n)) :- P(a, t, n), Tag(t + 1, _).",
        "R(long t, long n). R(t, $sum(n)) :- P(_, t, n); :- Size(t, n).",
        "R(long n). R($max(n)) :- P(_, _, n).",
        "R(long a, long t). R(a, t) :- 2 >= $rank(n desc per a : P(a, t, n)).",
        "R(int t:iter, long v, long c). V(long v, int t:iter, long c, int n). B(long v, int t:iter, int n, long c).
         R(0, v, c) :- Tag(v, c).
         for t in range(3) {
             V(v, $t, c, $inc(1)) :- Edge(u, v), R($t, u, c).  B(v, $t, $max(n), c) :- V(v, $t, c, n).
             R($t+1, v, c) :- B(v, $t, _, c).
         }",
    ] {
        let rules = format!("{tables} {rules}");
        assert!(rivals.agree_on_result(EDGES, &rules).is_some(), "{rules}");
        assert!(rivals.analyze(EDGES, &rules).contains("ran shared out"), "{rules}");
    }
    let fails = "R(long a, long x). R(a, $max(x)) :- P(a, t, w), x = 1 / (t - 7).";
    assert!(rivals.agree_on_result(EDGES, &format!("{tables} {fails}")).is_none());
}

#[test]
fn large_recursions_through_sums_stay_partitioned() {
    let mut rivals = rivals(1 << 10, 700, 2000);
    for (method, rules) in [
        ("dependency order, partitioned", PATH_COUNTS),
        ("dependency order, partitioned", "R(long v). R(v) :- Edge(v, u), u < v, !R(u)."),
        (
            "dependency order, partitioned",
            "Taken(long v, int c). R(long v, int c). Taken(v, c) :- R(u, c), Edge(u, v), v < u.
             R(v, $min(c)) :- Node(v), c = 0, !Taken(v, c); :- Taken(v, b), c = b + 1, !Taken(v, c).",
        ),
        (
            "dependency order, partitioned",
            "Bonus(long n, long b). Bonus(n, b) :- n = $range(0L, 50L), b = n mod 3. R(long v, long n).
             R(v, $sum(n)) :- Node(v), n = 1; :- R(u, m), Edge(u, v), v < u, Bonus(m, n).",
        ),
        (
            "growing sums, partitioned",
            "On(long v). R(long v, int n). On(v) :- Node(v), v mod 4 == 0; :- R(v, n), n >= 2.
             R(v, $inc(1)) :- On(u), Edge(u, v).",
        ),
        (
            "growing sums, partitioned",
            "On(long v). R(long v, int n). On(v) :- Node(v), v mod 3 == 0; :- R(v, n), n >= 1.
             R(v, $inc(1)) :- On(a), Edge(a, v), Edge(v, b), On(b).",
        ),
        (
            "dependency order, with the sources shared out",
            "R(long s, long v, long n). Toll(long s, long v). Toll(s, v) :- Edge(s, v).
             R(s, v, $sum(n)) :- Node(s), s mod 20 == 0, v = s, n = 1; :- R(s, u, m), Edge(u, v), v < u, !Toll(s, u), n = m mod 9.",
        ),
        (
            "growing sums, with the sources shared out",
            "On(long s, long v). R(long s, long v, int n). On(s, v) :- Edge(s, v), s < 40; :- R(s, v, n), n >= 2.
             R(s, v, $inc(1)) :- On(s, u), Edge(u, v).",
        ),
        // No key of these cycles gets a row.
        (
            "on the first node, as its keys have a cycle",
            "R(long v, long n). R(v, $sum(n)) :- v = 3, n = 1; :- R(u, m), Edge(u, v), v != 3, m > 5, n = m.",
        ),
    ] {
        let report = rivals.agree_on_result(EDGES, rules).unwrap();
        assert!(ran(&report, method), "{rules}: {:?}", report.stats.operators);
    }
}

#[test]
fn a_small_recursion_says_that_it_runs_on_one_node() {
    let mut rivals = rivals(16 << 10, 100, 300);
    assert!(ran(&rivals.agree_on_result(EDGES, PATH_COUNTS).unwrap(), "topological (on the first node)"));
    let plan = rivals.analyze(EDGES, "R(long v). R(v) :- Edge(v, u), u < v, !R(u).");
    assert!(plan.contains("on the first node alone if its tables are small"), "{plan}");
    assert!(
        plan.contains("ran recursion (dependency order, on the first node, as its tables are small)"),
        "{plan}"
    );
}

#[test]
fn a_cycle_is_shown_as_one_process_shows_it() {
    let mut rivals = rivals(1 << 10, 700, 2000);
    for rules in [
        PATH_COUNTS.replace("v < u", "v != u"),
        "R(long v). R(v) :- Edge(v, u), u != v, !R(u).".into(),
        "On(long v). R(long v, int n). On(v) :- Node(v), v mod 4 == 0; :- R(v, n), n >= 2.
         R(v, $sum(n)) :- On(u), Edge(u, v), n = if u == 4 then -1 else 1."
            .into(),
    ] {
        let [spread, alone] = rivals.engines.each_mut().map(|engine| {
            engine.drop_tables();
            engine.run(format!("{EDGES} {rules}").as_str()).unwrap_err()
        });
        assert!(
            alone.kind() == ErrorKind::Evaluation && alone.message().contains("depends on itself"),
            "{alone}"
        );
        assert_eq!(spread.to_string(), alone.to_string());
    }
}
