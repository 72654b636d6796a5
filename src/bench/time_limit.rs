//! Stopping work that takes too long.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use crate::error::{ErrorKind, Result};
use crate::monitor::Monitor;

/// What `work` gives, or `None` if it had to be cancelled through `monitor` after `limit`.
pub(super) fn within<T>(
    limit: Duration,
    monitor: &Monitor,
    work: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let (working, finished) = channel::<()>();
    let (outcome, expired) = std::thread::scope(|scope| {
        let watch = scope.spawn(move || {
            let expired = finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if expired {
                monitor.cancel();
            }
            expired
        });
        let outcome = work();
        drop(working);
        (outcome, watch.join().unwrap_or_default())
    });
    if expired {
        monitor.resume();
    }
    match outcome {
        Err(error) if expired && error.kind() == ErrorKind::Cancelled => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_is_stopped_and_later_work_is_not() {
        let monitor = Monitor::default();
        let endless = || std::iter::repeat(()).try_for_each(|()| monitor.check());
        assert_eq!(within(Duration::ZERO, &monitor, endless).unwrap(), None);
        assert_eq!(within(Duration::MAX, &monitor, || monitor.check()).unwrap(), Some(()));
    }

    #[test]
    fn the_callers_own_cancellation_is_still_an_error() {
        let monitor = Monitor::default();
        monitor.cancel();
        assert!(within(Duration::MAX, &monitor, || monitor.check()).is_err());
    }
}
