//! The folds that add each row to a running total for its group, and so need not hold the rows.

use std::any::Any;

use super::sums::{ListSums, Sums};
use crate::error::{Error, Result};
use crate::kernel::sketch::Counter;
use crate::plan::{Fold, Sketch};
use crate::storage::{Column, Type, with_number};

/// One fold's total for each group. `len` is the number of groups, new ones included.
pub(super) trait Totals: Any + Send + Sync {
    fn bytes(&self) -> usize;

    /// Adds each value of a plain column to its group.
    fn add(&mut self, len: usize, groups: &[u32], values: &Column) -> Result<()>;

    /// Adds the totals of `other` at `sources` to `groups`.
    fn merge(&mut self, len: usize, groups: &[u32], other: &dyn Totals, sources: &[u32]) -> Result<()>;

    fn column(&mut self) -> Result<Column>;

    /// The totals so far of some groups, if a recursion can read those.
    fn so_far(&self, _groups: &mut dyn Iterator<Item = u32>) -> Result<Column> {
        Err(mistyped())
    }
}

/// Makes empty totals for a column of a type. `None` if the fold does not apply to it.
pub(super) type NewTotals = fn(&Type) -> Option<Box<dyn Totals>>;

/// `None` if the fold keeps no running total.
pub(super) fn of(fold: &Fold) -> Option<NewTotals> {
    match fold {
        Fold::Sum => Some(|ty| match ty {
            Type::List(item) => with_number!(**item, T => Some(Box::new(ListSums::<T>::new())), _ => None),
            _ => with_number!(ty, T => Some(Box::new(Sums::<T>::default())), _ => None),
        }),
        Fold::Sketch(Sketch::Count) => Some(|_| Some(Box::new(Counters::default()))),
        _ => None,
    }
}

/// The totals of the same fold in another table.
pub(super) fn peer<T: Totals>(other: &dyn Totals) -> Result<&T> {
    (other as &dyn Any).downcast_ref().ok_or_else(mistyped)
}

pub(super) fn mistyped() -> Error {
    Error::internal("a column does not fit its fold")
}

/// A distinct-count sketch for each group.
#[derive(Default)]
struct Counters {
    counters: Vec<Counter>,
    heap_bytes: usize,
}

impl Counters {
    #[inline(always)]
    fn update(&mut self, group: u32, change: impl FnOnce(&mut Counter) -> Result<()>) -> Result<()> {
        let counter = &mut self.counters[group as usize];
        self.heap_bytes -= counter.bytes();
        let changed = change(counter);
        self.heap_bytes += counter.bytes();
        changed
    }
}

impl Totals for Counters {
    fn bytes(&self) -> usize {
        size_of_val(&self.counters[..]) + self.heap_bytes
    }

    fn add(&mut self, len: usize, groups: &[u32], values: &Column) -> Result<()> {
        self.counters.resize_with(len, Counter::default);
        let Column::Bytes(sketches) = values else { return Err(mistyped()) };
        let mut pairs = groups.iter().zip(sketches.iter());
        pairs.try_for_each(|(&group, sketch)| self.update(group, |counter| counter.add(sketch)))
    }

    fn merge(&mut self, len: usize, groups: &[u32], other: &dyn Totals, sources: &[u32]) -> Result<()> {
        self.counters.resize_with(len, Counter::default);
        let (Self { counters: others, .. }, mut pairs) = (peer(other)?, groups.iter().zip(sources));
        pairs.try_for_each(|(&to, &from)| self.update(to, |counter| counter.merge(&others[from as usize])))
    }

    fn column(&mut self) -> Result<Column> {
        Ok(Column::Bytes(self.counters.iter_mut().map(Counter::finish).collect()))
    }
}
