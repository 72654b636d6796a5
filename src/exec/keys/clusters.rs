//! A counting sort that brings the rows of equal keys together.

use std::ops::Range;

use super::Directory;
use crate::error::Result;
use crate::limits::{Lease, Limits, check_addressable};
use crate::parallel;
use crate::storage::{Batch, Buffer, Column, counting_sort_into, zeroed_vec};

/// A band's counters fit in the first-level cache.
const KEYS_PER_BAND: usize = 1 << 13;
const MOST_BANDS: usize = 1 << 10;
const ROWS_WORTH_BANDS: usize = 1 << 17;

/// A stable order of a table's rows in which those of each key are consecutive.
pub(crate) struct Clusters {
    pub directory: Directory,
    /// Where the rows of each number of the directory start in the order, and then where they end.
    pub offsets: Buffer<u32>,
    /// `None` if the rows are in order already.
    order: Option<Buffer<u32>>,
    /// The number of rows, if the keys are unique and numbered from 0 without a gap.
    one_each: Option<u32>,
    _lease: Lease,
}

impl Clusters {
    pub fn of(keys: &Batch, limits: &Limits) -> Result<Self> {
        check_addressable(keys.rows)?;
        if keys.columns.is_empty() && keys.rows > 1 {
            let offsets = vec![0, keys.rows as u32].into();
            return Ok(Self { offsets, one_each: None, ..Self::of(&keys.slice(0..1), limits)? });
        }
        let lease = limits.lease(keys.rows * 12)?;
        let _scratch = limits.lease(keys.rows * (12 + 8 * keys.columns.len()))?;
        let (directory, numbers) = Directory::build(keys, limits)?;
        let mut offsets = zeroed_vec(directory.len() + 1);
        let rows = || numbers.iter().flatten().copied();
        let order = if rows().is_sorted() {
            rows().for_each(|number| offsets[number as usize + 1] += 1);
            (1..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
            None
        } else {
            let mut order = zeroed_vec(keys.rows);
            match keys.rows < ROWS_WORTH_BANDS {
                true => counting_sort_into(|| rows().zip(0..), 0, &mut offsets[1..], &mut order),
                false => sort_in_bands(&numbers, &mut offsets[1..], &mut order),
            }
            Some(order.into())
        };
        let rows = keys.rows as u32;
        let one_each = offsets.iter().copied().take(keys.rows + 1).eq(0..=rows).then_some(rows);
        Ok(Self { directory, offsets: offsets.into(), order, one_each, _lease: lease })
    }

    /// Where the rows of each number lie in the order. Unique keys need no look at the offsets.
    pub fn spans(&self, numbers: Vec<u32>) -> Vec<Range<u32>> {
        let offsets = &self.offsets[..];
        let span = |number: u32| match offsets.get(number as usize..number as usize + 2) {
            Some(&[start, end]) => start..end,
            _ => 0..0,
        };
        match self.one_each {
            Some(rows) => {
                numbers.into_iter().map(|at| at.min(rows)..at.saturating_add(1).min(rows)).collect()
            }
            None => numbers.into_iter().map(span).collect(),
        }
    }

    /// The rows at some places in the order.
    pub fn rows(&self, places: Range<usize>) -> Buffer<u32> {
        match &self.order {
            Some(order) => order.slice(places),
            None => (places.start as u32..places.end as u32).collect(),
        }
    }

    /// A column of the table, in the order.
    pub fn arrange(&self, column: &Column) -> Column {
        self.order.as_ref().map_or_else(|| column.clone(), |order| column.take(order))
    }

    /// The offsets without those of numbers that have no row.
    pub fn boundaries(&self) -> Vec<u32> {
        let mut boundaries = self.offsets.to_vec();
        boundaries.dedup();
        boundaries
    }
}

/// Partitions the rows into bands of consecutive keys, and sorts each band in cache.
fn sort_in_bands(numbers: &[Vec<u32>], ends: &mut [u32], mut order: &mut [u32]) {
    let width = KEYS_PER_BAND.max(ends.len().div_ceil(MOST_BANDS)).next_power_of_two();
    let (bands, shift) = (ends.len().div_ceil(width), width.ilog2());
    let pieces_per_task = numbers.len().div_ceil(rayon::current_num_threads());
    let deal = |(task, pieces): (usize, &[Vec<u32>])| {
        let mut counts = vec![0; bands];
        pieces.iter().flatten().for_each(|&number| counts[(number >> shift) as usize] += 1);
        let mut dealt: Vec<Vec<(u32, u32)>> = counts.into_iter().map(Vec::with_capacity).collect();
        let mut row = (task * pieces_per_task * numbers[0].len()) as u32;
        pieces.iter().flatten().for_each(|&number| {
            dealt[(number >> shift) as usize].push((number & (width as u32 - 1), row));
            row += 1;
        });
        dealt
    };
    let dealt = parallel::map(numbers.chunks(pieces_per_task).enumerate(), deal);
    let mut placed = 0;
    let share = |band: usize| {
        let rows: usize = dealt.iter().map(|bands| bands[band].len()).sum();
        placed += rows;
        ((placed - rows) as u32, order.split_off_mut(..rows).unwrap_or_default())
    };
    let shares = ends.chunks_mut(width).zip((0..bands).map(share));
    parallel::for_each(shares.enumerate(), |(band, (ends, (first, order)))| {
        counting_sort_into(|| dealt.iter().flat_map(|bands| &bands[band]).copied(), first, ends, order);
    });
}
