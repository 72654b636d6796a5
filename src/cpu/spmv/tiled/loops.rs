//! The inner loops over records, compiled for each width.
//!
//! They are scalar on purpose: a 16-bit column needs no bounds check, and plain loads from the cache
//! keep up with gather instructions.

use super::Tile;
use crate::cpu::monoid::Monoid;
use crate::kernel::simd::{CACHE_LINE, prefetch, prefetch_stream};
use crate::storage::graph::Records;

/// Loads a tile into the cache. If most of it is needed, that is far quicker than random misses.
pub(super) fn warm<T: Copy>(items: &Tile<T>, reads: usize) {
    if reads >= size_of_val(items) / CACHE_LINE {
        items.iter().step_by(CACHE_LINE / size_of::<T>()).for_each(|&item| _ = std::hint::black_box(item));
    }
}

/// Adds the item of each column. The loop is unrolled over a cache line of columns.
#[inline(never)]
pub(super) fn add_items<M: Monoid, const WIDTH: usize>(
    records: Records,
    items: &Tile<M::Item>,
    totals: &mut [M::Total],
) {
    #[inline(always)]
    fn add_all<M: Monoid, const WIDTH: usize>(
        rows: &[u16],
        columns: &[[u16; WIDTH]],
        items: &Tile<M::Item>,
        totals: &mut [M::Total],
    ) {
        prefetch_stream(rows);
        prefetch_stream(columns);
        for (&row, columns) in rows.iter().zip(columns) {
            add::<M, WIDTH>(totals, row, |index| items[usize::from(columns[index])]);
        }
    }
    let per_line = CACHE_LINE / size_of::<[u16; WIDTH]>();
    let (rows, columns) =
        (records.rows.chunks_exact(per_line), records.columns.as_chunks().0.chunks_exact(per_line));
    let (last_rows, last_columns) = (rows.remainder(), columns.remainder());
    for (rows, columns) in rows.zip(columns) {
        add_all::<M, WIDTH>(rows, columns, items, totals);
    }
    add_all::<M, WIDTH>(last_rows, last_columns, items, totals);
}

/// Adds the item of each column times the factor of its entry.
#[inline(never)]
pub(super) fn add_scaled<M: Monoid, const WIDTH: usize>(
    records: Records,
    items: &Tile<M::Item>,
    factors: &[M::Item],
    totals: &mut [M::Total],
) {
    let entries = records.columns.as_chunks::<WIDTH>().0.iter().zip(factors.as_chunks::<WIDTH>().0);
    for (&row, (columns, factors)) in records.rows.iter().zip(entries) {
        prefetch_stream(columns);
        add::<M, WIDTH>(totals, row, |index| {
            M::scale(items[usize::from(columns[index])], factors[index]).unwrap_or(M::NEUTRAL)
        });
    }
}

/// Adds a value for each entry, and meanwhile prefetches the columns of the next batch.
#[inline(never)]
pub(super) fn add_values<M: Monoid, const WIDTH: usize>(
    records: Records,
    values: &[M::Item],
    totals: &mut [M::Total],
) {
    let next_columns = records.columns.as_ptr_range().end;
    for (record, (&row, values)) in records.rows.iter().zip(values.as_chunks::<WIDTH>().0).enumerate() {
        prefetch(next_columns.wrapping_add(record * WIDTH));
        add::<M, WIDTH>(totals, row, |index| values[index]);
    }
}

#[inline(always)]
fn add<M: Monoid, const WIDTH: usize>(totals: &mut [M::Total], row: u16, item: impl Fn(usize) -> M::Item) {
    let total = &mut totals[usize::from(row)];
    *total = M::combine(*total, M::few::<WIDTH>(item));
}
