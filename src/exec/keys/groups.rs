//! The table behind grouping and hash joins: a growing set of keys, numbered in order of arrival.

use std::ops::Range;

use super::packing::{OUTSIDE, Packing, bounds};
use super::slots::{Inserted, cleared, find_hashed, insert_direct, insert_hashed, insert_marked, rehash};
use super::{gather, scramble};
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::kernel::simd::{Simd, vectorize};
use crate::limits::check_addressable;

/// The number of a key that is not there.
pub(crate) const ABSENT: u32 = u32::MAX;

/// Slots of this size stay in cache.
pub(crate) const CACHED_BYTES: usize = 4 << 20;

/// A hash this short stays whole in its slot, so that the slots can grow without a look at the keys.
const HASH_BITS: u32 = 32;

/// The layout follows the data: it is chosen again whenever the keys outgrow it.
pub(crate) struct Groups {
    keys: Vec<Vec<i64>>,
    len: usize,
    packing: Packing,
    slots: Slots,
    implied_bits: u32,
    expected: usize,
    has_numbers: bool,
}

/// A slot holds a group's number plus one, so zero is empty.
enum Slots {
    /// A bit for each packed key, and no number.
    Marked(Vec<u64>),
    /// Addressed by the packed key.
    Direct(Vec<u32>),
    /// Linear probing, at most half full. The bits above the number hold the packed key if it
    /// fits, so that one cache line answers. If not they hold a hash, and a match is verified.
    Hashed { slots: Vec<u64>, exact: bool },
}

impl Groups {
    /// No two keys may differ only in the lowest `implied_bits` of their first word.
    pub fn new(columns: usize, implied_bits: u32, expected: usize) -> Self {
        let (packing, slots) = (Packing::covering([], 0), Slots::Direct(Vec::new()));
        Self {
            keys: vec![Vec::new(); columns],
            len: 0,
            packing,
            slots,
            implied_bits,
            expected,
            has_numbers: true,
        }
    }

    /// For removing duplicates: it only tells new keys from known ones, so a bit for each may be enough.
    pub fn without_numbers(self) -> Self {
        Self { has_numbers: false, ..self }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The key of each group, by column.
    pub fn keys(&self) -> &[Vec<i64>] {
        &self.keys
    }

    pub fn slot_bytes(&self) -> usize {
        match &self.slots {
            Slots::Direct(slots) => size_of_val(&slots[..]),
            Slots::Marked(slots) | Slots::Hashed { slots, .. } => size_of_val(&slots[..]),
        }
    }

    pub fn insert(&mut self, keys: &[Vec<i64>], rows: usize) -> Result<Inserted> {
        check_addressable(self.len + rows)?;
        let fingerprints = self.make_room(keys, rows);
        let (stored, known) = (&self.keys, self.len);
        let inserted = match &mut self.slots {
            Slots::Marked(marks) => insert_marked(marks, &fingerprints),
            Slots::Direct(slots) => insert_direct(slots, &fingerprints, known),
            Slots::Hashed { slots, exact: true } => {
                insert_hashed(slots, &fingerprints, known, |_| (), |_, _, _| true)
            }
            Slots::Hashed { slots, .. } => {
                let same = |row, group: usize, first_rows: &[u32]| match group.checked_sub(known) {
                    None => equal(keys, row, stored, group),
                    Some(new) => equal(keys, row, keys, first_rows[new] as usize),
                };
                insert_hashed(slots, &fingerprints, known, |groups| confirm(groups, keys, stored), same)
            }
        };
        for (stored, words) in self.keys.iter_mut().zip(keys) {
            stored.extend(gather(words, &inserted.first_rows));
        }
        self.len += inserted.first_rows.len();
        Ok(inserted)
    }

    /// The group of each row, or [`ABSENT`].
    pub fn find(&self, keys: &[Vec<i64>], rows: usize) -> Vec<u32> {
        let fingerprints = self.fingerprints(keys, 0..rows);
        match &self.slots {
            Slots::Direct(slots) => fingerprints
                .iter()
                .map(|&fingerprint| {
                    slots.get(fingerprint as usize).map_or(ABSENT, |slot| slot.wrapping_sub(1))
                })
                .collect(),
            Slots::Hashed { slots, exact: true } => {
                find_hashed(slots, &fingerprints, |_| (), |row, _| fingerprints[row] < OUTSIDE)
            }
            Slots::Hashed { slots, .. } => {
                let same = |row, group| equal(keys, row, &self.keys, group);
                find_hashed(slots, &fingerprints, |groups| confirm(groups, keys, &self.keys), same)
            }
            Slots::Marked(_) => vec![ABSENT; rows],
        }
    }

    /// What identifies each key in the slots: its packed form, or else a hash.
    fn fingerprints(&self, keys: &[Vec<i64>], rows: Range<usize>) -> Vec<u64> {
        let columns = keys.iter().map(|words| &words[rows.clone()]);
        if !matches!(self.slots, Slots::Hashed { exact: false, .. }) {
            return self.packing.pack(columns, rows.len());
        }
        let mut hashes = vec![0; rows.len()];
        for words in columns {
            let mix = |(hash, &word): (&mut u64, &i64)| *hash = scramble(*hash ^ word as u64).rotate_left(32);
            vectorize!(Simd::chosen(), || hashes.iter_mut().zip(words).for_each(mix));
        }
        hashes.iter_mut().for_each(|hash| *hash &= (1 << HASH_BITS) - 1);
        hashes
    }

    /// Makes sure that all these keys can be inserted, and gives their fingerprints.
    fn make_room(&mut self, keys: &[Vec<i64>], rows: usize) -> Vec<u64> {
        let mut keeps_packing = false;
        if self.len > 0 {
            let fingerprints = self.fingerprints(keys, 0..rows);
            keeps_packing = matches!(self.slots, Slots::Hashed { exact: false, .. })
                || fingerprints.iter().fold(0, |all, fingerprint| all | fingerprint) < OUTSIDE;
            let is_full =
                matches!(&self.slots, Slots::Hashed { slots, .. } if 2 * (self.len + rows) > slots.len());
            if keeps_packing && !is_full {
                return fingerprints;
            }
        }
        let ranges = || self.keys.iter().zip(keys).map(|(stored, new)| bounds([&stored[..], new]));
        match self.len {
            0 => self.packing = Packing::covering(ranges(), self.implied_bits),
            _ if keeps_packing => {}
            _ => self.packing.widen(ranges()),
        }
        self.lay_out(self.expected.max(self.len + rows), keeps_packing);
        self.fingerprints(keys, 0..rows)
    }

    /// An array is faster than hashing, and is used unless it would take much more memory.
    fn lay_out(&mut self, groups: usize, keeps_packing: bool) {
        let capacity = (2 * groups).max(16).next_power_of_two();
        let (bits, hashed_bytes) = (self.packing.bits(), 8 * capacity);
        let array_bytes = hashed_bytes.max((2 * hashed_bytes).min(CACHED_BYTES));
        let fits = |bits: u32| bits + capacity.ilog2() <= 64;
        let exact = fits(bits);
        self.slots = match std::mem::replace(&mut self.slots, Slots::Direct(Vec::new())) {
            _ if !self.has_numbers && bits <= (8 * array_bytes).ilog2() => {
                Slots::Marked(cleared(1 << bits.saturating_sub(6)))
            }
            _ if bits <= (array_bytes / 4).ilog2() => Slots::Direct(cleared(1 << bits)),
            Slots::Hashed { slots: old, exact: was }
                if was == exact && keeps_packing && (exact || fits(HASH_BITS)) =>
            {
                let mut slots = cleared(capacity);
                rehash(&old, &mut slots);
                self.slots = Slots::Hashed { slots, exact };
                return;
            }
            _ => Slots::Hashed { slots: cleared(capacity), exact },
        };
        for first in (0..self.len).step_by(BATCH) {
            let fingerprints = self.fingerprints(&self.keys, first..self.len.min(first + BATCH));
            match &mut self.slots {
                Slots::Marked(marks) => insert_marked(marks, &fingerprints),
                Slots::Direct(slots) => insert_direct(slots, &fingerprints, first),
                Slots::Hashed { slots, .. } => {
                    insert_hashed(slots, &fingerprints, first, |groups| groups.fill(ABSENT), |_, _, _| false)
                }
            };
        }
    }
}

/// Compares each row's key with its group's, a column at a time, so that the cache misses overlap.
fn confirm(groups: &mut [u32], keys: &[Vec<i64>], stored: &[Vec<i64>]) {
    for (words, stored) in keys.iter().zip(stored).filter(|(_, stored)| !stored.is_empty()) {
        for (group, &word) in groups.iter_mut().zip(words) {
            let is_same = stored[(*group as usize).min(stored.len() - 1)] == word;
            *group = std::hint::select_unpredictable(is_same, *group, ABSENT);
        }
    }
}

fn equal(a: &[Vec<i64>], a_row: usize, b: &[Vec<i64>], b_row: usize) -> bool {
    a.iter().zip(b).all(|(a, b)| a[a_row] == b[b_row])
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    /// Keys whose range jumps, so that one set passes through every layout.
    fn batches() -> impl Strategy<Value = Vec<Vec<[i64; 2]>>> {
        let word = |shift: u32| (-9i64..9).prop_map(move |word| word.wrapping_shl(shift));
        let batch = (0..64u32, 0..12u32)
            .prop_flat_map(move |(a, b)| prop::collection::vec([word(a), word(b)], 1..40));
        prop::collection::vec(batch, 1..8)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn keys_are_numbered_as_they_arrive(batches in batches()) {
            let (mut groups, mut model) = (Groups::new(2, 0, 0), HashMap::new());
            let mut set = Groups::new(2, 0, 0).without_numbers();
            for batch in batches {
                let columns = [0, 1].map(|column| batch.iter().map(|key| key[column]).collect());
                let before: Vec<u32> = batch.iter().map(|key| model.get(key).copied().unwrap_or(ABSENT)).collect();
                prop_assert_eq!(groups.find(&columns, batch.len()), before);
                let number = |key: &[i64; 2]| {
                    let next = model.len() as u32;
                    *model.entry(*key).or_insert(next)
                };
                let after: Vec<u32> = batch.iter().map(number).collect();
                prop_assert_eq!(groups.insert(&columns, batch.len()).unwrap().groups, after);
                set.insert(&columns, batch.len()).unwrap();
                prop_assert_eq!(set.keys(), groups.keys());
            }
        }
    }
}
