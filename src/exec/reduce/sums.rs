//! A running total for each group.

use crate::error::{Error, Result};
use crate::exec::keys::float_of;
use crate::storage::{Column, Type};

/// Totals are wider than their terms, so that the order of addition cannot cause an overflow,
/// and hardly shows in a float.
pub(super) enum Sums {
    Whole(Vec<i128>),
    Real(Vec<Compensated>),
}

/// A sum, and what rounding has taken from it.
#[derive(Clone, Copy, Default)]
pub(super) struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.lost += (self.sum - (sum - taken)) + (term - taken);
        self.sum = sum;
    }

    /// Beside an infinite sum, `lost` is NaN and means nothing.
    fn total(&self) -> f64 {
        if self.lost.is_finite() { self.sum + self.lost } else { self.sum }
    }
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

    pub fn add(&mut self, groups: &[u32], words: &[i64]) {
        let terms = groups.iter().map(|&group| group as usize).zip(words);
        match self {
            Self::Whole(totals) => terms.for_each(|(group, &word)| totals[group] += i128::from(word)),
            Self::Real(totals) => terms.for_each(|(group, &word)| totals[group].add(float_of(word))),
        }
    }

    /// Adds the totals of `other` at `sources` to `groups`.
    pub fn absorb(&mut self, groups: &[u32], other: &Self, sources: &[u32]) {
        let pairs = groups.iter().zip(sources).map(|(&group, &source)| (group as usize, source as usize));
        match (self, other) {
            (Self::Whole(totals), Self::Whole(others)) => {
                pairs.for_each(|(to, from)| totals[to] += others[from])
            }
            (Self::Real(totals), Self::Real(others)) => pairs.for_each(|(to, from)| {
                totals[to].add(others[from].sum);
                totals[to].lost += others[from].lost;
            }),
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
