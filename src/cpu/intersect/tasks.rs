//! Long parallel loops, which report their progress and stop when the query is cancelled.

use std::ops::Range;

use crate::error::Result;
use crate::monitor::Monitor;
use crate::parallel;

/// Shorter loops end before a progress bar could be read.
const TASKS_PER_REPORT: usize = 1 << 9;

/// Runs [`parallel::with_state`]. Gives each thread's state, and the sum of the tasks' counts.
pub(super) fn run_tasks<S: Send>(
    monitor: &Monitor,
    activity: &str,
    (items, per_task): (usize, usize),
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Range<usize>) -> Result<u64> + Sync,
) -> Result<(Vec<S>, u64)> {
    let tasks = items.div_ceil(per_task);
    let threads = parallel::with_state(items, per_task, &|| (new_state(), 0), &|(state, total), range| {
        let task = range.start / per_task;
        if task > 0 && task.is_multiple_of(TASKS_PER_REPORT) {
            monitor.progress(activity, task as u64, tasks as u64);
        }
        monitor.check()?;
        work(state, range).map(|count| *total += count)
    });
    if tasks > TASKS_PER_REPORT {
        monitor.progress(activity, tasks as u64, tasks as u64);
    }
    let (states, totals): (Vec<S>, Vec<u64>) = threads?.into_iter().unzip();
    Ok((states, totals.iter().sum()))
}
