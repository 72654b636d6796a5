//! Checks distances without finding them: each must be the best that its in-edges candidate, and must
//! be traceable to the source.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::edges::Edges;
use super::{Verdict, edges_in, vertices};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

/// `distances` has NaN for the vertices that were not reached.
pub(super) fn check(
    graph: &Graph,
    weighted: bool,
    source: u32,
    distances: &[f64],
    monitor: &Monitor,
) -> Result<Verdict> {
    let (incoming, outgoing) = (Edges::of(&graph.incoming, weighted)?, Edges::of(&graph.outgoing, weighted)?);
    let needs_tracing = AtomicBool::new(false);
    let fault = |vertex: usize| {
        let (found, is_source) = (distances[vertex], vertex == source as usize);
        let (mut best, mut from_nearer) = (if is_source { 0.0 } else { f64::NAN }, is_source);
        for (neighbor, weight) in incoming.at(vertex) {
            let candidate = distances[neighbor] + weight;
            best = best.min(candidate);
            from_nearer |= (candidate == found) & (distances[neighbor] < found);
        }
        if !from_nearer && !found.is_nan() {
            needs_tracing.store(true, Ordering::Relaxed);
        }
        let spell =
            |distance: f64| if distance.is_nan() { "no distance".to_owned() } else { distance.to_string() };
        (best != found && !(best.is_nan() && found.is_nan())).then(|| {
            format!("vertex {} has {}, not {}", graph.ids.ids().value(vertex), spell(found), spell(best))
        })
    };
    let first_fault =
        vertices(graph).find_map_any(|vertex| monitor.check().map(|()| fault(vertex)).transpose());
    if let Some(fault) = first_fault.transpose()? {
        return Ok(Verdict::Wrong(fault));
    }
    let reached = || vertices(graph).filter(|&vertex| !distances[vertex].is_nan());
    // If each distance comes from a nearer vertex, following those can only end at the source.
    if needs_tracing.into_inner() && traceable(&outgoing, source as usize, distances) != reached().count() {
        return Ok(Verdict::Wrong("some distances rest only on each other, around a cycle".into()));
    }
    let entries = reached().map(|vertex| outgoing.csr.row(vertex).len() as u64).sum();
    Ok(Verdict::Right { edges: edges_in(graph, entries) })
}

/// How many vertices the source reaches along edges that give a vertex just its distance.
fn traceable(outgoing: &Edges, source: usize, distances: &[f64]) -> usize {
    let mut seen = vec![false; distances.len()];
    seen[source] = true;
    let (mut pending, mut count) = (vec![source], 0);
    while let Some(vertex) = pending.pop() {
        count += 1;
        for (neighbor, weight) in outgoing.at(vertex) {
            if distances[vertex] + weight == distances[neighbor]
                && !std::mem::replace(&mut seen[neighbor], true)
            {
                pending.push(neighbor);
            }
        }
    }
    count
}
