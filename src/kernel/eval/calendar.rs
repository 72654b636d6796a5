//! Functions of times that need a calendar or a zone's rules.

use jiff::civil::Date;

use super::{mistyped, vectorized};
use crate::error::{Error, Result};
use crate::plan::{Calendar, Function};
use crate::storage::time::{self, DAY};
use crate::storage::{Column, Number, Strings, Type, Value};

pub(super) fn apply(function: &Calendar, column: &Column) -> Result<Column> {
    let zone =
        |name| time::zone_named(name).ok_or_else(|| Error::evaluation(format!("unknown time zone {name}")));
    match (function, &column.decoded()) {
        (Calendar::Year, Column::Int(days)) => of_dates(days, |date| Some(date.year().into())),
        (Calendar::Month, Column::Int(days)) => of_dates(days, |date| Some(date.month().into())),
        (Calendar::Day, Column::Int(days)) => of_dates(days, |date| Some(date.day().into())),
        (&Calendar::StartOfMonths(months), Column::Int(days)) => of_dates(days, |date| {
            let first = date.month() - (date.month() - 1).checked_rem(months)?;
            Date::new(date.year(), first, 1).ok().map(time::days_of)
        }),
        (Calendar::ClockIn(name), Column::Long(moments)) => {
            let zone = zone(name)?;
            Ok(Column::Long(moments.iter().map(|&moment| time::clock_in(&zone, moment)).collect()))
        }
        (&Calendar::FloorIn(ref name, unit @ 1..), Column::Long(moments)) => {
            let zone = zone(name)?;
            let floor = |&moment: &i64| moment.saturating_sub(time::clock_in(&zone, moment).rem_euclid(unit));
            Ok(Column::Long(moments.iter().map(floor).collect()))
        }
        (Calendar::StartOfDayIn(name), Column::Int(days)) => {
            let zone = zone(name)?;
            checked(days, |day| time::start_of_day_in(&zone, day)).map_err(beyond_calendar)
        }
        (Calendar::MomentIn(name), Column::Long(clocks)) => {
            let zone = zone(name)?;
            checked(clocks, |clock| time::moment_in(&zone, clock)).map_err(|clock| {
                let clock = Value::Timestamp(clock, None);
                Error::evaluation(format!("the clocks in {name} skipped {clock}, or showed it twice"))
                    .with_help(
                        "give such times with their offsets from UTC, or use a fixed zone like \"+01:00\"",
                    )
            })
        }
        _ => Err(mistyped(&Function::Calendar(function.clone()), [column])),
    }
}

/// The results, or the first item that has none.
fn checked<T: Copy, U: Number>(items: &[T], function: impl Fn(T) -> Option<U>) -> Result<Column, T> {
    let results =
        vectorized::try_map(items, |item| function(item).map_or((U::default(), true), |it| (it, false)));
    results.map(U::column).map_err(|row| items[row])
}

fn of_dates(days: &[i32], function: impl Fn(Date) -> Option<i32>) -> Result<Column> {
    let of_day = |day| function(time::date_of(day)?);
    // Rows usually far outnumber the days that they span.
    let (first, last) =
        days.iter().fold((i32::MAX, i32::MIN), |(first, last), &day| (first.min(day), last.max(day)));
    if (last.abs_diff(first) as usize) < days.len() / 2
        && let Some(table) = (first..=last).map(of_day).collect::<Option<Vec<i32>>>()
    {
        return Ok(Column::Int(days.iter().map(|day| table[(day - first) as usize]).collect()));
    }
    checked(days, of_day).map_err(beyond_calendar)
}

fn beyond_calendar(day: i32) -> Error {
    Error::evaluation(format!("overflow: {} is beyond the years -9999 to 9999", Value::Date(day)))
}

pub(super) fn format(times: &Column, ty: &Type, pattern: &str) -> Result<Column> {
    let pattern = time::Pattern::new(pattern, ty);
    let spell = |row| {
        let count = times.value(row).as_i64().unwrap_or_default();
        pattern
            .format(if *ty == Type::Date { count.saturating_mul(DAY) } else { count })
            .map_err(Error::evaluation)
    };
    Ok(Column::String((0..times.len()).map(spell).collect::<Result<_>>()?))
}

/// Text as times or decimals.
pub(super) fn parse(texts: &Strings, ty: &Type, pattern: Option<&str>) -> Result<Column> {
    let pattern = pattern.map(|pattern| time::Pattern::new(pattern, ty));
    let read = |row| {
        let text = texts.text(row);
        let value = match &pattern {
            Some(pattern) => pattern.parse(text.trim()),
            None => Value::read_as(text, ty).ok_or_else(|| ty.example(text).to_owned()),
        };
        value.map_err(|why| Error::evaluation(format!("{text:?} is not a {ty}")).with_help(why))
    };
    Ok(Column::from_values(ty, (0..texts.len()).map(read).collect::<Result<Vec<_>>>()?.iter()))
}
