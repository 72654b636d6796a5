//! Integer ids, as tables that also hold floats and gaps spell them.

use super::kind::Kind;
use super::numbers::plain_integer;
use super::sample::Row;
use crate::error::{Error, Result};
use crate::formats::ids::refuse_rounded;
use crate::formats::messages::shown;

/// What R, pandas, spreadsheets and databases write where they have no value.
pub(in crate::formats) fn is_missing_mark(field: &[u8]) -> bool {
    const MARKS: [&str; 11] = ["NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "null", "None", "\\N", "?", "-"];
    field.len() <= 4 && MARKS.iter().any(|mark| field.eq_ignore_ascii_case(mark.as_bytes()))
}

/// Those that can stand for a null in a column of text, where `Nat` and `-` are more likely values.
pub(super) fn is_missing_word(field: &[u8]) -> bool {
    matches!(
        field,
        b"NA" | b"N/A" | b"n/a" | b"#N/A" | b"<NA>" | b"NaN" | b"nan" | b"null" | b"NULL" | b"None" | b"\\N"
    )
}

/// A whole number that was printed as a float: `2.0`, R's `1e+05` or NumPy's `2.000000e+00`.
/// `2.000` may be a number of thousands, and a spreadsheet's `1.2E+11` has lost digits.
fn whole_float(field: &[u8]) -> Option<f64> {
    let text = str::from_utf8(field).ok()?;
    let (digits, exponent) = text.split_once("e+").map_or((text, None), |(digits, it)| (digits, Some(it)));
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    plain_integer(whole.as_bytes()).filter(|_| exponent.is_some() || !matches!(fraction.len(), 0 | 3))?;
    match exponent {
        None => whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0')),
        Some(_) => text.parse().ok().filter(|value: &f64| value.fract() == 0.0),
    }
}

/// The integer that a field spells, plainly or as a float.
pub(in crate::formats) fn whole_id(field: &[u8]) -> Option<i64> {
    plain_integer(field).or_else(|| whole_float(field).map(|id| id as i64))
}

/// Whether a name needs quotes to stay one among integer ids.
pub(super) fn is_mistakable(name: &[u8]) -> bool {
    is_missing_mark(name) || name.last().is_some_and(u8::is_ascii_digit) && whole_float(name).is_some()
}

/// For a field that is not in quotes, in a column of [`Kind::IntegerId`]: the id, if it is spelled as a float.
pub(super) fn respelled(field: &[u8], floats: bool) -> Result<Option<i64>> {
    match floats.then(|| whole_float(field)).flatten() {
        Some(id) => refuse_rounded([id].into_iter(), f64::MANTISSA_DIGITS).map(|()| Some(id as i64)),
        None if is_missing_mark(field) => {
            let error = Error::data(format!("`{}` among integer ids is a missing value", shown(field)));
            Err(error.with_help("drop such rows, or put it in quotes if it is a name"))
        }
        None => Ok(None),
    }
}

/// The kind of each column of ids, as the first `rows` show it.
pub(super) fn kinds(rows: &[Row], positions: &[usize]) -> Vec<Kind> {
    let is_integer = |at: usize| {
        let is_present = |field: &&[u8]| !field.is_empty() && !is_missing_mark(field);
        let mut fields = rows.iter().map(|row| row.field(at).as_bytes()).filter(is_present).peekable();
        fields.peek().is_some().then(|| fields.all(|field| whole_id(field).is_some()))
    };
    let integers: Vec<Option<bool>> = positions.iter().map(|&at| is_integer(at)).collect();
    // Beside names such as `1.1`, a `2.0` is a name too.
    let floats = integers.contains(&Some(true)) && !integers.contains(&Some(false));
    let kind =
        |&it: &Option<bool>| if floats || it == Some(true) { Kind::IntegerId { floats } } else { Kind::Id };
    integers.iter().map(kind).collect()
}
