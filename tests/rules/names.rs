//! `Edge`, `Node` and the result of a `use` each have one meaning.

use graphq::{Engine, Program, algorithms};

use crate::rules::support::{assert_answer, assert_refused, engines, graph, weighted};

fn on_a_line(mut engine: Engine) -> Engine {
    engine.bind_graph(weighted(&[(1, 2, 5.0), (2, 3, 7.0)]));
    engine.set("source", 3);
    engine.set("target", 1);
    engine
}

const BOTH_WAYS: &str = "Edge(vertex a, vertex b, double w). Edge(b, a, w) :- Edge(a, b, w).";

#[test]
fn every_program_reads_the_edges_that_rules_wrote() {
    for (_, engine) in engines() {
        let mut engine = on_a_line(engine);
        assert_answer(&mut engine, format!("{BOTH_WAYS} use bfs."), "1 2; 2 1; 3 0");
        assert_answer(&mut engine, algorithms::SSSP, "1 12.0; 2 7.0; 3 0.0");
        assert_answer(&mut engine, "use route.", "0 3 0.0; 1 2 7.0; 2 1 12.0");
        assert_answer(&mut engine, algorithms::DEGREES, "1 1 1; 2 2 2; 3 1 1");
        assert_answer(&mut engine, "drop Edge. use bfs.", "3 0");
    }
}

#[test]
fn a_program_with_no_edges_left_does_not_fall_back_on_the_graph() {
    let text = "Edge(vertex a, vertex b). clear Edge. use components.";
    assert_answer(&mut on_a_line(Engine::new()), text, "1 1; 2 2; 3 3");
}

#[test]
fn written_edges_need_the_weights_that_a_program_reads() {
    let text = "Edge(vertex a, vertex b). Edge(3, 1). use sssp.";
    assert_refused(&mut on_a_line(Engine::new()), text, "has 2 columns");
    let mut unweighted = on_a_line(Engine::new());
    unweighted.bind_graph(graph(&[(1, 2), (2, 3)]));
    assert_answer(&mut unweighted, text, "1 1.0; 2 2.0; 3 0.0");
}

#[test]
fn edges_beyond_the_graph_are_not_mixed_with_its_vertices() {
    let mut engine = on_a_line(Engine::new());
    assert_answer(&mut engine, "Edge(long a, long b). Edge(3, 9). use bfs.", "3 0; 9 1");
    for program in ["use components.", "use pagerank.", "Mean(int x). Mean($sum(1 / $N)) :- Edge(_, _)."] {
        assert_refused(&mut engine, program, "would leave it out: 9");
    }
}

#[test]
fn a_changed_node_must_still_be_the_graphs() {
    let mut engine = on_a_line(Engine::new());
    let text = "Node(vertex v). Edge(vertex a, vertex b). Node(v) :- Edge(v, _). use components.";
    assert_answer(&mut engine, text, "1 1; 2 1; 3 1");
    assert_refused(&mut engine, "Node(9). use pagerank.", "differs in 9");
    assert_refused(&mut engine, "clear Node. Node(1). use pagerank.", "differs in 2");
}

#[test]
fn rows_are_loaded_into_a_view_only_once_it_is_cleared() {
    let mut engine = on_a_line(Engine::new());
    let edges = || [vec![3_i64].into(), vec![1_i64].into()];
    assert_refused(
        &mut engine,
        Program::from(algorithms::BFS).with_input("Edge", edges()),
        "view of the graph",
    );
    engine.run("Edge(vertex a, vertex b).").unwrap();
    assert!(engine.load("Edge", edges()).is_err());
    engine.run("clear Edge.").unwrap();
    engine.load("Edge", edges()).unwrap();
    assert_answer(&mut engine, algorithms::BFS, "1 1; 3 0");
}

#[test]
fn edges_from_before_a_graph_was_bound_are_kept_and_not_used() {
    let mut engine = Engine::new();
    engine.run("Edge(long a, long b).").unwrap();
    engine.load("Edge", [vec![3_i64].into(), vec![1_i64].into()]).unwrap();
    let mut engine = on_a_line(engine);
    assert_refused(&mut engine, algorithms::BFS, "from before this graph");
    assert_refused(&mut engine, "?- Edge(a, b).", "from before this graph");
    assert_eq!(engine.table("Edge").unwrap().len(), 1);
    assert_answer(&mut engine, "drop Edge. use bfs.", "3 0");
}

#[test]
fn text_that_writes_edges_runs_again_on_another_graph() {
    let mut engine = Engine::new();
    let text = "Edge(vertex a, vertex b). Edge(b, a) :- Edge(a, b).";
    engine.bind_graph(graph(&[(1, 2)]));
    assert_answer(&mut engine, text, "1 2; 2 1");
    engine.bind_graph(graph(&[("a", "b")]));
    assert_answer(&mut engine, text, "a b; b a");
}

#[test]
fn myrial_does_not_mix_other_edges_with_the_graphs_vertices() {
    let mut engine = on_a_line(Engine::new());
    let nodes = Program::myrial("n = scan(Node); dump(n);");
    let edges = [vec![8_i64].into(), vec![9_i64].into()];
    assert_refused(&mut engine, nodes.clone().with_input("Edge", edges), "no longer its edges");
    engine.run(BOTH_WAYS).unwrap();
    assert_refused(&mut engine, nodes, "no longer its edges");
    assert_refused(
        &mut on_a_line(engine),
        Program::myrial("e = scan(Edge); dump(e);"),
        "from before this graph",
    );
}

#[test]
fn two_results_need_two_names() {
    let mut engine = on_a_line(Engine::new());
    assert_refused(&mut engine, "use components. use strong-components.", "rows of `Component`");
    assert_refused(&mut engine, "Component(int x). Component(1). use components.", "rows of `Component`");
    let text = "use components. use strong-components as Strong. ?- Component(3, c). ?- Strong(3, c).";
    assert_answer(&mut engine, text, "3 1 | 3 3");
    assert_eq!(engine.declaration("Strong").unwrap(), "Strong(vertex vertex, vertex component)");
}
