//! Lengths of time, as ISO 8601, clocks, Python, pandas, Polars and databases write them.

use super::dates::Scanner;
use crate::storage::time::{self, DAY, SECOND};

/// The microseconds. Months and years have no fixed length, and `1:30` may be hours or minutes.
pub(super) fn parse(field: &[u8]) -> Option<i64> {
    of_clock(Scanner(field)).or_else(|| of_units(str::from_utf8(field).ok()?))
}

/// `01:30:00`, or `-1 days +23:00:00`, in which each part has a sign of its own.
fn of_clock(mut rest: Scanner) -> Option<i64> {
    let signed = |rest: &mut Scanner| {
        let is_negative = !rest.take(b"+") && rest.take(b"-");
        Some((if is_negative { -1 } else { 1 }, i128::from(rest.number()?.0)))
    };
    let (mut days, (mut sign, mut hours)) = (0, signed(&mut rest)?);
    if rest.blanks() {
        (rest.take(b"days") || rest.take(b"day")).then_some(())?;
        rest.take(b",");
        rest.blanks();
        days = sign * hours;
        (sign, hours) = signed(&mut rest)?;
    }
    let seconds = hours * 3600 + i128::from(rest.sixtieths()? * 60 + rest.sixtieths()?);
    let micros = seconds * i128::from(SECOND) + i128::from(rest.fraction()?);
    (days * i128::from(DAY) + sign * micros).try_into().ok().filter(|_| rest.0.is_empty())
}

/// `PT1H30M`, `1h 30m` or `2 days`.
fn of_units(text: &str) -> Option<i64> {
    // Polars gives each part of a negative duration a sign.
    let is_negative = text.contains(' ') && text.split(' ').all(|part| part.starts_with('-'));
    if is_negative { time::parse_duration(&text.replace(" -", " ")) } else { time::parse_duration(text) }
}
