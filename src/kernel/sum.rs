//! How numbers are summed, by the vector operators and the kernels alike.
//!
//! A total is wider than its terms, and is narrowed once. So the order of the terms cannot make an
//! integer sum overflow, and hardly shows in a float. Shaders have no wider type: they decline at a
//! partial sum that overflows, and the CPU then judges the total.

use std::ops::AddAssign;

use crate::error::{Error, Result};
use crate::storage::{Number, Type};

/// A type of number that can be summed.
pub(crate) trait Summand: Number {
    /// It has room for any join, and compensates for rounding. The kernels' loops have a narrower one.
    type Total: Copy + Default + AddAssign + Send + Sync;

    fn add_to(self, total: &mut Self::Total);

    /// `None` if the total overflows this type.
    fn finish(total: Self::Total) -> Option<Self>;

    /// What rounding takes from the total in [`finish`](Self::finish).
    fn remainder(_total: Self::Total) -> Self {
        Self::default()
    }
}

/// The error for a sum that does not fit `T`.
pub(crate) fn overflow<T: Number>() -> Error {
    let ty = T::default().into().ty();
    let help = match ty {
        Type::Int => "give the column the type long",
        _ => "give the column the type double; decimals and durations are also added up as longs",
    };
    Error::evaluation(format!("overflow: a sum does not fit the type {ty}")).with_help(help)
}

/// Each total as a `T`.
pub(crate) fn finish_all<T: Summand>(totals: &[T::Total]) -> Result<Vec<T>> {
    let mut sums = Vec::with_capacity(totals.len());
    for &total in totals {
        sums.push(T::finish(total).ok_or_else(overflow::<T>)?);
    }
    Ok(sums)
}

macro_rules! integers {
    ($($term:ty),+) => {$(
        impl Summand for $term {
            type Total = i128;

            #[inline(always)]
            fn add_to(self, total: &mut i128) {
                *total += i128::from(self);
            }

            fn finish(total: i128) -> Option<Self> {
                total.try_into().ok()
            }
        }
    )+};
}

macro_rules! floats {
    ($($term:ty),+) => {$(
        impl Summand for $term {
            type Total = Compensated;

            #[inline(always)]
            fn add_to(self, total: &mut Compensated) {
                total.add(self.into());
            }

            fn finish(total: Compensated) -> Option<Self> {
                Some(total.value() as Self)
            }

            fn remainder(mut total: Compensated) -> Self {
                let rounded = total.value() as Self;
                (-rounded).add_to(&mut total);
                if rounded.is_finite() { total.value() as Self } else { 0.0 }
            }
        }
    )+};
}

integers!(i32, i64);
floats!(f32, f64);

/// A sum of floats, and the exact rounding errors of its additions (two-sum) added up beside it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        add_exactly(&mut self.sum, &mut self.lost, term);
    }

    fn value(self) -> f64 {
        with_lost(self.sum, self.lost)
    }
}

/// Adds a term to `sum`, and what rounding takes from that to `lost`.
#[inline(always)]
pub(crate) fn add_exactly(sum: &mut f64, lost: &mut f64, term: f64) {
    let rounded = *sum + term;
    let taken = rounded - *sum;
    *lost += (*sum - (rounded - taken)) + (term - taken);
    *sum = rounded;
}

/// `factor` times e to the `exponent`: a sum of numbers that are given by their logarithms.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Scaled {
    pub exponent: f64,
    pub factor: f64,
}

impl Scaled {
    /// The terms are scaled by the greatest, so none overflows.
    #[inline(always)]
    pub fn total(logs: &[f64]) -> Self {
        let exponent = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let scaled = |&log: &f64| Self { exponent: log, factor: 1.0 }.at(exponent);
        Self { exponent, factor: logs.iter().map(scaled).sum() }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        Self { exponent, factor: self.at(exponent) + other.at(exponent) }
    }

    #[inline(always)]
    pub fn log(self) -> f64 {
        if self.factor == 1.0 { self.exponent } else { self.exponent + self.factor.ln() }
    }

    /// The factor that goes with an exponent which is no less than its own.
    #[inline(always)]
    fn at(self, exponent: f64) -> f64 {
        match self.exponent {
            own if own == exponent => self.factor,
            f64::NEG_INFINITY => 0.0,
            own => self.factor * (own - exponent).exp(),
        }
    }
}

/// Beside an infinite sum, `lost` is NaN and means nothing.
#[inline(always)]
pub(crate) fn with_lost(sum: f64, lost: f64) -> f64 {
    if lost.is_finite() { sum + lost } else { sum }
}

impl AddAssign for Compensated {
    fn add_assign(&mut self, other: Self) {
        self.add(other.sum);
        self.lost += other.lost;
    }
}
