//! The inner loops of [`Groups`](super::Groups), a batch of keys at a time.

use std::hint::select_unpredictable;

use super::packing::OUTSIDE;
use super::{ABSENT, scramble};
use crate::kernel::simd::{Simd, vectorize};
use crate::storage::{large_vec, positions};

/// The outcome of an insertion.
pub(crate) struct Inserted {
    /// The group of each row, unless groups have no numbers.
    pub groups: Vec<u32>,
    /// The first row of each new group, in the order of their numbers.
    pub first_rows: Vec<u32>,
}

/// Empty slots. They are written now, as a page that is first read has to be faulted in twice.
pub(super) fn cleared<T: Copy + Default>(len: usize) -> Vec<T> {
    let mut slots = large_vec(len);
    slots.resize(len, T::default());
    slots
}

pub(super) fn insert_marked(marks: &mut [u64], fingerprints: &[u64]) -> Inserted {
    let (mut first_rows, mut added) = (vec![0; fingerprints.len()], 0);
    for (row, &fingerprint) in fingerprints.iter().enumerate() {
        let (word, bit) = (&mut marks[fingerprint as usize / 64], 1 << (fingerprint % 64));
        first_rows[added] = row as u32;
        added += usize::from(*word & bit == 0);
        *word |= bit;
    }
    first_rows.truncate(added);
    Inserted { groups: Vec::new(), first_rows }
}

/// Most batches have no new key. In the others, new keys come unpredictably, so the loop has no branch.
pub(super) fn insert_direct(slots: &mut [u32], fingerprints: &[u64], known: usize) -> Inserted {
    let mut groups: Vec<u32> =
        fingerprints.iter().map(|&fingerprint| slots[fingerprint as usize].wrapping_sub(1)).collect();
    if !groups.contains(&ABSENT) {
        return Inserted { groups, first_rows: Vec::new() };
    }
    let (mut first_rows, mut added) = (vec![0; fingerprints.len()], 0);
    for (row, (group, &fingerprint)) in groups.iter_mut().zip(fingerprints).enumerate() {
        let slot = &mut slots[fingerprint as usize];
        let is_new = *slot == 0;
        first_rows[added] = row as u32;
        added += usize::from(is_new);
        *slot = select_unpredictable(is_new, (known + added) as u32, *slot);
        *group = *slot - 1;
    }
    first_rows.truncate(added);
    Inserted { groups, first_rows }
}

/// `confirm` is given a likely group for each row, and sets the wrong ones to [`ABSENT`].
/// `same` is given a row, a group whose fingerprint matches, and the first rows of the new groups so far.
#[inline(always)]
pub(super) fn insert_hashed(
    slots: &mut [u64],
    fingerprints: &[u64],
    known: usize,
    confirm: impl Fn(&mut [u32]),
    same: impl Fn(usize, usize, &[u32]) -> bool,
) -> Inserted {
    let Probes { homes, mut groups, unsettled } = Probes::first(slots, fingerprints, &confirm);
    let mut first_rows = Vec::with_capacity(unsettled.len());
    for row in unsettled.into_iter().map(|row| row as usize) {
        groups[row] = probe(slots, homes[row], fingerprints[row], |group| same(row, group, &first_rows))
            .unwrap_or_else(|empty| {
                first_rows.push(row as u32);
                let group = known + first_rows.len() - 1;
                slots[empty] = fingerprints[row] << slots.len().trailing_zeros() | (group as u64 + 1);
                group as u32
            });
    }
    Inserted { groups, first_rows }
}

/// The group of each fingerprint, or [`ABSENT`]. The tests are those of [`insert_hashed`].
pub(super) fn find_hashed(
    slots: &[u64],
    fingerprints: &[u64],
    confirm: impl Fn(&mut [u32]),
    same: impl Fn(usize, usize) -> bool,
) -> Vec<u32> {
    let Probes { homes, mut groups, unsettled } = Probes::first(slots, fingerprints, &confirm);
    for row in unsettled.into_iter().map(|row| row as usize) {
        groups[row] = probe(slots, homes[row], fingerprints[row], |group| same(row, group)).unwrap_or(ABSENT);
    }
    groups
}

/// Rehashes slots that hold whole fingerprints. Home slots keep their order, so both tables are read in sequence.
pub(super) fn rehash(old: &[u64], slots: &mut [u64]) {
    let (old_bits, bits) = (old.len().ilog2(), slots.len().ilog2());
    let mut filled = [0; 256];
    for chunk in old.chunks(filled.len() - 1) {
        let mut count = 0;
        for &slot in chunk {
            filled[count] = slot;
            count += usize::from(slot != 0);
        }
        for slot in &filled[..count] {
            let fingerprint = slot >> old_bits;
            let mut at = home(fingerprint, bits);
            while slots[at] != 0 {
                at = (at + 1) & (slots.len() - 1);
            }
            slots[at] = fingerprint << bits | slot & (old.len() as u64 - 1);
        }
    }
}

#[inline(always)]
fn home(fingerprint: u64, bits: u32) -> usize {
    (scramble(fingerprint) >> (64 - bits)) as usize
}

/// The group with this fingerprint, or else the empty slot where it belongs.
#[inline(always)]
fn probe(slots: &[u64], home: usize, fingerprint: u64, same: impl Fn(usize) -> bool) -> Result<u32, usize> {
    let (mask, tag) = (slots.len() - 1, fingerprint << slots.len().trailing_zeros());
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
    fn first(slots: &[u64], fingerprints: &[u64], confirm: &dyn Fn(&mut [u32])) -> Self {
        let number_bits = slots.len().trailing_zeros();
        let mut homes = Vec::with_capacity(fingerprints.len());
        vectorize!(Simd::chosen(), || homes
            .extend(fingerprints.iter().map(|&fingerprint| home(fingerprint, number_bits))));
        let found: Vec<u64> = homes.iter().map(|&home| slots[home]).collect();
        let group = |(slot, &fingerprint): (u64, &u64)| {
            let number = (slot ^ fingerprint << number_bits).wrapping_sub(1);
            select_unpredictable(
                (number < slots.len() as u64 - 1) & (fingerprint < OUTSIDE),
                number as u32,
                ABSENT,
            )
        };
        let mut groups: Vec<u32> = found.iter().copied().zip(fingerprints).map(group).collect();
        confirm(&mut groups);
        let unsettled = positions(&groups, |&group| group == ABSENT);
        Self { homes, groups, unsettled }
    }
}
