//! Several words of known range as one integer.

use std::ops::RangeInclusive;

use crate::kernel::simd::{Simd, vectorize};

/// Set in the packed form of a key that is outside the ranges.
pub(super) const OUTSIDE: u64 = 1 << 63;

/// A bit field for each column of a key, the first column highest.
#[derive(Clone)]
pub(super) struct Packing {
    fields: Vec<Field>,
}

#[derive(Clone, Copy)]
struct Field {
    /// A multiple of `2^implied`.
    base: i64,
    /// The field holds the words from `base` to `base + 2^span`, modulo 2^64.
    span: u32,
    /// Low bits that the rest of the key determines, and that are left out.
    implied: u32,
}

pub(super) type Bounds = RangeInclusive<i64>;

/// The least and greatest of some words.
pub(super) fn bounds<'a>(parts: impl IntoIterator<Item = &'a [i64]>) -> Bounds {
    let (mut least, mut greatest) = (i64::MAX, i64::MIN);
    for words in parts {
        (least, greatest) = vectorize!(Simd::chosen(), || words
            .iter()
            .fold((least, greatest), |(low, high), &word| (low.min(word), high.max(word))));
    }
    least.min(greatest)..=greatest
}

impl Packing {
    /// The narrowest that holds these ranges, without the lowest `implied` bits of the first.
    pub fn covering(ranges: impl IntoIterator<Item = Bounds>, mut implied: u32) -> Self {
        let field = |range| Field::covering(&range, 0, std::mem::take(&mut implied));
        Self { fields: ranges.into_iter().map(field).collect() }
    }

    /// A field that has to move also doubles, so that none moves often.
    pub fn widen(&mut self, ranges: impl IntoIterator<Item = Bounds>) {
        for (field, range) in self.fields.iter_mut().zip(ranges) {
            if !field.holds(&range) {
                *field = Field::covering(&range, field.span + 1, field.implied);
            }
        }
    }

    pub fn bits(&self) -> u32 {
        self.fields.iter().map(|field| field.span - field.implied).sum()
    }

    /// The packed form of each row, given that [`bits`](Self::bits) is below 64.
    pub fn pack<'a>(&self, columns: impl IntoIterator<Item = &'a [i64]>, rows: usize) -> Vec<u64> {
        let mut packed = vec![0; rows];
        let mut shift = self.bits();
        for (&Field { base, span, implied }, words) in self.fields.iter().zip(columns) {
            shift -= span - implied;
            let greatest = u64::MAX.checked_shr(64 - span).unwrap_or(0);
            vectorize!(Simd::chosen(), || {
                for (packed, &word) in packed.iter_mut().zip(words) {
                    let offset = word.wrapping_sub(base) as u64;
                    *packed |= if offset > greatest { OUTSIDE } else { offset >> implied << shift };
                }
            });
        }
        packed
    }
}

impl Field {
    fn covering(range: &Bounds, least_span: u32, implied: u32) -> Self {
        let length = range.end().abs_diff(*range.start());
        let tight = (u64::BITS - length.leading_zeros()).max(least_span).max(implied);
        // Ids tend to count from zero. Other ranges get their spare room on both sides.
        let centred = |span: u32| range.start().wrapping_sub((((1u64 << span) - 1 - length) / 2) as i64);
        let candidates = (tight..64).flat_map(|span| {
            [0, centred(span) >> implied << implied].map(|base| Self { base, span, implied })
        });
        candidates.into_iter().find(|field| field.holds(range)).unwrap_or(Self { base: 0, span: 64, implied })
    }

    fn holds(&self, range: &Bounds) -> bool {
        let [first, last] = [range.start(), range.end()].map(|word| word.wrapping_sub(self.base) as u64);
        self.span == 64 || (first <= last && last >> self.span == 0)
    }
}
