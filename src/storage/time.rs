//! Dates, timestamps and durations as counts: days or microseconds, from the start of 1970 in UTC.

use std::fmt;

use jiff::civil::{Date, DateTime, date};
use jiff::fmt::strtime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::{Type, Value};

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;
pub(crate) const UTC: &str = "UTC";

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
    if name == UTC { Some(TimeZone::UTC) } else { DateTimeParser::new().parse_time_zone(name).ok() }
}

/// The offset from UTC that a zone has at a moment.
pub(crate) fn offset_at(zone: &TimeZone, micros: i64) -> Offset {
    let limits = [Timestamp::MIN, Timestamp::MAX].map(Timestamp::as_microsecond);
    zone.to_offset(Timestamp::from_microsecond(micros.clamp(limits[0], limits[1])).unwrap_or_default())
}

/// What the zone's clocks showed at a moment.
pub(crate) fn clock_in(zone: &TimeZone, moment: i64) -> i64 {
    moment.saturating_add(i64::from(offset_at(zone, moment).seconds()) * SECOND)
}

/// The reverse. `None` for a time that the clocks skipped, or showed twice.
pub(crate) fn moment_in(zone: &TimeZone, clock: i64) -> Option<i64> {
    Some(zone.to_ambiguous_timestamp(clock_of(clock)?).unambiguous().ok()?.as_microsecond())
}

/// The first moment of a day, which is not midnight if the clocks skipped that.
pub(crate) fn start_of_day_in(zone: &TimeZone, days: i32) -> Option<i64> {
    Some(zone.to_timestamp(date_of(days)?.into()).ok()?.as_microsecond())
}

/// Reads `01:30:00`, `PT90M`, `1h 30m` or `7 days`, where a day is 24 hours. Months and years have no one length.
pub(crate) fn parse_duration(text: &str) -> Option<i64> {
    let with_days = || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    micros_of(text.parse().ok().or_else(with_days)?)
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

/// Hours, minutes and seconds, which spreadsheets, pandas and SQL all read.
pub(super) fn write_duration(micros: i64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let [hours, minutes, seconds, fraction] =
        [micros / HOUR, micros % HOUR / MINUTE, micros % MINUTE / SECOND, micros % SECOND].map(i64::abs);
    write!(f, "{}{hours:02}:{minutes:02}:{seconds:02}", if micros < 0 { "-" } else { "" })?;
    if fraction == 0 { Ok(()) } else { f.write_str(format!(".{fraction:06}").trim_end_matches('0')) }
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

/// A pattern of `strftime`, for the times of one type. Errors are jiff's own words.
pub(crate) struct Pattern<'a> {
    text: &'a str,
    ty: &'a Type,
    zone: Option<TimeZone>,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str, ty: &'a Type) -> Self {
        Self { text, ty, zone: if let Type::Timestamp(Some(name)) = ty { zone_named(name) } else { None } }
    }

    /// Whether what it reads is a moment, whatever the zone.
    pub fn has_zone(text: &str) -> bool {
        let mut directives = text.split("%%").flat_map(|part| part.split('%').skip(1));
        directives.any(|directive| directive.trim_start_matches(':').starts_with(['z', 's', 'Q']))
    }

    pub fn format(&self, micros: i64) -> Result<String, String> {
        let beyond = || format!("overflow: {micros} microseconds from 1970 is beyond the calendar");
        let spelled = match &self.zone {
            Some(zone) => {
                let moment = Timestamp::from_microsecond(micros).map_err(|_| beyond())?;
                strtime::format(self.text, &moment.to_zoned_datetime(zone.clone()))
            }
            None => strtime::format(self.text, clock_of(micros).ok_or_else(beyond)?),
        };
        spelled.map_err(|error| error.to_string())
    }

    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let stored = || -> Result<Option<Value>, jiff::Error> {
            let parts = strtime::parse(self.text, text)?;
            let moment = match &self.zone {
                _ if *self.ty == Type::Date => return Ok(Some(days_of(parts.to_date()?).into())),
                None => return Ok(micros_of_clock(parts.to_datetime()?).map(Value::Long)),
                Some(_) if Self::has_zone(self.text) => {
                    parts.to_timestamp().or_else(|_| parts.to_zoned_datetime().map(|it| it.timestamp()))?
                }
                Some(zone) => zone.to_ambiguous_timestamp(parts.to_datetime()?).unambiguous()?,
            };
            Ok(micros_of(moment.as_duration()).map(Value::Long))
        };
        let stored = stored().map_err(|error| error.to_string())?;
        Ok(stored.ok_or("a timestamp has no parts of a microsecond")?.typed(self.ty))
    }
}
