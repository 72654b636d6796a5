//! Putting rows in order.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::tasks::in_pieces;
use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::limits::{Limits, check_addressable};
use crate::plan::{Expr, Function};
use crate::storage::{Batch, Column, Number, Type, with_number};

/// Rows enough to bound the first few of many, and few enough to sort in no time.
const SAMPLE_ROWS: usize = 1 << 15;

/// The first `limit` rows in the order of `keys`, or any of them if there is no key.
pub(super) fn top(batch: &Batch, keys: &[(usize, bool)], limit: usize, limits: &Limits) -> Result<Batch> {
    let Some(&(leading, descending)) = keys.first().filter(|_| limit > 0) else {
        return Ok(batch.slice(0..limit.min(batch.rows)));
    };
    check_addressable(batch.rows)?;
    let stride = batch.rows / SAMPLE_ROWS.max(limit.saturating_mul(16));
    let mut candidates = batch.clone();
    if stride > 1 {
        // No row after the last of a sample's first `limit` can be among the first of all.
        let sample = batch.take(&(0..batch.rows as u32).step_by(stride).collect::<Vec<_>>());
        let bound = sorted(&sample, keys, Some(limit))?.columns[leading].value(limit - 1);
        let mut sides = vec![Expr::Variable(leading, bound.ty()), Expr::Constant(bound)];
        if descending {
            sides.reverse();
        }
        let is_within = Expr::call(Function::LessOrEqual, sides, Type::Bool, None);
        let parts = in_pieces(batch.rows, 4 * eval::BATCH, limits, |rows| {
            let part = batch.slice(rows);
            Ok(part.take(&eval::matching(&is_within, &part.columns, part.rows)?))
        })?;
        candidates = Batch::concat(&batch.types(), &parts)?;
    }
    let _lease = limits.lease(candidates.rows * size_of::<u64>() * (2 + batch.columns.len()))?;
    sorted(&candidates, keys, Some(limit))
}

/// Each key is a column and whether it descends. The other columns break ties, so that the order
/// is the same on any number of threads.
pub(crate) fn sorted(batch: &Batch, keys: &[(usize, bool)], limit: Option<usize>) -> Result<Batch> {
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
