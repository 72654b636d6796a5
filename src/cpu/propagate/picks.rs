//! From rows to a flat batch of their entries.

use std::ops::Range;

use super::arrays::mask_of_first;
use crate::kernel::propagate::Interval;
use crate::kernel::simd::{Simd, prefetch, vectorize};
use crate::storage::Weights;

/// A batch of this many picks stays in the first-level cache with what it refers to.
const BATCH: usize = 1 << 10;
/// Entries are picked this many at a time, so that a short row takes no loop.
const BLOCK: usize = 8;
/// Weights are compared this many at a time.
const SCAN: usize = 64;

/// All or part of a vertex's row.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub start: usize,
    pub end: usize,
    /// The vertex's value when the row was taken, if the method keeps one.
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

/// An entry of the matrix, and the position of its row in a list of at most 2^16.
#[derive(Clone, Copy, Default)]
pub(super) struct Pick(u64);

impl Pick {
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

/// Takes a batch of picks, and may reorder or overwrite them.
pub(super) type Consumer<'a> = &'a mut dyn FnMut(&mut [Pick]);

/// Room for a batch.
pub(super) struct Picker {
    simd: Simd,
    picks: Vec<Pick>,
}

impl Picker {
    pub fn new(simd: Simd) -> Self {
        Self { simd, picks: Vec::new() }
    }

    /// Picks every entry of `rows`.
    pub fn all(&mut self, rows: &[Row], consume: Consumer) {
        let (simd, picks) = self.room();
        let picked = vectorize!(simd, || {
            let mut picked = 0;
            for (index, row) in rows.iter().enumerate() {
                let (mut first, mut left) = (Pick::new(index, row.start).0, row.len());
                loop {
                    let block: [Pick; BLOCK] = std::array::from_fn(|lane| Pick(first + lane as u64));
                    picks[picked..picked + BLOCK].copy_from_slice(&block);
                    picked += left.min(BLOCK);
                    if picked >= BATCH {
                        consume(&mut picks[..std::mem::take(&mut picked)]);
                    }
                    if left <= BLOCK {
                        break;
                    }
                    (first, left) = (first + BLOCK as u64, left - BLOCK);
                }
            }
            picked
        });
        if picked > 0 {
            consume(&mut picks[..picked]);
        }
    }

    /// Picks at least the entries whose weight is in `window`, and reads no others' neighbours.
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
        /// Rows whose weights are on their way from memory.
        const AHEAD: usize = 16;
        let (simd, picks) = self.room();
        let is_inside = move |weight: W| (low <= weight) & (weight <= high);
        let fetch = |row: &Row| {
            prefetch(weights.as_ptr().wrapping_add(row.start));
            prefetch(weights.as_ptr().wrapping_add(row.start + SCAN - 1));
        };
        rows.iter().take(AHEAD).for_each(fetch);
        let picked = vectorize!(simd, || {
            let mut picked = 0;
            for (index, row) in rows.iter().enumerate() {
                rows.get(index + AHEAD).map(fetch);
                let mut start = row.start;
                while start < row.end {
                    let in_row = u64::MAX >> SCAN.saturating_sub(row.end - start);
                    let chosen = mask_of_first(&weights[start..], is_inside) & in_row;
                    picked += spell_out(chosen, Pick::new(index, start), &mut picks[picked..]);
                    if picked >= BATCH {
                        consume(&mut picks[..std::mem::take(&mut picked)]);
                    }
                    start += SCAN;
                }
            }
            picked
        });
        if picked > 0 {
            consume(&mut picks[..picked]);
        }
    }

    fn room(&mut self) -> (Simd, &mut [Pick]) {
        self.picks.resize(BATCH + SCAN + BLOCK, Pick::default());
        (self.simd, &mut self.picks)
    }
}

/// Writes a pick for each bit, counted from `first`, and up to a block of junk after them.
#[inline(always)]
fn spell_out(mut bits: u64, first: Pick, picks: &mut [Pick]) -> usize {
    let count = bits.count_ones() as usize;
    for block in picks.as_chunks_mut::<BLOCK>().0 {
        for pick in block {
            *pick = Pick(first.0 + u64::from(bits.trailing_zeros()));
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}
