//! What runs where, what is sent, and what a worker keeps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use graphq::{
    ErrorKind, Family, Generator, Graph, Monitor, Observer, Options, Series, Signature, Type, UserFunction,
    algorithms,
};

use crate::cluster::{KEY, Process, Workers, graphq};

#[test]
fn the_client_reads_files_and_explain_shows_exchanges() {
    let workers = Workers::start(2);
    let program = "Lines(int n).\nLines($inc(1)) :- line = $read(\"wheel.txt\").";
    std::fs::write(workers.folder.path().join("count.dl"), program).unwrap();
    assert_eq!(workers.run(KEY, &workers.addresses, &["count.dl"]).finish().unwrap(), "n\n400\n");
    let plan =
        Process::start(graphq("").current_dir(&workers.folder).args(["explain", "count.dl", "--nodes", "2"]));
    let plan = plan.finish().unwrap();
    assert!(plan.contains("on the client") && plan.contains("on 2 nodes; exchange: combine"), "{plan}");
}

struct Same;

impl UserFunction for Same {
    fn signature(&self) -> Signature {
        Signature::new([Type::Int], [Type::Int])
    }

    fn call(&self, arguments: &[Series], _: usize) -> graphq::Result<Vec<Series>> {
        Ok(arguments.to_vec())
    }
}

#[test]
fn an_engine_carries_on_after_errors() {
    let workers = Workers::start(3);
    let mut engine = workers.engine(Options::default());
    engine.register("same", Same);
    engine.run("N(int n). M(int m). N(n) :- n = $range(0, 99).").unwrap();
    assert!(engine.run("M(m) :- N(n), m = $same(n).").unwrap_err().message().contains("$same"));
    let error = engine.run("M(m) :- N(n), m = 7 / (n - 98).").unwrap_err();
    assert!(error.kind() == ErrorKind::Evaluation && error.to_string().contains("7 / (n - 98)"), "{error}");

    // One worker's share of this sum overflows, and the total does not.
    engine.run("W(int k:0..5, int w). Sum(int total).").unwrap();
    let weights = vec![i32::MAX, i32::MAX, -i32::MAX, -i32::MAX, 2, 3];
    engine.load("W", [(0..6).collect::<Series>(), weights.into()]).unwrap();
    engine.run("Sum($sum(w)) :- W(_, w).").unwrap();
    assert_eq!(Vec::from_iter(engine.table("Sum").unwrap().rows::<(i32,)>().unwrap()), [(5,)]);
}

/// Results are gathered worker by worker, so their order shows where the rows were.
#[test]
fn tables_are_sharded_by_a_declared_range_or_else_by_hash() {
    for (declaration, is_in_blocks) in [("T(int k:100..189).", true), ("T(int k).", false)] {
        let workers = Workers::start(3);
        let mut engine = workers.engine(Options::default());
        engine.run(declaration).unwrap();
        engine.load("T", [(100..190).rev().collect::<Series>()]).unwrap();
        let table = engine.table("T").unwrap();
        let blocks: Vec<i32> = table.rows::<(i32,)>().unwrap().map(|(key,)| (key - 100) / 30).collect();
        assert_eq!((blocks.len(), blocks.is_sorted()), (90, is_in_blocks), "{declaration}");
    }
}

#[test]
fn a_pass_sends_a_value_for_each_vertex_and_nothing_for_an_edge() {
    let workers = Workers::start(3);
    let mut engine = workers.engine(Options::default());
    let graph = Generator::new(Family::Kronecker, 11).graph(&Monitor::default()).unwrap();
    let vertices = engine.bind_graph(graph).info().vertices;
    engine.set("tolerance", 0.0);
    let [few, more] = [2, 3].map(|passes| {
        engine.drop_tables();
        engine.set("iterations", passes);
        engine.run(algorithms::PAGERANK).unwrap().stats.traffic.bytes
    });
    let to_two_peers = 2 * size_of::<f32>() as u64 * vertices;
    assert!((to_two_peers / 2..2 * to_two_peers).contains(&(more - few)), "{few}, then {more}");
}

/// Counts the times that a graph, or its weights, are sent.
struct Deliveries(Arc<AtomicU64>);

impl Observer for Deliveries {
    fn progress(&self, task: &str, done: u64, total: u64) {
        self.0.fetch_add((task == "sending the graph" && done == total).into(), Relaxed);
    }
}

#[test]
fn workers_keep_the_last_graph_for_the_next_client() {
    let workers = Workers::start(2);
    let client = |targets: [i64; 2], weights: [i32; 2], program| {
        let deliveries = Arc::<AtomicU64>::default();
        let mut engine =
            workers.engine(Options::default().with_monitor(Monitor::new(Deliveries(deliveries.clone()))));
        let [sources, targets, weights]: [Series; 3] =
            [vec![1i64, 2].into(), targets.to_vec().into(), weights.to_vec().into()];
        engine.bind_graph(
            Graph::from_edges(&sources, &targets, Some(&weights), &Default::default(), &Monitor::default())
                .unwrap(),
        );
        engine.set("source", 1);
        let result = engine.run(program).unwrap().last_table.unwrap();
        (deliveries.load(Relaxed), crate::cluster::lines(&engine.table(&result).unwrap()).join(";"))
    };
    let (bfs, sssp) = (algorithms::BFS, algorithms::SSSP);
    assert_eq!(client([2, 3], [5, 7], bfs), (1, "1 0;2 1;3 2".into()));
    assert_eq!(client([2, 3], [5, 7], bfs), (0, "1 0;2 1;3 2".into()));
    assert_eq!(client([2, 3], [5, 7], sssp), (1, "1 0.0;2 5.0;3 12.0".into()), "only the weights are new");
    assert_eq!(client([2, 3], [5, 7], sssp).0, 0);
    assert_eq!(client([2, 3], [7, 5], sssp), (1, "1 0.0;2 7.0;3 12.0".into()));
    assert_eq!(client([3, 3], [7, 5], bfs), (1, "1 0;3 1".into()));
    assert_eq!(client([2, 3], [7, 5], bfs).0, 1, "one graph is kept, and no more");
}
