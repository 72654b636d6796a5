//! Breadth-first searches from many sources.

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, listed, row};

/// Searches from up to 64 sources, with a bit for each.
///
/// `reach` gets each depth above 0, with the sources that reach a vertex at it.
fn search(graph: &Csr, sources: &[u32], mut reach: impl FnMut(u32, u64)) {
    let (mut seen, mut arriving) = (vec![0_u64; graph.len()], vec![0_u64; graph.len()]);
    let mut frontier = Vec::from_iter(sources.iter().enumerate().map(|(bit, &source)| (source, 1 << bit)));
    frontier.iter().for_each(|&(source, bit)| seen[source as usize] = bit);
    let (mut depth, mut next) = (0, Vec::new());
    while !frontier.is_empty() {
        depth += 1;
        for (u, bits) in frontier.drain(..) {
            for &v in graph.neighbors(u) {
                let new = bits & !seen[v as usize];
                if new != 0 {
                    next.extend((arriving[v as usize] == 0).then_some(v));
                    arriving[v as usize] |= new;
                    seen[v as usize] |= new;
                }
            }
        }
        frontier.extend(next.drain(..).map(|v| (v, std::mem::take(&mut arriving[v as usize]))));
        frontier.iter().for_each(|&(_, bits)| reach(depth, bits));
    }
}

pub fn closeness(graph: Csr) -> Workload {
    let sources = graph.sample(512);
    let rows = sources.clone().into_iter().map(|source| source.to_string());
    let peer = move |graph: &Csr| {
        let measure = |sources: &[u32]| {
            let mut results = Vec::from_iter(sources.iter().map(|&source| (source, 0.0, 0)));
            search(graph, sources, |depth, mut bits| {
                let nearness = 1.0 / depth as f64;
                while bits != 0 {
                    let (_, harmonic, eccentricity) = &mut results[bits.trailing_zeros() as usize];
                    (*harmonic, *eccentricity) = (*harmonic + nearness, depth);
                    bits &= bits - 1;
                }
            });
            results
        };
        let results: Vec<_> = sources.par_chunks(64).flat_map_iter(measure).collect();
        listed(results, |(source, harmonic, eccentricity)| row![source, harmonic, eccentricity])
    };
    Workload::new(graph, peer).with_table("Source(long s)", rows)
}

pub fn diameter(graph: Csr) -> Workload {
    Workload::new(graph, |graph| {
        let farthest = |sources: &[u32]| {
            let mut last = 0;
            search(graph, sources, |depth, _| last = depth);
            last
        };
        listed(Vec::from_iter(graph.vertices()).par_chunks(64).map(farthest).max(), |hops| row![hops])
    })
}

/// One search at a time, since searches that stop so soon may share few edges.
pub fn audience_sizes(graph: Csr) -> Workload {
    let seeds = graph.sample(512);
    let rows = seeds.clone().into_iter().map(|seed| seed.to_string());
    let peer = move |graph: &Csr| {
        let count = |seen_by: &mut Vec<u32>, &seed: &u32| {
            let (mut frontier, mut size) = (vec![seed], 1);
            seen_by[seed as usize] = seed;
            for _ in 0..3 {
                for u in std::mem::take(&mut frontier) {
                    for &v in graph.neighbors(u) {
                        if seen_by[v as usize] != seed {
                            seen_by[v as usize] = seed;
                            frontier.push(v);
                        }
                    }
                }
                size += frontier.len();
            }
            (seed, size)
        };
        let sizes = seeds.par_iter().with_min_len(32).map_init(|| vec![u32::MAX; graph.len()], count);
        listed(sizes.collect::<Vec<_>>(), |(seed, size)| row![seed, size])
    };
    Workload::new(graph, peer).with_table("Seed(long seed)", rows)
}
