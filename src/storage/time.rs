//! Dates, timestamps and durations as counts: days or microseconds, from the start of 1970 in UTC.

use std::fmt;

use jiff::civil::{Date, DateTime, date};
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const EPOCH: Date = date(1970, 1, 1);
const MIDNIGHT_AT_EPOCH: DateTime = EPOCH.at(0, 0, 0, 0);

pub(crate) fn days_of(date: Date) -> i32 {
    (date.duration_since(EPOCH).as_hours() / 24) as i32
}

/// `None` beyond the years -9999 to 9999.
pub(crate) fn date_of(days: i32) -> Option<Date> {
    EPOCH.checked_add(SignedDuration::from_hours(i64::from(days) * 24)).ok()
}

/// `None` if it is too long, or has a part of a microsecond.
pub(crate) fn micros_of(duration: SignedDuration) -> Option<i64> {
    duration.as_micros().try_into().ok().filter(|_| duration.subsec_nanos() % 1000 == 0)
}

/// The count of a timestamp without a zone.
pub(crate) fn micros_of_clock(clock: DateTime) -> Option<i64> {
    micros_of(clock.duration_since(MIDNIGHT_AT_EPOCH))
}

/// What a timestamp without a zone shows.
pub(crate) fn clock_of(micros: i64) -> Option<DateTime> {
    MIDNIGHT_AT_EPOCH.checked_add(SignedDuration::from_micros(micros)).ok()
}

/// A zone as Arrow names it: `UTC`, `Europe/Paris` or `+01:00`.
pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    if name == "UTC" { Some(TimeZone::UTC) } else { DateTimeParser::new().parse_time_zone(name).ok() }
}

/// The offset from UTC that a zone has at a moment.
pub(crate) fn offset_at(zone: &TimeZone, micros: i64) -> Offset {
    let limits = [Timestamp::MIN, Timestamp::MAX].map(Timestamp::as_microsecond);
    zone.to_offset(Timestamp::from_microsecond(micros.clamp(limits[0], limits[1])).unwrap_or_default())
}

/// Reads ISO 8601, and tells whether it had an offset from UTC.
pub(crate) fn parse_timestamp(text: &str) -> Option<(i64, bool)> {
    let pieces = Pieces::parse(text).ok()?;
    let clock = micros_of_clock(pieces.date().to_datetime(pieces.time().unwrap_or_default()))?;
    match pieces.to_numeric_offset() {
        Some(offset) => Some((clock - micros_of(offset.duration_since(Offset::UTC))?, true)),
        None => pieces.time_zone_annotation().is_none().then_some((clock, false)),
    }
}

pub(super) fn write_date(days: i32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match date_of(days) {
        Some(date) => write!(f, "{date}"),
        None => write!(f, "{days} days from 1970"),
    }
}

/// ISO 8601. With a zone it is the time there, and the offset from UTC.
pub(super) fn write_timestamp(micros: i64, zone: Option<&str>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // ISO 8601 has no offsets with seconds, which zones had before about 1900.
    let offset = zone.map(|name| {
        let offset = zone_named(name).map(|zone| offset_at(&zone, micros));
        offset.filter(|offset| offset.seconds() % 60 == 0).unwrap_or(Offset::UTC)
    });
    let shift = offset.map_or(0, |offset| i64::from(offset.seconds()) * 1_000_000);
    match (clock_of(micros.saturating_add(shift)), offset) {
        (Some(clock), None) => write!(f, "{clock}"),
        (Some(clock), Some(Offset::UTC)) => write!(f, "{clock}Z"),
        (Some(clock), Some(offset)) => write!(f, "{}", Pieces::from(clock).with_offset(offset)),
        (None, _) => write!(f, "{micros} microseconds from 1970"),
    }
}
