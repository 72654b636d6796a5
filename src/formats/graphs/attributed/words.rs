//! A stack of texts, which allocates only to grow.

use crate::error::Result;
use crate::limits::afford;

#[derive(Clone, Default)]
pub(super) struct Words {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Words {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, at: usize) -> &[u8] {
        &self.bytes[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }

    pub fn push(&mut self, word: &[u8]) -> Result<()> {
        if self.bytes.len() + word.len() > self.bytes.capacity() {
            afford(2 * (self.bytes.len() + word.len() + size_of_val(&*self.ends)))?;
        }
        self.bytes.extend_from_slice(word);
        self.ends.push(self.bytes.len());
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
    }

    /// Of keys and values in turn, each key with its last value.
    pub fn pairs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.pairs_from(0)
    }

    /// The same, after the first `start` words.
    pub fn pairs_from(&self, start: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
        let keys_from = |at: usize| (at..self.len()).step_by(2);
        let is_last = move |&at: &usize| keys_from(at + 2).all(|later| self.get(later) != self.get(at));
        keys_from(start).filter(is_last).map(|at| (self.get(at), self.get(at + 1)))
    }
}
