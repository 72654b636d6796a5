//! The threads that an engine and its tables work on.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::formats::ReadLog;
use crate::limits::set_thread_budget;
use crate::monitor::Monitor;

/// As much as a main thread has, since compiling recurses into a program's nesting.
const STACK_BYTES: usize = 8 << 20;

/// Far more threads than cores can use up the process's memory maps.
const MOST_THREADS: usize = 1024;

pub(super) struct Threads {
    count: Option<NonZeroUsize>,
    memory: Option<u64>,
    pool: OnceLock<Result<ThreadPool>>,
    monitor: Monitor,
    pub read_log: ReadLog,
}

impl Threads {
    pub fn new(count: Option<NonZeroUsize>, memory: Option<u64>, monitor: Monitor) -> Self {
        Self { count, memory, pool: OnceLock::new(), monitor, read_log: ReadLog::default() }
    }

    /// A separate pool with the same settings.
    pub fn another(&self, monitor: Monitor) -> Self {
        Self::new(self.count, self.memory, monitor)
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Runs `work` inside the pool, so that its parallel loops start at once. A cancellation stops this work,
    /// and is then reset.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let outcome = self.monitor.check().and_then(|()| self.run_to_the_end(work));
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            self.monitor.resume();
        }
        outcome
    }

    /// The same, but a pending cancellation neither stops the work from starting nor is reset.
    pub fn run_to_the_end<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.pool.get_or_init(|| self.start()).as_ref().map_err(Error::clone)?.install(work)
    }

    fn start(&self) -> Result<ThreadPool> {
        let threads = self.count.map_or(0, NonZeroUsize::get);
        if threads > MOST_THREADS {
            let error = Error::data(format!("{threads} threads are too many"));
            return Err(
                error.with_help(format!("ask for at most {MOST_THREADS}, or leave it to the default"))
            );
        }
        let (memory, read_log) = (self.memory, self.read_log.clone());
        ThreadPoolBuilder::new()
            .start_handler(move |_| {
                set_thread_budget(memory);
                read_log.attach();
            })
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("graphq-{index}"))
            .build()
            .map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot start the threads: {error}"))
                    .with_help("ask for fewer")
            })
    }
}
