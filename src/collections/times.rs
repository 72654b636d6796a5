//! Queries for a time, a duration or a decimal.

use std::{fmt, ops};

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;

use super::columns::{Columns, Shape, Tree};
use super::data::{Data, Flat, Query};
use super::scalar::{Additive, Atomic, Numeric, Scalar, call};
use super::term::{Kind, Term};
use crate::error::Result;
use crate::plan::Function;
use crate::storage::{Column, Type, Value, decimal, time};

/// A decimal with `SCALE` digits after the point, and at most 18 in all.
///
/// A [`Decimal`] has its scale only when the program runs, but a query needs it in its type. One that does not fit
/// is an error for the query that reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed<const SCALE: u8>(pub Decimal);

impl<const SCALE: u8> fmt::Display for Fixed<SCALE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `Date`, `DateTime` or `Timestamp`, whose parts are those in UTC.
pub trait Time: Atomic {}

impl Time for Date {}
impl Time for DateTime {}
impl Time for Timestamp {}
impl Additive for SignedDuration {}
impl<const SCALE: u8> Additive for Fixed<SCALE> {}

/// A type that is stored as a count of days, microseconds or units.
trait Counted: Atomic + Copy {
    fn to_value(self) -> Result<Value>;

    fn from_count(count: i64) -> Option<Self>;
}

macro_rules! counted {
    ($([$($generics:tt)*] $native:ty: $ty:expr, |$item:ident| $value:expr, |$count:ident| $read:expr;)*) => {$(
        impl<$($generics)*> Counted for $native {
            fn to_value(self) -> Result<Value> {
                let $item = self;
                $value
            }

            fn from_count($count: i64) -> Option<Self> {
                $read
            }
        }

        impl<$($generics)*> Data for $native {
            type Lazy = Scalar<Self>;

            const SHAPE: Shape = Shape::Scalar(Self::ty);

            fn from_term(term: Term) -> Scalar<Self> {
                Scalar::of(term)
            }

            fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns {
                write(values)
            }

            fn read(columns: &Columns, row: usize) -> Option<Self> {
                read(columns, row)
            }
        }

        impl<$($generics)*> Flat for $native {}

        impl<$($generics)*> Atomic for $native {
            fn ty() -> Type {
                $ty
            }
        }

        impl<$($generics)*> Query<$native> for $native {
            fn into_term(self) -> Term {
                let fail = |error: crate::Error| Kind::Call(Function::Fail(error.to_string().into()), Self::ty());
                self.to_value().map_or_else(fail, Kind::Constant).of([])
            }
        }
    )*};
}

counted! {
    [] Date: Type::Date, |date| Ok(date.into()), |days| time::date_of(days.try_into().ok()?);
    [] DateTime: Type::Timestamp(None), |clock| clock.try_into(), |micros| time::clock_of(micros);
    [] Timestamp: Type::Timestamp(Some(time::UTC.into())), |moment| moment.try_into(), |micros| Self::from_microsecond(micros).ok();
    [] SignedDuration: Type::Duration, |duration| duration.try_into(), |micros| Some(Self::from_micros(micros));
    [const SCALE: u8] Fixed<SCALE>: {
        const { assert!(SCALE <= decimal::MAX_SCALE, "a decimal has at most 18 digits after the point") };
        Type::Decimal(SCALE)
    }, |fixed| Value::of_decimal(fixed.0, SCALE.into()), |units| Some(Self(decimal::decimal_of(units, SCALE)));
}

fn write<'a, T: Counted>(items: impl Iterator<Item = Option<&'a T>>) -> Columns {
    let ty = T::ty();
    let values = items.map(|item| item.map_or_else(|| Ok(Value::blank(&ty)), |item| item.to_value()));
    Columns(match values.collect::<Result<Vec<_>>>() {
        Ok(values) => Tree::Scalar(Column::from_values(&ty, values.iter())),
        Err(error) => Tree::Unfit(error),
    })
}

fn read<T: Counted>(columns: &Columns, row: usize) -> Option<T> {
    let Tree::Scalar(column) = &columns.0 else { return None };
    T::from_count((row < column.len()).then(|| column.value(row))?.as_i64()?)
}

impl<T> Scalar<T> {
    /// A call of a function that rules have too, with a literal after the value.
    fn named<U: Atomic>(&self, name: &'static str, literal: Option<&str>) -> Scalar<U> {
        let literal = literal.map(|text| Kind::Constant(text.into()).of([]));
        Scalar::of(
            Kind::Logical(name, U::ty()).of(Vec::from_iter([self.term.clone()].into_iter().chain(literal))),
        )
    }
}

macro_rules! named {
    ($($(#[$docs:meta])* $name:ident -> $result:ty;)*) => {$(
        $(#[$docs])*
        pub fn $name(&self) -> Scalar<$result> {
            self.named(stringify!($name), None)
        }
    )*};
}

impl<T: Time> Scalar<T> {
    named! {
        /// The year.
        year -> i32;
        /// The month, from 1.
        month -> i32;
        /// The day of the month, from 1.
        day -> i32;
        /// From 1 for Monday to 7 for Sunday.
        weekday -> i32;
        /// The hour of the day.
        hour -> i32;
        /// The minute of the hour.
        minute -> i32;
        /// The second of the minute.
        second -> i32;
    }

    /// The day that it lies in.
    pub fn date(&self) -> Scalar<Date> {
        self.named("toDate", None)
    }

    /// The start of the `"year"`, `"quarter"`, `"month"`, `"week"`, `"day"`, `"hour"`, `"minute"` or `"second"`.
    pub fn truncate(&self, period: &str) -> Self {
        self.named("truncate", Some(period))
    }

    /// As text, by a pattern of [`strftime`](jiff::fmt::strtime).
    pub fn format(&self, pattern: &str) -> Scalar<String> {
        self.named("format", Some(pattern))
    }

    /// How much later it is than `earlier`.
    pub fn since(&self, earlier: impl Query<T>) -> Scalar<SignedDuration> {
        call(Function::Subtract, [self.term.clone(), earlier.into_term()])
    }
}

impl Scalar<Date> {
    /// The date so many days later.
    pub fn add_days(&self, days: impl Query<i64>) -> Self {
        call(Function::Add, [self.term.clone(), super::lazy(days).days().term])
    }

    /// The start of the day.
    pub fn midnight(&self) -> Scalar<DateTime> {
        self.named("clock", None)
    }
}

impl Scalar<DateTime> {
    /// The moment at which the zone's clocks showed this. It is an error if they skipped it, or showed it twice.
    pub fn in_zone(&self, zone: &str) -> Scalar<Timestamp> {
        self.named("inZone", Some(zone))
    }
}

impl Scalar<Timestamp> {
    /// What the zone's clocks showed at this moment.
    pub fn clock_in(&self, zone: &str) -> Scalar<DateTime> {
        let zoned = Kind::Logical("inZone", Type::Timestamp(Some(zone.into())));
        Self::of(zoned.of([self.term.clone(), Kind::Constant(zone.into()).of([])])).named("clock", None)
    }
}

impl Scalar<SignedDuration> {
    /// How many times `unit` goes into it.
    pub fn ratio(&self, unit: impl Query<SignedDuration>) -> Scalar<f64> {
        call(Function::Divide, [self.term.clone(), unit.into_term()])
    }
}

impl<T: Numeric> Scalar<T> {
    named! {
        /// So many times 24 hours.
        days -> SignedDuration;
        /// So many hours.
        hours -> SignedDuration;
        /// So many minutes.
        minutes -> SignedDuration;
        /// So many seconds.
        seconds -> SignedDuration;
    }

    /// The nearest decimal, with halves rounded away from zero.
    pub fn round<const PLACES: u8>(&self) -> Scalar<Fixed<PLACES>> {
        call(Function::Cast, [self.term.clone()])
    }
}

impl<const SCALE: u8> Scalar<Fixed<SCALE>> {
    /// The nearest decimal of another scale, with halves rounded away from zero.
    pub fn round<const PLACES: u8>(&self) -> Scalar<Fixed<PLACES>> {
        call(Function::Cast, [self.term.clone()])
    }

    /// The exact product, [rounded](Self::round) to `PLACES`.
    pub fn times<const PLACES: u8, const OTHER: u8>(
        &self,
        other: impl Query<Fixed<OTHER>>,
    ) -> Scalar<Fixed<PLACES>> {
        call(Function::Multiply, [self.term.clone(), other.into_term()])
    }

    /// The nearest float.
    pub fn to_f64(&self) -> Scalar<f64> {
        call(Function::Cast, [self.term.clone()])
    }
}

/// Binary operators that give the type of their left side.
macro_rules! operators {
    ($([$($generics:tt)*] $left:ty: $name:ident::$method:ident is $function:ident with $right:ty;)*) => {$(
        impl<R: Query<$right>, $($generics)*> ops::$name<R> for &Scalar<$left> {
            type Output = Scalar<$left>;

            fn $method(self, right: R) -> Scalar<$left> {
                call(Function::$function, [self.term.clone(), right.into_term()])
            }
        }

        impl<R: Query<$right>, $($generics)*> ops::$name<R> for Scalar<$left> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                ops::$name::$method(&self, right)
            }
        }
    )*};
}

operators! {
    [] DateTime: Add::add is Add with SignedDuration;
    [] DateTime: Sub::sub is Subtract with SignedDuration;
    [] Timestamp: Add::add is Add with SignedDuration;
    [] Timestamp: Sub::sub is Subtract with SignedDuration;
    [] SignedDuration: Mul::mul is Multiply with i64;
    [] SignedDuration: Div::div is Divide with i64;
    [const SCALE: u8] Fixed<SCALE>: Mul::mul is Multiply with i64;
}
