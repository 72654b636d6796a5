//! Append-only storage for sets of vertices, each under a key.

use super::row::{self, Row};
use crate::error::Result;
use crate::limits::{Lease, Limits};

pub(super) struct Block {
    entries: Vec<Entry>,
    /// The rows' members: some rows as lists, and some as bitmaps.
    items: Vec<u32>,
    pairs: usize,
    longest_list: usize,
    lease: Lease,
}

struct Entry {
    key: u32,
    len: u32,
    start: usize,
    /// The length of the row's bitmap, or zero if it is a list.
    words: u32,
}

impl Block {
    pub fn new(vertices: usize, expected_rows: usize, limits: &Limits) -> Self {
        let longest_list = row::longest_list(vertices);
        Self {
            entries: Vec::with_capacity(expected_rows),
            items: Vec::with_capacity(4 * expected_rows),
            pairs: 0,
            longest_list,
            lease: limits.empty_lease(),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The total size of the rows.
    pub fn pairs(&self) -> usize {
        self.pairs
    }

    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<u32>() + self.entries.capacity() * size_of::<Entry>()
    }

    /// An empty row is left out.
    #[inline(always)]
    pub fn push(&mut self, key: u32, row: Row) -> Result<()> {
        let (start, len, mut words) = (self.items.len(), row.len(), 0);
        match row {
            _ if len == 0 => return Ok(()),
            Row::List(members) => self.items.extend_from_slice(members),
            Row::Dense(bitmap, _) if len > self.longest_list => {
                self.items.extend_from_slice(bitmap);
                words = bitmap.len() as u32;
            }
            _ => row.for_each(|member| self.items.push(member)),
        }
        self.entries.push(Entry { key, len: len as u32, start, words });
        self.pairs += len;
        self.lease.cover(self.bytes())
    }

    #[inline(always)]
    pub fn key(&self, entry: usize) -> u32 {
        self.entries[entry].key
    }

    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().map(|entry| entry.key)
    }

    #[inline(always)]
    pub fn row(&self, entry: usize) -> Row<'_> {
        match self.entries[entry] {
            Entry { start, len, words: 0, .. } => Row::List(&self.items[start..][..len as usize]),
            Entry { start, len, words, .. } => {
                Row::Dense(&self.items[start..][..words as usize], len as usize)
            }
        }
    }
}
