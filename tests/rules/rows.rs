//! Regions that run for a block of keys at a time, on tables large enough for many blocks.

use graphq::{Backend, Engine, Options, Program};

use crate::rules::graphs::{Ids, Sample, Shape, Weights};
use crate::rules::oracle::Comparison;
use crate::rules::support::{answer, graph};

fn assert_runs(comparison: &mut Comparison, program: &str, sample: &Sample, operator: &str) {
    comparison.with_vector_operators(program, sample);
    let ran = comparison.take_ran();
    assert!(ran.iter().any(|name| name.starts_with(operator)), "no {operator} among {ran:?}\n{program}");
}

const ECCENTRICITIES: &str = "
    Node(vertex v). Edge(vertex a, vertex b). Hops(vertex s, vertex v, int d). Reach(vertex s, int d, long n).
    Hops(s, v, $min(d)) :- Node(s), v = s, d = 0; :- Hops(s, u, e), Edge(u, v), d = e + 1.
    Reach(s, d, $inc(1)) :- Hops(s, _, d).";

#[test]
fn searches_share_their_edges_unless_the_graph_is_long() {
    let mut comparison = Comparison::new();
    for (shape, size, method) in [
        (Shape::Undirected, 300, "levels (source by source) (a bit for each source)"),
        (Shape::Sparse, 600, "levels (source by source) (a bit for each source)"),
        (Shape::Path, 100, "levels (source by source) (one source at a time)"),
    ] {
        let sample = Sample::new(shape, Weights::Absent, Ids::Small, size, 3);
        comparison.bind(&sample);
        assert_runs(&mut comparison, ECCENTRICITIES, &sample, method);
    }
}

#[test]
fn three_recursions_carry_one_source() {
    let betweenness = "
        Node(vertex v). Edge(vertex a, vertex b).
        Hops(vertex s, vertex v, int d). Ways(vertex s, vertex v, double n). Load(vertex s, vertex v, double x). Through(vertex v, double x).
        Hops(s, v, $min(d)) :- Node(s), v = s, d = 0; :- Hops(s, u, e), Edge(u, v), d = e + 1.
        Ways(s, v, $sum(n)) :- Node(s), v = s, n = 1.0; :- Ways(s, u, n), Edge(u, v), Hops(s, u, d), Hops(s, v, e), e == d + 1.
        Load(s, u, $sum(x)) :- Hops(s, u, _), x = 0.0;
            :- Load(s, v, y), Edge(u, v), Hops(s, u, d), Hops(s, v, e), e == d + 1, Ways(s, u, p), Ways(s, v, q), x = p / q * (1 + y).
        Through(v, $sum(x)) :- Load(s, v, x), s != v.";
    let mut comparison = Comparison::new();
    for (shape, ids) in [(Shape::Undirected, Ids::Small), (Shape::Sparse, Ids::Text)] {
        let sample = Sample::new(shape, Weights::Absent, ids, 60, 5);
        comparison.bind(&sample);
        assert_runs(&mut comparison, betweenness, &sample, "topological (source by source)");
    }
}

#[test]
fn tables_that_are_no_graph_are_numbered_first() {
    let (mut comparison, sample) =
        (Comparison::new(), Sample::new(Shape::Path, Weights::Absent, Ids::Small, 4, 1));
    for (user, item, id) in
        [("int", "int", "i"), ("String", "long", "\"u\" + i"), ("long", "long", "i * 5000000011L")]
    {
        let program = format!(
            "Likes({user} u, {item} x, double w). Alike({user} u, {user} v, double w). Best({user} u, double w, {user} v).
             Likes(u, x, w) :- i = $range(0, 600), k = $range(0, 6), u = {id}, x = (i * i + 7 * k * k) mod 211, w = (i + k) mod 4.
             Alike(u, v, $sum(w)) :- Likes(u, x, p), Likes(v, x, q), u != v, w = p * q.
             Best(u, $max(w), v) :- Alike(u, v, w)."
        );
        assert_runs(&mut comparison, &program, &sample, "reduce (row by row) Best");
    }
}

#[test]
fn a_contracted_graph_goes_to_the_next_pass_as_a_matrix() {
    let contraction = "
        Edge(vertex a, vertex b, double w). Tie(int t:iter, vertex a, vertex b, double w).
        Parent(vertex v, long h, vertex p). Last(vertex a, vertex b, double w).
        Parent(v, $min(h), p) :- Edge(v, p, _), h = $hash(v, p).
        Tie(0, a, b, w) :- Edge(a, b, w).
        for t in range(3) { Tie($t+1, a, b, $sum(w)) :- Tie($t, u, v, w), Parent(u, _, a), Parent(v, _, b). }
        Last(a, b, w) :- Tie(3, a, b, w).";
    let mut comparison = Comparison::new();
    for (weights, ids) in [
        (Weights::Absent, Ids::Small),
        (Weights::Whole, Ids::Text),
        (Weights::Fractional, Ids::Small),
        (Weights::SomeNegative, Ids::Beyond32Bits),
        (Weights::MostlyZero, Ids::Small),
        (Weights::Large, Ids::Small),
    ] {
        let sample = Sample::new(Shape::Undirected, weights, ids, 500, 7);
        comparison.bind(&sample);
        assert_runs(&mut comparison, contraction, &sample, "reduce (row by row) (stored as a matrix)");
    }
}

/// A ring, and a hub that is joined to all of it.
fn wheel(spokes: i64) -> graphq::Graph {
    let edges = (1..=spokes).flat_map(|v| [(0, v), (v, v % spokes + 1)]);
    graph(&Vec::from_iter(edges.flat_map(|(a, b)| [(a, b), (b, a)])))
}

#[test]
fn pairs_need_not_fit_in_memory() {
    let searches = "Node(vertex v). Edge(vertex a, vertex b). Hops(vertex s, vertex v, int d).
        Hops(s, v, $min(d)) :- Node(s), v = s, d = 0; :- Hops(s, u, e), Edge(u, v), d = e + 1.";
    for (program, expected) in [
        (format!("{searches} Widest(int d). Widest($max(d)) :- Hops(_, _, d)."), "2"),
        (format!("{searches} Pairs(long n). Pairs($inc(1)) :- Hops(s, v, _), s < v."), "500500"),
        (
            "Edge(vertex a, vertex b). Two(vertex a, vertex c, int n). Pairs(long n).
             Two(a, c, $inc(1)) :- Edge(a, b), Edge(b, c).
             Pairs($inc(1)) :- Two(_, _, _)."
                .to_owned(),
            "1002001",
        ),
    ] {
        let options = Options::default().with_backend(Backend::Cpu).with_memory(4 << 20);
        let mut engine = Engine::with_options(options).unwrap();
        engine.bind_graph(wheel(1000));
        assert_eq!(
            answer(&mut engine, Program::from(&*program).keeping_result()).unwrap(),
            expected,
            "{program}"
        );
    }
}

#[test]
fn squares_are_counted_in_stored_order() {
    let mut engine = Engine::with_options(Options::default().with_backend(Backend::Cpu)).unwrap();
    engine.bind_graph(wheel(5000));
    for (conditions, expected) in
        [("p < q, p < r, q < s", "5000"), ("r < p, s < q", "10000"), ("p != r, s != q", "40000")]
    {
        let program = format!(
            "Edge(vertex a, vertex b). Squares(long n).
             Squares($inc(1)) :- Edge(p, q), Edge(q, r), Edge(r, s), Edge(s, p), {conditions}."
        );
        let operators = crate::explain::operators(&mut engine, &*program, false);
        assert!(operators.iter().any(|node| node["name"] == "relabel"), "{conditions}");
        assert_eq!(answer(&mut engine, &*program).unwrap(), expected);
        engine.drop_tables();
    }
}

#[test]
fn a_count_of_better_rows_ranks_nan_apart() {
    let program = "Score(int a, int c, double x). Place(int a, int c, long r). Few(int c, long r).
        Score(0, c, x) :- c = $range(0, 5), x = (c mod 2) / (c mod 2 * 1.0) * c.
        Place(a, c, $sum(r)) :- Score(a, c, _), r = 0;
                             :- Score(a, c, x), Score(a, d, y), y < x, r = 1;
                             :- Score(a, c, x), Score(a, d, x), d > c, r = 1.
        Few(c, r) :- Place(_, c, r), r < 2.";
    for program in [Program::from(program), Program::from(program).keeping_result()] {
        assert_eq!(answer(&mut Engine::new(), program).unwrap(), "1 0; 2 1; 3 1; 4 0");
    }
}
