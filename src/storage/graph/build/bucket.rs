//! Turning a cache-sized bucket of entries into finished rows.

use std::ops::Range;

use super::entry::{Entry, Keying};
use super::packed::bit_width;
use super::{Duplicates, EdgeCounts};
use crate::error::{Error, Result};
use crate::storage::graph::{RepeatRun, WeightKind, Weights};

/// A bucket of more than 2^this rows would need another radix pass.
const MOST_ROW_BITS: u32 = 16;

/// Smaller buckets are not worth the counting, and larger ones not the scratch space.
const RADIX_SIZES: Range<usize> = 1 << 9..1 << 19;
const MOST_DIGIT_BITS: u32 = 12;

/// What all the buckets of one sort have in common.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub neighbor_bits: u32,
    pub keying: Keying,
    pub kind: WeightKind,
    pub duplicates: Duplicates,
}

/// Consecutive finished rows.
pub(super) struct Piece {
    pub degrees: Vec<u32>,
    pub neighbors: Vec<u32>,
    pub weights: Weights,
    pub tally: EdgeCounts,
    /// Their entries count from the start of this piece.
    pub repeats: Vec<RepeatRun>,
}

impl Format {
    /// A place keeps only the low bits of its row, so a bucket stays between multiples of this.
    #[inline(always)]
    pub fn row_span<E: Entry>(self) -> usize {
        1 << (E::PLACE_BITS - self.neighbor_bits).min(MOST_ROW_BITS)
    }

    #[inline(always)]
    pub fn place<E: Entry>(self, row: u32, neighbor: u32) -> u64 {
        (u64::from(row) & (self.row_span::<E>() as u64 - 1)) << self.neighbor_bits | u64::from(neighbor)
    }

    pub fn finish<E: Entry>(
        self,
        rows: Range<usize>,
        entries: &mut [E],
        scratch: &mut Vec<E>,
    ) -> Result<Piece> {
        let origin = self.place::<E>(rows.start as u32, 0);
        let bits = self.neighbor_bits + bit_width(rows.len().saturating_sub(1) as u32);
        let entries = sort_by_place(entries, scratch, origin, bits);
        let neighbor = |entry: E| (entry.place() & ((1 << self.neighbor_bits) - 1)) as u32;
        let row = |entry: E| ((entry.place() - origin) >> self.neighbor_bits) as usize;
        let is_loop = |entry: E| rows.start + row(entry) == neighbor(entry) as usize;

        let (mut tally, mut repeats) = (EdgeCounts::default(), Vec::new());
        let mut ends = vec![0; rows.len()];
        let (mut next, mut kept) = (0, 0);
        while let Some(&first) = entries.get(next) {
            let run =
                1 + entries[next + 1..].iter().take_while(|other| other.place() == first.place()).count();
            if run == 1 {
                entries[kept] = first;
                kept += 1;
            } else {
                let left = self.settle(&mut entries[next..next + run], kept, &mut repeats)?;
                entries.copy_within(next..next + left, kept);
                kept += left;
                tally.merged += (run - left) as u64;
                tally.merged_loops += if is_loop(first) { (run - left) as u64 } else { 0 };
            }
            next += run;
            ends[row(first)] = kept;
            tally.pairs += 1;
            tally.loops += u64::from(is_loop(first));
        }

        let mut start = 0;
        let degree = |&end: &usize| {
            let end = end.max(start);
            (end - std::mem::replace(&mut start, end)) as u32
        };
        Ok(Piece {
            degrees: ends.iter().map(degree).collect(),
            neighbors: entries[..kept].iter().map(|&entry| neighbor(entry)).collect(),
            weights: self.keying.decode(&entries[..kept], self.kind),
            tally,
            repeats,
        })
    }

    /// Applies [`Duplicates`] to the edges between one pair of vertices, and gives how many remain at the front.
    /// They will be the piece's entries from `start` on.
    fn settle<E: Entry>(self, parallel: &mut [E], start: usize, runs: &mut Vec<RepeatRun>) -> Result<usize> {
        parallel.sort_unstable();
        if self.duplicates == Duplicates::Count {
            for (first, equal) in (start as u64..).zip(parallel.chunk_by(E::eq)) {
                if let repeats @ 1.. = equal.len() as u32 - 1 {
                    RepeatRun { first, len: 1, repeats }.add_to(runs);
                }
            }
        }
        match self.duplicates {
            Duplicates::Keep => Ok(parallel.len()),
            Duplicates::Lightest => Ok(1),
            Duplicates::Merge | Duplicates::Count => {
                let mut kept = 1;
                for next in 1..parallel.len() {
                    parallel[kept] = parallel[next];
                    kept += usize::from(parallel[kept] != parallel[kept - 1]);
                }
                Ok(kept)
            }
            Duplicates::Sum => {
                let overflow = || Error::data("the weights of a repeated edge overflow when summed");
                parallel[0] = E::new(parallel[0].place(), self.keying.sum(parallel).ok_or_else(overflow)?);
                Ok(1)
            }
        }
    }
}

/// A least-digit-first radix sort of places that exceed `origin` by less than `2^bits`.
fn sort_by_place<'a, E: Entry>(
    entries: &'a mut [E],
    scratch: &'a mut Vec<E>,
    origin: u64,
    bits: u32,
) -> &'a mut [E] {
    if !RADIX_SIZES.contains(&entries.len()) {
        entries.sort_unstable();
        return entries;
    }
    scratch.resize(scratch.len().max(entries.len()), E::zeroed());
    let (mut to, mut from) = (&mut scratch[..entries.len()], entries);
    let passes = bits.div_ceil(MOST_DIGIT_BITS);
    let digit_bits = bits.div_ceil(passes.max(1));
    let mask = ((1 << digit_bits) - 1) % (1 << MOST_DIGIT_BITS);
    for pass in 0..passes {
        let digit = |entry: &E| ((entry.place() - origin) >> (pass * digit_bits)) as usize & mask;
        let mut starts = [0u32; 1 << MOST_DIGIT_BITS];
        from.iter().for_each(|entry| starts[digit(entry)] += 1);
        starts[..=mask].iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for entry in &*from {
            let start = &mut starts[digit(entry)];
            to[*start as usize] = *entry;
            *start += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
    from
}
