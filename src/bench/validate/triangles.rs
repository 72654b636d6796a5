//! Counts each triangle once, from the corner that is stored between the other two.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

const VERTICES_PER_CLAIM: usize = 64;

pub(super) fn count(graph: &Graph, monitor: &Monitor) -> Result<u64> {
    let graph = graph.without_weights()?.symmetrized()?;
    let csr = graph.outgoing.csr.get()?;
    let unclaimed = AtomicUsize::new(0);
    let count_claims = |_: rayon::BroadcastContext| {
        let (mut is_neighbor, mut triangles) = (vec![false; graph.vertices()], 0);
        loop {
            monitor.check()?;
            let start = unclaimed.fetch_add(VERTICES_PER_CLAIM, Ordering::Relaxed);
            if start >= graph.vertices() {
                return Ok(triangles);
            }
            for middle in start..graph.vertices().min(start + VERTICES_PER_CLAIM) {
                let earlier = |vertex| {
                    csr.row(vertex).iter().map(|&other| other as usize).take_while(|&other| other < middle)
                };
                earlier(middle).for_each(|first| is_neighbor[first] = true);
                for &last in csr.row(middle).iter().filter(|&&last| last as usize > middle) {
                    triangles +=
                        earlier(last as usize).map(|first| u64::from(is_neighbor[first])).sum::<u64>();
                }
                earlier(middle).for_each(|first| is_neighbor[first] = false);
            }
        }
    };
    rayon::broadcast(count_claims).into_iter().sum()
}
