//! The allocator's settings in a worker, whose peak memory limits the graphs that a cluster can take.

use std::ffi::c_long;
use std::time::Duration;

use mimalloc::sys::{mi_option_arena_max_object_size, mi_option_purge_delay};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Huge pages round up the heaps of a worker's many threads by tens of megabytes, so it does without them
/// until it holds this much.
const LARGE_WORKER_BYTES: u64 = 192 << 20;
/// A larger array goes back to the system as soon as it is freed.
const LARGEST_POOLED_KIB: c_long = 32 << 10;
/// A smaller one is kept just long enough for the next pass of a loop, which would otherwise fault it in again.
const PURGE_DELAY_MILLISECONDS: c_long = 40;
const PERIOD: Duration = Duration::from_millis(250);
/// The allocator gives memory back only while it is in use, so an idle worker would keep its last job's.
const PERIODS_PER_PURGE: usize = 8;

/// Starts a thread that keeps the settings right.
pub fn manage() -> std::io::Result<()> {
    let has_huge_pages = allow_huge_pages(false);
    mimalloc::option_set(mi_option_arena_max_object_size, LARGEST_POOLED_KIB);
    mimalloc::option_set(mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    let watch = move || {
        loop {
            for _ in 0..PERIODS_PER_PURGE {
                std::thread::sleep(PERIOD);
                let is_large = resident_bytes().is_some_and(|bytes| bytes > LARGE_WORKER_BYTES);
                allow_huge_pages(is_large && has_huge_pages);
            }
            mimalloc::collect(true);
        }
    };
    std::thread::Builder::new().name("memory".into()).spawn(watch).map(drop)
}

fn resident_bytes() -> Option<u64> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    Some(system.process(own)?.memory())
}

/// Tells whether they were allowed before.
#[cfg(target_os = "linux")]
fn allow_huge_pages(is_allowed: bool) -> bool {
    let none: libc::c_ulong = 0;
    // SAFETY: these only read and set a flag of this process.
    unsafe {
        let was_allowed = libc::prctl(libc::PR_GET_THP_DISABLE, none, none, none, none) == 0;
        libc::prctl(libc::PR_SET_THP_DISABLE, libc::c_ulong::from(!is_allowed), none, none, none);
        was_allowed
    }
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) -> bool {
    false
}
