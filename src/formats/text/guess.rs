//! The type of a column that has none declared.

use super::kind::Kind;
use super::numbers::{NumberStyle, plain_integer};
use crate::storage::Type;

/// The narrowest type that holds the fields seen so far.
#[derive(Clone, Copy, Default)]
pub(in crate::formats) struct Guess {
    width: Width,
    has_gaps: bool,
    /// Whether a field is `""`, which is a value only as text.
    has_empty_text: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    #[default]
    Nothing,
    Long,
    Double,
    String,
}

impl Guess {
    #[cfg(feature = "parquet")]
    pub fn of(field: &[u8], numbers: NumberStyle) -> Self {
        let mut guess = Self::default();
        guess.add(field, true, numbers);
        guess
    }

    pub fn add(&mut self, field: &[u8], is_quoted: bool, numbers: NumberStyle) {
        match field {
            [] if is_quoted => self.has_empty_text = true,
            [] => self.has_gaps = true,
            _ if self.width == Width::String => (),
            _ if plain_integer(field).is_some() => self.width = self.width.max(Width::Long),
            _ if !is_code(field) && (numbers.reads(field) || NumberStyle::any_reads(field)) => {
                self.width = Width::Double
            }
            _ => self.width = Width::String,
        }
    }

    /// For the fields of both.
    pub fn and(self, other: Self) -> Self {
        Self {
            width: self.width.max(other.width),
            has_gaps: self.has_gaps || other.has_gaps,
            has_empty_text: self.has_empty_text || other.has_empty_text,
        }
    }

    /// The kind that fails to parse any field that would need a wider type.
    pub fn strict_kind(self) -> Option<Kind> {
        match self.width {
            Width::Nothing => None,
            Width::Long => Some(self.gapped(Kind::Plain)),
            Width::Double => Some(self.gapped(Kind::Measure)),
            Width::String => Some(self.kind()),
        }
    }

    pub fn kind(self) -> Kind {
        self.gapped(Kind::Typed(self.ty().required().clone()))
    }

    pub fn ty(self) -> Type {
        let ty = match self.width {
            Width::Long => Type::Long,
            Width::Double => Type::Double,
            Width::Nothing | Width::String => Type::String,
        };
        if self.has_gaps || self.has_empty_text && ty != Type::String { ty.optional() } else { ty }
    }

    fn gapped(self, kind: Kind) -> Kind {
        if self.ty().is_optional() { Kind::Gapped(kind.into()) } else { kind }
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
