//! A running total for each group.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::exec::keys::float_of;
use crate::storage::{Column, Segments, Type};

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

    pub fn bytes(&self) -> usize {
        match self {
            Self::Whole(totals) => size_of_val(&totals[..]),
            Self::Real(totals) => size_of_val(&totals[..]),
        }
    }

    /// Adds `words` to consecutive totals.
    fn add_from(&mut self, first: usize, words: &[i64]) {
        match self {
            Self::Whole(totals) => {
                totals[first..].iter_mut().zip(words).for_each(|(total, &word)| *total += i128::from(word))
            }
            Self::Real(totals) => {
                totals[first..].iter_mut().zip(words).for_each(|(total, &word)| total.add(float_of(word)))
            }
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

/// A list of totals for each group, as long as the first list that it is given.
pub(super) struct ListSums {
    item: Type,
    offsets: Vec<u64>,
    sums: Sums,
}

impl ListSums {
    pub fn new(item: &Type) -> Self {
        Self { item: item.clone(), offsets: vec![0], sums: Sums::new(item) }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.offsets[..]) + self.sums.bytes()
    }

    /// Adds rows of `lists` to groups, which first appear in order. `words` are the items of all the rows.
    pub fn add(
        &mut self,
        groups_and_rows: impl Iterator<Item = (usize, usize)>,
        lists: &Segments,
        words: &[i64],
    ) -> Result<()> {
        for (group, row) in groups_and_rows {
            let (first, length) = (self.offsets[group], lists.range(row).len());
            if group + 1 == self.offsets.len() {
                self.offsets.push(first + length as u64);
                self.sums.grow(first as usize + length);
            }
            let expected = (self.offsets[group + 1] - first) as usize;
            if length != expected {
                return Err(Error::evaluation(format!(
                    "cannot add arrays of lengths {expected} and {length}"
                ))
                .with_help("give all the arrays of a group one length"));
            }
            self.sums.add_from(first as usize, &words[lists.offset(row) - lists.offset(0)..][..length]);
        }
        Ok(())
    }

    pub fn column(self) -> Result<Column> {
        Ok(Column::List(Segments::Wide(self.offsets.into()), Arc::new(self.sums.column(&self.item)?)))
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
