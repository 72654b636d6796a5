//! What every reader of a graph works with, and the threads and memory that its budget allows.

use std::path::PathBuf;
use std::sync::Arc;

use super::ReadOptions;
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

#[derive(Clone, Copy)]
pub(super) struct ReadContext<'a> {
    pub options: &'a ReadOptions,
    pub workspace: &'a Arc<Workspace>,
    /// Whether other processes read the rest of the input.
    pub is_share: bool,
}

impl<'a> ReadContext<'a> {
    pub fn monitor(self) -> &'a Monitor {
        &self.workspace.monitor
    }

    /// Runs `build` within the options' memory, or a safe share of what is free.
    pub fn run<T: Send>(
        options: &ReadOptions,
        monitor: &Monitor,
        build: impl FnOnce(ReadContext) -> Result<T> + Send,
    ) -> Result<T> {
        Self::spilling_to(std::env::temp_dir(), options, monitor, build)
    }

    /// The same, with spill files in `folder`.
    pub fn spilling_to<T: Send>(
        folder: PathBuf,
        options: &ReadOptions,
        monitor: &Monitor,
        build: impl FnOnce(ReadContext) -> Result<T> + Send,
    ) -> Result<T> {
        let budget = options.memory.unwrap_or_else(|| free_memory() / 3 * 2);
        let affordable = (budget / BUFFER_SHARE / BYTES_PER_THREAD).max(1) as usize;
        let threads = rayon::current_num_threads().min(affordable);
        let buffers = FIXED_BYTES + BYTES_PER_THREAD * threads as u64;
        let workspace = &Arc::new(Workspace::new(budget, buffers, folder, monitor.clone()));
        let build = || build(ReadContext { options, workspace, is_share: false });
        // What cannot spill, such as a row or a record batch, is held to the budget of its thread.
        let limit = options.memory.or(thread_budget());
        if threads == rayon::current_num_threads() && limit == thread_budget() {
            return build();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.start_handler(move |_| set_thread_budget(limit)).build().map_err(Error::internal)?.install(build)
    }
}
