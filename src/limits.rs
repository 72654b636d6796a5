//! What stops an operator early: cancellation, and the memory budget.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;
use sysinfo::{MemoryRefreshKind, System};

use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Codes, Column};

/// Asking the system what is free costs more than a small query, which is certain to fit.
const ALWAYS_FREE: usize = 16 << 20;

/// The limits of one execution. Clones share one budget.
#[derive(Clone)]
pub(crate) struct Limits(Arc<Shared>);

struct Shared {
    monitor: Monitor,
    allowed: OnceLock<u64>,
    leased: AtomicUsize,
}

/// A share of the budget, given back when dropped.
pub(crate) struct Lease {
    limits: Limits,
    bytes: AtomicUsize,
}

impl Limits {
    pub fn new(monitor: Monitor, memory: Option<u64>) -> Self {
        let allowed = memory.map_or_else(OnceLock::new, OnceLock::from);
        Self(Arc::new(Shared { monitor, allowed, leased: AtomicUsize::new(0) }))
    }

    /// Fails once cancelled.
    pub fn check(&self) -> Result<()> {
        self.0.monitor.check()
    }

    pub fn empty_lease(&self) -> Lease {
        Lease { limits: self.clone(), bytes: AtomicUsize::new(0) }
    }

    pub fn lease(&self, bytes: usize) -> Result<Lease> {
        let lease = self.empty_lease();
        lease.grow(bytes)?;
        Ok(lease)
    }
}

impl Lease {
    pub fn grow(&self, bytes: usize) -> Result<()> {
        let shared = &self.limits.0;
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
        let leased = shared.leased.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let allowed = match shared.allowed.get() {
            None if leased <= ALWAYS_FREE => return Ok(()),
            _ => *shared.allowed.get_or_init(free_memory),
        };
        if leased as u64 <= allowed {
            return Ok(());
        }
        let message =
            format!("the query needs more than the {} of memory that it may use", ByteSize(allowed));
        Err(Error::new(ErrorKind::Memory, message)
            .with_help("look for a recursion with no bound or a join with no condition, or raise --memory"))
    }

    /// Grows to at least `bytes`, in steps large enough that threads rarely meet on the counter.
    pub fn cover(&self, bytes: usize) -> Result<()> {
        match bytes.checked_sub(self.bytes.load(Ordering::Relaxed)) {
            None | Some(0) => Ok(()),
            Some(missing) => self.grow(missing + bytes / 16),
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.limits.0.leased.fetch_sub(*self.bytes.get_mut(), Ordering::Relaxed);
    }
}

/// What the machine, or the container, has free. No limit where the system does not say.
pub(crate) fn free_memory() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // A container's file cache counts as used, though it can be reclaimed.
    let contained = system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    let free = [Some(system.available_memory()), contained].into_iter().flatten();
    free.filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

pub(crate) fn batch_bytes(batch: &Batch) -> usize {
    batch.columns.iter().map(column_bytes).sum()
}

pub(crate) fn column_bytes(column: &Column) -> usize {
    match column {
        Column::Bool(items) => items.len(),
        Column::Coded(coded) if matches!(coded.codes, Codes::Run(_)) => 0,
        Column::Int(_) | Column::Float(_) | Column::Coded(_) => 4 * column.len(),
        Column::Long(_) | Column::Double(_) => 8 * column.len(),
        Column::String(items) | Column::Bytes(items) => 8 * items.len() + items.segments.extent().len(),
        Column::List(lists, items) => 8 * lists.len() + column_bytes(&items.slice(lists.extent())),
    }
}

/// Rows are addressed in 32 bits.
pub(crate) fn check_addressable(rows: usize) -> Result<()> {
    if rows < u32::MAX as usize {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Memory, format!("a table cannot have {rows} rows"))
        .with_help(format!("keep it below {} rows", u32::MAX)))
}
