//! Betweenness by Brandes's method, with a plain queue and one source at a time.

use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::{Csr, Graph};

/// The relative error allowed in each score.
pub(super) const TOLERANCE: f64 = 1e-6;

/// The sources that the program drew.
#[derive(Default)]
pub(in crate::bench) struct Draw {
    pub sources: Vec<u32>,
    /// In such a graph each pair is met from both of its ends, and counts once.
    pub is_undirected: bool,
}

/// The estimate from those sources, and the entries that their searches cover.
pub(super) fn scores(graph: &Graph, draw: &Draw, monitor: &Monitor) -> Result<(Vec<f64>, u64)> {
    let graph = graph.without_weights()?;
    let outgoing = graph.outgoing.csr.get()?;
    let scale =
        graph.vertices() as f64 / draw.sources.len() as f64 / if draw.is_undirected { 2.0 } else { 1.0 };
    let (mut scores, mut entries) = (vec![0.0; graph.vertices()], 0);
    for &source in &draw.sources {
        monitor.check()?;
        let search = Search::new(outgoing, source as usize);
        let mut shares = vec![0.0; graph.vertices()];
        for &vertex in search.order[1..].iter().rev() {
            let through =
                |next: usize| (search.paths[vertex] - search.paths[next]).exp() * (1.0 + shares[next]);
            shares[vertex] = search.onward(outgoing, vertex).map(through).sum();
            scores[vertex] += scale * shares[vertex];
        }
        entries += search.order.iter().map(|&vertex| outgoing.row(vertex).len() as u64).sum::<u64>();
    }
    Ok((scores, entries))
}

struct Search {
    /// The vertices that were reached, nearest first.
    order: Vec<usize>,
    depths: Vec<u32>,
    /// The logarithm of the number of shortest paths. On a large grid that number fits no double.
    paths: Vec<f64>,
}

impl Search {
    fn new(csr: &Csr, source: usize) -> Self {
        let (mut depths, mut paths) = (vec![u32::MAX; csr.rows.len()], vec![0.0f64; csr.rows.len()]);
        let (mut order, mut done) = (vec![source], 0);
        depths[source] = 0;
        while let Some(&vertex) = order.get(done) {
            done += 1;
            for next in csr.row(vertex).iter().map(|&next| next as usize) {
                if depths[next] == u32::MAX {
                    (depths[next], paths[next]) = (depths[vertex] + 1, paths[vertex]);
                    order.push(next);
                } else if depths[next] == depths[vertex] + 1 {
                    let (low, high) = (paths[next].min(paths[vertex]), paths[next].max(paths[vertex]));
                    paths[next] = high + (low - high).exp().ln_1p();
                }
            }
        }
        Self { order, depths, paths }
    }

    /// The neighbours that are one edge further from the source.
    fn onward(&self, csr: &Csr, vertex: usize) -> impl Iterator<Item = usize> {
        let neighbors = csr.row(vertex).iter().map(|&next| next as usize);
        neighbors.filter(move |&next| self.depths[next] == self.depths[vertex] + 1)
    }
}
