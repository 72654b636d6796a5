//! How long work talks to its caller: notes, progress and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, ErrorKind, Result};
use crate::message::{Interface, Message};
use crate::terminal::printable;

/// The `total` of a task that cannot tell how long it is, such as a loop.
pub const UNKNOWN_TOTAL: u64 = u64::MAX;

/// Receives notes and progress, from any thread. The library itself prints nothing.
pub trait Observer: Send + Sync {
    /// Something the user should know, such as which columns were chosen.
    fn note(&self, _message: &str) {}

    /// In whose terms notes name options.
    fn interface(&self) -> Interface {
        Interface::Rust
    }

    /// `done` of `total` units of `task` are finished. A task ends when the two are equal.
    fn progress(&self, _task: &str, _done: u64, _total: u64) {}
}

/// A handle on running work. Clones share one cancellation flag.
#[derive(Clone, Default)]
pub struct Monitor {
    observer: Option<Arc<dyn Observer>>,
    cancelled: Arc<AtomicBool>,
}

impl Monitor {
    /// A monitor that reports to `observer`.
    pub fn new(observer: impl Observer + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..Self::default() }
    }

    /// One for the same work, which reports to another observer.
    #[cfg(feature = "cluster")]
    pub(crate) fn reporting_to(&self, observer: Option<Arc<dyn Observer>>) -> Self {
        Self { observer, cancelled: self.cancelled.clone() }
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn interface(&self) -> Interface {
        self.observer.as_ref().map(|observer| observer.interface()).unwrap_or_default()
    }

    /// Makes the work stop soon with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Lets work run again after [`cancel`](Self::cancel).
    pub fn resume(&self) {
        self.cancelled.store(false, Ordering::Relaxed);
    }

    /// Fails once cancelled. Cheap enough to call for every batch.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }

    pub(crate) fn note(&self, message: impl Into<Message>) {
        if let Some(observer) = &self.observer {
            observer.note(&printable(message.into().text(observer.interface())));
        }
    }

    pub(crate) fn progress(&self, task: &str, done: u64, total: u64) {
        if let Some(observer) = &self.observer {
            observer.progress(task, done, total);
        }
    }
}
