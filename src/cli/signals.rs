//! What the command does about Ctrl-C, and about a mapped file that is cut short.

use std::time::Duration;

use crate::{Monitor, Result, Transaction};

/// What shells report for a process that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Cancelling lets the work remove its temporary files. Work that is blocked never notices, so
/// the process ends soon after in any case, unless it `carries_on`.
pub fn handle(monitor: Monitor, carries_on: bool) -> Result<()> {
    const GRACE: Duration = Duration::from_secs(2);
    let handler = move || {
        monitor.cancel();
        if !carries_on {
            std::thread::sleep(GRACE);
            Transaction::discard_all();
            std::process::exit(INTERRUPTED.into());
        }
    };
    #[cfg(target_os = "linux")]
    // SAFETY: the handler makes only calls that are safe in one.
    unsafe {
        libc::signal(libc::SIGBUS, lost_page as extern "C" fn(libc::c_int) as libc::sighandler_t);
    }
    Ok(ctrlc::set_handler(handler).map_err(std::io::Error::other)?)
}

#[cfg(target_os = "linux")]
extern "C" fn lost_page(_signal: libc::c_int) {
    const MESSAGE: &str = "error: a file was cut short, or its disk failed, while it was open\n";
    // SAFETY: the pointer and the length are those of a constant.
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(1);
    }
}
