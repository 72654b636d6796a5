//! Sums and maxima in dependency order, and a sum that only grows.

use rayon::prelude::*;

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, listed, row};

const UNREACHED: u32 = u32::MAX;

/// The vertices in the order of a breadth-first search, their depths, and their numbers of shortest paths.
fn count_paths(graph: &Csr, source: u32) -> (Vec<u32>, Vec<u32>, Vec<f64>) {
    let (mut order, mut depths, mut paths) =
        (vec![source], vec![UNREACHED; graph.len()], vec![0.0; graph.len()]);
    (depths[source as usize], paths[source as usize]) = (0, 1.0);
    let mut next = 0;
    while let Some(&u) = order.get(next) {
        let (depth, through) = (depths[u as usize] + 1, paths[u as usize]);
        for &v in graph.neighbors(u) {
            if depths[v as usize] == UNREACHED {
                depths[v as usize] = depth;
                order.push(v);
            }
            if depths[v as usize] == depth {
                paths[v as usize] += through;
            }
        }
        next += 1;
    }
    (order, depths, paths)
}

pub fn path_counts(graph: Csr) -> Workload {
    Workload::from_hub(graph, |graph, source| {
        by_vertex(count_paths(graph, source).2, |v, paths| (paths > 0.0).then(|| row![v, paths]))
    })
}

pub fn brandes(graph: Csr) -> Workload {
    Workload::from_hub(graph, |graph, source| {
        let (order, depths, paths) = count_paths(graph, source);
        let (mut dependency, mut shares) = (vec![-1.0; graph.len()], vec![0.0; graph.len()]);
        for &u in order.iter().rev() {
            let (depth, own) = (depths[u as usize] + 1, paths[u as usize]);
            let successors = graph.neighbors(u).iter().filter(|&&v| depths[v as usize] == depth);
            let total = own * successors.map(|&v| shares[v as usize]).sum::<f64>();
            (dependency[u as usize], shares[u as usize]) = (total, (1.0 + total) / own);
        }
        by_vertex(dependency, |v, total| (total >= 0.0).then(|| row![v, total]))
    })
}

/// Kahn's algorithm: passes each edge to `relax`, once all the edges into its source have been.
fn in_topological_order(graph: &Csr, transposed: &Csr, mut relax: impl FnMut(usize, usize, f64)) {
    let mut waiting = Vec::from_iter(graph.vertices().map(|v| transposed.degree(v) as u32));
    let mut ready = Vec::from_iter(graph.vertices().filter(|&v| waiting[v as usize] == 0));
    while let Some(u) = ready.pop() {
        for (v, weight) in graph.weighted(u) {
            relax(u as usize, v as usize, weight);
            waiting[v as usize] -= 1;
            if waiting[v as usize] == 0 {
                ready.push(v);
            }
        }
    }
}

pub fn bill_of_materials(graph: Csr) -> Workload {
    let parts = graph.acyclic();
    let wholes = parts.transposed();
    Workload::new(parts, move |parts| {
        let mut costs = vec![1.0; parts.len()];
        in_topological_order(&wholes, parts, |part, whole, count| costs[whole] += count * costs[part] * 1e-4);
        by_vertex(costs, |v, cost| Some(row![v, cost]))
    })
}

pub fn longest_path(graph: Csr) -> Workload {
    let graph = graph.acyclic();
    let transposed = graph.transposed();
    Workload::new(graph, move |graph| {
        let mut levels = vec![0_u32; graph.len()];
        in_topological_order(graph, &transposed, |u, v, _| levels[v] = levels[v].max(levels[u] + 1));
        by_vertex(levels, |v, level| Some(row![v, level]))
    })
}

/// A firm's owners are its first neighbours. Their shares are multiples of 1/256, so all sums are exact.
fn ownership(graph: &Csr) -> Csr {
    let owners = |firm: u32| {
        let owners = Vec::from_iter(graph.weighted(firm).take(4));
        let total: f64 = owners.iter().map(|(_, weight)| weight).sum();
        owners.into_iter().map(move |(owner, weight)| (owner, firm, (weight / total * 256.0).floor() / 256.0))
    };
    Csr::new(graph.len(), graph.vertices().flat_map(owners))
}

pub fn company_control(graph: Csr) -> Workload {
    Workload::new(ownership(&graph), |graph| {
        let control = |(held, touched): &mut (Vec<f64>, Vec<u32>), owner: u32| {
            let (mut controlled, mut next) = (vec![(owner, owner)], 0);
            while let Some(&(_, firm)) = controlled.get(next) {
                for (other, share) in graph.weighted(firm) {
                    let before = held[other as usize];
                    held[other as usize] += share;
                    touched.push(other);
                    if before <= 0.5 && before + share > 0.5 && other != owner {
                        controlled.push((owner, other));
                    }
                }
                next += 1;
            }
            touched.drain(..).for_each(|firm| held[firm as usize] = 0.0);
            controlled.into_iter().skip(1)
        };
        let scratch = || (vec![0.0; graph.len()], Vec::new());
        let owners = graph.vertices().into_par_iter().with_min_len(graph.len() / 16);
        let pairs: Vec<_> = owners.map_init(scratch, control).flatten_iter().collect();
        listed(pairs, |(owner, firm)| row![owner, firm])
    })
}

pub fn critical_path(graph: Csr) -> Workload {
    let graph = graph.acyclic();
    let transposed = graph.transposed();
    Workload::new(graph, move |graph| {
        let (mut earliest, mut order) = (vec![0.0_f64; graph.len()], Vec::new());
        in_topological_order(graph, &transposed, |u, v, days| {
            order.extend((order.last() != Some(&u)).then_some(u));
            earliest[v] = earliest[v].max(earliest[u] + days);
        });
        let finish = earliest.iter().copied().fold(0.0, f64::max);
        let mut latest = vec![finish; graph.len()];
        for &u in order.iter().rev() {
            latest[u] =
                graph.weighted(u as u32).map(|(v, days)| latest[v as usize] - days).fold(finish, f64::min);
        }
        latest.iter_mut().zip(earliest).for_each(|(late, early)| *late -= early);
        by_vertex(latest, |v, slack| Some(row![v, slack]))
    })
}

pub fn winning_positions(graph: Csr) -> Workload {
    let moves = graph.acyclic();
    let backward = moves.transposed();
    Workload::new(moves, move |moves| {
        let mut is_won = vec![false; moves.len()];
        in_topological_order(&backward, moves, |to, from, _| is_won[from] |= !is_won[to]);
        by_vertex(is_won, |v, is_won| is_won.then(|| row![v]))
    })
}

pub fn subtree_sizes(graph: Csr) -> Workload {
    Workload::from_hub(graph, |graph, source| {
        let (mut order, mut parents, mut level) = (vec![source], vec![UNREACHED; graph.len()], 0..1);
        parents[source as usize] = source;
        while !level.is_empty() {
            // A tie goes to the least parent, so that one must come first.
            order[level.clone()].sort_unstable();
            for place in level.clone() {
                let u = order[place];
                for &v in graph.neighbors(u) {
                    if parents[v as usize] == UNREACHED {
                        parents[v as usize] = u;
                        order.push(v);
                    }
                }
            }
            level = level.end..order.len();
        }
        let mut sizes = Vec::from_iter(parents.iter().map(|&parent| (parent != UNREACHED) as u32));
        for &v in order[1..].iter().rev() {
            sizes[parents[v as usize] as usize] += sizes[v as usize];
        }
        by_vertex(sizes, |v, size| (size > 0).then(|| row![v, size]))
    })
}
