//! The batches in which rows pass between files and tables.

use std::ops::Range;

use crate::parallel::pieces;

/// The rows of a batch that is not cut from text.
pub(super) const BATCH_ROWS: usize = 1 << 15;

pub(super) fn batch_ranges(rows: usize) -> impl Iterator<Item = Range<usize>> + Send {
    pieces(0..rows, BATCH_ROWS)
}
