//! Approximate sets, held as bytes: Bloom filters for membership and HyperLogLogs for counts.
//!
//! A sketch is a sequence of parts, and stands for their union. A few values are kept as their
//! hashes. More are summarised, and only then is a Bloom filter's size chosen, to fit them.

mod counter;
mod members;

use std::hash::BuildHasher;

use fastbloom::DefaultHasher;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

pub(crate) use self::counter::Counter;
use self::members::{Builder, Members};
use crate::error::{Error, Result};
use crate::plan::Sketch;
use crate::storage::{Column, Number, Segments, Strings};

/// Fixed, so that results repeat and sketches from any run can be merged.
const SEED: u128 = 0x6772_6170_6871;

const HASH_TAG: u8 = 0;
const SUMMARY_TAG: u8 = 1;
const HASH_PART_BYTES: usize = 1 + size_of::<u64>();

/// For each value of a plain column, the sketch of the set that holds only it.
/// It can be merged into either kind.
pub(crate) fn of(values: &Column) -> Strings {
    let parts: Vec<_> = hashes(values).into_iter().map(hash_part).collect();
    Strings { segments: Segments::even(parts.len(), HASH_PART_BYTES), bytes: parts.into_flattened().into() }
}

/// Whether each [`Sketch::Members`], or the only one, may hold the value in its row.
pub(crate) fn contains(sketches: &Strings, values: &Column) -> Result<Vec<bool>> {
    if sketches.len() == 1 {
        let members = Members::read(sketches.bytes(0))?;
        return Ok(hashes(values).into_iter().map(|hash| members.contains(hash)).collect());
    }
    // A join puts one sketch in many consecutive rows, so it is unpacked once for them all.
    let (mut unpacked, mut members) = (&[][..], Members::default());
    let test = |(sketch, hash)| {
        if sketch != unpacked {
            (unpacked, members) = (sketch, Members::read(sketch)?);
        }
        Ok(members.contains(hash))
    };
    sketches.iter().zip(hashes(values)).map(test).collect()
}

/// About how many distinct values each sketch was made from.
pub(crate) fn estimate(kind: Sketch, sketches: &Strings) -> Result<Vec<i64>> {
    let count = |sketch| {
        let count = match kind {
            Sketch::Members => Builder::of([sketch])?.estimate(),
            Sketch::Count => counter([sketch])?.estimate(),
        };
        Ok(count.round() as i64)
    };
    sketches.iter().map(count).collect()
}

/// The sketch of the union, whatever the order of `sketches`.
pub(crate) fn merge<'a>(kind: Sketch, sketches: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<u8>> {
    match kind {
        Sketch::Count => Ok(counter(sketches)?.finish()),
        Sketch::Members => Ok(Builder::of(sketches)?.finish()),
    }
}

fn counter<'a>(sketches: impl IntoIterator<Item = &'a [u8]>) -> Result<Counter> {
    let mut counter = Counter::default();
    sketches.into_iter().try_for_each(|sketch| counter.add(sketch))?;
    Ok(counter)
}

enum Part<'a> {
    Hash(u64),
    /// A filter's words and its number of probes, or a counter's registers: over eight bytes.
    Summary(&'a [u8]),
}

/// Takes the first part off a sketch.
#[inline]
fn next_part<'a>(rest: &mut &'a [u8]) -> Result<Option<Part<'a>>> {
    let Some(&tag) = rest.split_off_first() else { return Ok(None) };
    let (number, after) = rest.split_first_chunk().ok_or_else(damaged)?;
    let number = u64::from_le_bytes(*number);
    *rest = after;
    Ok(Some(match tag {
        HASH_TAG => Part::Hash(number),
        SUMMARY_TAG if number > 8 => Part::Summary(rest.split_off(..number as usize).ok_or_else(damaged)?),
        _ => return Err(damaged()),
    }))
}

/// A number hashes alike in the narrow and the wide type of its kind.
fn hashes(values: &Column) -> Vec<u64> {
    let hasher = DefaultHasher::seeded(&SEED.to_le_bytes());
    let mix = |word: u64| SplitMix64::seed_from_u64(word ^ SEED as u64).next_u64();
    match values {
        Column::Int(items) => items.iter().map(|&item| mix(i64::from(item) as u64)).collect(),
        Column::Long(items) => items.iter().map(|&item| mix(item as u64)).collect(),
        Column::Float(items) => items.iter().map(|&item| mix(f64::from(item).sort_key())).collect(),
        Column::Double(items) => items.iter().map(|item| mix(item.sort_key())).collect(),
        Column::String(items) | Column::Bytes(items) => {
            items.iter().map(|item| hasher.hash_one(item)).collect()
        }
        other => (0..other.len()).map(|row| hasher.hash_one(other.value(row))).collect(),
    }
}

fn hash_part(hash: u64) -> [u8; HASH_PART_BYTES] {
    let mut part = [HASH_TAG; HASH_PART_BYTES];
    part[1..].copy_from_slice(&hash.to_le_bytes());
    part
}

fn summary_part(summary: &[u8]) -> Vec<u8> {
    [&[SUMMARY_TAG], &(summary.len() as u64).to_le_bytes()[..], summary].concat()
}

fn damaged() -> Error {
    Error::data("a value of an approximate column is not a sketch of its kind")
        .with_help("fill such a column with a rule, not from a file")
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn longs(values: Range<i64>) -> Column {
        Column::Long(values.collect())
    }

    fn sketch(kind: Sketch, values: Range<i64>) -> Vec<u8> {
        merge(kind, of(&longs(values)).iter()).unwrap()
    }

    fn members_among(sketch: &[u8], values: Range<i64>) -> usize {
        let sketches = values.clone().map(|_| sketch).collect();
        contains(&sketches, &longs(values)).unwrap().into_iter().filter(|&found| found).count()
    }

    #[test]
    fn a_filter_fits_its_members_and_misses_none() {
        for size in [1, 8, 9, 100, 3000] {
            let set = sketch(Sketch::Members, 0..size);
            assert!(set.len() <= 80 + 2 * size as usize);
            assert_eq!(members_among(&set, 0..size), size as usize);
            assert!(members_among(&set, -2000..0) <= 1 + size as usize / 200);
        }
    }

    #[test]
    fn merged_sketches_estimate_their_union() {
        for kind in [Sketch::Members, Sketch::Count] {
            let (first, second) = (sketch(kind, 0..2000), of(&longs(1000..3000)));
            let union = merge(kind, second.iter().chain([&first[..], &first[..]])).unwrap();
            let counts = estimate(kind, &[union, sketch(kind, 0..5)].iter().collect()).unwrap();
            assert!((2750..3250).contains(&counts[0]), "{kind:?} gave {counts:?}");
            assert_eq!(counts[1], 5);
        }
    }

    #[test]
    fn other_bytes_are_refused() {
        let set = sketch(Sketch::Members, 0..100);
        for bytes in [&b"text of some length"[..], &set[..20], &set] {
            assert!(estimate(Sketch::Count, &[bytes].iter().collect()).is_err());
        }
    }
}
