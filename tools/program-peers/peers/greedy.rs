//! Greedy choices in a fixed order, which is what the programs' parallel passes come to.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, listed, row};

fn by_priority(graph: &Csr) -> impl Iterator<Item = u32> {
    let mut order = Vec::from_iter(graph.vertices().map(|v| (v as u64 * 2654435761 % 4294967311, v)));
    order.par_sort_unstable();
    order.into_iter().map(|(_, vertex)| vertex)
}

pub fn coloring(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        // The last slot takes the marks of neighbours that have no colour yet.
        let mut colors = vec![graph.len() as u32; graph.len()];
        let mut taken_near = vec![u32::MAX; graph.len() + 1];
        for v in by_priority(graph) {
            graph.neighbors(v).iter().for_each(|&u| taken_near[colors[u as usize] as usize] = v);
            colors[v as usize] = taken_near.iter().take_while(|&&near| near == v).count() as u32;
        }
        by_vertex(colors, |v, color| Some(row![v, color]))
    })
}

pub fn independent_set(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let mut is_out = vec![false; graph.len()];
        for v in by_priority(graph) {
            if !is_out[v as usize] {
                graph.neighbors(v).iter().for_each(|&u| is_out[u as usize] = true);
            }
        }
        by_vertex(is_out, |v, is_out| (!is_out).then(|| row![v]))
    })
}

/// Manne and Halappanavar's Suitor algorithm.
pub fn matching(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        const NONE: (f64, Reverse<u32>) = (0.0, Reverse(u32::MAX));
        let mut suitors = vec![NONE; graph.len()];
        for mut v in graph.vertices() {
            while v != u32::MAX {
                let mut best = NONE;
                for (u, weight) in graph.weighted(v) {
                    if weight > best.0 && (weight, Reverse(v)) > suitors[u as usize] {
                        best = (weight, Reverse(u));
                    }
                }
                let Some(suitor) = suitors.get_mut(best.1.0 as usize) else { break };
                v = std::mem::replace(suitor, (best.0, Reverse(v))).1.0;
            }
        }
        by_vertex(suitors, |v, (_, Reverse(u))| (u != u32::MAX && v < u as usize).then(|| row![v, u]))
    })
}

/// Kruskal's algorithm.
pub fn spanning_forest(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let mut edges = Vec::from_iter(graph.edges().filter(|(a, b, _)| a < b));
        edges.par_sort_unstable_by_key(|&(a, b, weight)| (weight.to_bits(), a, b));
        let mut parents = Vec::from_iter(graph.vertices());
        edges.retain(|&(a, b, _)| {
            let [a, b] = [a, b].map(|mut v| {
                while parents[v as usize] != v {
                    parents[v as usize] = parents[parents[v as usize] as usize];
                    v = parents[v as usize];
                }
                v
            });
            parents[a.max(b) as usize] = a.min(b);
            a != b
        });
        listed(edges, |(a, b, weight)| row![a, b, weight])
    })
}
