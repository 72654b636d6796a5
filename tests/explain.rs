//! `explain` says what runs, in the program's terms.

use graphq::algorithms::{self, Algorithm};
use graphq::{Engine, ExplainOptions, Format, Graph, Options, Program, Series};
use serde_json::Value as Json;

fn graph(edges: &[(i64, i64)]) -> Graph {
    let (sources, targets) = edges.iter().copied().unzip::<_, _, Vec<_>, Vec<_>>();
    let weights: Series = edges.iter().map(|(source, target)| 1.0 + ((source + target) % 3) as f64).collect();
    let ends = [sources, targets].map(Series::from_iter);
    Graph::from_edges(&ends[0], &ends[1], Some(&weights), &Default::default(), &Default::default()).unwrap()
}

fn plan(engine: &mut Engine, program: impl Into<Program>, options: ExplainOptions) -> String {
    let compiled = engine.compile(program).unwrap();
    engine.explain(&compiled, options).unwrap()
}

pub fn operators(engine: &mut Engine, program: impl Into<Program>, analyze: bool) -> Vec<Json> {
    let plan = plan(engine, program, ExplainOptions::from(Format::Json).with_analyze(analyze));
    serde_json::from_str::<Json>(&plan).unwrap()["operators"].as_array().unwrap().clone()
}

/// The program, with input for the tables that it needs.
fn with_inputs(algorithm: Algorithm) -> Program {
    let cells = || (0..60).flat_map(|id| (0..4).map(move |feature| (id, feature)));
    let features = vec![
        Series::from_iter(cells().map(|(id, _)| format!("p{id}"))),
        Series::from_iter(cells().map(|(_, feature)| format!("f{feature}"))),
        Series::from_iter(cells().map(|(id, feature)| f64::from((id * 7 + feature * 3) % 11))),
    ];
    let labels =
        vec![Series::from_iter((0..60).map(|id| format!("p{id}"))), (0..60).map(|id| id % 2).collect()];
    match algorithm {
        algorithms::KMEANS => Program::from(algorithm).with_input("Point", features),
        algorithms::LOGISTIC_REGRESSION => {
            Program::from(algorithm).with_input("Sample", features).with_input("Label", labels)
        }
        algorithms::MODULARITY => {
            let halves = [Series::from_iter(0..40), (0..40).map(|vertex| vertex / 20).collect()];
            Program::from(algorithm).with_input("Community", halves)
        }
        _ => algorithm.into(),
    }
}

/// Whether a node of a plan foretells a name in `--stats`, such as `spmv (rows) Rank`.
pub fn foretells(node: &Json, ran: &str) -> bool {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let own = ran.strip_suffix(&format!(" {}", text(&node["table"]))).unwrap_or(ran);
    let guarded = node["guarded"].as_array().unwrap().iter().map(|choice| text(&choice["operator"]));
    let names = Vec::from_iter(guarded.chain(node["fallback"].as_array().unwrap().iter().map(text)));
    let with_method = own.strip_suffix(')').and_then(|own| own.rsplit_once(" ("));
    names.iter().any(|name| name == own)
        || with_method.is_some_and(|(kernel, method)| {
            (node["name"] == kernel || names.iter().any(|name| name == kernel))
                && [method, "chosen once"]
                    .iter()
                    .any(|it| (text(&node["placement"]) + &text(&node["detail"])).contains(it))
        })
}

#[test]
fn every_operator_that_runs_for_a_bundled_program_is_in_its_plan() {
    let ring = Vec::from_iter((0..40).flat_map(|vertex| [1, 2].map(|step| (vertex, (vertex + step) % 40))));
    let both_ways = Vec::from_iter(ring.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
    let ratings = Vec::from_iter(ring.iter().map(|&(user, item)| (user, 100 + item)));
    for (specialize, edges) in [(true, &ring), (true, &both_ways), (false, &ring)] {
        for &algorithm in algorithms::ALL {
            let options = Options::default().with_specialize(specialize);
            let mut engine = Engine::with_options(options).unwrap();
            let is_acyclic =
                [algorithms::COLLABORATIVE_FILTERING, algorithms::TOPOLOGICAL_ORDER].contains(&algorithm);
            engine.bind_graph(graph(if is_acyclic { &ratings } else { edges }));
            [("source", 0), ("target", 9), ("a", 0), ("b", 1), ("iterations", 3)]
                .into_iter()
                .for_each(|(name, value)| engine.set(name, value));
            let nodes = operators(&mut engine, with_inputs(algorithm), false);
            let ran = engine.run(with_inputs(algorithm)).unwrap().stats.operators;
            assert!(!ran.is_empty());
            for operator in ran {
                let is_foretold = nodes.iter().any(|node| foretells(node, &operator.name));
                assert!(is_foretold, "{}: {} is not in {nodes:#?}", algorithm.name, operator.name);
            }
        }
    }
}

const SPREAD: &str = "Edge(vertex from, vertex to). Heat(vertex place, int pass:iter, double degrees).
    Heat(0, 0, 1.0).
    for t in range(3) {
        Heat(near, $t+1, $sum(half)) :- Heat(here, $t, warmth), Edge(here, near), half = warmth / 2.
    }";

#[test]
fn a_plan_has_the_programs_names_and_lines_and_a_loop_has_its_body() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[(0, 1), (1, 2)]));
    let text = plan(&mut engine, SPREAD, Format::Text.into());
    assert!(text.contains("Heat(place, degrees) = spmv sum of source."), "{text}");
    assert!(text.contains("(here, warmth / 2.0) :- Heat#"), "{text}");
    let nodes = operators(&mut engine, SPREAD, false);
    let named = |name: &str| nodes.iter().find(|node| node["name"] == name).unwrap();
    assert_eq!((&named("spmv")["line"], &named("loop")["line"]), (&4.into(), &3.into()));
    assert_eq!(named("spmv")["within"], named("loop")["id"]);
    assert!(
        named("edges")["within"].is_null() && named("edges")["id"].as_u64() < named("loop")["id"].as_u64()
    );
}

#[test]
fn analyzing_gives_rows_and_reasons_and_changes_nothing() {
    let mut engine = Engine::new();
    engine.bind_graph(graph(&[(0, 1), (0, 2), (1, 2)]));
    let total = |rows: &str| {
        format!(
            "Edge(vertex a, vertex b). Load(vertex v, long x). Total(vertex v, long x). {rows}
                 Total(b, $sum(x)) :- Load(a, x), Edge(a, b)."
        )
    };
    let ran =
        |nodes: &[Json], name: &str| nodes.iter().find(|node| node["name"] == name).unwrap()["ran"].clone();

    let nodes = operators(&mut engine, total("Load(0, 5). Load(1, 7).").as_str(), true);
    let kernel = &ran(&nodes, "spmv")[0];
    assert_eq!(
        (&kernel["rows"], &kernel["calls"], &kernel["backend"]),
        (&2.into(), &1.into(), &"cpu".into())
    );

    let repeated = total("Load(0, 5). Load(0, 7).");
    let nodes = operators(&mut engine, repeated.as_str(), true);
    assert_eq!(ran(&nodes, "spmv")[0]["declined"], "a table has more than one row for a vertex");
    let fallback = nodes.iter().find(|node| node["name"] == "reduce" && node["table"] == "Total").unwrap();
    assert_eq!(fallback["ran"].as_array().unwrap().last().unwrap()["rows"], 2);
    let text = plan(&mut engine, repeated.as_str(), ExplainOptions::default().with_analyze(true));
    assert!(text.contains("spmv declined: a table has more than one row for a vertex"), "{text}");
    assert!(engine.table("Total").is_err());
}

#[test]
fn a_join_is_named_by_what_links_its_tables() {
    for (condition, join) in [("a == b + 1", "hash join"), ("a < b", "theta join"), ("a > 0", "product")] {
        let program = format!(
            "A(int a). B(int b). R(int a, int b) multiset. A(1). A(2). B(1). B(3). R(a, b) :- A(a), B(b), {condition}."
        );
        let text = plan(&mut Engine::new(), program.as_str(), Format::Text.into());
        assert!(text.contains(join), "{text}");
    }
}
