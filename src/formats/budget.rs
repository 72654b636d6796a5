//! From a memory limit to the threads and workspace of one build.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::free_memory::free_memory;
use crate::limits::{set_thread_budget, thread_budget};
use crate::monitor::Monitor;
use crate::storage::Workspace;

/// The program's own memory, and each thread's buffers.
const FIXED_BYTES: u64 = 8 << 20;
const BYTES_PER_THREAD: u64 = 16 << 20;

/// Threads are left idle rather than let their buffers take more than this part of the budget.
const BUFFER_SHARE: u64 = 8;

/// Runs `build` within `memory`, or a safe share of what is free. Spills go to `folder`.
pub(super) fn within<T: Send>(
    memory: Option<u64>,
    folder: PathBuf,
    monitor: &Monitor,
    build: impl FnOnce(Arc<Workspace>) -> Result<T> + Send,
) -> Result<T> {
    let budget = memory.unwrap_or_else(|| free_memory() / 3 * 2);
    let affordable = (budget / BUFFER_SHARE / BYTES_PER_THREAD).max(1) as usize;
    let threads = rayon::current_num_threads().min(affordable);
    let buffers = FIXED_BYTES + BYTES_PER_THREAD * threads as u64;
    let workspace = Arc::new(Workspace::new(budget, buffers, folder, monitor.clone()));
    // What cannot spill, such as a row or a record batch, is held to the budget of its thread.
    let limit = memory.or(thread_budget());
    if threads == rayon::current_num_threads() && limit == thread_budget() {
        return build(workspace);
    }
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| set_thread_budget(limit));
    pool.build().map_err(Error::internal)?.install(|| build(workspace))
}
