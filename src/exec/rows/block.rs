//! What one thread holds while it runs a region for a block of keys.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Plan, Region};
use crate::storage::{Batch, Buffer, Dictionary};

pub(super) struct Block<'a> {
    pub dictionary: &'a Arc<Dictionary>,
    /// As codes of that dictionary.
    pub keys: Range<u32>,
    /// The keys as a table, and then the rows of each member so far, in one or more parts.
    pub values: Vec<Vec<Batch>>,
    /// The most rows that any step has had.
    pub load: usize,
    pub limits: Limits,
}

impl Block<'_> {
    /// The value that is the table of keys.
    pub const KEYS: usize = 0;

    /// The value that a node is, if it is a member.
    pub fn value_of(region: &Region, plan: &Plan) -> Option<usize> {
        region.place_of(plan).map(|place| Self::KEYS + 1 + place)
    }

    pub fn rows(&self, value: usize) -> Result<Batch> {
        joined(&self.values[value])
    }

    pub fn held(&mut self, rows: usize) {
        self.load = self.load.max(rows);
    }

    /// The rows in order of the key in a column, and its codes.
    pub fn clustered(&self, rows: Batch, key: usize) -> (Batch, Buffer<u32>) {
        let codes = self.dictionary.find(&rows.columns[key]);
        if codes.is_sorted() {
            return (rows, codes);
        }
        let mut order = Vec::from_iter(0..rows.rows as u32);
        order.sort_by_key(|&row| codes[row as usize]);
        (rows.take(&order), order.iter().map(|&row| codes[row as usize]).collect())
    }
}

/// At least one part.
pub(super) fn joined(parts: &[Batch]) -> Result<Batch> {
    Batch::concat(&parts[0].types(), parts)
}

/// Where the rows of each key lie.
pub(super) fn runs(codes: &[u32]) -> Vec<Range<u32>> {
    let mut runs = Vec::new();
    let (mut start, mut rest) = (0, codes);
    while let Some(&code) = rest.first() {
        // Counting a vector at a time spares a short run the branch on its length.
        let chunks = rest.chunks(16).map(|chunk| chunk.iter().filter(|&&other| other == code).count());
        let mut length = 0;
        for alike in chunks {
            length += alike;
            if alike < 16 {
                break;
            }
        }
        runs.push(start..start + length as u32);
        (start, rest) = (start + length as u32, &rest[length..]);
    }
    runs
}
