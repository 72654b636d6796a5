//! Counting paths of two edges, one source at a time.

use std::ops::AddAssign;

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, listed, row};

/// A total of positive amounts for each vertex, with a list of those that have one.
struct Totals<T> {
    totals: Vec<T>,
    added: Vec<u32>,
}

impl<T: Copy + Default + PartialEq + AddAssign> Totals<T> {
    fn new(graph: &Csr) -> Self {
        Self { totals: vec![T::default(); graph.len()], added: Vec::new() }
    }

    fn add(&mut self, vertex: u32, amount: T) {
        if self.totals[vertex as usize] == T::default() {
            self.added.push(vertex);
        }
        self.totals[vertex as usize] += amount;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, T)> {
        self.added.drain(..).map(|vertex| (vertex, std::mem::take(&mut self.totals[vertex as usize])))
    }
}

pub fn jaccard_top(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let best = |common: &mut Totals<u32>, a: u32| {
            graph.neighbors(a).iter().flat_map(|&m| graph.neighbors(m)).for_each(|&b| common.add(b, 1));
            let score = |(b, n): (u32, u32)| {
                (a, b, n as f64 / (graph.degree(a) + graph.degree(b) - n as usize) as f64)
            };
            let mut scores = Vec::from_iter(common.drain().filter(|&(b, _)| b != a).map(score));
            if scores.len() > 10 {
                scores.select_nth_unstable_by(10, |x, y| y.2.total_cmp(&x.2).then(x.1.cmp(&y.1)));
            }
            scores.into_iter().take(10)
        };
        let rows = graph.vertices().into_par_iter().map_init(|| Totals::new(graph), best).flatten_iter();
        listed(rows.collect::<Vec<_>>(), |(a, b, score)| row![a, b, score])
    })
}

/// Chiba and Nishizeki's algorithm: a cycle is counted at its vertex of greatest degree.
pub fn four_cycles(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let ranks = Vec::from_iter(graph.vertices().map(|v| (graph.degree(v) as u64) << 32 | v as u64));
        let count = |paths: &mut Totals<u32>, a: u32| {
            let lesser =
                |v: u32| graph.neighbors(v).iter().filter(|&&u| ranks[u as usize] < ranks[a as usize]);
            lesser(a).for_each(|&b| lesser(b).for_each(|&c| paths.add(c, 1)));
            paths.drain().map(|(_, n)| n as u64 * (n as u64 - 1) / 2).sum::<u64>()
        };
        let cycles: u64 = graph.vertices().into_par_iter().map_init(|| Totals::new(graph), count).sum();
        listed((cycles > 0).then_some(cycles), |cycles| row![cycles])
    })
}

pub fn adamic_adar(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let best = |scores: &mut Totals<f64>, a: u32| {
            for &m in graph.neighbors(a).iter().filter(|&&m| graph.degree(m) > 1) {
                let weight = (1.0 / (graph.degree(m) as f64).ln()) as f32;
                graph.neighbors(m).iter().for_each(|&b| scores.add(b, weight.into()));
            }
            graph.neighbors(a).iter().chain([&a]).for_each(|&b| scores.totals[b as usize] = 0.0);
            let strangers = scores.drain().filter(|&(_, score)| score > 0.0);
            strangers.max_by(|x, y| x.1.total_cmp(&y.1).then(y.0.cmp(&x.0)))
        };
        let links = graph.vertices().into_par_iter().map_init(|| Totals::new(graph), best).collect();
        by_vertex(links, |a, link| link.map(|(b, score)| row![a, score, b]))
    })
}
