//! Running totals, and the way of those for a band of consecutive vertices into a vertex table.

use std::ops::Range;

use super::monoid::{Monoid, numbers};
use super::parts::{self, WORD};
use super::selection::Selection;
use super::{Cpu, presence};
use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::kernel::{Array, Presence, sum};
use crate::storage::{Bitmap, Codes, Column, Number};

pub(super) struct Band<M: Monoid> {
    /// Starts at a multiple of [`WORD`].
    pub rows: Range<usize>,
    /// The identity for a row that nothing has reached.
    pub totals: Vec<M::Total>,
    /// A bit for each row that something has reached.
    pub reached: Vec<u64>,
}

/// Adds to a band whatever is to be folded into it.
pub(super) type Accumulate<'a, M> = dyn Fn(&mut Band<M>) -> Result<()> + Sync + 'a;

impl<M: Monoid> Band<M> {
    pub fn new(rows: Range<usize>) -> Self {
        Self { totals: vec![M::identity(); rows.len()], reached: vec![0; rows.len().div_ceil(WORD)], rows }
    }

    #[inline(always)]
    pub fn add(&mut self, row: usize, total: M::Total) {
        let index = row - self.rows.start;
        self.totals[index] = M::combine(self.totals[index], total);
        self.mark(index, true);
    }

    /// Notes whether something reached the row at `index` in the band.
    #[inline(always)]
    pub fn mark(&mut self, index: usize, reached: bool) {
        self.reached[index / WORD] |= u64::from(reached) << (index % WORD);
    }

    /// Adds another band of the same rows.
    pub fn absorb(&mut self, other: &Self) {
        self.totals.iter_mut().zip(&other.totals).for_each(|(a, &b)| *a = M::combine(*a, b));
        self.reached.iter_mut().zip(&other.reached).for_each(|(a, b)| *a |= b);
    }

    /// Adds each present vertex's value to its own row.
    pub fn add_array(&mut self, simd: Simd, array: &Array, present: &Presence) -> Result<()> {
        let rows = self.rows.clone();
        let selected = presence::selected(present.bitmap()?, &rows);
        selected.set_bits(&mut self.reached, rows.len());
        let items = match (array, &selected) {
            (_, Selection::None) => return Ok(()),
            (Array::Constant(value), Selection::All) => {
                let total = M::lift(numbers(&Column::repeat(value, 1))?[0]);
                vectorize!(simd, || self.totals.iter_mut().for_each(|sum| *sum = M::combine(*sum, total)));
                return Ok(());
            }
            (_, Selection::All) => numbers(&array.slice(rows)?)?,
            (_, Selection::Some(flags, _)) => {
                M::neutralized(&numbers(&with_valid_codes(array.slice(rows)?, flags))?, flags).into()
            }
        };
        vectorize!(simd, || {
            self.totals
                .iter_mut()
                .zip(&*items)
                .for_each(|(sum, &item)| *sum = M::combine(*sum, M::lift(item)))
        });
        Ok(())
    }
}

/// Totals beside what rounding took from each.
pub(super) struct Totals<M: Monoid> {
    pub totals: Vec<M::Total>,
    /// Empty unless [`Monoid::LOSES`].
    pub lost: Vec<M::Total>,
}

impl<M: Monoid> Totals<M> {
    pub fn new(len: usize) -> Self {
        Self { totals: vec![M::identity(); len], lost: vec![M::identity(); if M::LOSES { len } else { 0 }] }
    }

    #[inline(always)]
    pub fn add(&mut self, at: usize, term: M::Total) {
        match M::LOSES {
            true => M::add_exactly(&mut self.totals[at], &mut self.lost[at], term),
            false => self.totals[at] = M::combine(self.totals[at], term),
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        other.totals.into_iter().enumerate().for_each(|(at, total)| self.add(at, total));
        self.lost.iter_mut().zip(other.lost).for_each(|(lost, more)| *lost = M::combine(*lost, more));
        self
    }

    /// The totals, with what rounding took put back.
    #[inline(always)]
    pub fn finish(mut self) -> Vec<M::Total> {
        self.totals.iter_mut().zip(self.lost).for_each(|(total, lost)| *total = M::with_lost(*total, lost));
        self.totals
    }
}

/// Stores totals as items, and tells whether they all fit.
#[inline(always)]
pub(super) fn narrow<M: Monoid>(totals: &[M::Total], items: &mut [M::Item]) -> bool {
    let mut fits = true;
    for (item, &total) in items.iter_mut().zip(totals) {
        let narrowed = M::narrow(total);
        fits &= narrowed.is_some();
        *item = narrowed.unwrap_or_default();
    }
    fits
}

/// The column, made safe to decode.
fn with_valid_codes(column: Column, selected: &[bool]) -> Column {
    let Column::Dictionary(coded) = &column else { return column };
    let codes = coded.codes.listed();
    coded.with_codes(Codes::Listed(
        codes.iter().zip(selected).map(|(&code, &selected)| code * u32::from(selected)).collect(),
    ))
}

impl Cpu {
    /// Accumulates each band in turn, and gives the vertices that were reached and their totals.
    pub(super) fn totals<M: Monoid>(
        &self,
        bands: &[Range<usize>],
        accumulate: &Accumulate<M>,
    ) -> Result<(Presence, Array)> {
        let (items, reached) = parts::fill(bands, &|rows, items: &mut [M::Item]| {
            self.monitor.check()?;
            let mut band = Band::new(rows);
            accumulate(&mut band)?;
            let fitted = vectorize!(self.simd, || narrow::<M>(&band.totals, items));
            fitted.then_some(band.reached).ok_or_else(sum::overflow::<M::Item>)
        })?;
        let reached = Bitmap { words: reached.concat().into() };
        Ok((presence::of(reached, items.len()), M::Item::column(items).into()))
    }
}
