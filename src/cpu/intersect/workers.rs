//! Parallel loops whose threads each keep large scratch state.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;
use crate::monitor::Monitor;
use crate::parallel;

/// Shorter loops end before a progress bar could be read.
const TASKS_PER_REPORT: usize = 1 << 9;

/// Cuts `0..items` into tasks of `per_task`, hands them out in order, and returns each worker.
///
/// Rayon's own `map_init` would make a state for every stolen piece, not for every thread.
pub(super) fn share_out<Worker: Send>(
    monitor: &Monitor,
    activity: &str,
    (items, per_task): (usize, usize),
    new_worker: impl Fn() -> Worker + Sync,
    work: impl Fn(&mut Worker, Range<usize>) -> Result<()> + Sync,
) -> Result<Vec<Worker>> {
    let tasks = items.div_ceil(per_task);
    let next = AtomicUsize::new(0);
    let take_tasks = |_| {
        let mut worker = new_worker();
        loop {
            let task = next.fetch_add(1, Ordering::Relaxed);
            if task >= tasks {
                return Ok(worker);
            }
            if task > 0 && task.is_multiple_of(TASKS_PER_REPORT) {
                monitor.progress(activity, task as u64, tasks as u64);
            }
            let range = task * per_task..items.min((task + 1) * per_task);
            let outcome = monitor.check().and_then(|()| work(&mut worker, range));
            outcome.inspect_err(|_| next.store(tasks, Ordering::Relaxed))?;
        }
    };
    let workers = parallel::try_map(0..tasks.min(rayon::current_num_threads()), take_tasks);
    if tasks > TASKS_PER_REPORT {
        monitor.progress(activity, tasks as u64, tasks as u64);
    }
    workers
}
