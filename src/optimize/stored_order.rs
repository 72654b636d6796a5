//! Breaks the symmetry of a pattern by the order in which vertices are stored, where any order gives the same count.
//!
//! A skewed graph is stored by falling degree. So each match is found from its vertex of highest degree, and only
//! rows that are shorter than that vertex's own are followed.

use super::attributes::Attributes;
use super::query::Query;
use super::{as_matrices, kernel_node};
use crate::plan::{Expr, Function, Kernel, Step};

/// Every order of the variables is tried.
const MOST_VARIABLES: usize = 5;

/// A query that finds each occurrence of the pattern once, and the number of matches that `query` has for each.
pub(super) fn in_stored_order(query: &Query, attributes: &Attributes) -> Option<(Query, i64)> {
    let (edges, size) = (&query.atoms.first()?.input, query.variables.len());
    let properties = attributes.of(edges);
    let is_pattern = size <= MOST_VARIABLES
        && properties.symmetric
        && properties.key.is_some()
        && edges.schema.len() == 2
        && query.atoms.iter().all(|atom| atom.input == *edges)
        && query.output.iter().all(|value| value.variables().is_empty());
    let tests = query.clauses.iter().map(|clause| clause.as_comparison().filter(|_| is_pattern));
    let tests = tests.collect::<Option<Vec<_>>>().filter(|_| is_pattern)?;
    tests.iter().all(|test| matches!(test.0, Function::Less | Function::NotEqual)).then_some(())?;
    let holds = |rank: &dyn Fn(usize) -> usize| {
        tests
            .iter()
            .all(|&(test, a, b)| if *test == Function::Less { rank(a) < rank(b) } else { rank(a) != rank(b) })
    };
    let is_edge = |a, b| query.atoms.iter().any(|atom| atom.variables == [a, b] || atom.variables == [b, a]);
    let pairs = || (0..size).flat_map(|b| (0..b).map(move |a| (a, b)));
    let may_meet = |a, b| !(properties.loop_free && is_edge(a, b));

    // Each way to rank the variables, with ties and without.
    let digits = |code: usize| Vec::from_iter((0..size as u32).map(|digit| code / size.pow(digit) % size));
    let (orders, tied): (Vec<_>, Vec<_>) =
        (0..size.pow(size as u32)).map(digits).partition(|ranks| pairs().all(|(a, b)| ranks[a] != ranks[b]));
    let can_match = |ranks: &Vec<usize>| {
        pairs().all(|(a, b)| ranks[a] != ranks[b] || may_meet(a, b)) && holds(&|at| ranks[at])
    };
    let keeps_edges = |to: &&Vec<usize>| {
        query.atoms.iter().all(|atom| is_edge(to[atom.variables[0]], to[atom.variables[1]]))
    };
    let mut symmetries = Vec::from_iter(orders.iter().filter(keeps_edges));
    let copies = |ranks: &Vec<usize>| symmetries.iter().filter(|to| holds(&|at| ranks[to[at]])).count();
    let each = copies(&orders[0]);
    (each > 0 && orders.iter().all(|ranks| copies(ranks) == each) && !tied.iter().any(can_match))
        .then_some(())?;

    // Each variable in turn is the least of those that the symmetries left can put in its place.
    let mut ordered = Vec::new();
    for least in 0..size {
        ordered.extend(pairs().filter(|&(a, b)| a == least && symmetries.iter().any(|to| to[a] == b)));
        symmetries.retain(|to| to[least] == least);
    }
    let test = |(a, b)| {
        let test = if ordered.contains(&(a, b)) {
            Function::Less
        } else {
            may_meet(a, b).then_some(Function::NotEqual)?
        };
        Some(Step::Filter(Expr::condition(test, [query.variable(a), query.variable(b)])).into())
    };
    let mut query = Query { clauses: pairs().filter_map(test).collect(), ..query.clone() };
    let relabeled = kernel_node(Kernel::Relabel, edges, as_matrices([edges.clone()]));
    query.atoms.iter_mut().for_each(|atom| atom.input = relabeled.clone());
    Some((query, each as i64))
}
