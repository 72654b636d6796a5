//! A table's rows partitioned into segments, each of them sorted, as a window function needs them.

use std::ops::Range;

use super::keys::Clusters;
use super::sort::{Key, Order, keep_first, sort_entries};
use crate::error::Result;
use crate::limits::{Lease, Limits};
use crate::parallel::{self, ROWS_PER_TASK};
use crate::storage::{Batch, Buffer, Column, large_vec};

pub(crate) struct Segmented {
    clusters: Clusters,
    /// Where the segment of each of the clusters' numbers starts in `rows`, and then where they end.
    offsets: Buffer<u32>,
    rows: Vec<u32>,
    /// Whether `rows` is all of the table, as it lies.
    is_in_place: bool,
    _lease: Lease,
}

impl Segmented {
    /// Groups rows by `segment`, and keeps the first `limit` of each in the `order` of columns of `items`.
    pub fn new(
        segment: &Batch,
        items: &Batch,
        order: &[(usize, bool)],
        limit: Option<usize>,
        limits: &Limits,
    ) -> Result<Self> {
        let clusters = Clusters::of(segment, limits)?;
        let lease = limits.lease(segment.rows * (2 * size_of::<u32>() + size_of::<(u64, u32)>()))?;
        let keys = Key::all(items, order);
        let (order, limit) = (Order::of(&keys), limit.unwrap_or(usize::MAX));
        let parts = parallel::try_map(tasks(&clusters.offsets), |offsets| {
            limits.check()?;
            let first = offsets[0] as usize;
            let rows = clusters.rows(first..offsets[offsets.len() - 1] as usize);
            let (mut kept, mut entries) = (Vec::with_capacity(rows.len().min(limit)), Vec::new());
            for segment in spans(offsets).map(|span| &rows[span.start - first..span.end - first]) {
                let (first, second) = segment.split_at(sorted_prefix(segment, order));
                if second.is_empty() {
                    kept.extend_from_slice(&first[..first.len().min(limit)]);
                } else if sorted_prefix(second, order) == second.len() {
                    kept.extend(merged(first, second, order).take(limit));
                } else {
                    keep_first_of(segment, order, limit, &mut entries);
                    sort_entries(&mut entries, &keys);
                    kept.extend(entries.iter().map(|&(_, row)| row));
                }
            }
            Ok(kept)
        })?;
        let rows = joined(parts);
        let offsets = if rows.len() == segment.rows {
            clusters.offsets.clone()
        } else {
            let ends = spans(&clusters.offsets).scan(0, |end, span| {
                *end += span.len().min(limit) as u32;
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        };
        let is_in_place = rows.len() == segment.rows && rows.is_sorted();
        Ok(Self { clusters, offsets, rows, is_in_place, _lease: lease })
    }

    /// A column of the table, segment after segment.
    pub fn arrange(&self, column: &Column) -> Column {
        if self.is_in_place { column.clone() } else { column.take(&self.rows) }
    }

    /// Where the segment of each of some keys lies in an arranged column.
    pub fn locate(&self, keys: &Batch) -> Result<Vec<Range<usize>>> {
        let span = |number: u32| self.offsets.get(number as usize..).and_then(|rest| spans(rest).next());
        let numbers = self.clusters.directory.find(keys.columns.iter(), keys.rows)?;
        Ok(numbers.into_iter().map(|number| span(number).unwrap_or_default()).collect())
    }

    /// What `visit` adds for the rows of each segment, end to end.
    pub(super) fn gather<T: Clone + Send>(&self, visit: impl Fn(&[u32], &mut Vec<T>) + Sync) -> Vec<T> {
        let parts = parallel::map(tasks(&self.offsets), |offsets| {
            let mut part = large_vec((offsets[offsets.len() - 1] - offsets[0]) as usize);
            spans(offsets).for_each(|span| visit(&self.rows[span], &mut part));
            part
        });
        joined(parts)
    }
}

fn joined<T: Clone>(parts: Vec<Vec<T>>) -> Vec<T> {
    <[Vec<T>; 1]>::try_from(parts).map_or_else(|parts| parts.concat(), |[only]| only)
}

fn spans(offsets: &[u32]) -> impl Iterator<Item = Range<usize>> {
    offsets.array_windows().map(|&[start, end]| start as usize..end as usize)
}

/// The offsets of whole segments with about enough rows for a task.
fn tasks(mut offsets: &[u32]) -> impl Iterator<Item = &[u32]> {
    std::iter::from_fn(move || {
        let (&start, ends) = offsets.split_first().filter(|(_, ends)| !ends.is_empty())?;
        let segments = ends.partition_point(|&end| (end - start) as usize <= ROWS_PER_TASK).max(1);
        let task = &offsets[..=segments];
        offsets = &offsets[segments..];
        Some(task)
    })
}

/// How many of the first rows are in order.
fn sorted_prefix(rows: &[u32], order: Order) -> usize {
    rows.array_windows().position(|&[a, b]| order.compare(a, b).is_gt()).map_or(rows.len(), |last| last + 1)
}

/// Merges two sorted runs, which is what a union of two sorted tables is made of.
fn merged<'a>(
    mut first: &'a [u32],
    mut second: &'a [u32],
    order: Order<'a>,
) -> impl Iterator<Item = u32> + 'a {
    std::iter::from_fn(move || {
        let run = match (first, second) {
            ([a, ..], [b, ..]) if order.compare(*a, *b).is_gt() => &mut second,
            ([], _) => &mut second,
            _ => &mut first,
        };
        run.split_off_first().copied()
    })
}

/// As [`keep_first`], on all threads if the rows are many.
fn keep_first_of(rows: &[u32], order: Order, limit: usize, entries: &mut Vec<(u64, u32)>) {
    let piece = ROWS_PER_TASK.max(limit.saturating_mul(16));
    let keep =
        |rows: &[u32], entries: &mut _| keep_first(rows.iter().map(|&row| (0, row)), order, limit, entries);
    if rows.len() / 2 <= piece {
        return keep(rows, entries);
    }
    let winners = parallel::map(rows.chunks(piece), |rows| {
        let mut entries = Vec::new();
        keep(rows, &mut entries);
        entries
    });
    keep_first(winners.into_iter().flatten(), order, limit, entries);
}
