//! Hash aggregation of counts, by a key of several vertices.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use crate::cpu::parts;
use crate::error::Result;
use crate::kernel::intersect::Matches;
use crate::limits::{Lease, Limits, check_addressable};

const ROWS_PER_CHARGE: usize = 1 << 12;

/// One thread's groups. Only those since the last `close` are in the hash table.
pub(super) struct Groups {
    width: usize,
    /// Row-major, with `width` vertices in a row.
    keys: Vec<u32>,
    counts: Vec<u64>,
    open: HashTable<usize>,
    hasher: foldhash::fast::FixedState,
    lease: Lease,
}

impl Groups {
    pub fn new(width: usize, limits: &Limits) -> Self {
        let (keys, counts, lease) = (Vec::new(), Vec::new(), limits.empty_lease());
        Self { width, keys, counts, open: HashTable::new(), hasher: Default::default(), lease }
    }

    /// For a key that will not come again.
    #[inline(always)]
    pub fn push(&mut self, key: impl Iterator<Item = u32>, count: u64) -> Result<()> {
        self.keys.extend(key);
        self.push_count(count)
    }

    /// For a key that may come again before the next [`close`](Self::close).
    pub fn add(&mut self, key: impl Iterator<Item = u32>, count: u64) -> Result<()> {
        self.keys.extend(key);
        let new = self.counts.len();
        let key = |row: usize| &self.keys[row * self.width..][..self.width];
        let hash = |&row: &usize| self.hasher.hash_one(key(row));
        let row = *self.open.entry(hash(&new), |&row| key(row) == key(new), hash).or_insert(new).get();
        if row == new {
            return self.push_count(count);
        }
        self.keys.truncate(new * self.width);
        self.counts[row] += count;
        Ok(())
    }

    pub fn close(&mut self) {
        // Clearing costs the table's capacity, so shrink it, or one hub would slow every later vertex.
        let used = self.open.len();
        if used > 0 {
            self.open.clear();
            self.open.shrink_to(used, |_| 0);
        }
    }

    #[inline(always)]
    fn push_count(&mut self, count: u64) -> Result<()> {
        self.counts.push(count);
        if self.counts.len().is_multiple_of(ROWS_PER_CHARGE) {
            // Each row is held twice while `gather` runs.
            self.lease.grow(2 * ROWS_PER_CHARGE * (self.width * size_of::<u32>() + size_of::<u64>()))?;
        }
        Ok(())
    }

    pub fn gather(width: usize, groups: &[Self]) -> Result<Matches> {
        check_addressable(groups.iter().map(|part| part.counts.len()).sum())?;
        let pieces = || groups.iter().map(|part| (part.counts.len(), part)).collect();
        let key = |column| {
            parts::concat(pieces(), |part: &Self, place: &mut [u32]| {
                place.iter_mut().enumerate().for_each(|(row, slot)| *slot = part.keys[row * width + column]);
            })
        };
        let counts = parts::concat(pieces(), |part: &Self, place| place.copy_from_slice(&part.counts));
        Ok(Matches::ByKey { keys: (0..width).map(key).collect(), counts })
    }
}
