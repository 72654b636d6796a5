//! How much memory the system would still give this process.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// A growing array is mapped twice while it is copied, and has room to spare.
const ADDRESSES_PER_BYTE: u64 = 3;

/// The least of what the machine, the control groups and `ulimit` leave. No limit where the system does not say.
pub(crate) fn free_memory() -> u64 {
    let addresses = free_addresses().map(|bytes| bytes / ADDRESSES_PER_BYTE);
    [free_physical(), addresses].into_iter().flatten().min().unwrap_or(u64::MAX)
}

fn free_physical() -> Option<u64> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok());
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let processes = ProcessesToUpdate::Some(own.as_slice());
    system.refresh_processes_specifics(processes, false, ProcessRefreshKind::nothing().without_tasks());
    let group = own.and_then(|own| system.process(own)?.cgroup_limits()).or_else(|| system.cgroup_limits());
    // A group's file cache counts as used, though it can be reclaimed.
    let contained = group.map(|group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory()).filter(|&bytes| bytes > 0).into_iter().chain(contained).min()
}

/// What `ulimit -v` and `ulimit -d` leave, if either is set.
fn free_addresses() -> Option<u64> {
    let free = |(limit, counter): (u64, &str)| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let used = status
            .lines()
            .find_map(|line| line.strip_prefix(counter)?.strip_suffix("kB")?.trim().parse().ok());
        limit.saturating_sub(used.map_or(0, |kibibytes: u64| kibibytes << 10))
    };
    address_limits().map(free).min()
}

/// Whether memory that is only reserved counts against a limit.
pub(crate) fn addresses_are_limited() -> bool {
    address_limits().next().is_some()
}

/// Each limit that is set, and the name under which the system counts what it applies to.
#[cfg(target_os = "linux")]
fn address_limits() -> impl Iterator<Item = (u64, &'static str)> {
    [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")].into_iter().filter_map(
        |(resource, counter)| {
            let mut limit =
                libc::rlimit64 { rlim_cur: libc::RLIM64_INFINITY, rlim_max: libc::RLIM64_INFINITY };
            // SAFETY: the pointer is to a live value of the type that the call fills.
            unsafe { libc::getrlimit64(resource, &mut limit) };
            (limit.rlim_cur != libc::RLIM64_INFINITY).then_some((limit.rlim_cur, counter))
        },
    )
}

#[cfg(not(target_os = "linux"))]
fn address_limits() -> impl Iterator<Item = (u64, &'static str)> {
    std::iter::empty()
}

/// The command and the Python package use mimalloc, which reserves a gigabyte at its first call and never
/// unmaps what it has pooled. Under a limit, that would leave little to count as free. Rust allocates before
/// `main`, so this runs as the program is loaded.
#[cfg(all(feature = "cli", target_os = "linux"))]
#[used]
// SAFETY: the loader calls the function once, and it needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
static FIT_ALLOCATOR: extern "C" fn() = {
    extern "C" fn fit_allocator() {
        const ARENA_KIB: std::ffi::c_long = 32 << 10;
        if addresses_are_limited() {
            mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KIB);
            mimalloc::option_set(mimalloc::sys::mi_option_arena_max_object_size, ARENA_KIB / 4);
            // The C library would reserve 64 MiB for each thread, though it serves next to nothing.
            #[cfg(target_env = "gnu")]
            // SAFETY: this only sets an option.
            unsafe {
                libc::mallopt(libc::M_ARENA_MAX, 1)
            };
        }
    }
    fit_allocator
};
