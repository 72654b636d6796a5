//! Counts by a key of several vertices.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use crate::error::Result;
use crate::kernel::intersect::Matches;
use crate::limits::{Lease, Limits, check_addressable};
use crate::parallel;
use crate::storage::zeroed_vec;

const ROWS_PER_CHARGE: usize = 1 << 12;

/// One thread's groups. The newest are open: adding one of their keys again adds to its count.
pub(super) struct Groups {
    width: usize,
    /// Row after row.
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
        // Clearing costs as much as the table is large, which one hub must not decide for good.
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

    pub fn gather(width: usize, parts: &[Self]) -> Result<Matches> {
        let rows = parts.iter().map(|part| part.counts.len()).sum();
        check_addressable(rows)?;
        let key = |column| Self::column(parts, rows, |part, row| part.keys[row * width + column]);
        let counts = Self::column(parts, rows, |part, row| part.counts[row]);
        Ok(Matches::ByKey { keys: (0..width).map(key).collect(), counts })
    }

    fn column<T: bytemuck::Zeroable + Send>(
        parts: &[Self],
        rows: usize,
        item: impl Fn(&Self, usize) -> T + Sync,
    ) -> Vec<T> {
        let mut column = zeroed_vec(rows);
        let mut rest = &mut column[..];
        let shares: Vec<_> =
            parts.iter().filter_map(|part| rest.split_off_mut(..part.counts.len())).collect();
        parallel::for_each(shares.into_iter().zip(parts), |(share, part)| {
            share.iter_mut().enumerate().for_each(|(row, slot)| *slot = item(part, row));
        });
        column
    }
}
