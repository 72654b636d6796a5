//! From fields to typed columns.

use fast_float2::FastFloat;

use super::guess::is_code;
use super::kind::Kind;
use super::numbers::{NumberStyle, plain_integer};
use super::settle::{Findings, Part};
use super::times::Times;
use super::{durations, ids, scan};
use crate::error::{Error, Result};
use crate::formats::DecimalMark;
use crate::formats::decimals::{Decimals, Exact};
use crate::formats::messages::{missing, shown};
use crate::storage::{Column, StringsBuilder, Type, Value};

/// A column that is being read.
pub(in crate::formats) struct Cells {
    /// That of the values, apart from any nulls.
    kind: Kind,
    items: Items,
    /// In an optional column, the rows that have no item.
    nulls: Option<Vec<usize>>,
    /// Whether `NA` and the like stand for a null. In text they only may, so their positions are kept.
    marks: Option<Vec<usize>>,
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
    Bool(Vec<bool>),
    Decimal(Decimals),
    Times(Box<Times>),
    Duration(Vec<i64>),
    Other(Vec<Value>, Type),
}

impl Items {
    fn len(&self) -> usize {
        match self {
            Self::Long(items) | Self::Duration(items) => items.len(),
            Self::Float(items) => items.len(),
            Self::Double(items) => items.len(),
            Self::Text(texts) => texts.len(),
            Self::Bool(items) => items.len(),
            Self::Decimal(numbers) => numbers.units.len(),
            Self::Times(times) => times.counts.len(),
            Self::Other(values, _) => values.len(),
        }
    }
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
            Kind::Gapped(kind) => {
                return Self { nulls: Some(Vec::new()), ..Self::with_room(kind, rows, bytes) };
            }
            Kind::Typed(Type::Optional(ty)) => {
                let kind = Kind::Gapped(Kind::Typed(Type::clone(ty)).into());
                return Self { marks: Some(Vec::new()), ..Self::with_room(&kind, rows, bytes) };
            }
            Kind::Id
            | Kind::IntegerId { .. }
            | Kind::Index(_)
            | Kind::Weight
            | Kind::Plain
            | Kind::Typed(Type::Int | Type::Long) => Items::Long(Vec::with_capacity(rows)),
            Kind::Typed(Type::Float) => Items::Float(Vec::with_capacity(rows)),
            Kind::Measure | Kind::Typed(Type::Double) => Items::Double(Vec::with_capacity(rows)),
            Kind::OptionalText | Kind::Verbatim | Kind::Typed(Type::String) => {
                Items::Text(StringsBuilder::with_capacity(rows, bytes))
            }
            Kind::Typed(Type::Bool) => Items::Bool(Vec::with_capacity(rows)),
            &Kind::Typed(Type::Decimal(scale)) => Items::Decimal(Decimals::with_capacity(rows, scale)),
            Kind::Typed(ty @ (Type::Date | Type::Timestamp(_))) => {
                Items::Times(Times::with_capacity(rows, ty).into())
            }
            Kind::Typed(Type::Duration) => Items::Duration(Vec::with_capacity(rows)),
            Kind::Typed(ty) => Items::Other(Vec::with_capacity(rows), ty.clone()),
        };
        let range = match kind {
            Kind::Index(greatest) => (1, *greatest),
            Kind::Typed(Type::Int) => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        let (kind, integer_ids) = match *kind {
            Kind::IntegerId { floats } => (Kind::Id, Some(floats)),
            _ => (kind.clone(), None),
        };
        Self { kind, items, nulls: None, marks: None, range, integer_ids }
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
            Items::Decimal(all) => {
                let (units, places, end) = scan::decimal(text, at).filter(|&(.., end)| is_field(end))?;
                all.push(Exact { unscaled: units.into(), scale: places as i32 }).ok().map(|()| end)
            }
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
        self.integer_ids.is_some() || self.marks.is_some()
    }

    /// Adds a field that was not in quotes.
    pub fn push_bare(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        if let (Some(marks), Items::Text(texts)) = (&mut self.marks, &self.items)
            && ids::is_missing_word(field)
        {
            marks.push(texts.len());
        }
        match self.integer_ids.map_or(Ok(None), |floats| ids::respelled(field, floats))? {
            Some(id) => self.push(itoa::Buffer::new().format(id).as_bytes(), numbers),
            None => self.push(field, numbers),
        }
    }

    #[inline]
    pub fn is_optional(&self) -> bool {
        self.nulls.is_some()
    }

    /// For a column that [is optional](Self::is_optional).
    #[inline]
    pub fn push_null(&mut self) {
        let row = self.rows();
        self.nulls.iter_mut().for_each(|nulls| nulls.push(row));
    }

    /// Adds an empty field that was not in quotes, if the kind has a value for that.
    #[inline]
    pub fn push_gap(&mut self) -> bool {
        match self.kind {
            _ if self.is_optional() => self.push_null(),
            Kind::OptionalText | Kind::Verbatim => self.push_blank(),
            _ => return false,
        }
        true
    }

    fn rows(&self) -> usize {
        self.items.len() + self.nulls.as_ref().map_or(0, Vec::len)
    }

    /// Adds a stand-in for a missing value, in a column that will not be used.
    pub fn push_blank(&mut self) {
        match &mut self.items {
            Items::Long(items) | Items::Duration(items) => items.push(0),
            Items::Bool(items) => items.push(false),
            Items::Decimal(numbers) => numbers.units.push(0),
            Items::Times(times) => times.counts.push(0),
            Items::Float(items) => items.push(0.0),
            Items::Double(items) => items.push(0.0),
            Items::Text(texts) => texts.push(""),
            Items::Other(values, ty) => values.push(Value::blank(ty)),
        }
    }

    #[inline]
    fn parse(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
        let is_gap = |has_marks: bool| field.is_empty() || has_marks && ids::is_missing_mark(field);
        if self.is_optional() && !self.kind.may_be_empty() && is_gap(self.marks.is_some()) {
            self.push_null();
            return Ok(());
        }
        self.parse_value(field, numbers).map_err(|error| match self.kind {
            Kind::Typed(_) if field.is_empty() => self.kind.missing(),
            Kind::Typed(_) if is_gap(true) => {
                missing(format_args!("`{}` stands for a missing value", shown(field)))
            }
            _ => error,
        })
    }

    fn parse_value(&mut self, field: &[u8], numbers: NumberStyle) -> Result<()> {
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
                return self.parse_value(field, numbers);
            }
            (Items::Text(_), Kind::Id) if field.is_empty() => return Err(refusal()),
            (Items::Text(texts), _) => texts.push(field),
            (Items::Double(_), Kind::Measure) if is_code(field) => return Err(refusal()),
            (Items::Double(items), _) => items.push(numbers.real(field)?),
            (Items::Float(items), _) => items.push(numbers.real(field)?),
            (Items::Bool(items), _) => items.push(truth(field).ok_or_else(refusal)?),
            (Items::Decimal(all), _) => all.push(numbers.exact(field).ok_or_else(refusal)?)?,
            (Items::Times(times), _) => {
                times.push(field, times.counts.len() + self.nulls.as_ref().map_or(0, Vec::len))?;
            }
            (Items::Duration(items), _) => {
                let refusal =
                    || refusal().with_help("write it like 01:30:00, `2 days 01:30:00`, `1h 30m` or PT1H30M");
                items.push(durations::parse(field).ok_or_else(refusal)?);
            }
            (Items::Other(values, ty), _) => {
                values.push(str::from_utf8(field).ok().and_then(|text| ty.parse(text)).ok_or_else(refusal)?);
            }
        }
        Ok(())
    }

    /// For a kind that needs no [`Settlement`](super::Settlement): any but times, bare decimals and optional text.
    pub fn finish(self) -> Column {
        self.into_part().0
    }

    pub fn into_part(self) -> Part {
        let (rows, values) = (self.rows(), self.items.len());
        let marks = self.marks.unwrap_or_default();
        let mut findings = Findings { values, has_nulls: values < rows, marks, ..Findings::default() };
        let integers = |items: Vec<i64>| match self.kind {
            Kind::Typed(Type::Int | Type::Date) => {
                Column::Int(items.iter().map(|&item| item as i32).collect())
            }
            _ => Column::Long(items.into()),
        };
        let column = match self.items {
            Items::Long(items) | Items::Duration(items) => integers(items),
            Items::Float(items) => Column::Float(items.into()),
            Items::Double(items) => Column::Double(items.into()),
            Items::Text(texts) => Column::String(texts.finish()),
            Items::Bool(items) => Column::Bool(items.into()),
            Items::Decimal(numbers) => {
                findings.scale = numbers.scale;
                integers(numbers.units)
            }
            Items::Times(times) => {
                findings.times = Some(times.evidence);
                integers(times.counts)
            }
            Items::Other(values, ty) => Column::from_values(&ty, values.iter()),
        };
        let Some(nulls) = self.nulls else { return Part(column, findings) };
        let mut present = vec![true; rows];
        nulls.into_iter().for_each(|row| present[row] = false);
        Part(Column::optional(present.into_iter(), column), findings)
    }
}

#[inline]
fn truth(field: &[u8]) -> Option<bool> {
    const SPELLINGS: [[&str; 2]; 7] =
        [["true", "false"], ["1", "0"], ["t", "f"], ["yes", "no"], ["y", "n"], ["on", "off"], ["1.0", "0.0"]];
    let position =
        SPELLINGS.as_flattened().iter().position(|word| field.eq_ignore_ascii_case(word.as_bytes()));
    position.map(|at| at % 2 == 0)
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
