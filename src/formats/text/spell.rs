//! Times and decimals as text that other programs read too.

use std::io::Write;

use jiff::tz::TimeZone;

use crate::storage::time::{self, DAY, SECOND};
use crate::storage::{Column, Type, Value};

/// How the values of one column are written.
#[derive(Clone)]
pub(super) struct Spelling {
    pub ty: Type,
    zone: Option<TimeZone>,
    /// The digits after the seconds. pandas takes a column for times only if all have the same form.
    places: u32,
}

impl Spelling {
    /// `column` has all the rows that will be written.
    pub fn of(ty: &Type, column: &Column) -> Self {
        let values = if let Column::List(_, items) = column { items } else { column };
        let places = match (ty.required(), values) {
            (Type::Timestamp(_) | Type::Duration, Column::Long(counts)) => {
                let suffices = |&places: &u32| counts.iter().all(|count| count % 10_i64.pow(6 - places) == 0);
                [0, 3].into_iter().find(suffices).unwrap_or(6)
            }
            _ => 6,
        };
        let zone =
            if let Type::Timestamp(Some(name)) = ty.required() { time::zone_named(name) } else { None };
        Self { ty: ty.clone(), zone, places }
    }

    /// Adds a value of a type that is stored as this count.
    pub fn push(&self, text: &mut Vec<u8>, count: i64) {
        let start = text.len();
        let pushed = match *self.ty.required() {
            Type::Date => push_day(text, count),
            Type::Timestamp(_) => self.push_timestamp(text, count),
            Type::Duration => {
                text.extend((count < 0).then_some(b'-'));
                self.push_clock(text, count.unsigned_abs());
                Some(())
            }
            Type::Decimal(scale) => {
                let (unit, size) = (10_u64.pow(scale.into()), count.unsigned_abs());
                text.extend((count < 0).then_some(b'-'));
                push_digits(text, size / unit, 1);
                if scale > 0 {
                    text.push(b'.');
                    push_digits(text, size % unit, scale.into());
                }
                Some(())
            }
            _ => None,
        };
        if pushed.is_none() {
            let stored =
                if self.ty.required() == &Type::Date { Value::Int(count as i32) } else { Value::Long(count) };
            text.truncate(start);
            // Writing to a vector cannot fail.
            let _ = write!(text, "{}", stored.typed(self.ty.required()));
        }
    }

    fn push_timestamp(&self, text: &mut Vec<u8>, micros: i64) -> Option<()> {
        // ISO 8601 has no offsets with seconds, which zones had before about 1900.
        let offset = self.zone.as_ref().map(|zone| i64::from(time::offset_at(zone, micros).seconds()));
        let minutes = offset.map(|seconds| if seconds % 60 == 0 { seconds / 60 } else { 0 });
        let shown = micros.checked_add(minutes.unwrap_or(0) * 60 * SECOND)?;
        push_day(text, shown.div_euclid(DAY))?;
        text.push(b'T');
        self.push_clock(text, shown.rem_euclid(DAY) as u64);
        match minutes {
            None => (),
            Some(_) if self.zone == Some(TimeZone::UTC) => text.push(b'Z'),
            Some(minutes) => {
                text.push(if minutes < 0 { b'-' } else { b'+' });
                push_digits(text, minutes.unsigned_abs() / 60, 2);
                text.push(b':');
                push_digits(text, minutes.unsigned_abs() % 60, 2);
            }
        }
        Some(())
    }

    fn push_clock(&self, text: &mut Vec<u8>, micros: u64) {
        let seconds = micros / SECOND as u64;
        push_digits(text, seconds / 3600, 2);
        for part in [seconds / 60 % 60, seconds % 60] {
            text.push(b':');
            push_digits(text, part, 2);
        }
        if self.places > 0 {
            text.push(b'.');
            push_digits(text, micros % SECOND as u64 / 10_u64.pow(6 - self.places), self.places as usize);
        }
    }
}

/// Fails for a year that has a sign.
fn push_day(text: &mut Vec<u8>, days: i64) -> Option<()> {
    let date = time::date_of(days.try_into().ok()?)?;
    push_digits(text, date.year().try_into().ok()?, 4);
    for part in [date.month(), date.day()] {
        text.push(b'-');
        push_digits(text, part as u64, 2);
    }
    Some(())
}

#[inline]
fn push_digits(text: &mut Vec<u8>, number: u64, least: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    text.extend(std::iter::repeat_n(b'0', least.saturating_sub(digits.len())));
    text.extend_from_slice(digits.as_bytes());
}
