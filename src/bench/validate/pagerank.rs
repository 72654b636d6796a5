//! PageRank as its definition reads, with sums in doubles.

use rayon::prelude::*;

use super::vertices;
use crate::bench::Kernel;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

/// The relative error allowed in each rank, which the kernel computes in floats.
pub(super) const TOLERANCE: f64 = 1e-4;

pub(super) fn ranks(graph: &Graph, monitor: &Monitor) -> Result<Vec<f64>> {
    let graph = graph.without_weights()?;
    let (outgoing, incoming) = (graph.outgoing.csr.get()?, graph.incoming.csr.get()?);
    let (count, damping) = (graph.vertices() as f64, f64::from(Kernel::DAMPING));
    let degree = |vertex| outgoing.row(vertex).len();
    let mut ranks = vec![1.0 / count; graph.vertices()];
    for _ in 0..Kernel::PASSES {
        monitor.check()?;
        let dangling: f64 =
            vertices(&graph).filter(|&vertex| degree(vertex) == 0).map(|vertex| ranks[vertex]).sum();
        // Floats halve the memory that each pass reads at random, and round far below the tolerance.
        let shares: Vec<f32> =
            vertices(&graph).map(|vertex| (ranks[vertex] / degree(vertex) as f64) as f32).collect();
        let received =
            |vertex| incoming.row(vertex).iter().map(|&from| f64::from(shares[from as usize])).sum::<f64>();
        let rank = |vertex| (1.0 - damping) / count + damping * (received(vertex) + dangling / count);
        vertices(&graph).map(rank).collect_into_vec(&mut ranks);
    }
    Ok(ranks)
}
