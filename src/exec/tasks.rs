//! Parallel work that stops when the query is cancelled.

use std::ops::Range;

use crate::error::Result;
use crate::limits::Limits;
use crate::parallel;

/// The result of each task, in order.
pub(super) fn in_tasks<T: Send>(
    tasks: usize,
    limits: &Limits,
    run: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    parallel::try_map(0..tasks, |task| limits.check().and_then(|()| run(task)))
}

/// A task for each `size` of `rows` rows.
pub(super) fn in_pieces<T: Send>(
    rows: usize,
    size: usize,
    limits: &Limits,
    run: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    parallel::try_map(parallel::pieces(0..rows, size), |piece| limits.check().and_then(|()| run(piece)))
}
