//! Folds rows of matrices into groups, lane by lane: a sparse matrix times a dense one.
//!
//! A task owns a tile of consecutive groups, whose totals stay in cache, so nothing is atomic. How the
//! work is cut depends only on the data, and so floats round alike on any number of threads.

use std::ops::Range;

use super::numbers;
use crate::cpu::monoid::{Monoid, with_monoid};
use crate::error::{Error, Result};
use crate::kernel::simd::{CACHE_LINE, Simd, prefetch, vectorize};
use crate::kernel::sketch::Counter;
use crate::limits::Limits;
use crate::parallel::{self, pieces};
use crate::plan::Fold;
use crate::storage::{Buffer, Column, Strings, Type, Value, zeroed_vec};

const CELLS_PER_TILE: usize = 1 << 13;
const SKETCHES_PER_TILE: usize = 1 << 7;
/// How many terms ahead a row is prefetched.
pub(super) const AHEAD: usize = 12;

/// Some terms of consecutive groups. Each is a row of a matrix.
pub(super) struct Terms<'a> {
    pub matrix: &'a Column,
    pub rows: &'a [u32],
    /// What each row is multiplied by, in a sum of floats that keeps its lanes.
    pub factors: Option<&'a Column>,
    /// Counted from the start of the tile.
    pub first_group: usize,
    /// Where each group's terms end among the rows.
    pub ends: &'a [u32],
}

/// Supplies the terms of a fold.
pub(super) trait Feed: Sync {
    /// How many some groups have.
    fn count(&self, groups: Range<usize>) -> usize;

    /// Passes on share `share.0` of `share.1` of the terms of a tile.
    fn supply(
        &self,
        groups: Range<usize>,
        share: (usize, usize),
        add: &mut dyn FnMut(Terms) -> Result<()>,
    ) -> Result<()>;
}

/// One fold of a result.
pub(super) struct LaneFold<'a> {
    pub feed: &'a dyn Feed,
    pub groups: usize,
    pub width: usize,
    /// Whether a group has a result for each lane, or else one for all.
    pub keeps_lanes: bool,
    pub limits: &'a Limits,
}

impl LaneFold<'_> {
    /// The term that changes no result of a sum, a minimum or a maximum.
    pub fn neutral(fold: &Fold, ty: &Type) -> Value {
        with_monoid!(fold, ty, M => M::NEUTRAL.into(), _ => Value::blank(ty))
    }

    /// The results, group by group.
    pub fn run(&self, fold: &Fold, ty: &Type) -> Result<Column> {
        match fold {
            Fold::Sketch(_) => self.sketches(),
            _ => with_monoid!(fold, ty, M => numbers::fold::<M>(self), _ => Err(mistyped())),
        }
    }

    /// Whether any term is true.
    pub fn any(&self) -> Result<Buffer<bool>> {
        let (width, kept) = (self.width, self.results_per_group());
        self.in_tiles(&|groups, results: &mut [bool]| {
            self.feed.supply(groups, (0, 1), &mut |terms| {
                let Column::Bool(matrix) = terms.matrix else { return Err(mistyped()) };
                vectorize!(Simd::chosen(), || {
                    for (group, places) in terms.groups() {
                        let found = &mut results[group * kept..][..kept];
                        // Once a group has every lane, the rest of its terms can add none.
                        for places in pieces(places, AHEAD) {
                            if found.iter().fold(true, |all, &flag| all & flag) {
                                break;
                            }
                            for &row in &terms.rows[places] {
                                merge_flags(found, &matrix[row as usize * width..][..width]);
                            }
                        }
                    }
                });
                Ok(())
            })
        })
    }

    fn sketches(&self) -> Result<Column> {
        let lease = self.limits.empty_lease();
        let tile = |groups: Range<usize>| {
            self.limits.check()?;
            let mut counters = Vec::from_iter(groups.clone().map(|_| Counter::default()));
            self.feed.supply(groups, (0, 1), &mut |terms| {
                let Column::Bytes(sketches) = terms.matrix else { return Err(mistyped()) };
                for (group, places) in terms.groups() {
                    for at in places {
                        if let Some(&row) = terms.rows.get(at + AHEAD / 4) {
                            prefetch_all(sketches.bytes(row as usize));
                        }
                        counters[group].add(sketches.bytes(terms.rows[at] as usize))?;
                    }
                }
                Ok(())
            })?;
            let unions: Strings = counters.iter_mut().map(Counter::finish).collect();
            lease.grow(2 * unions.all_bytes().len()).map(|()| Column::Bytes(unions))
        };
        let tiles = parallel::try_map(pieces(0..self.groups, SKETCHES_PER_TILE), tile)?;
        Column::concat(&Type::Bytes, &Vec::from_iter(&tiles))
    }

    pub fn results_per_group(&self) -> usize {
        if self.keeps_lanes { self.width } else { 1 }
    }

    /// The results, of which `fill` writes a tile at a time.
    pub fn in_tiles<T: bytemuck::Zeroable + Send + Sync + 'static>(
        &self,
        fill: &Fill<T>,
    ) -> Result<Buffer<T>> {
        let (kept, size) = (self.results_per_group(), CELLS_PER_TILE.div_ceil(self.width));
        let mut results = zeroed_vec(self.groups * kept);
        let tiles = pieces(0..self.groups, size).zip(results.chunks_mut(size * kept));
        parallel::try_map(tiles, |(groups, results)| {
            self.limits.check().and_then(|()| fill(groups, results))
        })?;
        Ok(results.into())
    }
}

impl Terms<'_> {
    /// Each group, and the places of its terms.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut start = 0;
        let places =
            self.ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize);
        (self.first_group..).zip(places)
    }
}

/// Sets each of `found` whose flag is set. A single one stands for all lanes.
#[inline(always)]
fn merge_flags(found: &mut [bool], flags: &[bool]) {
    match found {
        [any] => *any |= flags.contains(&true),
        _ => found.iter_mut().zip(flags).for_each(|(found, &flag)| *found |= flag),
    }
}

#[inline(always)]
pub(super) fn prefetch_all<T>(items: &[T]) {
    let start = items.as_ptr();
    (0..size_of_val(items)).step_by(CACHE_LINE).for_each(|byte| prefetch(start.wrapping_byte_add(byte)));
    prefetch(items.as_ptr_range().end.wrapping_byte_sub(1));
}

pub(super) fn mistyped() -> Error {
    Error::internal("a matrix does not fit its fold")
}

/// Writes the results of some groups.
pub(super) type Fill<'a, T> = dyn Fn(Range<usize>, &mut [T]) -> Result<()> + Sync + 'a;
