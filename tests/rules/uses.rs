//! Programs that a `use` gives tables and parameters.

use graphq::{Engine, Program};

use crate::explain;
use crate::rules::constructs::check;
use crate::rules::errors::assert_faults;
use crate::rules::oracle::cluster;
use crate::rules::support::{answer, assert_answer, assert_refused, engines, weighted};

const EDGES: [(i64, i64, f64); 7] =
    [(7, 8, 2.0), (8, 9, 1.0), (9, 7, 4.0), (7, 9, 5.0), (9, 20, 1.0), (30, 40, 3.0), (8, 20, 9.0)];

fn flights(id: &str) -> String {
    let quote = if id == "String" { "\"" } else { "" };
    let facts = EDGES.map(|(a, b, w)| format!("Flights({quote}{a}{quote}, {quote}{b}{quote}, {w:?})."));
    format!("Flights({id} from, {id} to, double km). {}", facts.join(" "))
}

#[test]
fn a_program_gives_on_a_table_what_it_gives_on_that_graph() {
    let programs = [
        ("bfs", "source = 7"),
        ("sssp", "source = 7"),
        ("route", "source = 7, target = 20"),
        ("pagerank", "iterations = 2, damping = 0.5"),
        ("personalized-pagerank", "source = 8, iterations = 2, damping = 0.5"),
        ("label-propagation", "iterations = 3"),
        ("mutual-neighbors", "a = 7, b = 20"),
    ];
    let plain =
        ["components", "strong-components", "degrees", "triangles", "clustering"].map(|name| (name, ""));
    // Float sums may be added in another order.
    let rounded = |rows: String| {
        let word =
            |word: &str| word.trim_end_matches(';').parse().map_or(word.into(), |x: f64| format!("{x:.5}"));
        Vec::from_iter(rows.split(' ').map(word))
    };
    let mut bound = Engine::new();
    bound.bind_graph(weighted(&EDGES));
    for (backend, mut engine) in engines().into_iter().chain(cluster()) {
        for (id, has_graph) in [("int", false), ("long", true)] {
            if has_graph {
                engine.bind_graph(weighted(&[(1, 7, 1.0)]));
            }
            for (program, arguments) in programs.into_iter().chain(plain) {
                [&mut bound, &mut engine].into_iter().for_each(Engine::drop_tables);
                let expected = answer(&mut bound, format!("use {program}({arguments}).")).unwrap();
                let text = format!("{} use {program}(Edge = Flights, {arguments}) as R.", flights(id));
                let found =
                    answer(&mut engine, text.replace(", )", ")")).unwrap_or_else(|error| panic!("{error}"));
                assert_eq!(rounded(found), rounded(expected), "{backend}: {program} on {id}");
            }
        }
    }
}

#[test]
fn given_tables_have_vertices_of_their_own() {
    let tables = "F(String a, String b). F(\"x\", \"y\"). F(\"z\", \"y\"). P(String v). P(\"w\").";
    let cases = [
        ("use components(Edge = F).", "x x; y x; z x"),
        ("P(v) :- F(v, _) or F(_, v). use components(Edge = F, Node = P).", "w w; x x; y x; z x"),
        ("use components(Edge = F, Node = P).", "!missing from the given `Node`: x"),
        ("use sssp(Edge = F, source = \"x\").", "x 0.0; y 1.0"),
        ("use bfs(Edge = F, source = \"q\").", "!has no vertex q"),
        ("param from = \"z\". use bfs(Edge = F, source = $from).", "y 1; z 0"),
        (
            "use bfs(Edge = F, source = \"x\") as A. use bfs(Edge = F, source = \"z\") as B. use components.
             ?- A(v, d). ?- B(v, d). ?- Component(v, c).",
            "x 0; y 1 | y 1; z 0 | 1 1; 2 1; 3 1",
        ),
        ("L(int a, int b). L(5, 6). use degrees(Edge = L). T(int x). T(v + o) :- Degree(v, o, _).", "6"),
        ("Loop(vertex a, vertex b). Loop(v, v) :- Edge(v, v). use pagerank(Edge = Loop).", "3 1.0"),
        ("None(int a, int b). use pagerank(Edge = None).", ""),
        (
            "W(int a, int b, String by, int weight). W(1, 2, \"p\", 1). W(1, 2, \"q\", 1). W(1, 3, \"p\", 2).
             use weighted-pagerank(Edge = W, damping = 1, iterations = 1). T(int v). T(v) :- Rank(v, r), Rank(3, r).",
            "2; 3",
        ),
        (
            "At(String id, String axis, double x). At(\"a\", \"x\", 0). At(\"b\", \"x\", 1). At(\"c\", \"x\", 9).
             use kmeans(Point = At, k = 2).",
            "a 0; b 0; c 1",
        ),
    ];
    check(&cases.map(|(program, rows)| (format!("{tables} {program}"), rows)));
}

#[test]
fn only_a_parameter_that_is_passed_on_follows_the_caller() {
    let mut engine = Engine::new();
    let text = "L(int a, int b). L(1, 2). L(2, 3). use bfs(Edge = L, source = 2) as A.
                use bfs(Edge = L, source = $from) as B. ?- A(v, d). ?- B(v, d).";
    assert_refused(&mut engine, text, "`from` has no value");
    engine.set("source", 1);
    for (from, rows) in [(3, "2 0; 3 1 | 3 0"), (1, "2 0; 3 1 | 1 0; 2 1; 3 2")] {
        engine.set("from", from);
        assert_answer(&mut engine, text, rows);
    }
    assert_eq!(engine.compile(text).unwrap().parameters(), ["from"]);
    assert_refused(&mut engine, "use pagerank(Edge = L, damping = $d).", "`d` has no value");
}

#[test]
fn a_file_passes_its_graph_on() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        (
            "near.dl",
            "Edge(vertex a, vertex b). use sssp. Near(vertex v, int n). Near(v, $N) :- Distance(v, d), d < 4.",
        ),
        ("back.dl", "Edge(vertex a, vertex b). Edge(b, a) :- Edge(a, b). use bfs."),
    ];
    let [near, back] = files.map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        format!("{} use {:?}", flights("int"), folder.path().join(name))
    });
    assert_answer(&mut Engine::new(), format!("{near}(Edge = Flights, source = 7)."), "7 6; 8 6; 9 6");
    assert_answer(&mut Engine::new(), format!("{back}(Edge = Flights, source = 40)."), "30 1; 40 0");
}

#[test]
fn a_program_on_a_table_keeps_its_kernel() {
    for (program, kernel) in [("pagerank", "spmv"), ("components", "propagate"), ("triangles", "intersect")] {
        let text = format!("{} use {program}(Edge = Flights).", flights("String"));
        let operators = explain::operators(&mut Engine::new(), Program::detect(&text), false);
        assert!(operators.iter().any(|node| node["name"] == kernel), "{program}");
    }
}

#[test]
fn misuse_is_refused() {
    assert_faults(&[
        ("use pagerank(«Edges» = E).", "has no table `Edges`", "`Edge`"),
        ("use pagerank(Edge = E, «dumping» = 0.5).", "has no parameter `dumping`", "`damping`"),
        ("use pagerank(Edge = «F»).", "not declared", "declare"),
        ("use pagerank(Edge = E, «Edge» = T).", "also called `Edge`", "of its own"),
        ("use pagerank(Edge = E, iterations = «0.5»).", "cannot hold `0.5`", "type int"),
        ("use pagerank(Edge = E, damping = «1 - 0.1»).", "a constant or another parameter", "`$name`"),
        ("use «pagerank»(Edge = S).", "cannot be the edges", "first two columns"),
        ("use «pagerank»(Node = S).", "no `Edge`", "Edge = Flights"),
        ("use pagerank(E«)».", "expected `=`", "Edge = Flights"),
    ]);
}
