//! A [`Sketch::Members`](crate::plan::Sketch::Members): building its Bloom filter, and probing it.

use std::collections::BTreeSet;

use fastbloom::BloomFilter;
use hashbrown::HashTable;

use super::{Part, SEED, hash_part, next_part, summary_part};
use crate::error::Result;

/// A filter's false-positive rate is its number of members over this. So a small set, which false positives
/// would distort most, gets more bits for each member: 19 at a hundred members.
const RATE_DIVISOR: f64 = 1e6;
/// Reached at 20,000 members, and costing 8 bits for each.
const MOST_FALSE_POSITIVES: f64 = 0.02;
const MOST_LISTED_MEMBERS: usize = 8;
/// Caps the room reserved, since a long list of sketches may be full of repeats.
const MOST_EXPECTED: usize = 1 << 16;

/// The distinct parts of some sketches. A filter's size is chosen only once all are known.
pub(super) struct Builder<'a> {
    hashes: HashTable<u64>,
    /// Filters of different sizes cannot be merged, so these stay beside a new one.
    summaries: BTreeSet<&'a [u8]>,
}

impl<'a> Builder<'a> {
    pub fn of(sketches: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let sketches = sketches.into_iter();
        let hashes = HashTable::with_capacity(sketches.size_hint().0.min(MOST_EXPECTED));
        let mut builder = Self { hashes, summaries: BTreeSet::new() };
        for mut rest in sketches {
            while let Some(part) = next_part(&mut rest)? {
                match part {
                    Part::Hash(hash) => {
                        _ = builder.hashes.entry(hash, |&known| known == hash, |&known| known).or_insert(hash)
                    }
                    Part::Summary(summary) => _ = builder.summaries.insert(summary),
                }
            }
        }
        Ok(builder)
    }

    pub fn estimate(&self) -> f64 {
        self.hashes.len() as f64 + self.summaries.iter().map(|summary| filled(&filter(summary))).sum::<f64>()
    }

    pub fn finish(self) -> Vec<u8> {
        let earlier =
            Members { hashes: Vec::new(), filters: self.summaries.iter().map(|it| filter(it)).collect() };
        let mut hashes: Vec<u64> = self.hashes.into_iter().filter(|&hash| !earlier.contains(hash)).collect();
        let kept = self.summaries.iter().flat_map(|summary| summary_part(summary));
        if hashes.len() <= MOST_LISTED_MEMBERS {
            hashes.sort_unstable();
            return hashes.into_iter().flat_map(hash_part).chain(kept).collect();
        }
        let false_positives = (hashes.len() as f64 / RATE_DIVISOR).min(MOST_FALSE_POSITIVES);
        let mut fresh = BloomFilter::with_false_pos(false_positives).seed(&SEED).expected_items(hashes.len());
        for hash in hashes {
            fresh.insert_hash(hash);
        }
        let mut summary: Vec<u8> = fresh.iter().flat_map(u64::to_le_bytes).collect();
        summary.push(fresh.num_hashes() as u8);
        kept.chain(summary_part(&summary)).collect()
    }
}

/// A sketch unpacked for probing.
#[derive(Default)]
pub(super) struct Members {
    hashes: Vec<u64>,
    filters: Vec<BloomFilter>,
}

impl Members {
    pub fn read(mut sketch: &[u8]) -> Result<Self> {
        let mut members = Self::default();
        while let Some(part) = next_part(&mut sketch)? {
            match part {
                Part::Hash(hash) => members.hashes.push(hash),
                Part::Summary(summary) => members.filters.push(filter(summary)),
            }
        }
        Ok(members)
    }

    #[inline]
    pub fn contains(&self, hash: u64) -> bool {
        self.hashes.contains(&hash) || self.filters.iter().any(|filter| filter.contains_hash(hash))
    }
}

fn filter(summary: &[u8]) -> BloomFilter {
    let (words, probes) = summary.as_chunks();
    let words = words.iter().copied().map(u64::from_le_bytes).collect();
    BloomFilter::from_vec(words).seed(&SEED).hashes(probes.first().map_or(1, |&probes| probes.max(1).into()))
}

/// How many members would set as many bits of a filter as are set.
fn filled(filter: &BloomFilter) -> f64 {
    let bits = filter.num_bits() as f64;
    let clear: f64 = filter.iter().map(|word| f64::from(word.count_zeros())).sum();
    bits / f64::from(filter.num_hashes()) * (bits / clear.max(1.0)).ln()
}
