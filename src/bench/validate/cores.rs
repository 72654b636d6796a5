//! Core numbers, by removing one vertex at a time.

use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

pub(super) fn numbers(graph: &Graph, monitor: &Monitor) -> Result<Vec<f64>> {
    let graph = graph.without_weights()?.symmetrized()?;
    let csr = graph.outgoing.csr.get()?;
    let neighbors =
        |vertex: usize| csr.row(vertex).iter().map(|&it| it as usize).filter(move |&it| it != vertex);
    let mut degrees = Vec::from_iter((0..graph.vertices()).map(|vertex| neighbors(vertex).count()));
    let (mut left, mut core) = (Vec::from_iter(0..graph.vertices()), 0);
    while !left.is_empty() {
        monitor.check()?;
        let mut doomed = Vec::from_iter(left.iter().copied().filter(|&vertex| degrees[vertex] == core));
        while let Some(vertex) = doomed.pop() {
            // A degree stops falling at `core`, and so ends as the answer.
            for neighbor in neighbors(vertex) {
                if degrees[neighbor] > core {
                    degrees[neighbor] -= 1;
                    doomed.extend((degrees[neighbor] == core).then_some(neighbor));
                }
            }
        }
        left.retain(|&vertex| degrees[vertex] > core);
        core += 1;
    }
    Ok(degrees.into_iter().map(|core| core as f64).collect())
}
