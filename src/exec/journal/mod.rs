//! A table that changes a little at a time, as a log of the rows that were added and removed.
//!
//! A version is a prefix of both logs, so versions share their memory and none ever changes. They
//! also share their indexes, which catch up with the logs when a newer version is probed.

mod postings;

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

pub(super) use self::postings::Postings;
use crate::error::Result;
use crate::limits::{Limits, check_addressable};
use crate::parallel::lock;
use crate::plan::Reduction;
use crate::storage::{Batch, Buffer, Column, positions};

/// A smaller table is rebuilt in no time.
pub(super) const LEAST_ROWS: usize = 32;

/// One version of the table.
#[derive(Clone)]
pub(crate) struct Journal {
    pub(super) added: Batch,
    /// Positions in `added`.
    removed: Buffer<u32>,
    /// What the rows are known to be reduced by.
    pub(super) reduction: Option<Reduction>,
    /// Whether an addition has repeated a value of the first column.
    pub(super) first_column_repeats: bool,
    /// Bounds on each column of plain integers.
    ranges: Vec<Option<RangeInclusive<i64>>>,
    history: Arc<Mutex<History>>,
    /// Whether this is the version that the logs start from.
    pub(super) is_first: bool,
}

/// The lengths of the two logs.
type Version = (usize, usize);

struct History {
    newest: Version,
    indexes: Vec<Arc<Postings>>,
}

impl Journal {
    pub(super) fn new(rows: Batch, reduction: Option<Reduction>) -> Self {
        Self {
            removed: Buffer::default(),
            reduction,
            first_column_repeats: false,
            ranges: rows.columns.iter().map(range).collect(),
            history: History::starting_at((rows.rows, 0)),
            is_first: true,
            added: rows,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.added.rows - self.removed.len()
    }

    /// Copies nothing unless rows were removed.
    pub(super) fn rows(&self) -> Batch {
        if self.removed.is_empty() {
            return self.added.clone();
        }
        let mut is_live = vec![true; self.added.rows];
        self.removed.iter().for_each(|&row| is_live[row as usize] = false);
        self.added.take(&positions(is_live, |is_live| is_live))
    }

    /// Whether the bounds of one of the first `keys` columns show that `rows` share no key with the table.
    pub(super) fn is_apart_from(&self, rows: &Batch, keys: usize) -> bool {
        let mut pairs = self.ranges.iter().zip(&rows.columns).take(keys);
        pairs.any(|(own, column)| {
            let both = own.as_ref().and_then(|own| Some((own, range(column)?)));
            both.is_some_and(|(a, b)| a.end() < b.start() || b.end() < a.start())
        })
    }

    /// The next version: without some distinct positions of `added`, and with `rows`.
    pub(super) fn changed(mut self, removed: &[u32], rows: &Batch) -> Result<Self> {
        let before = self.version();
        if rows.rows > 0 {
            check_addressable(self.added.rows + rows.rows)?;
            self.added.rows += rows.rows;
            for ((column, own), more) in
                self.added.columns.iter_mut().zip(&mut self.ranges).zip(&rows.columns)
            {
                *column = column.extended(more)?;
                let both = own.take().and_then(|own| Some((own, range(more)?)));
                *own = both.map(|(a, b)| *a.start().min(b.start())..=*a.end().max(b.end()));
            }
        }
        if !removed.is_empty() {
            self.removed = self.removed.extended(removed);
        }
        if self.removed.len() > self.len() {
            let compacted = Self::new(self.rows(), self.reduction);
            return Ok(Self { first_column_repeats: self.first_column_repeats, ..compacted });
        }
        let mut history = lock(&self.history);
        // A version that has a successor already starts a history of its own.
        let is_newest = history.newest == before;
        history.newest = if is_newest { self.version() } else { history.newest };
        drop(history);
        let history = if is_newest { self.history.clone() } else { History::starting_at(self.version()) };
        Ok(Self { history, is_first: false, ..self })
    }

    /// An index of this version on some columns. Let it go soon, so that the next version can have it.
    pub(super) fn index(&self, columns: &[usize], limits: &Limits) -> Result<Arc<Postings>> {
        let is_current = |index: &Arc<Postings>| index.columns == columns && index.version == self.version();
        let mut history = lock(&self.history);
        if let Some(index) = history.indexes.iter().find(|index| is_current(index)) {
            return Ok(index.clone());
        }
        // Taking the oldest leaves one for each of two versions, if a pass probes both.
        let is_free = |index: &Arc<Postings>| {
            index.columns == columns && index.version < self.version() && Arc::strong_count(index) == 1
        };
        let oldest = history.indexes.iter().position(is_free).map(|at| history.indexes.remove(at));
        drop(history);
        let mut index =
            oldest.and_then(Arc::into_inner).unwrap_or_else(|| Postings::new(self, columns, limits));
        index.catch_up(self, limits)?;
        let (index, mut history) = (Arc::new(index), lock(&self.history));
        if !history.indexes.iter().any(is_current) {
            history.indexes.push(index.clone());
            history.indexes.sort_by_key(|index| index.version);
        }
        Ok(index)
    }

    fn version(&self) -> Version {
        (self.added.rows, self.removed.len())
    }
}

impl History {
    fn starting_at(newest: Version) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self { newest, indexes: Vec::new() }))
    }
}

fn range(column: &Column) -> Option<RangeInclusive<i64>> {
    fn range<T: Copy + Ord + Into<i64>>(items: &[T]) -> Option<RangeInclusive<i64>> {
        Some(items.iter().copied().min()?.into()..=items.iter().copied().max()?.into())
    }
    match column {
        Column::Int(items) => range(items),
        Column::Long(items) => range(items),
        _ => None,
    }
}
