//! Every kernel and the vector operators against the naive evaluator.

use std::collections::BTreeSet;

use graphq::algorithms;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::rules::graphs::{Ids, Random, Sample, Shape, Weights, random, small_samples};
use crate::rules::oracle::Comparison;
use crate::rules::{generate, myrial};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Set `GRAPHQ_TEST_SEED` to try other graphs and programs.
fn seed() -> u64 {
    setting("GRAPHQ_TEST_SEED", 1)
}

/// Each program starts with `//!` and the operator that it must reach on some graph.
pub fn programs(file: &str) -> Vec<(&str, &str)> {
    file.split("//!")
        .skip(1)
        .map(|part| part.split_once('\n').unwrap())
        .map(|(operator, text)| (operator.trim(), text))
        .collect()
}

fn compare(programs: &[(&str, &str)]) {
    let mut comparison = Comparison::new();
    let mut ran = vec![BTreeSet::new(); programs.len()];
    for sample in small_samples(seed()) {
        comparison.bind(&sample);
        for ((_, program), ran) in programs.iter().zip(&mut ran) {
            comparison.with_naive(program, &sample);
            ran.append(&mut comparison.take_ran());
        }
    }
    for ((operator, program), ran) in programs.iter().zip(ran) {
        assert!(ran.iter().any(|name| name.starts_with(operator)), "no {operator} among {ran:?}\n{program}");
    }
}

#[test]
fn propagate() {
    compare(&programs(include_str!("programs/propagate.dl")));
}

#[test]
fn spmv() {
    compare(&programs(include_str!("programs/spmv.dl")));
}

#[test]
fn intersect() {
    compare(&programs(include_str!("programs/intersect.dl")));
}

#[test]
fn closure() {
    compare(&programs(include_str!("programs/closure.dl")));
}

#[test]
fn regions_agree() {
    compare(&programs(include_str!("programs/rows.dl")));
}

#[test]
pub fn programs_that_no_kernel_takes() {
    compare(&programs(include_str!("programs/general.dl")));
}

const BUNDLED: [(&str, algorithms::Algorithm); 12] = [
    ("propagate (direction-optimizing BFS)", algorithms::BFS),
    ("propagate (delta-stepping)", algorithms::SSSP),
    ("propagate (sampled union-find)", algorithms::COMPONENTS),
    ("spmv", algorithms::PAGERANK),
    ("reduce (row by row)", algorithms::LABEL_PROPAGATION),
    ("intersect (cliques)", algorithms::TRIANGLES),
    ("intersect", algorithms::CLUSTERING),
    ("spmv", algorithms::WEIGHTED_PAGERANK),
    ("spmv", algorithms::PERSONALIZED_PAGERANK),
    ("cycles", algorithms::STRONG_COMPONENTS),
    ("spmv", algorithms::DEGREES),
    ("", algorithms::MUTUAL_NEIGHBORS),
];

#[test]
fn bundled_programs() {
    compare(&BUNDLED.map(|(operator, algorithm)| (operator, algorithm.text)));
}

/// These are large enough to be stored in another order than their ids', and to be split among threads.
#[test]
fn kernels_match_the_vector_operators_on_larger_graphs() {
    let mut comparison = Comparison::new();
    let recipes =
        [(Shape::Undirected, Weights::Whole, Ids::Small), (Shape::Sparse, Weights::Fractional, Ids::Text)];
    for (shape, weights, ids) in recipes {
        let sample = Sample::new(shape, weights, ids, 5000, seed());
        comparison.bind(&sample);
        for (_, algorithm) in &BUNDLED[..7] {
            comparison.with_vector_operators(algorithm.text, &sample);
        }
    }
}

fn pick<'a>(random: &mut Random, choices: &[&'a str]) -> &'a str {
    choices.choose(random).unwrap()
}

/// Relations over the graph that programs can join, each with a weight.
const RELATIONS: &str = "
    Node(vertex v). Edge(vertex a, vertex b, double w).
    Both(vertex a, vertex b, double w). Up(vertex a, vertex b, double w). Out(vertex v, double n).
    Both(a, b, w) :- Edge(a, b, w); :- Edge(b, a, w).
    Up(a, b, w) :- Edge(a, b, w), a < b.
    Out(v, $inc(1)) :- Edge(v, _, _).";

fn random_edge(random: &mut Random) -> String {
    let edge =
        pick(random, &["Edge(u, v, w)", "Edge(u, v, w)", "Edge(v, u, w)", "Both(u, v, w)", "Up(u, v, w)"]);
    let filter = pick(
        random,
        &["", "", ", w > 1", ", u != v", ", v < u", ", e < 9", ", Out(v, n), n < 3", ", !Out(v, _)"],
    );
    format!("{edge}{filter}")
}

fn random_recursion(random: &mut Random) -> String {
    let (extreme, terms): (_, &[_]) = match random.random() {
        true => (
            "min",
            &[
                "e",
                "e + 1",
                "e + w",
                "w + e + 0.5",
                "$max(e, w)",
                "e + w * w",
                "$Math.abs($min(e, 9) - 2)",
                "w",
            ],
        ),
        false => ("max", &["e", "e - 1", "e - w", "$min(e, w)", "$min(e + 1, 6)", "$min(w - e, 4)"]),
    };
    let seeds = pick(random, &["v = $source, x = 0", "Node(v), x = 7", "Out(v, x)", "Edge($source, v, x)"]);
    let (edge, term) = (random_edge(random), pick(random, terms));
    format!(
        "{RELATIONS} T(vertex v, double x).\nT(v, ${extreme}(x)) :- {seeds}; :- T(u, e), {edge}, x = {term}."
    )
}

fn random_product(random: &mut Random) -> String {
    let aggregate = pick(random, &["sum", "sum", "min", "max"]);
    let (edge, term) =
        (random_edge(random), pick(random, &["1", "e", "w", "e * w", "w / 4 - e", "$min(e, w)"]));
    let more = pick(random, &["", "; :- Node(v), x = 2", "; :- Out(v, x)", "; :- Up(v, _, x)"]);
    format!(
        "{RELATIONS} T(vertex v, double x).\nT(v, ${aggregate}(x)) :- Out(u, e), {edge}, x = {term}{more}."
    )
}

/// A cycle with perhaps a chord and some conditions, counted or listed by some of its variables.
fn random_pattern(random: &mut Random) -> String {
    let mut variables = ["a", "b", "c", "d"][..random.random_range(3..=4)].to_vec();
    let mut edges: Vec<[&str; 2]> =
        (0..variables.len()).map(|at| [variables[at], variables[(at + 1) % variables.len()]]).collect();
    edges.extend(random.random_bool(0.5).then_some(["a", "c"]));
    let tables = *[&["Link"][..], &["Edge"], &["Edge", "Link", "Up"]].choose(random).unwrap();
    let mut body = Vec::new();
    for mut ends in edges {
        ends.shuffle(random);
        body.push(format!("{}({})", pick(random, tables), ends.join(", ")));
    }
    for _ in 0..random.random_range(0..4) {
        variables.shuffle(random);
        body.push(format!("{} {} {}", variables[0], pick(random, &["<", "<", "!=", "<="]), variables[1]));
    }
    variables.truncate(random.random_range(0..=variables.len()));
    let columns: String = variables.iter().map(|variable| format!("vertex {variable}, ")).collect();
    variables.push(pick(random, &["$inc(1)", "$sum(3)", "0"]));
    format!(
        "Edge(vertex a, vertex b). Link(vertex a, vertex b). Up(vertex a, vertex b). T({columns}long n).
        Link(a, b) :- Edge(a, b); :- Edge(b, a).
        Up(a, b) :- Link(a, b), a < b.
        T({}) :- {}.",
        variables.join(", "),
        body.join(", ")
    )
}

fn compare_random(generate: fn(&mut Random) -> String, per_graph: usize, kernel: &str) {
    let (mut comparison, mut random) = (Comparison::new(), random(seed()));
    for sample in small_samples(seed()) {
        comparison.bind(&sample);
        (0..per_graph).for_each(|_| comparison.with_naive(&generate(&mut random), &sample));
    }
    assert!(comparison.take_ran().iter().any(|name| name.starts_with(kernel)));
}

#[test]
fn random_recursions() {
    compare_random(random_recursion, 12, "propagate");
}

#[test]
fn random_products() {
    compare_random(random_product, 12, "spmv");
}

#[test]
fn random_patterns() {
    compare_random(random_pattern, 6, "intersect");
}

/// `compare` makes a program, and tells whether it could be compared.
///
/// Set `GRAPHQ_TEST_PROGRAMS` for a longer run. A failure names the seed to start from.
fn on_any_graph(programs: u64, compare: fn(&mut Comparison, &Sample, &mut Random) -> bool) {
    const PER_GRAPH: u64 = 10;
    let (mut comparison, programs) = (Comparison::new(), setting("GRAPHQ_TEST_PROGRAMS", programs));
    let mut compared = 0;
    for seed in (seed()..).take(programs.div_ceil(PER_GRAPH) as usize) {
        let (sample, mut random) = (Sample::any(seed), random(seed));
        comparison.bind(&sample);
        compared += (0..PER_GRAPH).filter(|_| compare(&mut comparison, &sample, &mut random)).count() as u64;
    }
    let ran = comparison.take_ran();
    println!("{compared} of {programs} programs were compared, on {ran:?}");
    assert!(compared > programs / 2);
    assert!(["propagate", "spmv"].iter().all(|kernel| ran.iter().any(|name| name.starts_with(kernel))));
}

fn compare_rules(comparison: &mut Comparison, sample: &Sample, random: &mut Random, all_types: bool) -> bool {
    let narrow = sample.weights != Weights::Large && random.random();
    let digits = if narrow { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
    comparison.with_naive_if_exact(&generate::program(random, sample, narrow, all_types), sample, digits)
}

#[test]
fn random_programs_of_rules() {
    on_any_graph(200, |comparison, sample, random| compare_rules(comparison, sample, random, false));
}

#[test]
fn random_programs_with_nulls_times_and_decimals() {
    on_any_graph(200, |comparison, sample, random| compare_rules(comparison, sample, random, true));
}

#[test]
fn random_programs_of_myrial() {
    on_any_graph(100, |comparison, sample, random| {
        let (program, rows) = myrial::program(random, sample);
        comparison.with_rows(&program, sample, &rows);
        !rows.is_empty()
    });
}
