//! The batches in which rows pass between files and tables.

use std::ops::Range;

use crate::parallel::pieces;

/// The rows in a batch. Text is cut by bytes instead.
pub(super) const BATCH_ROWS: usize = 1 << 15;

pub(super) fn batch_ranges(rows: usize) -> impl Iterator<Item = Range<usize>> + Send {
    pieces(0..rows, BATCH_ROWS)
}
