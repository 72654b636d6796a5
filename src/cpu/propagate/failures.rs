//! Failures of the term, kept until the rounds can report them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::kernel::propagate::Job;
use crate::plan::Extreme;
use crate::storage::Column;

/// The edges whose term failed during the rounds.
pub(super) struct Failures {
    /// A failure need not be an overflow that a better value would avoid, so it ends the work.
    pub are_fatal: bool,
    extreme: Extreme,
    fatal: OnceLock<Error>,
    overflowed: AtomicBool,
}

impl Failures {
    pub fn new(job: Job) -> Self {
        Self {
            are_fatal: job.method.is_synchronous() || job.bounds.may_fail(),
            extreme: job.propagate.extreme,
            fatal: OnceLock::new(),
            overflowed: false.into(),
        }
    }

    /// Whether an edge that overflowed from this one `state` offered too bad a value, and not too
    /// good a one. The term fits from zero and is monotone, so an overflow has the state's sign.
    pub fn is_for_the_worse(&self, state: &Column) -> bool {
        state.value(0).as_f64().is_some_and(|state| state > 0.0) == (self.extreme == Extreme::Min)
    }

    pub fn abort(&self, error: Error) {
        self.fatal.get_or_init(|| error);
    }

    pub fn note_overflow(&self) {
        self.overflowed.store(true, Relaxed);
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        self.fatal.get().cloned().map_or(Ok(()), Err)
    }
}
