//! The batches in which rows pass between files and tables.

use std::ops::Range;

use crate::parallel::pieces;

/// The rows in a batch. Text is cut by bytes instead.
pub(super) const BATCH_ROWS: usize = 1 << 15;

pub(super) fn batch_ranges(rows: usize) -> impl Iterator<Item = Range<usize>> + Send {
    pieces(0..rows, BATCH_ROWS)
}

/// Halves a batch whose text is too large to copy at once, until each slice is small or is one row.
pub(super) fn small_slices(
    rows: usize,
    bytes: impl Fn(Range<usize>) -> usize,
) -> impl Iterator<Item = Range<usize>> {
    const SLICE_BYTES: usize = 1 << 20;
    let mut waiting = Vec::from_iter(std::iter::once(0..rows));
    std::iter::from_fn(move || {
        let mut rows = waiting.pop()?;
        while rows.len() > 1 && bytes(rows.clone()) > SLICE_BYTES {
            let middle = rows.start.midpoint(rows.end);
            waiting.push(middle..std::mem::replace(&mut rows.end, middle));
        }
        Some(rows)
    })
}
