//! Sharing coarse tasks out on rayon's pool.
//!
//! Work reaches rayon as a `dyn Fn`, so that its machinery is compiled once and not for every loop.
//! A lone task runs on the calling thread, so a small input never wakes the pool.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

/// Enough rows that a plain pass over them outweighs the cost of starting a task.
pub(crate) const ROWS_PER_TASK: usize = 1 << 15;

/// Consecutive pieces of `whole`, all but the last of `size`.
pub(crate) fn pieces(whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    whole.step_by(size).map(move |start| start..end.min(start + size))
}

/// The result of `work` on each item, in order.
pub(crate) fn map<A: Send, B: Send>(
    items: impl IntoIterator<Item = A>,
    work: impl Fn(A) -> B + Sync,
) -> Vec<B> {
    map_tasks(items.into_iter().collect(), &work)
}

fn map_tasks<A: Send, B: Send>(items: Vec<A>, work: &(dyn Fn(A) -> B + Sync)) -> Vec<B> {
    let mut slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    run(slots.len(), &|task| {
        let (item, result) = &mut *lock(&slots[task]);
        *result = item.take().map(work);
    });
    slots.iter_mut().filter_map(|slot| unlocked(slot).1.take()).collect()
}

/// Like [`map`], but no task starts once one has failed.
pub(crate) fn try_map<A: Send, B: Send>(
    items: impl IntoIterator<Item = A>,
    work: impl Fn(A) -> Result<B> + Sync,
) -> Result<Vec<B>> {
    try_map_tasks(items.into_iter().collect(), &work)
}

fn try_map_tasks<A: Send, B: Send>(items: Vec<A>, work: &(dyn Fn(A) -> Result<B> + Sync)) -> Result<Vec<B>> {
    let failed = AtomicBool::new(false);
    let attempt = |item| work(item).inspect_err(|_| failed.store(true, Ordering::Relaxed));
    let outcomes = map_tasks(items, &|item| (!failed.load(Ordering::Relaxed)).then(|| attempt(item)));
    outcomes.into_iter().flatten().collect()
}

pub(crate) fn for_each<A: Send>(items: impl IntoIterator<Item = A>, work: impl Fn(A) + Sync) {
    map(items, work);
}

/// Cuts `0..items` into tasks of `per_task`, which threads claim in order. Each thread has one state,
/// and all the states are returned. No task starts once one has failed.
///
/// Rayon's own `map_init` would make a state for every stolen piece, not for every thread.
pub(crate) fn with_state<S: Send>(
    items: usize,
    per_task: usize,
    new_state: &(dyn Fn() -> S + Sync),
    work: &(dyn Fn(&mut S, Range<usize>) -> Result<()> + Sync),
) -> Result<Vec<S>> {
    let tasks = Tasks::new(items, per_task);
    try_map(0..items.div_ceil(per_task).min(rayon::current_num_threads()), |_| {
        let mut state = new_state();
        let outcome = tasks.claims().try_for_each(|task| work(&mut state, task));
        outcome.inspect_err(|_| tasks.claimed.store(items, Ordering::Relaxed)).map(|()| state)
    })
}

/// Consecutive ranges that several threads claim from a shared counter.
pub(crate) struct Tasks {
    items: usize,
    per_task: usize,
    claimed: AtomicUsize,
}

impl Tasks {
    pub fn new(items: usize, per_task: usize) -> Self {
        Self { items, per_task, claimed: AtomicUsize::new(0) }
    }

    /// The ranges that the calling thread gets.
    pub fn claims(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::repeat_with(|| self.claimed.fetch_add(self.per_task, Ordering::Relaxed));
        starts
            .take_while(|&start| start < self.items)
            .map(|start| start..self.items.min(start + self.per_task))
    }
}

fn run(tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    match tasks {
        0 | 1 => (0..tasks).for_each(work),
        _ => (0..tasks).into_par_iter().with_max_len(1).for_each(work),
    }
}

/// Runs two halves of a task, in parallel if a thread is free.
pub(crate) fn both(
    first: &mut (dyn FnMut() -> Result<()> + Send),
    second: &mut (dyn FnMut() -> Result<()> + Send),
) -> Result<()> {
    let (first, second) = rayon::join(first, second);
    first.and(second)
}

/// Locks a mutex whose holder, had it panicked, would already be unwinding the whole job.
///
/// Hold no shared lock across a parallel call: the waiting thread may take a task that wants it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn results_keep_their_order_and_a_failure_is_reported() {
        assert!(map(pieces(0..1000, 7), Vec::from_iter).concat().into_iter().eq(0..1000));
        let refuse = |item| if item == 500 { Err(Error::data("no")) } else { Ok(item) };
        assert_eq!(try_map(0..1000, refuse).unwrap_err().message(), "no");
    }
}
