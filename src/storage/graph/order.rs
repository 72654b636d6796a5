//! The choice of the stored vertex order, which decides how local a kernel's accesses are.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::Csr;
use crate::error::Result;

/// Smaller graphs fit the cache in any order.
const LEAST_VERTICES: usize = 1 << 12;

/// Degrees are skewed if their standard deviation is this many times their mean.
const SKEW: f64 = 1.0;

/// The sizes of the nested patches that a mesh is cut into: the largest fills a cache, the smallest a few lines.
const PATCHES: [usize; 3] = [1 << 16, 1 << 11, 1 << 6];

/// A graph of no greater mean degree may be a mesh, whatever its ids.
const MESH_DEGREE: u64 = 16;

/// A denser graph may be a mesh if its edges mostly span less than one in this many of the ids.
const BANDS: usize = 16;

/// The share of the edges that "mostly" means.
const LOCAL_EDGES: f64 = 0.75;

/// What the order may depend on. Vertices are numbered by ascending id here.
pub(super) struct Evidence<'a> {
    /// Edge ends at each vertex, in either direction, repeats included.
    pub degrees: &'a [u32],
    /// Up to some thousands of edges, evenly spaced through the input.
    pub sample: &'a [(u32, u32)],
    /// Builds the distinct edges both ways, which costs as much as the graph itself.
    /// `None` where vertices come without edges.
    pub rows: Option<&'a dyn Fn() -> Result<Csr>>,
}

/// The vertices in the order to store them, or `None` for the order of their ids.
/// The budget allows 8 bytes a vertex, the result included.
pub(super) fn choose(evidence: &Evidence) -> Result<Option<Vec<u32>>> {
    let degrees = evidence.degrees;
    if degrees.len() < LEAST_VERTICES {
        return Ok(None);
    }
    if is_skewed(degrees) {
        return Ok(Some(by_falling_degree(degrees)));
    }
    match evidence.rows {
        Some(rows) if may_be_a_mesh(evidence) => Ok(in_patches(&rows()?, evidence.sample, &PATCHES)),
        _ => Ok(None),
    }
}

/// A cheap test, since making sure means building the adjacency rows.
fn may_be_a_mesh(Evidence { degrees, sample, .. }: &Evidence) -> bool {
    let ends: u64 = degrees.iter().map(|&degree| u64::from(degree)).sum();
    let is_banded = is_local(sample, |a, b| a.abs_diff(b) as usize <= degrees.len() / BANDS);
    degrees.len() > PATCHES[0] && (ends <= MESH_DEGREE * degrees.len() as u64 || is_banded)
}

fn is_local(sample: &[(u32, u32)], are_near: impl Fn(u32, u32) -> bool) -> bool {
    sample.iter().filter(|&&(a, b)| are_near(a, b)).count() as f64 >= LOCAL_EDGES * sample.len() as f64
}

/// Cuts the graph into compact patches of the first size, those into patches of the next, and so
/// on. A wave that crosses a mesh in any direction then uses up the lines and pages that it
/// touches. Gives `None` if the graph has no such patches.
fn in_patches(rows: &Csr, sample: &[(u32, u32)], sizes: &[usize]) -> Option<Vec<u32>> {
    let vertices = rows.rows.len();
    let mut owners: Vec<AtomicU32> = (0..vertices).map(|_| AtomicU32::new(0)).collect();
    let mut order = vec![0; vertices];
    Patcher { rows, owners: &owners, owner: 0 }.grow(0..vertices as u32, *sizes.first()?, &mut order);
    for (patch, members) in order.chunks(sizes[0]).enumerate() {
        members.iter().for_each(|&vertex| *owners[vertex as usize].get_mut() = patch as u32);
    }
    let patch = |vertex: u32| owners[vertex as usize].load(Relaxed);
    if !is_local(sample, |a, b| patch(a) == patch(b)) {
        return None;
    }
    order.par_chunks_mut(sizes[0]).enumerate().for_each(|(owner, patch)| {
        let patcher = Patcher { rows, owners: &owners, owner: owner as u32 };
        for pair in sizes.windows(2) {
            patch.chunks_mut(pair[0]).for_each(|outer| patcher.divide(outer, pair[1]));
        }
    });
    Some(order)
}

/// Places the vertices that are marked with its own number, and unmarks them.
struct Patcher<'a> {
    rows: &'a Csr,
    owners: &'a [AtomicU32],
    owner: u32,
}

impl Patcher<'_> {
    const PLACED: u32 = u32::MAX;

    fn divide(&self, patch: &mut [u32], size: usize) {
        let members = patch.to_vec();
        members.iter().for_each(|&vertex| self.owners[vertex as usize].store(self.owner, Relaxed));
        self.grow(members.into_iter(), size, patch);
    }

    /// Each patch is a breadth-first ball, which starts beside the oldest patch that has room.
    fn grow(&self, mut members: impl Iterator<Item = u32>, size: usize, order: &mut [u32]) {
        let is_free = |vertex: &u32| self.owners[*vertex as usize].load(Relaxed) == self.owner;
        let free_neighbors = |vertex: u32| self.rows.row(vertex as usize).iter().copied().filter(is_free);
        let (mut placed, mut enclosed) = (0, 0);
        while placed < order.len() {
            let beside = order[enclosed..placed].iter().find_map(|&vertex| {
                let free = free_neighbors(vertex).next();
                enclosed += usize::from(free.is_none());
                free
            });
            let Some(seed) = beside.or_else(|| members.find(is_free)) else { return };
            let (mut expanded, full) = (placed, (placed + 1).next_multiple_of(size));
            placed = self.place(seed, placed, order);
            while expanded < placed && placed < full {
                for neighbor in free_neighbors(order[expanded]).take(full - placed) {
                    placed = self.place(neighbor, placed, order);
                }
                expanded += 1;
            }
        }
    }

    fn place(&self, vertex: u32, placed: usize, order: &mut [u32]) -> usize {
        self.owners[vertex as usize].store(Self::PLACED, Relaxed);
        order[placed] = vertex;
        placed + 1
    }
}

fn is_skewed(degrees: &[u32]) -> bool {
    let mean_of = |term: fn(u128) -> u128| {
        degrees.iter().map(|&degree| term(degree.into())).sum::<u128>() as f64 / degrees.len() as f64
    };
    let mean = mean_of(|degree| degree);
    mean_of(|degree| degree * degree) - mean * mean > (SKEW * mean).powi(2)
}

/// A stable counting sort, in which the few hubs share the first class and are sorted after.
fn by_falling_degree(degrees: &[u32]) -> Vec<u32> {
    const HUB: u32 = 1 << 12;
    let class = |degree: u32| (HUB - degree.min(HUB)) as usize;
    let mut starts = vec![0; HUB as usize + 2];
    degrees.iter().for_each(|&degree| starts[class(degree) + 1] += 1);
    let hubs = starts[1];
    (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
    let mut order = vec![0; degrees.len()];
    for (vertex, &degree) in degrees.iter().enumerate() {
        order[starts[class(degree)]] = vertex as u32;
        starts[class(degree)] += 1;
    }
    order[..hubs].sort_by_key(|&vertex| std::cmp::Reverse(degrees[vertex as usize]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Segments;

    const SIDE: u32 = 64;
    const VERTICES: u32 = SIDE * SIDE;

    fn patched(edges: &[(u32, u32)]) -> Option<Vec<u32>> {
        let mut rows = vec![Vec::new(); VERTICES as usize];
        for &(a, b) in edges {
            rows[a as usize].push(b);
            rows[b as usize].push(a);
        }
        let csr =
            Csr { rows: Segments::from_lengths(rows.iter().map(Vec::len)), neighbors: rows.concat().into() };
        in_patches(&csr, edges, &[1024, 128, 32])
    }

    #[test]
    fn a_shuffled_mesh_is_cut_into_patches() {
        let shuffled = |at: u32| at * 1237 % VERTICES;
        let steps = (0..VERTICES - SIDE - 9).flat_map(|at| [(at, at + 1), (at, at + SIDE)]);
        let edges: Vec<_> = steps.map(|(a, b)| (shuffled(a), shuffled(b))).collect();
        let order = patched(&edges).unwrap();
        let mut places = vec![usize::MAX; order.len()];
        order.iter().enumerate().for_each(|(place, &vertex)| places[vertex as usize] = place);
        assert!(!places.contains(&usize::MAX));
        let inside = edges.iter().filter(|&&(a, b)| places[a as usize] / 32 == places[b as usize] / 32);
        assert!(inside.count() * 3 > edges.len() * 2);
    }

    #[test]
    fn an_expander_keeps_its_order() {
        let edges = (0..VERTICES)
            .flat_map(|at| [3, 41, 999].map(|factor| (at, (at * at / 7 + at * factor) % VERTICES)));
        assert!(patched(&edges.collect::<Vec<_>>()).is_none());
    }
}
