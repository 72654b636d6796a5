//! Dijkstra's algorithm, and searches that stop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use graphq::algorithms::SSSP;
use hashbrown::{HashMap, HashSet};

use crate::csr::Csr;
use crate::workload::{Workload, by_vertex, listed, row};

/// The least distance to each vertex, and the least that `carry` makes of a start's label along such a path.
fn dijkstra(
    graph: &Csr,
    starts: &[(u32, u32)],
    length: fn(f64) -> f64,
    carry: fn(u32) -> u32,
) -> Vec<(f64, u32)> {
    let mut best = vec![(f64::INFINITY, 0); graph.len()];
    starts.iter().for_each(|&(start, label)| best[start as usize] = (0.0, label));
    // The bits of a float that is not negative sort as it does.
    let mut heap = BinaryHeap::from_iter(starts.iter().map(|&(start, _)| Reverse((0, start))));
    while let Some(Reverse((bits, u))) = heap.pop() {
        let (distance, carried) = best[u as usize];
        if distance.to_bits() != bits {
            continue;
        }
        for (v, weight) in graph.weighted(u) {
            let (offer, known) = ((distance + length(weight), carry(carried)), &mut best[v as usize]);
            if offer < *known {
                heap.extend((offer.0 < known.0).then_some(Reverse((offer.0.to_bits(), v))));
                *known = offer;
            }
        }
    }
    best
}

fn with_carried(vertex: usize, (distance, carried): (f64, u32)) -> Option<Vec<f64>> {
    distance.is_finite().then(|| row![vertex, distance, carried])
}

pub fn with_hops(graph: Csr) -> Workload {
    let peer = |graph: &Csr, source| {
        by_vertex(dijkstra(graph, &[(source, 0)], |w| w, |hops| hops + 1), with_carried)
    };
    Workload::from_hub(graph, peer).beside(SSSP)
}

pub fn with_origin(graph: Csr) -> Workload {
    let peer = |graph: &Csr, source| {
        by_vertex(dijkstra(graph, &[(source, source)], |w| w, |from| from), with_carried)
    };
    Workload::from_hub(graph, peer).beside(SSSP)
}

pub fn with_toll(graph: Csr) -> Workload {
    let peer = |graph: &Csr, source| {
        let best = dijkstra(graph, &[(source, 0)], |w| if w < 100.0 { w } else { w + 10.0 }, |_| 0);
        by_vertex(best, |v, (distance, _)| distance.is_finite().then(|| row![v, distance]))
    };
    Workload::from_hub(graph, peer).beside(SSSP)
}

/// The vertices within `radius` from the nearest on, with their distances, in a search that costs what it touches.
fn nearest(graph: &Csr, source: u32, radius: f64) -> impl Iterator<Item = (u32, f64)> {
    let (mut best, mut heap) =
        (HashMap::<_, _>::from([(source, 0)]), BinaryHeap::from([Reverse((0, source))]));
    let mut settled = None;
    std::iter::from_fn(move || {
        if let Some((u, distance)) = settled {
            for (v, weight) in graph.weighted(u).filter(|(_, weight)| distance + weight <= radius) {
                let (offer, known) = (f64::to_bits(distance + weight), best.entry(v).or_insert(u64::MAX));
                if offer < *known {
                    *known = offer;
                    heap.push(Reverse((offer, v)));
                }
            }
        }
        let Reverse((bits, u)) =
            std::iter::from_fn(|| heap.pop()).find(|Reverse((bits, u))| best[u] == *bits)?;
        settled = Some((u, f64::from_bits(bits)));
        settled
    })
}

/// An ordinary vertex of the hub's component: the neighbour of least degree.
fn ordinary(graph: &Csr) -> u32 {
    graph.neighbors(graph.hub()).iter().copied().min_by_key(|&v| graph.degree(v)).unwrap_or(0)
}

pub fn one_distance(graph: Csr) -> Workload {
    let source = ordinary(&graph);
    let target = nearest(&graph, source, f64::INFINITY).take(20).last().map_or(source, |(vertex, _)| vertex);
    let peer = move |graph: &Csr| {
        listed(nearest(graph, source, f64::INFINITY).find(|&(v, _)| v == target), |(_, d)| row![d])
    };
    Workload::new(graph, peer).with("source", source).with("target", target)
}

pub fn within_hops(graph: Csr) -> Workload {
    let source = ordinary(&graph);
    let peer = move |graph: &Csr| {
        let (mut near, mut is_seen, mut next) = (vec![(source, 0)], vec![false; graph.len()], 0);
        is_seen[source as usize] = true;
        while let Some(&(u, depth)) = near.get(next).filter(|(_, depth)| *depth < 2) {
            let unseen = |v: &&u32| !std::mem::replace(&mut is_seen[**v as usize], true);
            near.extend(graph.neighbors(u).iter().filter(unseen).map(|&v| (v, depth + 1)));
            next += 1;
        }
        listed(near, |(v, depth)| row![v, depth])
    };
    Workload::new(graph, peer).with("source", source)
}

pub fn nearest_depot(graph: Csr) -> Workload {
    let depots = graph.sample(100);
    let rows = depots.clone().into_iter().map(|depot| depot.to_string());
    let peer = move |graph: &Csr| {
        let starts = Vec::from_iter(depots.iter().copied().zip(0..));
        let mut served = Vec::from_iter(depots.iter().map(|&depot| (depot, 0, 0.0_f64)));
        for (distance, depot) in dijkstra(graph, &starts, |w| w, |depot| depot) {
            if distance.is_finite() {
                let (_, vertices, farthest) = &mut served[depot as usize];
                (*vertices, *farthest) = (*vertices + 1, farthest.max(distance));
            }
        }
        listed(served, |(depot, vertices, farthest)| row![depot, vertices, farthest])
    };
    Workload::new(graph, peer).with_table("Depot(long depot)", rows)
}

/// The radius takes in about a thousand vertices.
pub fn shops_in_range(graph: Csr) -> Workload {
    let (source, shops) = (ordinary(&graph), graph.one_in(100));
    let radius =
        nearest(&graph, source, f64::INFINITY).take(1000).last().map_or(0.0, |(_, distance)| distance);
    let rows = shops.clone().into_iter().map(|shop| shop.to_string());
    let peer = move |graph: &Csr| {
        let shops: HashSet<u32> = shops.iter().copied().collect();
        let nearby = Vec::from_iter(nearest(graph, source, radius).filter(|(v, _)| shops.contains(v)));
        listed(nearby, |(shop, distance)| row![shop, distance])
    };
    Workload::new(graph, peer)
        .with("source", source)
        .with("radius", radius as u32)
        .with_table("Shop(long shop)", rows)
}
