//! The inner loops that need particular instructions, each beside its portable form.
//!
//! Invariant: an instruction set is used only where a [`Simd`] proves that the CPU has it, and
//! no load leaves its slice, whatever the values in a row.

use bytemuck::{Pod, Zeroable};

#[cfg(target_arch = "x86_64")]
use crate::kernel::simd::Level;
use crate::kernel::simd::Simd;
use crate::storage::Bitmap;

/// A cache line of a bitmap.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub [u64; 8]);

/// A running count of bits, kept in lanes so that it is summed across them only once.
#[derive(Default)]
pub(super) struct BitCount([u64; 8]);

/// A Bloom filter that fits two registers. Looking a vector up in it is far cheaper than a gather.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct BloomFilter([u32; 32]);

impl Line {
    pub const BITS: usize = 512;

    #[inline(always)]
    pub fn words(lines: &[Self]) -> &[u64] {
        bytemuck::cast_slice(lines)
    }
}

impl BitCount {
    /// Adds the bits that both have, as far as the shorter one goes.
    #[inline(always)]
    pub fn add_common(&mut self, simd: Simd, left: &[Line], right: &[Line]) {
        match simd.level() {
            // SAFETY: `simd` proves the instruction set.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::add_common_avx512(self, left, right) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::add_common_avx2(self, left, right) },
            _ => {
                let pairs = Line::words(left).iter().zip(Line::words(right));
                self.0[0] += pairs.map(|(left, right)| u64::from((left & right).count_ones())).sum::<u64>();
            }
        }
    }

    #[inline(always)]
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl BloomFilter {
    /// Five bits of the vertex choose a word, and each of the next two fives a bit in it.
    #[inline(always)]
    pub fn insert(&mut self, vertex: u32) {
        self.0[vertex as usize % 32] |= 1u32.rotate_left(vertex >> 5) | 1u32.rotate_left(vertex >> 10);
    }
}

/// Calls `found` with a position in `row`, and a bit for each vertex from there on that is set in
/// `bitmap`, until all are covered. `bloom` must hold every vertex of the bitmap.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn probe(
    simd: Simd,
    bitmap: &[u64],
    bloom: &BloomFilter,
    row: &[u32],
    mut found: impl FnMut(usize, u64),
) {
    match simd.level() {
        // SAFETY: `simd` proves the instruction set.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::probe_avx512(bitmap, bloom, row, found) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::probe_avx2(bitmap, row, found) },
        _ => {
            for (index, chunk) in row.chunks(64).enumerate() {
                let bit = |vertex: u32| bitmap[vertex as usize / 64] >> (vertex % 64) & 1;
                found(index * 64, chunk.iter().rev().fold(0, |hits, &vertex| hits * 2 + bit(vertex)));
            }
        }
    }
}

/// The bits of `word` that `mask` selects, packed into the low end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn extract(simd: Simd, word: u64, mask: u64) -> u64 {
    // Some CPUs that stop at AVX2 take hundreds of cycles for this instruction.
    #[cfg(target_arch = "x86_64")]
    if simd.level() == Level::Avx512 {
        // SAFETY: that level includes BMI2.
        return unsafe { std::arch::x86_64::_pext_u64(word, mask) };
    }
    Bitmap::ones(word & mask).fold(0, |packed, bit| packed | 1 << (mask & ((1 << bit) - 1)).count_ones())
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{BitCount, BloomFilter, Line};

    /// The bits set in each number below 16, once for each 128-bit lane of a shuffle.
    const ONES: [[u8; 16]; 4] = [[0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 4];

    #[inline]
    #[target_feature(enable = "avx512bw")]
    pub fn add_common_avx512(count: &mut BitCount, left: &[Line], right: &[Line]) {
        let ones = |bytes| _mm512_shuffle_epi8(cast(ONES), _mm512_and_si512(bytes, _mm512_set1_epi8(15)));
        let mut sums: __m512i = cast(count.0);
        for (&left, &right) in left.iter().zip(right) {
            let common = _mm512_and_si512(cast(left), cast(right));
            let by_byte = _mm512_add_epi8(ones(common), ones(_mm512_srli_epi16::<4>(common)));
            sums = _mm512_add_epi64(sums, _mm512_sad_epu8(by_byte, _mm512_setzero_si512()));
        }
        count.0 = cast(sums);
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn add_common_avx2(count: &mut BitCount, left: &[Line], right: &[Line]) {
        let [table, _]: [__m256i; 2] = cast(ONES);
        let ones = |bytes| _mm256_shuffle_epi8(table, _mm256_and_si256(bytes, _mm256_set1_epi8(15)));
        let mut sums: [__m256i; 2] = cast(count.0);
        for (&left, &right) in left.iter().zip(right) {
            let (left, right): ([__m256i; 2], [__m256i; 2]) = (cast(left), cast(right));
            for half in 0..2 {
                let common = _mm256_and_si256(left[half], right[half]);
                let by_byte = _mm256_add_epi8(ones(common), ones(_mm256_srli_epi16::<4>(common)));
                sums[half] = _mm256_add_epi64(sums[half], _mm256_sad_epu8(by_byte, _mm256_setzero_si256()));
            }
        }
        count.0 = cast(sums);
    }

    /// The greatest index of a 32-bit word that a gather from `bitmap` may use.
    #[inline(always)]
    fn last_word(bitmap: &[u64]) -> Option<i32> {
        (bitmap.len() * 2).min(i32::MAX as usize).checked_sub(1).map(|last| last as i32)
    }

    #[inline]
    #[target_feature(enable = "avx512f,bmi2")]
    pub fn probe_avx512(bitmap: &[u64], bloom: &BloomFilter, row: &[u32], mut found: impl FnMut(usize, u64)) {
        let Some(last) = last_word(bitmap) else { return };
        let [low, high]: [__m512i; 2] = cast(bloom.0);
        let one = _mm512_set1_epi32(1);
        let mut start = 0;
        while start < row.len() {
            let inside = _bzhi_u32(u32::MAX, (row.len() - start).min(16) as u32) as u16;
            // SAFETY: `inside` masks off the lanes past the end of the row.
            let vertices = unsafe { _mm512_maskz_loadu_epi32(inside, row.as_ptr().add(start).cast()) };
            let indices = _mm512_srli_epi32::<5>(vertices);
            let filtered = _mm512_permutex2var_epi32(low, vertices, high);
            let first = _mm512_rorv_epi32(filtered, indices);
            let second = _mm512_rorv_epi32(filtered, _mm512_srli_epi32::<10>(vertices));
            let likely = _mm512_mask_test_epi32_mask(inside, _mm512_and_si512(first, second), one);
            if likely != 0 {
                let indices = _mm512_min_epu32(indices, _mm512_set1_epi32(last));
                let zero = _mm512_setzero_si512();
                // SAFETY: no index is above `last`.
                let words = unsafe {
                    _mm512_mask_i32gather_epi32::<4>(zero, likely, indices, bitmap.as_ptr().cast())
                };
                found(start, _mm512_test_epi32_mask(_mm512_rorv_epi32(words, vertices), one).into());
            }
            start += 16;
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn probe_avx2(bitmap: &[u64], row: &[u32], mut found: impl FnMut(usize, u64)) {
        let Some(last) = last_word(bitmap) else { return };
        let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
        let mut start = 0;
        while start < row.len() {
            let inside = _mm256_cmpgt_epi32(_mm256_set1_epi32((row.len() - start).min(8) as i32), lanes);
            // SAFETY: `inside` masks off the lanes past the end of the row.
            let vertices = unsafe { _mm256_maskload_epi32(row.as_ptr().add(start).cast(), inside) };
            let indices = _mm256_min_epu32(_mm256_srli_epi32::<5>(vertices), _mm256_set1_epi32(last));
            // SAFETY: no index is above `last`.
            let words = unsafe { _mm256_i32gather_epi32::<4>(bitmap.as_ptr().cast(), indices) };
            let as_sign = _mm256_sllv_epi32(words, _mm256_andnot_si256(vertices, _mm256_set1_epi32(31)));
            found(start, _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_and_si256(as_sign, inside))) as u64);
            start += 8;
        }
    }
}
