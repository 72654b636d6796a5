//! Checks a spanning forest. Ties allow many, but every lightest one has the same weights.

use rayon::prelude::*;

use super::components::Forest;
use super::edges::Edges;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

/// Its ends, as stored numbers, and its weight.
pub(super) type Edge = (u32, u32, f64);

/// The weights of Kruskal's forest, from the least.
pub(super) fn weights(graph: &Graph, monitor: &Monitor) -> Result<Vec<f64>> {
    let edges = Edges::of(&graph.outgoing, true)?;
    let from = |a: usize| {
        let once = edges.at(a).filter(move |&(b, _)| a < b || !graph.facts.symmetric);
        once.map(move |(b, weight)| (a as u32, b as u32, weight))
    };
    let mut all: Vec<Edge> = (0..graph.vertices()).flat_map(from).collect();
    all.par_sort_unstable_by(|x, y| x.2.total_cmp(&y.2));
    monitor.check()?;
    let forest = Forest::new(graph);
    Ok(all.into_iter().filter(|&(a, b, _)| forest.join(a, b)).map(|(_, _, weight)| weight).collect())
}

pub(super) fn fault(graph: &Graph, found: &[Edge], lightest: &[f64]) -> Result<Option<String>> {
    let (edges, forest, ranks) = (Edges::of(&graph.outgoing, true)?, Forest::new(graph), graph.ids.ranks());
    // The search is in the shorter of the two rows that hold the edge, since a hub has many tree edges.
    let reversed = Edges::of(&graph.incoming, true)?;
    let exists = |a: usize, b: usize, weight: f64| match edges.csr.row(a).len() < reversed.csr.row(b).len() {
        true => edges.at(a).any(|edge| edge == (b, weight)),
        false => reversed.at(b).any(|edge| edge == (a, weight)),
    };
    for &(source, target, weight) in found {
        let (a, b) = (source as usize, target as usize);
        let fault = match () {
            _ if a.max(b) >= graph.vertices() => return Ok(Some("a vertex is unknown".into())),
            _ if !exists(a, b, weight) && !exists(b, a, weight) => "is not in the graph",
            _ if !forest.join(source, target) => "closes a cycle",
            _ if ranks[a] > ranks[b] => "has the greater id first",
            _ => continue,
        };
        let [a, b] = [a, b].map(|vertex| graph.ids.ids().value(vertex));
        return Ok(Some(format!("the edge {a} - {b} of weight {weight} {fault}")));
    }
    let mut weights = Vec::from_iter(found.iter().map(|&(_, _, weight)| weight));
    weights.par_sort_unstable_by(f64::total_cmp);
    Ok(match weights.len() == lightest.len() {
        true => (weights != lightest).then(|| "a lighter forest exists".into()),
        false => Some(format!("there are {} edges, not {}", weights.len(), lightest.len())),
    })
}
