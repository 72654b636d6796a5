//! Counting paths of two edges, one source at a time.

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, listed, row};

/// How often each vertex has been added, with a list of those that have.
struct Counts {
    counts: Vec<u32>,
    added: Vec<u32>,
}

impl Counts {
    fn new(graph: &Csr) -> Self {
        Self { counts: vec![0; graph.len()], added: Vec::new() }
    }

    fn add(&mut self, vertex: u32) {
        if self.counts[vertex as usize] == 0 {
            self.added.push(vertex);
        }
        self.counts[vertex as usize] += 1;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, u32)> {
        self.added.drain(..).map(|vertex| (vertex, std::mem::take(&mut self.counts[vertex as usize])))
    }
}

pub fn jaccard_top(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let best = |common: &mut Counts, a: u32| {
            graph.neighbors(a).iter().flat_map(|&m| graph.neighbors(m)).for_each(|&b| common.add(b));
            let score = |(b, n): (u32, u32)| {
                (a, b, n as f64 / (graph.degree(a) + graph.degree(b) - n as usize) as f64)
            };
            let mut scores = Vec::from_iter(common.drain().filter(|&(b, _)| b != a).map(score));
            if scores.len() > 10 {
                scores.select_nth_unstable_by(10, |x, y| y.2.total_cmp(&x.2).then(x.1.cmp(&y.1)));
            }
            scores.into_iter().take(10)
        };
        let rows = graph.vertices().into_par_iter().map_init(|| Counts::new(graph), best).flatten_iter();
        listed(rows.collect::<Vec<_>>(), |(a, b, score)| row![a, b, score])
    })
}

/// Chiba and Nishizeki's algorithm: a cycle is counted at its vertex of greatest degree.
pub fn four_cycles(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let ranks = Vec::from_iter(graph.vertices().map(|v| (graph.degree(v) as u64) << 32 | v as u64));
        let count = |paths: &mut Counts, a: u32| {
            let lesser =
                |v: u32| graph.neighbors(v).iter().filter(|&&u| ranks[u as usize] < ranks[a as usize]);
            lesser(a).for_each(|&b| lesser(b).for_each(|&c| paths.add(c)));
            paths.drain().map(|(_, n)| n as u64 * (n as u64 - 1) / 2).sum::<u64>()
        };
        let cycles: u64 = graph.vertices().into_par_iter().map_init(|| Counts::new(graph), count).sum();
        listed((cycles > 0).then_some(cycles), |cycles| row![cycles])
    })
}
