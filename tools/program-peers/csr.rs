//! The peers' graph: compressed sparse rows over the ids 0, 1, 2 and so on.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone)]
pub struct Csr {
    offsets: Vec<usize>,
    /// Each row is sorted.
    pub targets: Vec<u32>,
    pub weights: Vec<f64>,
}

pub type Edge = (u32, u32, f64);

impl Csr {
    /// Of repeated pairs, the lightest is kept.
    pub fn new(vertices: usize, edges: impl IntoIterator<Item = Edge>) -> Self {
        let mut edges = Vec::from_iter(edges);
        edges.sort_unstable_by(|x, y| (x.0, x.1).cmp(&(y.0, y.1)).then(x.2.total_cmp(&y.2)));
        edges.dedup_by_key(|edge| (edge.0, edge.1));
        let offsets = offsets(vertices, edges.iter().map(|edge| edge.0));
        let (targets, weights) = edges.into_iter().map(|(_, target, weight)| (target, weight)).unzip();
        Self { offsets, targets, weights }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn vertices(&self) -> Range<u32> {
        0..self.len() as u32
    }

    pub fn positions(&self, vertex: u32) -> Range<usize> {
        self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]
    }

    pub fn degree(&self, vertex: u32) -> usize {
        self.positions(vertex).len()
    }

    pub fn neighbors(&self, vertex: u32) -> &[u32] {
        &self.targets[self.positions(vertex)]
    }

    pub fn weighted(&self, vertex: u32) -> impl Iterator<Item = (u32, f64)> {
        self.neighbors(vertex).iter().copied().zip(self.weights[self.positions(vertex)].iter().copied())
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.vertices().flat_map(|a| self.weighted(a).map(move |(b, weight)| (a, b, weight)))
    }

    pub fn transposed(&self) -> Self {
        Self::new(self.len(), self.edges().map(|(a, b, weight)| (b, a, weight)))
    }

    /// Each edge directed to its greater end, which leaves no cycle.
    pub fn acyclic(&self) -> Self {
        Self::new(self.len(), self.edges().filter(|(a, b, _)| a < b))
    }

    /// The first vertex of the greatest degree, which is likely to reach most others.
    pub fn hub(&self) -> u32 {
        self.vertices().rev().max_by_key(|&vertex| self.degree(vertex)).unwrap_or(0)
    }

    /// `count` vertices, evenly spaced.
    pub fn sample(&self, count: usize) -> Vec<u32> {
        self.vertices().step_by((self.len() / count).max(1)).take(count).collect()
    }

    /// About one vertex in `odds`, at random.
    pub fn one_in(&self, odds: u32) -> Vec<u32> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        self.vertices().filter(|_| random.random_ratio(1, odds)).collect()
    }
}

/// Where each key's rows start, once rows are grouped by `keys`.
pub fn offsets(size: usize, keys: impl Iterator<Item = u32>) -> Vec<usize> {
    let mut offsets = vec![0; size + 1];
    keys.for_each(|key| offsets[key as usize + 1] += 1);
    (0..size).for_each(|key| offsets[key + 1] += offsets[key]);
    offsets
}

/// Rows grouped by a key below `size`, by a counting sort.
pub struct Grouped<T> {
    offsets: Vec<usize>,
    rows: Vec<T>,
}

impl<T: Copy + Default> Grouped<T> {
    pub fn new(size: usize, rows: &[T], key: impl Fn(&T) -> u32) -> Self {
        let offsets = offsets(size, rows.iter().map(&key));
        let (mut next, mut grouped) = (offsets.clone(), vec![T::default(); rows.len()]);
        for row in rows {
            let place = &mut next[key(row) as usize];
            grouped[*place] = *row;
            *place += 1;
        }
        Self { offsets, rows: grouped }
    }

    pub fn of(&self, key: u32) -> &[T] {
        &self.rows[self.offsets[key as usize]..self.offsets[key as usize + 1]]
    }
}
