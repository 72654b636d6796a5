//! Between users' vertex ids and stored vertex numbers.

use crate::storage::{Buffer, Column};

/// Distinct ids, numbered by position.
#[derive(Debug)]
pub(crate) struct Dictionary {
    ids: Column,
    ascending: Buffer<u32>,
    ranks: Buffer<u32>,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The id of each vertex: a plain `long` or `String` column.
    pub fn ids(&self) -> &Column {
        &self.ids
    }

    /// The vertices, from the least id to the greatest.
    pub fn ascending(&self) -> &Buffer<u32> {
        &self.ascending
    }

    /// Each vertex's place in [`ascending`](Self::ascending), so ranks compare as ids do.
    pub fn ranks(&self) -> &Buffer<u32> {
        &self.ranks
    }
}
