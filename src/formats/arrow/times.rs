//! Arrow's dates, timestamps and durations in any unit, as days or microseconds.

use arrow_array::cast::AsArray;
use arrow_array::types::{IntervalDayTimeType, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::lacking;
use crate::error::{Error, Result};
use crate::storage::time::{self, DAY};
use crate::storage::{Buffer, Column, Series, Type};

/// The first day of the year -9999, and the last of 9999.
const DAYS: std::ops::RangeInclusive<i64> = -4_371_587..=2_932_896;

/// `None` unless it is one of those.
pub(super) fn type_of(data_type: &DataType) -> Option<Type> {
    match data_type {
        DataType::Date32 | DataType::Date64 => Some(Type::Date),
        DataType::Timestamp(_, zone) => Some(Type::Timestamp(zone.clone().filter(|name| !name.is_empty()))),
        DataType::Duration(_) | DataType::Interval(IntervalUnit::DayTime | IntervalUnit::MonthDayNano) => {
            Some(Type::Duration)
        }
        _ => None,
    }
}

/// The numbers that the array holds, in its own unit.
pub(super) fn counts(array: &dyn Array) -> Option<Column> {
    match array.data_type() {
        DataType::Date32 => Some(Column::Int(stored(array))),
        DataType::Date64 | DataType::Timestamp(..) | DataType::Duration(_) => {
            Some(Column::Long(stored(array)))
        }
        _ => None,
    }
}

pub(super) fn values(array: &dyn Array) -> Result<Series> {
    let ty = type_of(array.data_type()).ok_or_else(|| lacking(array.data_type()))?;
    if let Type::Timestamp(Some(name)) = &ty
        && time::zone_named(name).is_none()
    {
        return Err(Error::data(format!("this system does not know the time zone `{name}`"))
            .with_help("install the time zone database, or convert the column to UTC"));
    }
    let column = match array.data_type() {
        DataType::Date32 => Column::Int(stored(array)),
        DataType::Date64 => {
            let micros = micros(stored(array), TimeUnit::Millisecond)?;
            Series::new(&Column::Long(micros), Type::Timestamp(None)).cast(&Type::Date)?.0
        }
        DataType::Timestamp(unit, _) | DataType::Duration(unit) => {
            Column::Long(micros(stored(array), *unit)?)
        }
        DataType::Interval(IntervalUnit::DayTime) => {
            intervals(array.as_primitive::<IntervalDayTimeType>(), |it| {
                (0, it.days, i64::from(it.milliseconds) * 1_000_000)
            })?
        }
        _ => intervals(array.as_primitive::<IntervalMonthDayNanoType>(), |it| {
            (it.months, it.days, it.nanoseconds)
        })?,
    };
    let micros = DAYS.start() * DAY..(DAYS.end() + 1) * DAY;
    let is_in_calendar = match &column {
        Column::Int(days) => days.iter().fold(true, |all, &day| all & DAYS.contains(&day.into())),
        Column::Long(counts) if ty != Type::Duration => {
            counts.iter().fold(true, |all, it| all & micros.contains(it))
        }
        _ => true,
    };
    is_in_calendar.then(|| Series::new(&column, ty)).ok_or_else(out_of_range)
}

fn stored<T: ArrowNativeType>(array: &dyn Array) -> Buffer<T> {
    let data = array.to_data();
    Buffer::owned_by(ScalarBuffer::<T>::new(data.buffers()[0].clone(), data.offset(), data.len()))
}

fn micros(counts: Buffer<i64>, unit: TimeUnit) -> Result<Buffer<i64>> {
    let scaled = |factor: i64| {
        counts.iter().map(|count| count.checked_mul(factor)).collect::<Option<_>>().ok_or_else(out_of_range)
    };
    match unit {
        TimeUnit::Second => scaled(1_000_000),
        TimeUnit::Millisecond => scaled(1000),
        TimeUnit::Microsecond => Ok(counts),
        TimeUnit::Nanosecond if counts.iter().any(|count| count % 1000 != 0) => Err(too_fine()),
        TimeUnit::Nanosecond => Ok(counts.iter().map(|count| count / 1000).collect()),
    }
}

/// `parts` gives the months, the days and the nanoseconds. A day is taken for 24 hours.
fn intervals<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    parts: impl Fn(T::Native) -> (i32, i32, i64),
) -> Result<Column> {
    let micros = |&interval: &T::Native| match parts(interval) {
        (0, _, nanos) if nanos % 1000 != 0 => Err(too_fine()),
        (0, days, nanos) => i64::from(days)
            .checked_mul(DAY)
            .and_then(|it| it.checked_add(nanos / 1000))
            .ok_or_else(out_of_range),
        _ => Err(has_months()),
    };
    array.values().iter().map(micros).collect::<Result<_>>().map(Column::Long)
}

pub(in crate::formats) fn has_months() -> Error {
    Error::data("an interval has months, which have no fixed length").with_help("give it in days")
}

fn too_fine() -> Error {
    Error::data("a time has a part of a microsecond")
        .with_help("round the column to microseconds, or read its nanoseconds as a `long`")
}

fn out_of_range() -> Error {
    Error::data("a time lies outside the years -9999 to 9999")
}
