//! Components by a union-find over every edge.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::vertices;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

/// For each vertex, the stored number of the least id in its component.
pub(super) fn least_members(graph: &Graph, monitor: &Monitor) -> Result<Vec<f64>> {
    let csr = graph.outgoing.csr.get()?;
    let forest = Forest::new(graph);
    vertices(graph).try_for_each(|vertex| {
        csr.row(vertex).iter().for_each(|&neighbor| _ = forest.join(vertex as u32, neighbor));
        monitor.check()
    })?;
    Ok(named_by_least(graph, |vertex| forest.root(vertex)))
}

/// For each vertex, the stored number of the least id in its group. A group is a vertex's number.
pub(super) fn named_by_least(graph: &Graph, group: impl Fn(u32) -> u32 + Sync) -> Vec<f64> {
    let mut least = vec![0; graph.vertices()];
    for &vertex in graph.ids.ascending().iter().rev() {
        least[group(vertex) as usize] = vertex;
    }
    vertices(graph).map(|vertex| least[group(vertex as u32) as usize].into()).collect()
}

/// Each vertex's parent, which is never greater than it, so that no cycle can form.
pub(super) struct Forest(Vec<AtomicU32>);

impl Forest {
    pub fn new(graph: &Graph) -> Self {
        Self(vertices(graph).map(|vertex| AtomicU32::new(vertex as u32)).collect())
    }

    pub fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if grandparent == parent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    /// Whether the two were apart.
    pub fn join(&self, a: u32, b: u32) -> bool {
        loop {
            let (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return a != b;
            }
        }
    }
}
