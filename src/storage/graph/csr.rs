//! The rows of a sparse matrix.

use std::ops::Range;

use crate::parallel;
use crate::storage::{Buffer, Segments, zeroed_vec};

const ENTRIES_PER_TASK: usize = 1 << 16;

/// Compressed sparse rows. Invariant: a row for each vertex, offsets from 0 that stay inside
/// `neighbors`, and each neighbour a vertex. Rows are sorted by stored number, then by weight,
/// unless the graph has [`columns`](super::Graph::columns).
#[derive(Clone, Debug)]
pub(crate) struct Csr {
    pub rows: Segments,
    pub neighbors: Buffer<u32>,
}

impl Csr {
    #[inline(always)]
    pub fn row(&self, vertex: usize) -> &[u32] {
        &self.neighbors[self.rows.range(vertex)]
    }

    /// The row of each of these entries.
    pub fn rows_of(&self, entries: Range<usize>) -> Vec<u32> {
        let mut rows: Vec<u32> = zeroed_vec(entries.len());
        let tasks = rows.chunks_mut(ENTRIES_PER_TASK).zip(entries.step_by(ENTRIES_PER_TASK));
        parallel::for_each(tasks, |(rows, first)| {
            let (mut row, mut filled) = (self.rows.list_at(first), 0);
            while filled < rows.len() {
                let end = rows.len().min(self.rows.offset(row + 1) - first);
                rows[filled..end].fill(row as u32);
                (row, filled) = (row + 1, end);
            }
        });
        rows
    }
}
