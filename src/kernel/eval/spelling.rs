//! Functions that look inside strings, and the short spelling of a double.

use std::ops::Range;

use md5::{Digest, Md5};

use super::mistyped;
use crate::error::Result;
use crate::limits::afford;
use crate::plan::Function;
use crate::storage::{Column, Strings};

/// `arguments` are plain, with a value for each row.
pub(super) fn apply(function: &Function, arguments: &[Column]) -> Result<Column> {
    Ok(match (function, arguments) {
        (Function::Slice, [Column::String(texts), Column::Long(from), Column::Long(to)]) => {
            Column::String(match texts.all_bytes().is_ascii() {
                true => slices(texts, |row, text| bytes(text, from[row], to[row])),
                false => slices(texts, |row, text| characters(text, from[row], to[row])),
            })
        }
        (Function::Slice, [Column::Bytes(blobs), Column::Long(from), Column::Long(to)]) => {
            Column::Bytes(slices(blobs, |row, blob| bytes(blob, from[row], to[row])))
        }
        (Function::StartsWith, [Column::String(texts), Column::String(parts)]) => {
            Column::Bool(each(texts).zip(each(parts)).map(|(text, part)| text.starts_with(part)).collect())
        }
        (Function::EndsWith, [Column::String(texts), Column::String(parts)]) => {
            Column::Bool(each(texts).zip(each(parts)).map(|(text, part)| text.ends_with(part)).collect())
        }
        (Function::Find, [Column::String(texts), Column::String(parts)]) => {
            let find = |(text, part): (&str, &str)| {
                text.find(part).map_or(-1, |at| text[..at].chars().count() as i32)
            };
            Column::Int(each(texts).zip(each(parts)).map(find).collect())
        }
        (Function::Replace, [Column::String(texts), Column::String(old), Column::String(new)]) => {
            let rows = || each(texts).zip(each(old)).zip(each(new));
            afford(
                rows().map(|((text, old), new)| text.len() + text.matches(old).count() * new.len()).sum(),
            )?;
            Column::String(rows().map(|((text, old), new)| text.replace(old, new)).collect())
        }
        (Function::Trim, [Column::String(texts)]) => Column::String(each(texts).map(str::trim).collect()),
        (Function::Lowercase, [Column::String(texts)]) => {
            Column::String(each(texts).map(str::to_lowercase).collect())
        }
        (Function::Uppercase, [Column::String(texts)]) => {
            Column::String(each(texts).map(str::to_uppercase).collect())
        }
        (Function::Md5, [Column::String(texts) | Column::Bytes(texts)]) => {
            let top = |text| (u128::from_be_bytes(Md5::digest(text).into()) >> 64) as i64;
            Column::Long(texts.iter().map(top).collect())
        }
        (Function::FormatRounded, [Column::Double(numbers)]) => {
            Column::String(numbers.iter().map(|&number| rounded(number)).collect())
        }
        _ => return Err(mistyped(function, arguments)),
    })
}

fn each(texts: &Strings) -> impl Iterator<Item = &str> {
    (0..texts.len()).map(|row| texts.text(row))
}

/// The part of each entry that `part` picks.
fn slices(entries: &Strings, part: impl Fn(usize, &[u8]) -> Range<usize>) -> Strings {
    let range = |row| {
        let (start, part) = (entries.segments.offset(row), part(row, entries.bytes(row)));
        start + part.start..start + part.end
    };
    Strings::excerpts(&entries.bytes, &(0..entries.len()).map(range).collect::<Vec<_>>())
}

fn characters(text: &[u8], from: i64, to: i64) -> Range<usize> {
    if text.is_ascii() {
        return bytes(text, from, to);
    }
    let starts = || (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80);
    let offset = |position: i64| starts().nth(position.max(0) as usize).unwrap_or(text.len());
    offset(from)..offset(to.max(from))
}

fn bytes(blob: &[u8], from: i64, to: i64) -> Range<usize> {
    let offset = |position: i64| position.clamp(0, blob.len() as i64) as usize;
    offset(from)..offset(to.max(from))
}

/// C's `%.12g`, with `.0` after a whole number.
fn rounded(number: f64) -> String {
    const DIGITS: i32 = 12;
    let scientific = format!("{number:.*e}", DIGITS as usize - 1);
    let Some((mantissa, Ok(exponent))) = scientific.split_once('e').map(|(m, e)| (m, e.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    if !(-4..DIGITS).contains(&exponent) {
        return format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'));
    }
    let fixed = format!("{number:.*}", (DIGITS - 1 - exponent) as usize);
    let (whole, fraction) = fixed.split_once('.').unwrap_or((&fixed, ""));
    format!("{whole}.{:0<1}", fraction.trim_end_matches('0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_have_twelve_digits() {
        let numbers = [1.0, 1.0 / 3.0, -0.00025, 1e-5, 123456789012.0, 1.5e12, 0.0, f64::NEG_INFINITY];
        let spelled =
            ["1.0", "0.333333333333", "-0.00025", "1e-05", "123456789012.0", "1.5e+12", "0.0", "-inf"];
        assert_eq!(numbers.map(rounded), spelled);
    }
}
