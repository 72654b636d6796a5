//! Times and decimals as the types of jiff and rust_decimal.
//!
//! A part of a microsecond, or a decimal of more than 18 digits, is an error and is never rounded.

use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use rust_decimal::Decimal;

use super::{Series, Type, Value, decimal, time};
use crate::error::{Error, Result};

impl From<Date> for Value {
    fn from(date: Date) -> Self {
        Self::Date(time::days_of(date))
    }
}

fn whole(micros: Option<i64>, value: impl std::fmt::Display) -> Result<i64> {
    micros.ok_or_else(|| {
        Error::data(format!("{value} is no whole number of microseconds that a long holds"))
            .with_help("round it first")
    })
}

/// A timestamp with no zone.
impl TryFrom<DateTime> for Value {
    type Error = Error;

    fn try_from(clock: DateTime) -> Result<Self> {
        Ok(Self::Timestamp(whole(time::micros_of_clock(clock), clock)?, None))
    }
}

/// A timestamp in UTC.
impl TryFrom<Timestamp> for Value {
    type Error = Error;

    fn try_from(moment: Timestamp) -> Result<Self> {
        Ok(Self::Timestamp(whole(time::micros_of(moment.as_duration()), moment)?, Some(time::UTC.into())))
    }
}

/// A timestamp in the same zone, or at the same offset if the zone has no name.
impl TryFrom<&ZonedDateTime> for Value {
    type Error = Error;

    fn try_from(zoned: &ZonedDateTime) -> Result<Self> {
        let zone =
            zoned.time_zone().iana_name().map_or_else(|| zoned.strftime("%:z").to_string(), String::from);
        Ok(Self::Timestamp(
            whole(time::micros_of(zoned.timestamp().as_duration()), zoned)?,
            Some(zone.into()),
        ))
    }
}

impl TryFrom<SignedDuration> for Value {
    type Error = Error;

    fn try_from(duration: SignedDuration) -> Result<Self> {
        whole(time::micros_of(duration), duration).map(Self::Duration)
    }
}

/// It keeps its scale.
impl TryFrom<Decimal> for Value {
    type Error = Error;

    fn try_from(number: Decimal) -> Result<Self> {
        Self::of_decimal(number, number.scale())
    }
}

impl Value {
    pub(crate) fn of_decimal(number: Decimal, scale: u32) -> Result<Self> {
        let scale = scale.min(decimal::MAX_SCALE.into()) as u8;
        decimal::units_of(number, scale).map(|units| Self::Decimal(units, scale)).ok_or_else(|| {
            Error::data(format!("{number} does not fit the type {}", Type::Decimal(scale)))
                .with_help("a decimal has at most 18 digits; round it first")
        })
    }
}

impl FromIterator<Date> for Series {
    fn from_iter<I: IntoIterator<Item = Date>>(dates: I) -> Self {
        Self::new(&Self::from_iter(dates.into_iter().map(time::days_of)).0, Type::Date)
    }
}

macro_rules! series_of {
    ($($native:ty => $ty:expr),*) => {$(
        impl TryFrom<&[$native]> for Series {
            type Error = Error;

            fn try_from(items: &[$native]) -> Result<Self> {
                Self::from_values(&$ty, &items.iter().map(|&item| item.try_into()).collect::<Result<Vec<_>>>()?)
            }
        }
    )*};
}

series_of!(
    DateTime => Type::Timestamp(None),
    Timestamp => Type::Timestamp(Some(time::UTC.into())),
    SignedDuration => Type::Duration
);

/// It has the greatest scale among them.
impl TryFrom<&[Decimal]> for Series {
    type Error = Error;

    fn try_from(numbers: &[Decimal]) -> Result<Self> {
        let scale = numbers.iter().map(Decimal::scale).max().unwrap_or(0);
        let values: Vec<Value> =
            numbers.iter().map(|&it| Value::of_decimal(it, scale)).collect::<Result<_>>()?;
        Self::from_values(&values.first().map_or(Type::Decimal(0), Value::ty), &values)
    }
}
