//! A vector for each vertex, pulled along the edges.

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, listed, row};

/// Folds each vertex's neighbours' vectors into `start` of it.
fn pull<T: Copy + Send + Sync, const N: usize>(
    graph: &Csr,
    vectors: &[[T; N]],
    start: impl Fn(u32) -> [T; N] + Sync,
    fold: impl Fn(T, T) -> T + Sync,
) -> Vec<[T; N]> {
    let gather = |v: u32| {
        let mut total = start(v);
        for &u in graph.neighbors(v) {
            total.iter_mut().zip(&vectors[u as usize]).for_each(|(total, &item)| *total = fold(*total, item));
        }
        total
    };
    graph.vertices().into_par_iter().map(gather).collect()
}

pub fn feature_propagation(graph: Csr) -> Workload {
    use std::array::from_fn;
    let peer = |graph: &Csr| {
        let layer: [[f32; 64]; 64] = from_fn(|f| from_fn(|g| (((f * 7 + g * 13) % 17) as f32 - 8.0) / 16.0));
        let first = |v: usize| from_fn(|f| ((v + f * 31) % 101) as f32 / 101.0);
        let mut features: Vec<[f32; 64]> = (0..graph.len()).into_par_iter().map(first).collect();
        for _ in 0..2 {
            features = pull(graph, &features, |_| [0.0; 64], |x, y| x + y);
            features.par_iter_mut().enumerate().for_each(|(v, own)| {
                let mut mixed = [0.0_f32; 64];
                for (x, weights) in own.iter().zip(&layer) {
                    mixed.iter_mut().zip(weights).for_each(|(z, weight)| *z += x * weight);
                }
                *own = mixed.map(|z| (z / graph.degree(v as u32) as f32).max(0.0));
            });
        }
        let total: f64 = features.par_iter().map(|own| own.iter().sum::<f32>() as f64).sum();
        listed([total], |total| row![total])
    };
    Workload::new(graph, peer).within(1e-3)
}

/// HyperANF, with as many registers as graphq's sketch has.
pub fn neighborhood_function(graph: Csr) -> Workload {
    use std::hash::BuildHasher;
    const REGISTERS: usize = 1024;
    let sketch_of = |vertex: u32| {
        let mix = |x: u64| foldhash::quality::FixedState::with_seed(1).hash_one(x);
        let (hash, mut registers) = (mix(mix(vertex as u64)), [0_u8; REGISTERS]);
        registers[hash as usize % REGISTERS] = hash.leading_zeros() as u8 + 1;
        registers
    };
    let estimate = |registers: &[u8; REGISTERS]| {
        let (m, empty) = (REGISTERS as f64, registers.iter().map(|&rank| (rank == 0) as u32).sum::<u32>());
        let sum: u64 = registers.iter().map(|&rank| 1 << 40 >> rank.min(40)).sum();
        let raw = 0.7213 / (1.0 + 1.079 / m) * m * m * (1_u64 << 40) as f64 / sum as f64;
        if raw <= 2.5 * m && empty > 0 { m * (m / empty as f64).ln() } else { raw }
    };
    let peer = move |graph: &Csr| {
        let mut balls: Vec<_> = graph.vertices().into_par_iter().map(sketch_of).collect();
        let grow = |hops: u32| {
            balls = pull(graph, &balls, |v| balls[v as usize], u8::max);
            (hops, balls.par_iter().map(estimate).sum::<f64>())
        };
        listed(Vec::from_iter((1..=6).map(grow)), |(hops, pairs)| row![hops, pairs])
    };
    Workload::new(graph, peer).within(0.15)
}

pub fn many_pageranks(graph: Csr) -> Workload {
    const SEEDS: usize = 100;
    let seeds = graph.sample(SEEDS);
    let rows = seeds.clone().into_iter().map(|seed| seed.to_string());
    let peer = move |graph: &Csr| {
        let add_at_seeds = |ranks: &mut [[f32; SEEDS]], rank: f32| {
            seeds.iter().enumerate().for_each(|(lane, &seed)| ranks[seed as usize][lane] += rank);
        };
        let mut ranks = vec![[0.0; SEEDS]; graph.len()];
        add_at_seeds(&mut ranks, 1.0);
        for _ in 0..30 {
            ranks.par_iter_mut().enumerate().for_each(|(u, own)| {
                let share = 0.85 / graph.degree(u as u32) as f32;
                own.iter_mut().for_each(|rank| *rank *= share);
            });
            ranks = pull(graph, &ranks, |_| [0.0; SEEDS], |x, y| x + y);
            add_at_seeds(&mut ranks, 0.15);
        }
        let seeds = seeds.clone();
        let cells = by_vertex(ranks.into_flattened(), |cell, rank| (rank > 0.0).then(|| row![cell, rank]));
        let named =
            move |cell: Vec<f64>| row![seeds[cell[0] as usize % SEEDS], cell[0] as usize / SEEDS, cell[1]];
        Box::new(cells.map(named)) as _
    };
    Workload::new(graph, peer).with_table("Seed(long seed)", rows).within(1e-3)
}

pub fn label_spreading(graph: Csr) -> Workload {
    const CLASSES: usize = 8;
    let known = Vec::from_iter(graph.one_in(20).into_iter().zip((0..CLASSES).cycle()));
    let rows = known.clone().into_iter().map(|(v, class)| format!("{v},{class}"));
    let peer = move |graph: &Csr| {
        let (mut beliefs, mut is_known) = (vec![[0.0; CLASSES]; graph.len()], vec![false; graph.len()]);
        for &(v, class) in &known {
            (beliefs[v as usize][class], is_known[v as usize]) = (1.0, true);
        }
        for _ in 0..10 {
            let mean = |v: u32| {
                if is_known[v as usize] {
                    return beliefs[v as usize];
                }
                let (mut sums, mut total) = ([0.0; CLASSES], 0.0);
                for (u, weight) in graph.weighted(v) {
                    sums.iter_mut().zip(&beliefs[u as usize]).for_each(|(sum, share)| *sum += weight * share);
                    total += weight;
                }
                sums.map(|sum| sum / total)
            };
            beliefs = graph.vertices().into_par_iter().map(mean).collect();
        }
        let likeliest = |shares: &[f64; CLASSES]| {
            shares
                .iter()
                .copied()
                .zip(0..)
                .fold((0.0, 0), |best, next| if next.0 > best.0 { next } else { best })
        };
        let labels = beliefs.par_iter().map(likeliest).collect();
        by_vertex(labels, |v, (share, class)| (share > 0.0).then(|| row![v, share, class]))
    };
    Workload::new(graph, peer).with_table("Known(long at, int class)", rows)
}
