//! One worker's rows of a matrix, on their way from any graph's numbering to a shard's.

use std::ops::Range;

use super::Numbering;
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::parallel;
use crate::storage::{Csr, Segments, Weights};

const ENTRIES_PER_TASK: usize = 1 << 16;

/// A row for each of a worker's codes, with the numbers of its neighbours in any order.
pub(in crate::cluster) struct NumberedRows {
    pub lengths: Vec<u32>,
    pub neighbors: Vec<u32>,
}

/// Some rows of an ordinary graph, and the number of each of its vertices.
#[derive(Clone, Copy)]
pub(in crate::cluster) struct Renumbered<'a> {
    pub csr: &'a Csr,
    /// One that the graph lacks is empty.
    pub rows: &'a [u32],
    pub numbers: &'a [u32],
}

impl<'a> Renumbered<'a> {
    fn entries(self) -> impl Iterator<Item = Range<usize>> + 'a {
        let rows = &self.csr.rows;
        self.rows.iter().map(|&row| if (row as usize) < rows.len() { rows.range(row as usize) } else { 0..0 })
    }

    /// The same rows, in pieces that end with the first row to reach `entries`.
    pub fn pieces(self, entries: usize) -> impl Iterator<Item = Self> + 'a {
        let mut rest = self;
        std::iter::from_fn(move || {
            let mut load = 0;
            let is_full = |row: Range<usize>| {
                load += row.len();
                load >= entries
            };
            let count = rest.entries().position(is_full).map_or(rest.rows.len(), |last| last + 1);
            let rows = rest.rows.split_off(..count).filter(|rows| !rows.is_empty())?;
            Some(Self { rows, ..self })
        })
    }

    pub fn lengths(self) -> Vec<u32> {
        self.entries().map(|row| row.len() as u32).collect()
    }

    pub fn neighbors(self) -> Vec<u32> {
        let mut neighbors = Vec::with_capacity(self.entries().map(|row| row.len()).sum());
        for row in self.entries() {
            neighbors.extend(self.csr.neighbors[row].iter().map(|&it| self.numbers[it as usize]));
        }
        neighbors
    }

    /// The graph's `weights`, in the order that the shard will give these rows' entries.
    pub fn weights(self, weights: &Weights) -> Weights {
        if let Weights::Unit = weights {
            return Weights::Unit;
        }
        let (neighbors, entries) = (self.neighbors(), Vec::from_iter(self.entries()));
        let mut order: Vec<u64> =
            neighbors.iter().zip(0..).map(|(&it, at)| u64::from(it) << 32 | at).collect();
        let mut rest = &mut order[..];
        for row in &entries {
            rest.split_off_mut(..row.len()).unwrap_or_default().sort_unstable();
        }
        weights.gather(&entries).take(&Vec::from_iter(order.into_iter().map(|key| key as u32)))
    }
}

impl NumberedRows {
    /// The rows over the local vertices, sorted. This reuses their memory.
    pub fn localized(self, numbering: &Numbering) -> Result<Csr> {
        let Self { lengths, mut neighbors } = self;
        let own = numbering.own_vertices().map(|vertex| vertex as usize);
        let rows = Segments::of_some_rows(numbering.len(), own, &lengths);
        let (mut rest, mut next) = (&mut neighbors[..], 0);
        let tasks = std::iter::from_fn(|| {
            let (first, start) = (next, rows.offset(next));
            next = rows.len().min(rows.list_at(start + ENTRIES_PER_TASK) + 1);
            Some((first..next, rest.split_off_mut(..rows.offset(next) - start).filter(|_| first < next)?))
        });
        parallel::try_map(tasks, |(task, mut entries)| {
            for entry in entries.iter_mut() {
                *entry = numbering.vertex(*entry).ok_or_else(malformed)?;
            }
            task.for_each(|row| {
                entries.split_off_mut(..rows.range(row).len()).unwrap_or_default().sort_unstable()
            });
            Ok(())
        })?;
        Ok(Csr { rows, neighbors: neighbors.into() })
    }
}
