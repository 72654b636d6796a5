//! From fields to typed columns.

use fast_float2::FastFloat;

use super::guess::is_code;
use super::numbers::{NumberStyle, plain_integer};
use super::{ids, scan};
use crate::error::{Error, Result};
use crate::formats::DecimalMark;
use crate::formats::messages::{no_nulls, shown};
use crate::storage::{Column, StringsBuilder, Type, Value};

/// What a column of a file holds.
#[derive(Clone, PartialEq)]
pub(in crate::formats) enum Kind {
    /// Labels: `long` if all are plainly spelled integers, and `String` otherwise.
    Id,
    /// The same, where the first rows have only integers. Outside quotes, `NA` is then a missing value,
    /// and with `floats`, `2.0` is 2.
    IntegerId {
        floats: bool,
    },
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
    Typed(Type),
}

impl Kind {
    pub fn all_typed(types: &[Type]) -> Vec<Self> {
        types.iter().cloned().map(Self::Typed).collect()
    }

    /// Whether `""` is a value of this kind. Outside quotes, an empty field never is.
    pub fn may_be_empty(&self) -> bool {
        matches!(self, Self::Typed(Type::String | Type::Bytes))
    }

    /// The refusal of a field that has no value.
    pub fn missing(&self) -> Error {
        if !self.may_be_empty() {
            return NumberStyle::PLAIN.refusal(b"", &self.described());
        }
        no_nulls("the field is empty")
            .with_help("drop such rows, fill them in, or write `\"\"` where the value is empty text")
    }

    /// What a field must be, for a message.
    fn described(&self) -> String {
        match self {
            Self::Id | Self::IntegerId { .. } => "a vertex".into(),
            Self::Index(greatest) => format!("a vertex from 1 to {greatest}"),
            Self::Weight | Self::Plain | Self::Measure => "a plain number".into(),
            Self::OptionalText => "text".into(),
            Self::Typed(Type::Int) => "an int (a whole number of 32 bits)".into(),
            Self::Typed(Type::Long) => "a long (a whole number of 64 bits)".into(),
            Self::Typed(ty) => format!("of type {ty}"),
        }
    }
}

/// A column that is being read.
pub(in crate::formats) struct Cells {
    kind: Kind,
    items: Items,
    /// The integers that the kind allows.
    range: (i64, i64),
    /// For [`Kind::IntegerId`], its `floats`. The `kind` is then [`Kind::Id`].
    integer_ids: Option<bool>,
}

/// Ids and weights start as `Long`, and change at the first field that is no integer.
#[repr(u8)]
enum Items {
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

    /// The column of one row that a field makes.
    pub fn single(kind: &Kind, field: &str) -> Result<Column> {
        let mut cells = Self::new(kind);
        cells.push(field.as_bytes(), NumberStyle::PLAIN).map(|()| cells.finish())
    }

    /// With room for `rows`, and for `bytes` if they are text.
    pub(super) fn with_room(kind: &Kind, rows: usize, bytes: usize) -> Self {
        let items = match kind {
            Kind::Id
            | Kind::IntegerId { .. }
            | Kind::Index(_)
            | Kind::Weight
            | Kind::Plain
            | Kind::Typed(Type::Int | Type::Long) => Items::Long(Vec::with_capacity(rows)),
            Kind::Typed(Type::Float) => Items::Float(Vec::with_capacity(rows)),
            Kind::Measure | Kind::Typed(Type::Double) => Items::Double(Vec::with_capacity(rows)),
            Kind::OptionalText | Kind::Typed(Type::String) => {
                Items::Text(StringsBuilder::with_capacity(rows, bytes))
            }
            Kind::Typed(ty) => Items::Other(Vec::with_capacity(rows), ty.clone()),
        };
        let range = match kind {
            Kind::Index(greatest) => (1, *greatest),
            Kind::Typed(Type::Int) => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        match *kind {
            Kind::IntegerId { floats } => Self { kind: Kind::Id, items, range, integer_ids: Some(floats) },
            _ => Self { kind: kind.clone(), items, range, integer_ids: None },
        }
    }

    /// Adds the number at `at` and tells where it stops, if it is simply spelled and the text or one of
    /// `ends` comes next. Whatever this adds, [`push`](Self::push) would too.
    #[inline(always)]
    pub fn push_number(
        &mut self,
        text: &[u8],
        at: usize,
        numbers: NumberStyle,
        ends: &[bool; 256],
    ) -> Option<usize> {
        match &mut self.items {
            Items::Long(items) => {
                let (item, end) = scan::integer(text, at)?;
                if item < self.range.0
                    || item > self.range.1
                    || end < text.len() && !ends[usize::from(text[end])]
                {
                    return None;
                }
                items.push(item);
                Some(end)
            }
            Items::Text(_) => None,
            _ => self.push_real(text, at, numbers, ends),
        }
    }

    fn push_real(
        &mut self,
        text: &[u8],
        at: usize,
        numbers: NumberStyle,
        ends: &[bool; 256],
    ) -> Option<usize> {
        let is_field = |end: usize| {
            text.get(end).is_none_or(|&byte| ends[usize::from(byte)])
                && !(matches!(self.kind, Kind::Measure) && is_code(&text[at..end]))
        };
        match &mut self.items {
            _ if numbers.mark != DecimalMark::Point => None,
            Items::Float(items) => push_finite(items, text, at, is_field),
            Items::Double(items) => push_finite(items, text, at, is_field),
            _ => None,
        }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        let may_be_text = matches!(self.kind, Kind::Id | Kind::OptionalText | Kind::Typed(Type::String));
        self.push_utf8(if may_be_text { utf8(field)? } else { field }, numbers)
    }

    /// The same, for a field that is known to be UTF-8.
    #[inline(always)]
    pub(super) fn push_utf8(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        match &mut self.items {
            Items::Text(texts) if !field.is_empty() => texts.push(field),
            _ => return self.parse(field, numbers),
        }
        Ok(())
    }

    /// Adds an id to a column of [`Kind::Id`], exactly as it is spelled.
    #[inline]
    pub fn push_id(&mut self, id: &[u8]) -> Result<()> {
        match &mut self.items {
            Items::Long(items) if let Some(integer) = plain_integer(id) => items.push(integer),
            _ => self.push_utf8(checked_id(id)?, NumberStyle::PLAIN)?,
        }
        Ok(())
    }

    /// Whether quotes matter, so that a field without them must go to [`push_bare`](Self::push_bare).
    #[inline(always)]
    pub(super) fn minds_quotes(&self) -> bool {
        self.integer_ids.is_some()
    }

    /// Adds a field that was not in quotes.
    pub fn push_bare(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        match self.integer_ids.map_or(Ok(None), |floats| ids::respelled(field, floats))? {
            Some(id) => self.push(itoa::Buffer::new().format(id).as_bytes(), numbers),
            None => self.push(field, numbers),
        }
    }

    /// Adds a stand-in for a missing value, in a column that will not be used.
    pub fn push_blank(&mut self) {
        match &mut self.items {
            Items::Long(items) => items.push(0),
            Items::Float(items) => items.push(0.0),
            Items::Double(items) => items.push(0.0),
            Items::Text(texts) => texts.push(""),
            Items::Other(values, ty) => values.push(Value::blank(ty)),
        }
    }

    fn parse(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        let refusal = || numbers.refusal(field, &self.kind.described());
        match (&mut self.items, &self.kind) {
            (Items::Long(items), kind) => {
                let item = if matches!(kind, Kind::Id | Kind::Plain) {
                    plain_integer(field)
                } else {
                    numbers.whole(field)
                };
                if let Some(item) = item.filter(|item| (self.range.0..=self.range.1).contains(item)) {
                    items.push(item);
                    return Ok(());
                }
                self.items = match kind {
                    Kind::Id => {
                        let mut names = StringsBuilder::with_capacity(items.capacity(), 0);
                        items.iter().for_each(|&id| names.push(itoa::Buffer::new().format(id)));
                        Items::Text(names)
                    }
                    Kind::Weight => Items::Double(items.iter().map(|&weight| weight as f64).collect()),
                    _ => return Err(refusal()),
                };
                return self.parse(field, numbers);
            }
            (Items::Text(_), Kind::Id) if field.is_empty() => return Err(refusal()),
            (Items::Text(texts), _) => texts.push(field),
            (Items::Double(_), Kind::Measure) if is_code(field) => return Err(refusal()),
            (Items::Double(items), _) => items.push(numbers.real(field)?),
            (Items::Float(items), _) => items.push(numbers.real(field)?),
            (Items::Other(values, ty), _) => {
                values.push(str::from_utf8(field).ok().and_then(|text| ty.parse(text)).ok_or_else(refusal)?);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Column {
        match self.items {
            Items::Long(items) if self.kind == Kind::Typed(Type::Int) => {
                Column::Int(items.iter().map(|&item| item as i32).collect())
            }
            Items::Long(items) => Column::Long(items.into()),
            Items::Float(items) => Column::Float(items.into()),
            Items::Double(items) => Column::Double(items.into()),
            Items::Text(texts) => Column::String(texts.finish()),
            Items::Other(values, ty) => Column::from_values(&ty, values.iter()),
        }
    }
}

/// Adds the finite number at `at`, if it `is_field` up to its end, and tells where that is.
#[inline]
fn push_finite<T: FastFloat + Into<f64>>(
    items: &mut Vec<T>,
    text: &[u8],
    at: usize,
    is_field: impl Fn(usize) -> bool,
) -> Option<usize> {
    let (item, len) = fast_float2::parse_partial::<T, _>(&text[at..]).ok()?;
    if !item.into().is_finite() || !is_field(at + len) {
        return None;
    }
    items.push(item);
    Some(at + len)
}

#[inline]
pub(in crate::formats) fn checked_id(id: &[u8]) -> Result<&[u8]> {
    if id.is_empty() { Err(Error::data("a vertex's id is missing or empty")) } else { utf8(id) }
}

#[inline]
pub(in crate::formats) fn utf8(field: &[u8]) -> Result<&[u8]> {
    if field.is_ascii() { Ok(field) } else { as_text(field).map(str::as_bytes) }
}

pub(in crate::formats) fn as_text(field: &[u8]) -> Result<&str> {
    str::from_utf8(field).map_err(|_| {
        Error::data(format!("`{}` is not UTF-8 text", shown(field))).with_help("save the file as UTF-8")
    })
}
