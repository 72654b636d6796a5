//! One row at a time as a bitmap, for other rows to probe.

use super::simd::{BloomFilter, Line, probe};
use crate::kernel::simd::Simd;
use crate::storage::Bitmap;

/// A set of vertices. Filling and emptying it cost in proportion to its members, and not to its bits.
pub(super) struct Marks {
    lines: Vec<Line>,
    bloom: BloomFilter,
}

impl Marks {
    pub fn new(vertices: usize) -> Self {
        Self { lines: bytemuck::zeroed_vec(vertices.div_ceil(Line::BITS)), bloom: BloomFilter::default() }
    }

    #[inline(always)]
    pub fn fill(&mut self, members: &[u32]) {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.lines);
        for &member in members {
            words[member as usize / 64] |= 1 << (member % 64);
            self.bloom.insert(member);
        }
    }

    /// Clears the set, given all its members.
    #[inline(always)]
    pub fn empty(&mut self, members: &[u32]) {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.lines);
        for &member in members {
            words[member as usize / 64] = 0;
        }
        self.bloom = BloomFilter::default();
    }

    #[inline(always)]
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        Line::words(&self.lines)
    }

    #[inline(always)]
    pub fn count_in(&self, simd: Simd, row: &[u32]) -> u64 {
        let mut count = 0;
        probe(simd, self.words(), &self.bloom, row, |_, hits| count += u64::from(hits.count_ones()));
        count
    }

    /// Visits the members that are in `row`, in its order.
    #[inline(always)]
    pub fn for_each_in(&self, simd: Simd, row: &[u32], mut visit: impl FnMut(u32)) {
        self.for_each_place_in(simd, row, |place| visit(row[place]));
    }

    /// Visits the positions in `row` of the members that are there.
    #[inline(always)]
    pub fn for_each_place_in(&self, simd: Simd, row: &[u32], mut visit: impl FnMut(usize)) {
        probe(simd, self.words(), &self.bloom, row, |start, hits| {
            Bitmap::ones(hits).for_each(|lane| visit(start + lane as usize));
        });
    }
}
