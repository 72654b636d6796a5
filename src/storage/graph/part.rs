//! Some of a larger graph's rows, as a graph of their own.

use std::ops::Add;
use std::sync::Arc;

use bytemuck::Pod;

use super::derive::transposed_side;
use super::{Csr, Dictionary, Facts, Graph, Side, Tiles, Weights};
use crate::storage::{Buffer, Segments, Workspace, large_vec};

impl Graph {
    /// The graph with these rows, of one that has the facts `whole`. Its tiles and its transpose
    /// are built when first used.
    pub fn part(ids: Arc<Dictionary>, csr: Csr, weights: Weights, whole: &Facts) -> Self {
        let facts = Facts { entries: csr.neighbors.len() as u64, symmetric: false, ..*whole };
        let plain = Side::ready(csr.clone(), weights.clone());
        let outgoing = Arc::new(if Tiles::pay(&csr) { plain.with_built_tiles() } else { plain });
        let incoming = Arc::new(transposed_side(csr, weights, None, Workspace::unbounded().into()));
        Self::of_sides(ids, facts, outgoing, incoming)
    }

    /// The same graph, for a caller that would not use its outgoing tiles enough to pay for them.
    pub fn without_tiles(&self) -> Self {
        let outgoing = Side::new(self.outgoing.csr.clone(), self.outgoing.weights.clone(), None);
        Self { outgoing: Arc::new(outgoing), ..self.clone() }
    }
}

impl Segments {
    /// Offsets for `count` rows, of which the ascending `rows` have `lengths` and the others are empty.
    pub fn of_some_rows(count: usize, rows: impl Iterator<Item = usize>, lengths: &[u32]) -> Self {
        fn offsets<T>(count: usize, rows: impl Iterator<Item = usize>, lengths: &[u32]) -> Buffer<T>
        where
            T: Pod + Send + Sync + From<u32> + Add<Output = T>,
        {
            let (mut offsets, mut end) = (large_vec(count + 1), T::from(0));
            for (row, &length) in rows.zip(lengths) {
                offsets.resize(row + 1, end);
                end = end + T::from(length);
            }
            offsets.resize(count + 1, end);
            offsets.into()
        }
        match u32::try_from(lengths.iter().map(|&length| u64::from(length)).sum::<u64>()) {
            Ok(_) => Self::Narrow(offsets(count, rows, lengths)),
            Err(_) => Self::Wide(offsets(count, rows, lengths)),
        }
    }
}
