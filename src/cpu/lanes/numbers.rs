//! The loops for sums, minima and maxima.
//!
//! A row is cut into blocks of a fixed size, which the compiler turns into whole vectors. The last block
//! overlaps the one before it, so no row needs padding and no loop has a remainder.
//!
//! Floats are totalled as doubles, and doubles beside what rounding took, so the order of terms hardly shows.

use std::array::from_fn;

use super::tiles::{AHEAD, LaneFold, Terms, mistyped, prefetch_all};
use crate::cpu::monoid::Monoid;
use crate::cpu::totals::{Totals, narrow};
use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::kernel::sum::overflow;
use crate::parallel;
use crate::storage::{Column, Number};

/// A tile with more terms than this, counted in cells, is shared among tasks.
const CELLS_PER_SHARE: usize = 1 << 19;
const MOST_SHARES: usize = 64;
/// The rows of a smaller matrix are in cache already.
const BYTES_WORTH_PREFETCHING: usize = 1 << 19;

pub(super) fn fold<M: Monoid>(job: &LaneFold) -> Result<Column> {
    let kept = job.results_per_group();
    let (block, add): (usize, Add<M>) = match kept {
        _ if !job.keeps_lanes => (1, add_across::<M>),
        16.. => (16, add_along::<M, 16>),
        8.. => (8, add_along::<M, 8>),
        _ => (1, add_along::<M, 1>),
    };
    let (stride, whole) = (kept.next_multiple_of(block), kept - kept % block);
    let results = job.in_tiles(&|groups, results: &mut [M::Item]| {
        let shares = (job.feed.count(groups.clone()) * job.width / CELLS_PER_SHARE).clamp(1, MOST_SHARES);
        let share = |share| {
            let mut totals = Totals::new(groups.len() * stride);
            job.feed
                .supply(groups.clone(), (share, shares), &mut |terms| add(&mut totals, job.width, &terms))?;
            Ok(totals)
        };
        let totals = parallel::try_map(0..shares, share)?.into_iter().reduce(Totals::merged);
        let totals = totals.ok_or_else(mistyped)?;
        let fits = vectorize!(Simd::chosen(), || {
            let totals = totals.finish();
            if stride == kept {
                return narrow::<M>(&totals, results);
            }
            let mut fits = true;
            for (totals, results) in totals.chunks_exact(stride).zip(results.chunks_exact_mut(kept)) {
                fits &= narrow::<M>(&totals[..whole], results);
                fits &= narrow::<M>(&totals[whole..], &mut results[kept - block..]);
            }
            fits
        });
        if fits { Ok(()) } else { Err(overflow::<M::Item>()) }
    })?;
    Ok(M::Item::column(results))
}

/// Adds terms of some width to the totals of a tile.
type Add<M> = fn(&mut Totals<M>, usize, &Terms) -> Result<()>;

fn add_across<M: Monoid>(totals: &mut Totals<M>, width: usize, terms: &Terms) -> Result<()> {
    let matrix = &M::Item::items(terms.matrix).ok_or_else(mistyped)?[..];
    vectorize!(Simd::chosen(), || {
        for (group, places) in terms.groups() {
            for &row in &terms.rows[places] {
                totals.add(group, M::fold(&matrix[row as usize * width..][..width]));
            }
        }
    });
    Ok(())
}

fn add_along<M: Monoid, const BLOCK: usize>(
    totals: &mut Totals<M>,
    width: usize,
    terms: &Terms,
) -> Result<()> {
    let matrix = M::Item::items(terms.matrix).ok_or_else(mistyped)?;
    let rows = Rows::<M, BLOCK> { matrix, width, rows: terms.rows };
    match terms.factors.map(M::Item::items) {
        None => vectorize!(Simd::chosen(), || rows.add::<false>(totals, terms, &[])),
        Some(Some(factors)) if M::SCALES => {
            vectorize!(Simd::chosen(), || rows.add::<true>(totals, terms, factors))
        }
        Some(_) => return Err(mistyped()),
    }
    Ok(())
}

struct Rows<'a, M: Monoid, const BLOCK: usize> {
    matrix: &'a [M::Item],
    width: usize,
    rows: &'a [u32],
}

impl<M: Monoid, const BLOCK: usize> Rows<'_, M, BLOCK> {
    #[inline(always)]
    fn add<const SCALED: bool>(&self, totals: &mut Totals<M>, terms: &Terms, factors: &[M::Item]) {
        // Terms come several at a time, so that a total is loaded and stored less often.
        const AT_ONCE: usize = 4;
        let blocks = self.width.div_ceil(BLOCK);
        let (totals, lost) = (totals.totals.as_chunks_mut().0, totals.lost.as_chunks_mut().0);
        for (group, mut places) in terms.groups() {
            let lost = if M::LOSES { &mut lost[group * blocks..][..blocks] } else { &mut [] };
            let totals = &mut totals[group * blocks..][..blocks];
            while places.len() >= AT_ONCE {
                self.add_few::<AT_ONCE, SCALED>(totals, lost, places.start, factors);
                places.start += AT_ONCE;
            }
            for first in places {
                self.add_few::<1, SCALED>(totals, lost, first, factors);
            }
        }
    }

    #[inline(always)]
    fn add_few<const COUNT: usize, const SCALED: bool>(
        &self,
        totals: &mut [[M::Total; BLOCK]],
        lost: &mut [[M::Total; BLOCK]],
        first: usize,
        factors: &[M::Item],
    ) {
        if size_of_val(self.matrix) > BYTES_WORTH_PREFETCHING {
            for &row in self.rows.get(first + AHEAD..first + AHEAD + COUNT).unwrap_or_default() {
                prefetch_all(self.row(row));
            }
        }
        let rows: [_; COUNT] = from_fn(
            #[inline(always)]
            |term| self.row(self.rows[first + term]),
        );
        let factors: [_; COUNT] = from_fn(
            #[inline(always)]
            |term| if SCALED { factors[first + term] } else { M::NEUTRAL },
        );
        for (block, totals) in totals.iter_mut().enumerate() {
            let start = (block * BLOCK).min(self.width - BLOCK);
            let (mut sums, mut errors) = (*totals, if M::LOSES { lost[block] } else { *totals });
            for (row, factor) in rows.into_iter().zip(factors) {
                let items = &row[start..][..BLOCK];
                for lane in 0..BLOCK {
                    let item =
                        if SCALED { M::scale(items[lane], factor).unwrap_or(factor) } else { items[lane] };
                    M::add_exactly(&mut sums[lane], &mut errors[lane], M::lift(item));
                }
            }
            *totals = sums;
            if M::LOSES {
                lost[block] = errors;
            }
        }
    }

    #[inline(always)]
    fn row(&self, row: u32) -> &[M::Item] {
        &self.matrix[row as usize * self.width..][..self.width]
    }
}
