//! Removing the weakest vertices or edges, and updating only their neighbours.

use rayon::prelude::*;

use crate::csr::{Csr, offsets};
use crate::workload::{Workload, by_vertex, listed, row};

/// Batagelj and Zaveršnik's algorithm, which keeps the vertices sorted by their remaining degree.
pub fn core_numbers(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let mut degrees = Vec::from_iter(graph.vertices().map(|v| graph.degree(v) as u32));
        let mut starts = offsets(graph.len(), degrees.iter().copied());
        let (mut order, mut places, mut next) = (vec![0; graph.len()], vec![0; graph.len()], starts.clone());
        for v in graph.vertices() {
            let place = &mut next[degrees[v as usize] as usize];
            (order[*place], places[v as usize]) = (v, *place as u32);
            *place += 1;
        }
        for place in 0..graph.len() {
            let (v, core) = (order[place], degrees[order[place] as usize]);
            for &u in graph.neighbors(v) {
                let degree = degrees[u as usize] as usize;
                if degree > core as usize {
                    let first = order[starts[degree]];
                    order.swap(starts[degree], places[u as usize] as usize);
                    places.swap(first as usize, u as usize);
                    starts[degree] += 1;
                    degrees[u as usize] -= 1;
                }
            }
        }
        by_vertex(degrees, |v, core| Some(row![v, core]))
    })
}

/// The position of an undirected edge, in the row of its lesser end.
fn position(graph: &Csr, a: u32, b: u32) -> Option<usize> {
    let (low, high) = (a.min(b), a.max(b));
    Some(graph.positions(low).start + graph.neighbors(low).binary_search(&high).ok()?)
}

/// The triangles on each edge, counted from its end of greater degree, and 0 at its other end.
fn supports(graph: &Csr) -> Vec<u32> {
    let count = |is_near: &mut Vec<bool>, a: u32| {
        graph.neighbors(a).iter().for_each(|&b| is_near[b as usize] = true);
        let common = |&b: &u32| {
            let others = if (graph.degree(b), b) < (graph.degree(a), a) { graph.neighbors(b) } else { &[] };
            others.iter().map(|&c| is_near[c as usize] as u32).sum::<u32>()
        };
        let counts = Vec::from_iter(graph.neighbors(a).iter().map(common));
        graph.neighbors(a).iter().for_each(|&b| is_near[b as usize] = false);
        counts
    };
    graph.vertices().into_par_iter().map_init(|| vec![false; graph.len()], count).flatten_iter().collect()
}

pub fn truss(graph: Csr) -> Workload {
    const LEAST: u32 = 8;
    Workload::new(graph, |graph| {
        let mut support = vec![0; graph.targets.len()];
        for ((a, b, _), count) in graph.edges().zip(supports(graph)).filter(|(_, count)| *count > 0) {
            position(graph, a, b).into_iter().for_each(|edge| support[edge] = count);
        }
        let edges =
            || graph.edges().enumerate().filter(|(_, (a, b, _))| a < b).map(|(at, (a, b, _))| (at, a, b));
        let mut weak = Vec::from_iter(edges().filter(|(edge, ..)| (1..LEAST).contains(&support[*edge])));
        let mut is_gone = vec![false; support.len()];
        while let Some((edge, a, b)) = weak.pop() {
            is_gone[edge] = true;
            let (a, b) = if graph.degree(a) < graph.degree(b) { (a, b) } else { (b, a) };
            for &c in graph.neighbors(a) {
                let Some(far) = position(graph, b, c).filter(|&far| !is_gone[far]) else { continue };
                let Some(near) = position(graph, a, c).filter(|&near| !is_gone[near]) else { continue };
                for (side, end) in [(near, a), (far, b)] {
                    support[side] -= 1;
                    if support[side] == LEAST - 1 {
                        weak.push((side, end, c));
                    }
                }
            }
        }
        listed(Vec::from_iter(edges().filter(|(edge, ..)| support[*edge] >= LEAST)), |(_, a, b)| row![a, b])
    })
}
