//! What the fields of a column must be.

use super::numbers::NumberStyle;
use crate::error::Error;
use crate::formats::messages::{OPTIONAL_HELP, missing};
use crate::storage::Type;

/// What a column of a file holds.
#[derive(Clone, PartialEq)]
pub(in crate::formats) enum Kind {
    /// Labels: `long` if all are plainly spelled integers, and `String` otherwise.
    Id,
    /// The same, where the first rows have only integers. Outside quotes, `NA` is then a missing value,
    /// and with `floats`, `2.0` is 2.
    IntegerId { floats: bool },
    /// Vertex numbers from 1 to this.
    Index(i64),
    /// Numbers: `long` if all are integers, and `double` otherwise.
    Weight,
    /// A `long` in its canonical spelling: `7`, but not `007` or `+7`.
    Plain,
    /// A `double` that is not spelled like a code, such as `007`.
    Measure,
    /// Text that may be left out, and is then empty.
    OptionalText,
    /// The same for any bytes, in a field that a row may also end before.
    Verbatim,
    /// In an optional type, an empty field is null, and so is a mark such as `NA`.
    Typed(Type),
    /// Values of this kind, or empty fields, which are null.
    Gapped(Box<Kind>),
}

impl Kind {
    pub fn all_typed(types: &[Type]) -> Vec<Self> {
        types.iter().cloned().map(Self::Typed).collect()
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Gapped(_) | Self::Typed(Type::Optional(_)))
    }

    /// Whether `""` is a value of this kind. Outside quotes, an empty field never is.
    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Typed(ty) => matches!(ty.required(), Type::String | Type::Bytes),
            Self::Gapped(kind) => kind.may_be_empty(),
            _ => false,
        }
    }

    /// The refusal of a field that has no value.
    pub fn missing(&self) -> Error {
        match self {
            _ if self.may_be_empty() => missing("the field is empty")
                .with_help(format!("{OPTIONAL_HELP}; write `\"\"` where the value is empty text")),
            Self::Typed(_) => missing("the field is empty"),
            _ => NumberStyle::PLAIN.refusal(b"", &self.described()),
        }
    }

    /// What a field must be, for a message.
    pub(super) fn described(&self) -> String {
        match self {
            Self::Id | Self::IntegerId { .. } => "a vertex".into(),
            Self::Index(greatest) => format!("a vertex from 1 to {greatest}"),
            Self::Weight | Self::Plain | Self::Measure => "a plain number".into(),
            Self::OptionalText | Self::Verbatim => "text".into(),
            Self::Typed(Type::Int) => "an int (a whole number of 32 bits)".into(),
            Self::Typed(Type::Long) => "a long (a whole number of 64 bits)".into(),
            Self::Typed(ty) => format!("of type {ty}"),
            Self::Gapped(kind) => kind.described(),
        }
    }
}
