//! From fields to typed columns.

use super::numbers::{Spelling, plain_integer, shown};
use crate::error::{Error, Result};
use crate::storage::{Column, StringsBuilder, Type, Value};

/// What a column of a file holds.
#[derive(Clone, PartialEq)]
pub(in crate::formats) enum Kind {
    /// Labels: `long` if all are plainly spelled integers, and `String` otherwise.
    Id,
    /// Vertex numbers from 1 to this.
    Index(i64),
    /// Numbers: `long` if all are integers, and `double` otherwise.
    Weight,
    Typed(Type),
}

/// A column that is being read.
pub(in crate::formats) enum Cells {
    Ids(Vec<i64>),
    Names(StringsBuilder),
    Indices(Vec<i64>, i64),
    WholeWeights(Vec<i64>),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text(StringsBuilder),
    Other(Vec<Value>, Type),
}

impl Cells {
    pub fn new(kind: &Kind) -> Self {
        match kind {
            Kind::Id => Self::Ids(Vec::new()),
            Kind::Index(greatest) => Self::Indices(Vec::new(), *greatest),
            Kind::Weight => Self::WholeWeights(Vec::new()),
            Kind::Typed(Type::Int) => Self::Int(Vec::new()),
            Kind::Typed(Type::Long) => Self::Long(Vec::new()),
            Kind::Typed(Type::Float) => Self::Float(Vec::new()),
            Kind::Typed(Type::Double) => Self::Double(Vec::new()),
            Kind::Typed(Type::String) => Self::Text(StringsBuilder::default()),
            Kind::Typed(ty) => Self::Other(Vec::new(), ty.clone()),
        }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8], spelling: Spelling) -> Result<()> {
        match self {
            Self::Ids(ids) => match plain_integer(field) {
                Some(id) => ids.push(id),
                None => {
                    let mut names = StringsBuilder::default();
                    ids.iter().for_each(|&id| names.push(itoa::Buffer::new().format(id)));
                    *self = Self::Names(names);
                    return self.push(field, spelling);
                }
            },
            Self::Names(_) if field.is_empty() => return Err(spelling.refusal(field, "a vertex")),
            Self::Names(texts) | Self::Text(texts) => texts.push(utf8(field)?),
            Self::Indices(indices, greatest) => {
                let index = spelling.whole(field).filter(|index| (1..=*greatest).contains(index));
                indices.push(
                    index
                        .ok_or_else(|| spelling.refusal(field, &format!("a vertex from 1 to {greatest}")))?,
                );
            }
            Self::WholeWeights(weights) => match spelling.whole(field) {
                Some(weight) => weights.push(weight),
                None => {
                    *self = Self::Double(weights.iter().map(|&weight| weight as f64).collect());
                    return self.push(field, spelling);
                }
            },
            Self::Int(items) => {
                let item = spelling.whole(field).and_then(|item| item.try_into().ok());
                items
                    .push(item.ok_or_else(|| spelling.refusal(field, "an int (a whole number of 32 bits)"))?);
            }
            Self::Long(items) => {
                let item = spelling.whole(field);
                items
                    .push(item.ok_or_else(|| spelling.refusal(field, "a long (a whole number of 64 bits)"))?);
            }
            Self::Float(items) => items.push(spelling.real(field)?),
            Self::Double(items) => items.push(spelling.real(field)?),
            Self::Other(values, ty) => {
                let value = str::from_utf8(field).ok().and_then(|text| parse_value(text, ty));
                values.push(value.ok_or_else(|| spelling.refusal(field, &format!("of type {ty}")))?);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        match self {
            Self::Ids(items) | Self::Indices(items, _) | Self::WholeWeights(items) | Self::Long(items) => {
                Column::Long(items.into())
            }
            Self::Names(texts) | Self::Text(texts) => Column::String(texts.finish()),
            Self::Int(items) => Column::Int(items.into()),
            Self::Float(items) => Column::Float(items.into()),
            Self::Double(items) => Column::Double(items.into()),
            Self::Other(values, ty) => Column::from_values(&ty, values.iter()),
        }
    }
}

#[inline]
pub(in crate::formats) fn utf8(field: &[u8]) -> Result<&[u8]> {
    if field.is_ascii() || str::from_utf8(field).is_ok() {
        return Ok(field);
    }
    Err(Error::data(format!("`{}` is not UTF-8 text", shown(field))).with_help("save the file as UTF-8"))
}

/// Reads back what `Display` writes: lists are JSON arrays, and bytes are hexadecimal.
fn parse_value(text: &str, ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::Bool => Value::Bool(match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => true,
            "false" | "no" | "0" => false,
            _ => return None,
        }),
        Type::Int => Value::Int(text.parse().ok()?),
        Type::Long => Value::Long(text.parse().ok()?),
        Type::Float => Value::Float(text.parse().ok().filter(|item: &f32| !item.is_nan())?),
        Type::Double => Value::Double(text.parse().ok().filter(|item: &f64| !item.is_nan())?),
        Type::String => serde_json::from_str::<String>(text).ok()?.into(),
        Type::Bytes => {
            let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
            Value::Bytes((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?)
        }
        Type::List(item) => {
            let items =
                list_items(text.strip_prefix('[')?.strip_suffix(']')?).map(|text| parse_value(text, item));
            Value::List((**item).clone(), items.collect::<Option<_>>()?)
        }
    })
}

/// Splits at the commas that are outside strings and inner lists. Numbers keep their digits.
fn list_items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut in_string, mut escaped) = (0i64, false, false);
    let splits = move |letter: char| {
        match letter {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            '[' if !in_string => depth += 1,
            ']' if !in_string => depth -= 1,
            _ => (),
        }
        letter == ',' && depth == 0 && !in_string
    };
    text.trim().split_terminator(splits).map(str::trim)
}

/// The narrowest type that holds the fields seen so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::formats) enum Guess {
    Nothing,
    Long,
    Double,
    String,
}

impl Guess {
    pub(super) fn of(field: &[u8], spelling: Spelling) -> Self {
        match field {
            [] => Self::Nothing,
            _ if plain_integer(field).is_some() => Self::Long,
            _ if is_code(field) => Self::String,
            _ if spelling.reads(field) || Spelling::any_reads(field) => Self::Double,
            _ => Self::String,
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
fn is_code(field: &[u8]) -> bool {
    const DIGITS_OF_A_PHONE_NUMBER: usize = 7;
    let (is_signed, digits) = match field {
        [b'+' | b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    digits.iter().all(u8::is_ascii_digit)
        && (!is_signed || matches!(digits, [b'0', _, ..]) || digits.len() >= DIGITS_OF_A_PHONE_NUMBER)
}
