//! Putting result rows in order.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::storage::{Batch, Column, Number, with_number};

/// A column to sort by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortKey {
    /// The column's name.
    pub column: String,
    /// Whether the greatest comes first.
    pub descending: bool,
}

impl SortKey {
    /// The least first.
    pub fn ascending(column: &str) -> Self {
        Self { column: column.to_owned(), descending: false }
    }

    /// The greatest first.
    pub fn descending(column: &str) -> Self {
        Self { column: column.to_owned(), descending: true }
    }
}

/// Each key is a column and whether it descends. The other columns break ties, so that the order
/// is the same on any number of threads.
pub(super) fn sorted(batch: &Batch, keys: &[(usize, bool)], limit: Option<usize>) -> Result<Batch> {
    let rows =
        u32::try_from(batch.rows).map_err(|_| Error::data(format!("cannot sort {} rows", batch.rows)))?;
    let others = (0..batch.columns.len()).filter(|&column| keys.iter().all(|key| key.0 != column));
    let keys = keys.iter().copied().chain(others.map(|column| (column, false)));
    let keys: Vec<Key> =
        keys.map(|(column, descending)| Key::new(&batch.columns[column], descending)).collect();
    let Some(leading) = keys.first() else { return Ok(batch.clone()) };

    // The leading key travels with its row, so most comparisons touch no other memory.
    let mut order: Vec<(u64, u32)> =
        (0..rows).into_par_iter().map(|row| (leading.prefix(row), row)).collect();
    let compare = |a: &(u64, u32), b: &(u64, u32)| {
        keys.iter().fold(a.0.cmp(&b.0), |order, key| order.then_with(|| key.compare(a.1, b.1)))
    };
    if let Some(limit) = limit.filter(|&limit| limit < order.len()) {
        order.select_nth_unstable_by(limit, compare);
        order.truncate(limit);
    }
    order.par_sort_unstable_by(compare);
    Ok(batch.take(&order.iter().map(|&(_, row)| row).collect::<Vec<_>>()))
}

struct Key<'a> {
    column: &'a Column,
    /// For numbers and vertices, an integer for each row that orders as its value does.
    integers: Option<Vec<u64>>,
    descending: bool,
}

impl<'a> Key<'a> {
    fn new(column: &'a Column, descending: bool) -> Self {
        let integers = match column {
            Column::Coded(coded) => {
                let ranks = coded.dictionary.ranks();
                Some(coded.codes.listed().par_iter().map(|&code| ranks[code as usize].into()).collect())
            }
            _ => with_number!(column.ty(), T => {
                T::items(column).map(|items| items.par_iter().map(|item| item.sort_key()).collect())
            }, _ => None),
        };
        Self { column, integers, descending }
    }

    /// Rows with different prefixes are in the order of those.
    fn prefix(&self, row: u32) -> u64 {
        let integer = self.integers.as_ref().map_or(0, |integers| integers[row as usize]);
        if self.descending { !integer } else { integer }
    }

    fn compare(&self, a: u32, b: u32) -> Ordering {
        let (a, b) = if self.descending { (b as usize, a as usize) } else { (a as usize, b as usize) };
        match (&self.integers, self.column) {
            (Some(integers), _) => integers[a].cmp(&integers[b]),
            (None, Column::String(strings)) => strings.bytes(a).cmp(strings.bytes(b)),
            (None, other) => other.value(a).cmp(&other.value(b)),
        }
    }
}
