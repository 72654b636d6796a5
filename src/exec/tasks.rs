//! Sharing work out among threads, where there is enough of it.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::error::Result;
use crate::limits::Limits;

/// The result of each task, in order. A lone task runs here, which wakes no thread.
pub(super) fn in_tasks<T: Send>(
    tasks: usize,
    limits: &Limits,
    run: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let run = |task| limits.check().and_then(|()| run(task));
    if tasks <= 1 { (0..tasks).map(run).collect() } else { (0..tasks).into_par_iter().map(run).collect() }
}

/// A task for each `size` of `rows` rows.
pub(super) fn in_pieces<T: Send>(
    rows: usize,
    size: usize,
    limits: &Limits,
    run: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    in_tasks(rows.div_ceil(size), limits, |piece| run(piece * size..rows.min((piece + 1) * size)))
}

/// Hold no lock across a parallel call: the waiting thread may take a task that wants it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
