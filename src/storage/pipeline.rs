//! Parallel work on a stream whose order matters.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

const ITEMS_PER_THREAD: usize = 4;

/// Applies `work` to the items in parallel, and hands the results to `consume` in order.
///
/// Items move in waves: while one is worked on, the last is consumed and the next is read.
/// So three waves are alive at most, and no thread of the pool ever blocks on another.
/// The error returned is the earliest in the stream.
pub(crate) fn in_order<A: Send, B: Send>(
    items: impl Iterator<Item = Result<A>> + Send,
    work: impl Fn(A) -> Result<B> + Sync,
    mut consume: impl FnMut(B) -> Result<()> + Send,
) -> Result<()> {
    let width = ITEMS_PER_THREAD * rayon::current_num_threads();
    let mut failed = false;
    let mut items = items.take_while(move |item| !std::mem::replace(&mut failed, item.is_err())).fuse();
    let mut wave: Vec<Result<A>> = items.by_ref().take(width).collect();
    if wave.len() <= 1 {
        return wave.into_iter().try_for_each(|item| consume(work(item?)?));
    }
    let mut finished: Vec<Result<B>> = Vec::new();
    while !wave.is_empty() || !finished.is_empty() {
        let (next, worked) = rayon::join(
            || -> Result<_> {
                finished.drain(..).try_for_each(|result| consume(result?))?;
                Ok(items.by_ref().take(width).collect())
            },
            || wave.into_par_iter().with_max_len(1).map(|item| work(item?)).collect(),
        );
        (wave, finished) = (next?, worked);
    }
    Ok(())
}

/// Locks a mutex whose holder, had it panicked, would already be unwinding the whole job.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Working buffers that parallel tasks borrow, so that there is about one for each thread.
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn lend<R>(&self, make: impl FnOnce() -> T, task: impl FnOnce(&mut T) -> R) -> R {
        let idle = lock(&self.0).pop();
        let mut buffer = idle.unwrap_or_else(make);
        let result = task(&mut buffer);
        lock(&self.0).push(buffer);
        result
    }

    pub fn into_buffers(self) -> Vec<T> {
        std::mem::take(&mut lock(&self.0))
    }
}
