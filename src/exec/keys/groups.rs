//! A growing set of keys, numbered in order of arrival.

use std::ops::Range;

use super::packing::{OUTSIDE, Packing, bounds};
use super::{gather, scramble};
use crate::error::Result;
use crate::kernel::eval::BATCH;
use crate::kernel::simd::Simd;
use crate::limits::check_addressable;
use crate::storage::zeroed_vec;

/// The number of a key that is not there.
pub(crate) const ABSENT: u32 = u32::MAX;

/// An array is faster than hashing, and is used until it would take twice the memory.
const DIRECT_SLOTS_PER_HASHED: usize = 4;

/// The layout follows the data: it is chosen again whenever the keys outgrow it.
pub(crate) struct Groups {
    keys: Vec<Vec<i64>>,
    len: usize,
    packing: Packing,
    slots: Slots,
    implied_bits: u32,
    expected: usize,
}

/// A slot holds a group's number plus one, so zero is empty.
enum Slots {
    /// Addressed by the packed key.
    Direct(Vec<u32>),
    /// Linear probing, at most half full. The bits above the number hold the packed key if it
    /// fits, so that one cache line answers. If not they hold a hash, and a match is verified.
    Hashed { slots: Vec<u64>, exact: bool },
}

/// The outcome of [`Groups::insert`].
pub(crate) struct Inserted {
    /// The group of each row.
    pub groups: Vec<u32>,
    /// The first row of each new group, in the order of their numbers.
    pub founders: Vec<u32>,
}

impl Groups {
    /// No two keys may differ only in the lowest `implied_bits` of their first word.
    pub fn new(columns: usize, implied_bits: u32, expected: usize) -> Self {
        let (packing, slots) = (Packing::covering([], 0), Slots::Direct(Vec::new()));
        Self { keys: vec![Vec::new(); columns], len: 0, packing, slots, implied_bits, expected }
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
            Slots::Hashed { slots, .. } => size_of_val(&slots[..]),
        }
    }

    pub fn insert(&mut self, keys: &[Vec<i64>], rows: usize) -> Result<Inserted> {
        check_addressable(self.len + rows)?;
        let prints = self.make_room(keys, rows);
        let (stored, known) = (&self.keys, self.len);
        let inserted = match &mut self.slots {
            Slots::Direct(slots) => insert_direct(slots, &prints, known),
            Slots::Hashed { slots, exact: true } => {
                insert_hashed(slots, &prints, known, true, |_, _, _| true)
            }
            Slots::Hashed { slots, .. } => {
                let same = |row, group: usize, founders: &[u32]| match group.checked_sub(known) {
                    None => equal(keys, row, stored, group),
                    Some(new) => equal(keys, row, keys, founders[new] as usize),
                };
                insert_hashed(slots, &prints, known, false, same)
            }
        };
        for (stored, words) in self.keys.iter_mut().zip(keys) {
            stored.extend(gather(words, &inserted.founders));
        }
        self.len += inserted.founders.len();
        Ok(inserted)
    }

    /// The group of each row, or [`ABSENT`].
    pub fn find(&self, keys: &[Vec<i64>], rows: usize) -> Vec<u32> {
        let prints = self.prints(keys, 0..rows);
        match &self.slots {
            Slots::Direct(slots) => prints
                .iter()
                .map(|&print| slots.get(print as usize).map_or(ABSENT, |slot| slot.wrapping_sub(1)))
                .collect(),
            Slots::Hashed { slots, exact } => {
                let Probes { homes, mut groups, unsettled } = Probes::first(slots, &prints, *exact);
                for row in unsettled.into_iter().map(|row| row as usize) {
                    let same = |group| {
                        if *exact { prints[row] < OUTSIDE } else { equal(keys, row, &self.keys, group) }
                    };
                    groups[row] = probe(slots, homes[row], prints[row], same).unwrap_or(ABSENT);
                }
                groups
            }
        }
    }

    /// What identifies each key in the slots: its packed form, or else a hash.
    fn prints(&self, keys: &[Vec<i64>], rows: Range<usize>) -> Vec<u64> {
        let columns = keys.iter().map(|words| &words[rows.clone()]);
        if !matches!(self.slots, Slots::Hashed { exact: false, .. }) {
            return self.packing.pack(columns, rows.len());
        }
        let mut hashes = vec![0; rows.len()];
        for words in columns {
            let mix = |(hash, &word): (&mut u64, &i64)| *hash = scramble(*hash ^ word as u64).rotate_left(32);
            hashes.iter_mut().zip(words).for_each(mix);
        }
        hashes
    }

    /// Makes sure that all these keys can be inserted, and gives their prints.
    fn make_room(&mut self, keys: &[Vec<i64>], rows: usize) -> Vec<u64> {
        let inside = |prints: &[u64]| prints.iter().fold(0, |all, print| all | print) < OUTSIDE;
        if self.len > 0 {
            let prints = self.prints(keys, 0..rows);
            let fits = match &self.slots {
                Slots::Direct(_) => inside(&prints),
                Slots::Hashed { slots, exact } => {
                    2 * (self.len + rows) <= slots.len() && (!exact || inside(&prints))
                }
            };
            if fits {
                return prints;
            }
        }
        let ranges = self.keys.iter().zip(keys).map(|(stored, new)| bounds([&stored[..], new]));
        match self.len {
            0 => self.packing = Packing::covering(ranges, self.implied_bits),
            _ => self.packing.widen(ranges),
        }
        self.lay_out(self.expected.max(self.len + rows));
        self.prints(keys, 0..rows)
    }

    fn lay_out(&mut self, groups: usize) {
        let capacity = (2 * groups).max(16).next_power_of_two();
        let bits = self.packing.bits();
        // The old slots go first, so that both are never held at once.
        self.slots = Slots::Direct(Vec::new());
        self.slots = match bits <= (DIRECT_SLOTS_PER_HASHED * capacity).ilog2() {
            true => Slots::Direct(zeroed_vec(1 << bits)),
            false => Slots::Hashed { slots: zeroed_vec(capacity), exact: bits + capacity.ilog2() <= 64 },
        };
        for first in (0..self.len).step_by(BATCH) {
            let prints = self.prints(&self.keys, first..self.len.min(first + BATCH));
            match &mut self.slots {
                Slots::Direct(slots) => insert_direct(slots, &prints, first),
                Slots::Hashed { slots, .. } => insert_hashed(slots, &prints, first, false, |_, _, _| false),
            };
        }
    }
}

fn equal(a: &[Vec<i64>], a_row: usize, b: &[Vec<i64>], b_row: usize) -> bool {
    a.iter().zip(b).all(|(a, b)| a[a_row] == b[b_row])
}

/// Free of branches, since whether a key is new is as good as random.
fn insert_direct(slots: &mut [u32], prints: &[u64], known: usize) -> Inserted {
    let (mut groups, mut founders) = (vec![0; prints.len()], vec![0; prints.len()]);
    let mut founded = 0;
    for (row, (group, &print)) in groups.iter_mut().zip(prints).enumerate() {
        let slot = &mut slots[print as usize];
        let is_new = *slot == 0;
        founders[founded] = row as u32;
        founded += usize::from(is_new);
        *slot = std::hint::select_unpredictable(is_new, (known + founded) as u32, *slot);
        *group = *slot - 1;
    }
    founders.truncate(founded);
    Inserted { groups, founders }
}

/// `same` is given a row, a group whose print matches, and the founders so far.
#[inline(always)]
fn insert_hashed(
    slots: &mut [u64],
    prints: &[u64],
    known: usize,
    exact: bool,
    same: impl Fn(usize, usize, &[u32]) -> bool,
) -> Inserted {
    let Probes { homes, mut groups, unsettled } = Probes::first(slots, prints, exact);
    let mut founders = Vec::with_capacity(unsettled.len());
    for row in unsettled.into_iter().map(|row| row as usize) {
        groups[row] = probe(slots, homes[row], prints[row], |group| same(row, group, &founders))
            .unwrap_or_else(|empty| {
                founders.push(row as u32);
                let group = known + founders.len() - 1;
                slots[empty] = prints[row] << slots.len().trailing_zeros() | (group as u64 + 1);
                group as u32
            });
    }
    Inserted { groups, founders }
}

/// The group with this print, or else the empty slot where it belongs.
#[inline(always)]
fn probe(slots: &[u64], home: usize, print: u64, same: impl Fn(usize) -> bool) -> Result<u32, usize> {
    let (mask, tag) = (slots.len() - 1, print << slots.len().trailing_zeros());
    let mut at = home;
    loop {
        let number = (slots[at] ^ tag) as usize;
        if slots[at] == 0 {
            return Err(at);
        } else if number <= mask && same(number - 1) {
            return Ok(number as u32 - 1);
        }
        at = (at + 1) & mask;
    }
}

/// A look at each key's home slot. With no branch to wait on, the cache misses overlap.
struct Probes {
    homes: Vec<usize>,
    groups: Vec<u32>,
    /// The rows whose group this look did not find.
    unsettled: Vec<u32>,
}

impl Probes {
    fn first(slots: &[u64], prints: &[u64], exact: bool) -> Self {
        let number_bits = slots.len().trailing_zeros();
        let mut homes = Vec::with_capacity(prints.len());
        Simd::chosen().run(
            #[inline(always)]
            || homes.extend(prints.iter().map(|&print| (scramble(print) >> (64 - number_bits)) as usize)),
        );
        let found: Vec<u64> = homes.iter().map(|&home| slots[home]).collect();
        let (mut groups, mut unsettled) = (vec![0; prints.len()], vec![0; prints.len()]);
        let mut count = 0;
        for (row, ((group, &print), slot)) in groups.iter_mut().zip(prints).zip(found).enumerate() {
            let number = (slot ^ print << number_bits).wrapping_sub(1);
            let is_match = exact & (number < slots.len() as u64 - 1) & (print < OUTSIDE);
            *group = number as u32;
            unsettled[count] = row as u32;
            count += usize::from(!is_match);
        }
        unsettled.truncate(count);
        Self { homes, groups, unsettled }
    }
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
            }
        }
    }
}
