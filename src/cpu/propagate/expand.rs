//! Frontier expansion: turns a list of rows into flat batches of their edges.

use std::ops::Range;

use super::arrays::mask_of_first;
use crate::kernel::propagate::Interval;
use crate::kernel::simd::{Simd, prefetch, vectorize};
use crate::storage::Weights;

/// A batch of this many edges stays in the first-level cache with what it refers to.
const BATCH: usize = 1 << 10;
/// Edges are written this many at a time, so that a short row takes no loop.
const BLOCK: usize = 8;
/// Weights are compared this many at a time.
const SCAN: usize = 64;

/// All or part of a vertex's row.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub start: usize,
    pub end: usize,
    /// The vertex's key when the row was taken, if the method keeps one.
    pub key: u64,
    pub vertex: u32,
}

impl Row {
    #[inline(always)]
    pub fn entries(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.end - self.start
    }
}

/// An edge's position in the matrix, and its row's position in a list of at most 2^16 rows.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeRef(u64);

impl EdgeRef {
    const ENTRY_BITS: u32 = 48;

    #[inline(always)]
    pub fn new(row: usize, entry: usize) -> Self {
        Self((row as u64) << Self::ENTRY_BITS | entry as u64)
    }

    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 >> Self::ENTRY_BITS) as usize
    }

    #[inline(always)]
    pub fn entry(self) -> usize {
        (self.0 & ((1 << Self::ENTRY_BITS) - 1)) as usize
    }
}

/// Takes a batch of edges, and may reorder or overwrite them.
pub(super) type Consumer<'a> = &'a mut dyn FnMut(&mut [EdgeRef]);

/// A reusable buffer for one batch.
pub(super) struct Expander {
    simd: Simd,
    edges: Vec<EdgeRef>,
}

impl Expander {
    pub fn new(simd: Simd) -> Self {
        Self { simd, edges: Vec::new() }
    }

    /// Passes on every edge of `rows`.
    pub fn all(&mut self, rows: &[Row], consume: Consumer) {
        let (simd, edges) = self.buffer();
        let len = vectorize!(simd, || {
            let mut len = 0;
            for (index, row) in rows.iter().enumerate() {
                let (mut first, mut left) = (EdgeRef::new(index, row.start).0, row.len());
                loop {
                    let block: [EdgeRef; BLOCK] = std::array::from_fn(|at| EdgeRef(first + at as u64));
                    edges[len..len + BLOCK].copy_from_slice(&block);
                    len += left.min(BLOCK);
                    if len >= BATCH {
                        consume(&mut edges[..std::mem::take(&mut len)]);
                    }
                    if left <= BLOCK {
                        break;
                    }
                    (first, left) = (first + BLOCK as u64, left - BLOCK);
                }
            }
            len
        });
        if len > 0 {
            consume(&mut edges[..len]);
        }
    }

    /// Passes on at least the edges whose weight is in `window`, and reads no other edge's neighbour.
    pub fn within(&mut self, rows: &[Row], weights: &Weights, window: Interval, consume: Consumer) {
        // Each conversion keeps every weight of that type that the window holds.
        let Interval { low, high } = window;
        match weights {
            Weights::Unit | Weights::I64(_) => self.all(rows, consume),
            Weights::U8(weights) => self.scan(rows, weights, (low as u8, high as u8), consume),
            Weights::U16(weights) => self.scan(rows, weights, (low as u16, high as u16), consume),
            Weights::I32(weights) => self.scan(rows, weights, (low as i32, high as i32), consume),
            Weights::F32(weights) => self.scan(rows, weights, (low as f32, high as f32), consume),
            Weights::F64(weights) => self.scan(rows, weights, (low, high), consume),
        }
    }

    fn scan<W: Copy + Default + PartialOrd>(
        &mut self,
        rows: &[Row],
        weights: &[W],
        (low, high): (W, W),
        consume: Consumer,
    ) {
        /// How many rows ahead the weights are prefetched.
        const AHEAD: usize = 16;
        let (simd, edges) = self.buffer();
        let is_inside = move |weight: W| (low <= weight) & (weight <= high);
        let fetch = |row: &Row| {
            prefetch(weights.as_ptr().wrapping_add(row.start));
            prefetch(weights.as_ptr().wrapping_add(row.start + SCAN - 1));
        };
        rows.iter().take(AHEAD).for_each(fetch);
        let len = vectorize!(simd, || {
            let mut len = 0;
            for (index, row) in rows.iter().enumerate() {
                rows.get(index + AHEAD).map(fetch);
                let mut start = row.start;
                while start < row.end {
                    let in_row = u64::MAX >> SCAN.saturating_sub(row.end - start);
                    let chosen = mask_of_first(&weights[start..], is_inside) & in_row;
                    len += write_edges(chosen, EdgeRef::new(index, start), &mut edges[len..]);
                    if len >= BATCH {
                        consume(&mut edges[..std::mem::take(&mut len)]);
                    }
                    start += SCAN;
                }
            }
            len
        });
        if len > 0 {
            consume(&mut edges[..len]);
        }
    }

    fn buffer(&mut self) -> (Simd, &mut [EdgeRef]) {
        self.edges.resize(BATCH + SCAN + BLOCK, EdgeRef::default());
        (self.simd, &mut self.edges)
    }
}

/// Writes an edge for each set bit, counted from `first`. Up to a block after them is overwritten.
#[inline(always)]
fn write_edges(mut bits: u64, first: EdgeRef, edges: &mut [EdgeRef]) -> usize {
    let count = bits.count_ones() as usize;
    for block in edges.as_chunks_mut::<BLOCK>().0 {
        for edge in block {
            *edge = EdgeRef(first.0 + u64::from(bits.trailing_zeros()));
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}
