//! Empty fields, which stand for missing values.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::chunks::Chunk;
use crate::error::{Error, Result};
use crate::parallel::lock;

/// The first missing value of each column of a file. With it, a reader puts blanks in their place
/// and goes on, for a caller that learns only later which columns are used.
#[derive(Default)]
pub(crate) struct Missing {
    /// By column, the line and its refusal.
    firsts: Mutex<BTreeMap<usize, (u64, Error)>>,
}

impl Missing {
    /// Refuses a column, counted among those that were read, if it lacks a value.
    pub fn check(&self, column: usize) -> Result<()> {
        lock(&self.firsts).get(&column).map_or(Ok(()), |(_, refusal)| Err(refusal.clone()))
    }

    /// The columns that are known to lack a value above `chunk`.
    pub(super) fn above(&self, chunk: &Chunk) -> Vec<usize> {
        let top = chunk.first_line;
        lock(&self.firsts).iter().filter(|(_, (line, _))| *line < top).map(|(&column, _)| column).collect()
    }

    /// Keeps the earliest line, as chunks are parsed in any order.
    pub(super) fn record(&self, column: usize, refusal: Error, chunk: &Chunk, offset: usize) {
        let (line, mut firsts) = (chunk.line_at(offset), lock(&self.firsts));
        if firsts.get(&column).is_none_or(|(known, _)| line < *known) {
            firsts.insert(column, (line, chunk.locate(refusal, offset)));
        }
    }
}
