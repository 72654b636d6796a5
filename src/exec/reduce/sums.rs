//! A running total for each group.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::exec::compensated::Compensated;
use crate::storage::{Column, Type};

/// Totals are wider than their terms, so that the order of addition cannot cause an overflow,
/// and hardly shows in a float.
pub(super) enum Sums {
    Whole(Vec<i128>),
    Real(Vec<Compensated>),
}

impl Sums {
    pub fn new(ty: &Type) -> Self {
        if ty.is_float() { Self::Real(Vec::new()) } else { Self::Whole(Vec::new()) }
    }

    /// Starts totals at zero until there are `groups` of them.
    pub fn grow(&mut self, groups: usize) {
        match self {
            Self::Whole(totals) => totals.resize(groups, 0),
            Self::Real(totals) => totals.resize(groups, Compensated::default()),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Whole(totals) => size_of_val(&totals[..]),
            Self::Real(totals) => size_of_val(&totals[..]),
        }
    }

    /// Adds each of a plain column's numbers to the total at its place.
    pub fn add(&mut self, places: &[u32], numbers: &Column) -> Result<()> {
        self.add_runs(places.iter().zip(0..).map(|(&place, at)| (place as usize, at..at + 1)), numbers)
    }

    /// Adds runs of the numbers to consecutive totals, from a place for each.
    #[inline(always)]
    pub fn add_runs(
        &mut self,
        runs: impl Iterator<Item = (usize, Range<usize>)>,
        numbers: &Column,
    ) -> Result<()> {
        match (self, numbers) {
            (Self::Whole(totals), Column::Int(terms)) => {
                add_runs(totals, runs, terms, |sum, x| *sum += i128::from(x))
            }
            (Self::Whole(totals), Column::Long(terms)) => {
                add_runs(totals, runs, terms, |sum, x| *sum += i128::from(x))
            }
            (Self::Real(totals), Column::Float(terms)) => {
                add_runs(totals, runs, terms, |sum, x| sum.add(x.into()))
            }
            (Self::Real(totals), Column::Double(terms)) => add_runs(totals, runs, terms, Compensated::add),
            (_, other) => {
                return Err(Error::internal(format!("a {} column does not fit its sum", other.ty())));
            }
        }
        Ok(())
    }

    /// Adds totals of `other`. Each pair is a place here, and one there.
    pub fn absorb(&mut self, pairs: impl Iterator<Item = (usize, usize)>, other: &Self) {
        match (self, other) {
            (Self::Whole(totals), Self::Whole(others)) => {
                pairs.for_each(|(to, from)| totals[to] += others[from])
            }
            (Self::Real(totals), Self::Real(others)) => {
                pairs.for_each(|(to, from)| totals[to].absorb(others[from]))
            }
            _ => {}
        }
    }

    pub fn column(&self, ty: &Type) -> Result<Column> {
        Ok(match (self, ty) {
            (Self::Whole(totals), Type::Int) => Column::Int(narrow(totals, ty)?.into()),
            (Self::Whole(totals), _) => Column::Long(narrow(totals, ty)?.into()),
            (Self::Real(totals), Type::Float) => {
                Column::Float(totals.iter().map(|sum| sum.total() as f32).collect())
            }
            (Self::Real(totals), _) => Column::Double(totals.iter().map(Compensated::total).collect()),
        })
    }
}

#[inline(always)]
fn add_runs<S, T: Copy>(
    totals: &mut [S],
    runs: impl Iterator<Item = (usize, Range<usize>)>,
    terms: &[T],
    add: impl Fn(&mut S, T),
) {
    // Runs are too short for the vector loop that the compiler would make of a whole one.
    const LANES: usize = 4;
    for (place, run) in runs {
        let (totals, last_totals) = totals[place..][..run.len()].as_chunks_mut::<LANES>();
        let (terms, last_terms) = terms[run].as_chunks::<LANES>();
        for (totals, terms) in totals.iter_mut().zip(terms) {
            (0..LANES).for_each(|lane| add(&mut totals[lane], terms[lane]));
        }
        last_totals.iter_mut().zip(last_terms).for_each(|(total, &term)| add(total, term));
    }
}

fn narrow<T: TryFrom<i128>>(totals: &[i128], ty: &Type) -> Result<Vec<T>> {
    let mut narrowed = Vec::with_capacity(totals.len());
    for &total in totals {
        narrowed.push(T::try_from(total).map_err(|_| {
            let wider = if *ty == Type::Int { Type::Long } else { Type::Double };
            Error::evaluation(format!("overflow: the sum {total} does not fit the type {ty}"))
                .with_help(format!("give the column the type {wider}"))
        })?);
    }
    Ok(narrowed)
}
