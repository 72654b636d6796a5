//! What stops work early: cancellation, the memory budget, and the limits that layers share.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;

use crate::error::{Error, ErrorKind, Result};
use crate::free_memory::free_memory;
use crate::message::message;
use crate::monitor::Monitor;
use crate::storage::{Batch, Codes, Column};

/// Asking the system what is free costs more than a small query, which is certain to fit.
const ALWAYS_FREE: usize = 16 << 20;

/// Checking a table's columns takes quadratic time.
pub(crate) const MOST_COLUMNS: usize = 10_000;
/// Ordering a join takes quadratic time, and recurses through its assignments.
pub(crate) const LONGEST_BODY: usize = 500;
/// Each `or` that joins or binds multiplies the joins that a body becomes.
pub(crate) const MOST_BRANCHES: usize = 256;
/// A program's syntax takes a hundred times the memory of its text.
pub(crate) const LONGEST_PROGRAM: usize = 16 << 20;

thread_local! {
    /// The budget of the engine that this thread works for.
    static THREAD_BUDGET: Cell<Option<u64>> = const { Cell::new(None) };
}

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

    pub fn note(&self, message: &str) {
        self.0.monitor.note(message);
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
    /// A whole budget, for work beside the operators: reading a table, or making one batch's values.
    pub fn apart() -> Self {
        Limits::new(Monitor::default(), thread_budget()).empty_lease()
    }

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
        Err(Error::new(ErrorKind::Memory, message).with_help(message!(
            "raise {}, or look for a recursion with no bound or a join with no condition",
            Memory
        )))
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

pub(crate) fn thread_budget() -> Option<u64> {
    THREAD_BUDGET.get()
}

pub(crate) fn set_thread_budget(memory: Option<u64>) {
    THREAD_BUDGET.set(memory);
}

/// Refuses values that are about to be made, if they alone would outgrow the budget.
pub(crate) fn afford(bytes: usize) -> Result<()> {
    if bytes <= ALWAYS_FREE { Ok(()) } else { Lease::apart().grow(bytes) }
}

/// Rows of a column, of which a long text or list may be among them many times.
pub(crate) fn take_affordably(column: &Column, rows: &[u32]) -> Result<Column> {
    if column_bytes(column).saturating_mul(rows.len()) > ALWAYS_FREE {
        afford(taken_bytes(column, rows))?;
    }
    Ok(column.take(rows))
}

/// What the texts or lists at these rows add up to.
pub(crate) fn taken_bytes(column: &Column, rows: &[u32]) -> usize {
    let rows = rows.iter().map(|&row| row as usize);
    match column {
        Column::String(texts) | Column::Bytes(texts) => rows.map(|row| texts.segments.range(row).len()).sum(),
        Column::List(lists, items) if items.ty().is_number() => {
            rows.map(|row| 8 * lists.range(row).len()).sum()
        }
        Column::List(..) => rows.map(|row| column_bytes(&column.slice(row..row + 1))).sum(),
        _ => 0,
    }
}

pub(crate) fn batch_bytes(batch: &Batch) -> usize {
    batch.columns.iter().map(column_bytes).sum()
}

pub(crate) fn column_bytes(column: &Column) -> usize {
    match column {
        Column::Bool(items) => items.len(),
        Column::Dictionary(coded) if matches!(coded.codes, Codes::Run(_)) => 0,
        Column::Int(_) | Column::Float(_) | Column::Dictionary(_) => 4 * column.len(),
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

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns <= MOST_COLUMNS {
        return Ok(());
    }
    Err(Error::program(format!("a table cannot have more than {MOST_COLUMNS} columns"))
        .with_help("use an array, or a row for each value"))
}

pub(crate) fn check_program_size(bytes: usize) -> Result<()> {
    if bytes <= LONGEST_PROGRAM {
        return Ok(());
    }
    Err(Error::program(format!("a program cannot be longer than {}", ByteSize(LONGEST_PROGRAM as u64)))
        .with_help("put its facts in a file, and read that as a table"))
}

/// Runs one level of a recursion whose depth a program chooses, on a new stack if need be.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    const ROOM_FOR_A_LEVEL: usize = 512 << 10;
    stacker::maybe_grow(ROOM_FOR_A_LEVEL, 16 * ROOM_FOR_A_LEVEL, level)
}
