//! From fields to typed columns.

use fast_float2::FastFloat;

use super::guess::is_code;
use super::numbers::{Spelling, plain_integer, shown};
use super::scan;
use super::values::parse_value;
use crate::error::{Error, Result};
use crate::formats::DecimalMark;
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
    /// A `long` in the one spelling that writing it gives back.
    Plain,
    /// A `double` that is not spelled like a code, such as `007`.
    Measure,
    Typed(Type),
}

/// A column that is being read.
pub(in crate::formats) enum Cells {
    Ids(Vec<i64>),
    Names(StringsBuilder),
    Indices(Vec<i64>, i64),
    WholeWeights(Vec<i64>),
    Plain(Vec<i64>),
    Measures(Vec<f64>),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text(StringsBuilder),
    Other(Vec<Value>, Type),
}

impl Cells {
    pub fn new(kind: &Kind) -> Self {
        Self::with_room(kind, 0, 0)
    }

    /// With room for `rows`, and for `bytes` if they are text.
    pub(super) fn with_room(kind: &Kind, rows: usize, bytes: usize) -> Self {
        match kind {
            Kind::Id => Self::Ids(Vec::with_capacity(rows)),
            Kind::Index(greatest) => Self::Indices(Vec::with_capacity(rows), *greatest),
            Kind::Weight => Self::WholeWeights(Vec::with_capacity(rows)),
            Kind::Plain => Self::Plain(Vec::with_capacity(rows)),
            Kind::Measure => Self::Measures(Vec::with_capacity(rows)),
            Kind::Typed(Type::Int) => Self::Int(Vec::with_capacity(rows)),
            Kind::Typed(Type::Long) => Self::Long(Vec::with_capacity(rows)),
            Kind::Typed(Type::Float) => Self::Float(Vec::with_capacity(rows)),
            Kind::Typed(Type::Double) => Self::Double(Vec::with_capacity(rows)),
            Kind::Typed(Type::String) => Self::Text(StringsBuilder::with_capacity(rows, bytes)),
            Kind::Typed(ty) => Self::Other(Vec::with_capacity(rows), ty.clone()),
        }
    }

    /// Adds the number at `at` and tells where it stops, if it is simply spelled and `ends` its field there.
    /// Whatever this adds, [`push`](Self::push) would too.
    #[inline(always)]
    pub(super) fn push_number(
        &mut self,
        text: &[u8],
        at: usize,
        spelling: Spelling,
        ends: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        fn add<T>(
            items: &mut Vec<T>,
            (item, end): (T, usize),
            ends: impl Fn(usize) -> bool,
        ) -> Option<usize> {
            ends(end).then(|| items.push(item)).map(|()| end)
        }
        match self {
            Self::Ids(items) | Self::WholeWeights(items) | Self::Plain(items) | Self::Long(items) => {
                add(items, scan::integer(text, at)?, ends)
            }
            Self::Indices(items, greatest) => add(
                items,
                scan::integer(text, at).filter(|(index, _)| (1..=*greatest).contains(index))?,
                ends,
            ),
            Self::Int(items) => {
                let (item, end) = scan::integer(text, at)?;
                add(items, (item.try_into().ok()?, end), ends)
            }
            Self::Float(items) => add(items, real(text, at, spelling)?, ends),
            Self::Double(items) => add(items, real(text, at, spelling)?, ends),
            Self::Measures(items) => {
                add(items, real(text, at, spelling).filter(|&(_, end)| !is_code(&text[at..end]))?, ends)
            }
            Self::Names(_) | Self::Text(_) | Self::Other(..) => None,
        }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8], spelling: Spelling) -> Result<()> {
        let may_be_text = matches!(self, Self::Ids(_) | Self::Names(_) | Self::Text(_));
        self.push_utf8(if may_be_text { utf8(field)? } else { field }, spelling)
    }

    /// The same, for a field that is known to be UTF-8.
    #[inline(always)]
    pub(super) fn push_utf8(&mut self, field: &[u8], spelling: Spelling) -> Result<()> {
        match self {
            Self::Names(_) if field.is_empty() => return Err(spelling.refusal(field, "a vertex")),
            Self::Names(texts) | Self::Text(texts) => texts.push(field),
            _ => return self.parse(field, spelling),
        }
        Ok(())
    }

    fn parse(&mut self, field: &[u8], spelling: Spelling) -> Result<()> {
        match self {
            Self::Ids(ids) => match plain_integer(field) {
                Some(id) => ids.push(id),
                None => {
                    let mut names = StringsBuilder::default();
                    ids.iter().for_each(|&id| names.push(itoa::Buffer::new().format(id)));
                    *self = Self::Names(names);
                    return self.parse(field, spelling);
                }
            },
            Self::Names(_) | Self::Text(_) => return self.push_utf8(field, spelling),
            Self::Plain(items) => {
                items.push(plain_integer(field).ok_or_else(|| spelling.refusal(field, "a plain integer"))?);
            }
            Self::Measures(_) if is_code(field) => return Err(spelling.refusal(field, "a plain number")),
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
                    return self.parse(field, spelling);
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
            Self::Double(items) | Self::Measures(items) => items.push(spelling.real(field)?),
            Self::Other(values, ty) => {
                let value = str::from_utf8(field).ok().and_then(|text| parse_value(text, ty));
                values.push(value.ok_or_else(|| spelling.refusal(field, &format!("of type {ty}")))?);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        match self {
            Self::Ids(items)
            | Self::Indices(items, _)
            | Self::WholeWeights(items)
            | Self::Plain(items)
            | Self::Long(items) => Column::Long(items.into()),
            Self::Names(texts) | Self::Text(texts) => Column::String(texts.finish()),
            Self::Int(items) => Column::Int(items.into()),
            Self::Float(items) => Column::Float(items.into()),
            Self::Double(items) | Self::Measures(items) => Column::Double(items.into()),
            Self::Other(values, ty) => Column::from_values(&ty, values.iter()),
        }
    }
}

/// The finite number at `at`, and where it ends.
#[inline]
fn real<T: FastFloat + Into<f64>>(text: &[u8], at: usize, spelling: Spelling) -> Option<(T, usize)> {
    let (value, len) = fast_float2::parse_partial::<T, _>(&text[at..]).ok()?;
    (spelling.mark == DecimalMark::Point && value.into().is_finite()).then_some((value, at + len))
}

#[inline]
pub(in crate::formats) fn utf8(field: &[u8]) -> Result<&[u8]> {
    if field.is_ascii() || str::from_utf8(field).is_ok() {
        return Ok(field);
    }
    Err(Error::data(format!("`{}` is not UTF-8 text", shown(field))).with_help("save the file as UTF-8"))
}
