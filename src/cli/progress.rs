//! Notes and progress bars, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Interface, Observer, UNKNOWN_TOTAL, printable};
use indicatif::{ProgressBar, ProgressStyle};

/// A task that ends sooner is never drawn.
const PATIENCE: Duration = Duration::from_millis(400);

/// The one progress bar, which shows the latest task to report.
static TASK: Mutex<Option<Task>> = Mutex::new(None);

struct Task {
    name: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

pub struct Terminal(pub Interface);

impl Observer for Terminal {
    fn note(&self, message: &str) {
        say(format_args!("note: {message}"));
    }

    fn interface(&self) -> Interface {
        self.0
    }

    fn progress(&self, name: &str, done: u64, total: u64) {
        static VISIBLE: LazyLock<bool> = LazyLock::new(|| std::io::stderr().is_terminal());
        if !*VISIBLE {
            return;
        }
        let mut current = task();
        current.take_if(|task| task.name != name || done >= total);
        if done < total {
            let task =
                current.get_or_insert_with(|| Task { name: name.into(), started: Instant::now(), bar: None });
            if task.started.elapsed() >= PATIENCE {
                let bar = task.bar.get_or_insert_with(|| new_bar(name, total));
                bar.set_length(total);
                bar.set_position(done);
            }
        }
    }
}

fn task() -> MutexGuard<'static, Option<Task>> {
    TASK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A bar that takes itself off the screen when dropped.
fn new_bar(name: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(match total {
        UNKNOWN_TOTAL => "{msg} {human_pos}, after {elapsed}",
        _ => "{msg} {wide_bar} {percent:>3}%, {eta} left",
    });
    ProgressBar::no_length()
        .with_style(style.unwrap_or(ProgressStyle::default_bar()))
        .with_message(name.to_owned())
}

/// Forgets the task in progress, which has ended early.
pub fn clear() {
    task().take();
}

/// Runs `write` with the bar out of the way.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match task().as_ref().and_then(|task| task.bar.as_ref()) {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub fn say(line: impl std::fmt::Display) {
    let line = line.to_string();
    // If standard error is closed, there is nowhere left to report that.
    let _ = suspend(|| writeln!(std::io::stderr(), "{}", printable(&line)));
}
