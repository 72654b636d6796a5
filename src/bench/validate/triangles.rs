//! Counts each triangle once, from the corner that is stored between the other two.

use crate::error::Result;
use crate::monitor::Monitor;
use crate::parallel;
use crate::storage::Graph;

const VERTICES_PER_TASK: usize = 64;

pub(super) fn count(graph: &Graph, monitor: &Monitor) -> Result<u64> {
    let graph = graph.without_weights()?.symmetrized()?;
    let csr = graph.outgoing.csr.get()?;
    let new_state = &|| (vec![false; graph.vertices()], 0);
    let count = |(is_neighbor, triangles): &mut (Vec<bool>, u64), middles: std::ops::Range<usize>| {
        for middle in middles {
            let earlier = |vertex| {
                csr.row(vertex).iter().map(|&other| other as usize).take_while(|&other| other < middle)
            };
            earlier(middle).for_each(|first| is_neighbor[first] = true);
            for &last in csr.row(middle).iter().filter(|&&last| last as usize > middle) {
                *triangles += earlier(last as usize).map(|first| u64::from(is_neighbor[first])).sum::<u64>();
            }
            earlier(middle).for_each(|first| is_neighbor[first] = false);
        }
        monitor.check()
    };
    let threads = parallel::with_state(graph.vertices(), VERTICES_PER_TASK, new_state, &count)?;
    Ok(threads.iter().map(|(_, triangles)| triangles).sum())
}
