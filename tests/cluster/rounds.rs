//! Exchanges that the plan shows to be idle take no round.

use graphq::{Backend, Engine, ErrorKind, Family, Generator, Monitor, Options, algorithms};

use crate::cluster::{Process, Workers, graphq, lines};

fn engine(workers: &Workers) -> Engine {
    let mut engine = workers.engine(Options::default().with_backend(Backend::Cpu).with_threads(1));
    engine.bind_graph(Generator::new(Family::Kronecker, 8).graph(&Monitor::default()).unwrap());
    engine
}

fn rounds_of_a_pass(engine: &mut Engine, program: &str) -> u64 {
    let [few, more] = [2, 6].map(|passes| {
        engine.drop_tables();
        engine.set("iterations", passes);
        engine.run(program).unwrap().stats.traffic.rounds
    });
    (more - few).div_ceil(4)
}

#[test]
fn a_pass_takes_the_rounds_of_its_products_and_one_for_each_total() {
    let workers = Workers::start(3);
    let mut engine = engine(&workers);
    let product = rounds_of_a_pass(&mut engine, include_str!("../programs/pagerank/slides.dl"));
    assert!(product <= 2, "{product}");
    let helpers = rounds_of_a_pass(&mut engine, include_str!("../programs/pagerank/helper-tables.dl"));
    assert_eq!(helpers, product + 1);
    assert!(rounds_of_a_pass(&mut engine, include_str!("../programs/pagerank/hits.dl")) <= product + 1);
    engine.set("tolerance", 0.0);
    assert_eq!(rounds_of_a_pass(&mut engine, algorithms::PAGERANK.text), product + 2);
}

#[test]
fn joins_and_aggregates_by_one_key_take_no_round() {
    let workers = Workers::start(3);
    let mut engine = engine(&workers);
    let program = "Node(vertex v). Edge(vertex a, vertex b). X(vertex v, int t:iter, long x).
        Odd(vertex v). Odd(v) :- Edge(v, w), v < w.
        X(v, 0, 1L) :- Node(v).
        for t in range($iterations) {
            X(v, $t+1, $max(y)) :- X(v, $t, x), Node(v), !Odd(v), y = (x * 3 + $t) mod 101;
                                :- X(v, $t, x), Odd(v), y = x + 1;
                                :- v = 3, y = 50L.
        }";
    assert_eq!(rounds_of_a_pass(&mut engine, program), 1, "only the round in which failures are heard of");
}

#[test]
fn replicated_rows_count_once() {
    let workers = Workers::start(3);
    let mut engines = [workers.engine(Options::default()), Engine::new()];
    for rules in [
        "R(int k, int n). R(k, $sum(n)) :- Few(k), n = 1; :- Many(k), n = 10.",
        "R(int n). R($sum(n)) :- Few(n); :- Many(n); :- Few(k), n = $range(0, k).",
        "R(int k). R(k) :- Few(k), !Many(k); :- Many(k), !Few(k), k < 9.",
        "R(int k). None(int k). None(k) :- Many(k), k < 0. R(k) :- Few(k), !None(_); :- k = 9, !Many(_).",
        // A variable that starts replicated, and one that outgrows that.
        "R(int k, int n). T(int k, int t:iter, int n). T(k, 0, 1) :- Few(k).
         for t in range(4) { T(k, $t+1, $sum(n)) :- T(j, $t, n), Many(k), k / 2 == j; :- T(k, $t, n). }
         R(k, n) :- T(k, $t, n).",
        "R(int k). T(int k, int t:iter). T(1, 0).
         for t in range(9) { T(k, $t+1) :- T(j, $t), k = 2 * j; :- T(j, $t), k = 2 * j + 1. }
         R(k) :- T(k, $t).",
    ] {
        let tables = "Few(int k). Few(1). Few(2). Few(300). Many(int k). Many(k) :- k = $range(2, 200).";
        let [spread, alone] = engines.each_mut().map(|engine| {
            engine.drop_tables();
            engine.run(format!("{tables} {rules}").as_str()).unwrap();
            lines(&engine.table("R").unwrap())
        });
        assert!(spread == alone && !alone.is_empty(), "{rules}: {spread:?}");
    }
}

#[test]
fn a_failure_on_one_worker_ends_a_loop_that_exchanges_nothing() {
    let workers = Workers::start(3);
    let program = "X(int k, int t:iter, int x). X(k, 0, $sum(x)) :- k = $range(0, 99), x = k / 98.
        for t in range(2000000000) { X(k, $t+1, $sum(y)) :- X(k, $t, x), y = x * 2. }";
    assert_eq!(workers.engine(Options::default()).run(program).unwrap_err().kind(), ErrorKind::Evaluation);
}

#[test]
fn explain_names_only_the_exchanges_that_take_place() {
    let workers = Workers::start(0);
    let mut explain = graphq("");
    explain.current_dir(&workers.folder).args(["explain", "pagerank", "wheel.txt", "--nodes", "2"]);
    let plan = Process::start(&mut explain).finish().unwrap();
    assert_eq!(plan.matches("exchange: combine, then broadcast").count(), 2, "{plan}");
    assert!(!plan.contains("shuffle"), "{plan}");
}
