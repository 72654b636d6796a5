//! The type of a column that has none declared.

use super::cells::Kind;
use super::numbers::{NumberStyle, plain_integer};
use crate::storage::Type;

/// The narrowest type that holds the fields seen so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::formats) enum Guess {
    Nothing,
    Long,
    Double,
    String,
}

impl Guess {
    pub fn of(field: &[u8], numbers: NumberStyle) -> Self {
        match field {
            [] => Self::Nothing,
            _ if plain_integer(field).is_some() => Self::Long,
            _ if is_code(field) => Self::String,
            _ if numbers.reads(field) || NumberStyle::any_reads(field) => Self::Double,
            _ => Self::String,
        }
    }

    /// The kind that fails to parse any field that would need a wider type.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Nothing => None,
            Self::Long => Some(Kind::Plain),
            Self::Double => Some(Kind::Measure),
            Self::String => Some(Kind::Typed(Type::String)),
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Long => Type::Long,
            Self::Double => Type::Double,
            Self::Nothing | Self::String => Type::String,
        }
    }
}

/// Digits that are no plain integer, and that a number would not give back: `007`, or a phone number.
pub(super) fn is_code(field: &[u8]) -> bool {
    const DIGITS_OF_A_PHONE_NUMBER: usize = 7;
    let (is_signed, digits) = match field {
        [b'+' | b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    digits.iter().all(u8::is_ascii_digit)
        && plain_integer(field).is_none()
        && (!is_signed || matches!(digits, [b'0', _, ..]) || digits.len() >= DIGITS_OF_A_PHONE_NUMBER)
}
