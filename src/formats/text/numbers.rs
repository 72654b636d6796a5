//! Numbers as people write them.

use std::borrow::Cow;

use fast_float2::FastFloat;

use super::records::{Separator, trim};
use crate::error::{Error, Result};
use crate::formats::DecimalMark::{self, Comma, Point};
use crate::formats::decimals::Exact;
use crate::formats::messages::shown;
use crate::message::{Message, message};

/// An integer in its canonical spelling: `7`, but not `007` or `+7`.
#[inline]
pub(in crate::formats) fn plain_integer(field: &[u8]) -> Option<i64> {
    match field {
        [b'0'] => Some(0),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => integer(field),
        _ => None,
    }
}

#[inline]
fn integer(field: &[u8]) -> Option<i64> {
    let (sign, digits) = match field {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let append = |value: i64, digit: &u8| {
        value.checked_mul(10)?.checked_add(sign * i64::from(char::from(*digit).to_digit(10)?))
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// How the numbers of one file are spelled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::formats) struct NumberStyle {
    pub mark: DecimalMark,
    /// The other mark may group thousands.
    grouped: bool,
}

impl NumberStyle {
    pub const PLAIN: Self = Self { mark: Point, grouped: false };

    pub fn grouped(mark: DecimalMark) -> Self {
        Self { mark, grouped: true }
    }

    /// Whether the field is a number in any spelling.
    pub fn any_reads(field: &[u8]) -> bool {
        Self::grouped(Point).reads(field) || Self::grouped(Comma).reads(field)
    }

    /// Works the spelling out from some of a file's numbers, each with its place.
    /// Fails with one that, like `1,234`, could mean either of two values.
    pub(super) fn of(fields: &[(usize, Cow<[u8]>)], separator: Separator) -> Result<Self, (usize, Error)> {
        let usual = if separator == Separator::Byte(b';') { Comma } else { Point };
        let is_marked = |field: &[u8]| field.contains(&b'.') || field.contains(&b',');
        // No program pads `1.500` and leaves `20` bare, unless the point is grouping thousands.
        let pads_oddly =
            separator != Separator::Byte(b',') && fields.iter().any(|(_, field)| integer(field).is_some());
        let (mut settled, mut doubtful) = (None::<Self>, None);
        for (place, field) in fields.iter().filter(|(_, field)| is_marked(field)) {
            let needs_groups = |mark| !Self { mark, grouped: false }.reads(field);
            match [Point, Comma].map(|mark| Self::grouped(mark).reads(field)) {
                [true, true] if needs_groups(usual) || pads_oddly && field.ends_with(b"0") => {
                    doubtful.get_or_insert((*place, field));
                }
                [true, true] | [false, false] => (),
                [point, _] => {
                    let mark = if point { Point } else { Comma };
                    let known = settled.get_or_insert(Self { mark, grouped: false });
                    known.grouped |= known.mark == mark && needs_groups(mark);
                }
            }
        }
        match (settled, doubtful) {
            (None, Some((place, field))) => {
                let message = format!("`{}` may be a fraction or a number of thousands", shown(field));
                Err((place, Error::data(message).with_help(mark_help())))
            }
            _ => Ok(settled.unwrap_or(Self { mark: usual, grouped: false })),
        }
    }

    pub fn reads(self, field: &[u8]) -> bool {
        self.standard(field).is_some_and(|text| fast_float2::parse::<f64, _>(text).is_ok())
    }

    /// The field with a decimal point, a hyphen for minus and no grouping.
    fn standard(self, field: &[u8]) -> Option<Cow<'_, [u8]>> {
        let field = trim(field);
        let (mark, grouping) = if self.mark == Point { ('.', ',') } else { (',', '.') };
        if field.iter().all(|&byte| byte.is_ascii() && byte != b',' && char::from(byte) != grouping) {
            return Some(field.into());
        }
        let text = str::from_utf8(field).ok()?.replace('\u{2212}', "-");
        let spaced = text.contains(GROUPING_SPACES);
        let text = text.replace(GROUPING_SPACES, &grouping.to_string());
        let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
        let mut groups = whole.trim_start_matches(['+', '-']).split(grouping);
        let leading =
            groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
        let well_grouped = (self.grouped || spaced) && leading && groups.all(|group| group.len() == 3);
        (!fraction.contains(grouping) && (well_grouped || !whole.contains(grouping)))
            .then(|| text.replace(grouping, "").replace(mark, ".").into_bytes().into())
    }

    /// An integer, which may be written `3.0`.
    #[inline]
    pub fn whole(self, field: &[u8]) -> Option<i64> {
        integer(field).or_else(|| {
            let text = self.standard(field)?;
            let mut parts = text.splitn(2, |&byte| byte == b'.');
            integer(parts.next()?).filter(|_| parts.flatten().all(|&digit| digit == b'0'))
        })
    }

    #[inline]
    pub fn real<T: FastFloat + Into<f64> + Copy>(self, field: &[u8]) -> Result<T> {
        let parsed = self.standard(field).and_then(|text| fast_float2::parse::<T, _>(text).ok());
        match parsed.filter(|&value| !value.into().is_nan()) {
            Some(value) if value.into().is_infinite() && field.iter().any(u8::is_ascii_digit) => {
                Err(Error::data(format!("`{}` is too large", shown(field))))
            }
            Some(value) => Ok(value),
            None => Err(self.refusal(field, "a number")),
        }
    }

    pub fn exact(self, field: &[u8]) -> Option<Exact> {
        Exact::parse(&self.standard(field)?)
    }

    /// Says that the field is not `what` it should be.
    pub fn refusal(self, field: &[u8], what: &str) -> Error {
        if field.is_empty() {
            return Error::data(format!("the field is empty, but must be {what}"));
        }
        let error = Error::data(format!("`{}` is not {what}", shown(field)));
        if !self.reads(field) && Self::any_reads(field) { error.with_help(mark_help()) } else { error }
    }
}

/// No-break spaces, which can only be grouping thousands.
const GROUPING_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

fn mark_help() -> Message {
    message!("say which mark is the decimal one: {} or {}", Decimal = "point", Decimal = "comma")
}
