//! Values, in the few kinds that the formats tell apart.

use std::borrow::Cow;

use crate::storage::{Column, Segments, Type, Value};

pub(super) enum Cell<'a> {
    Bool(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    /// The digits of an exact number.
    Decimal(&'a str),
    /// Also a time, in ISO 8601, and bytes, in hexadecimal.
    Text(&'a str),
    List(Value),
}

/// Room for the digits of one number.
#[derive(Default)]
pub(super) struct Digits(itoa::Buffer, ryu::Buffer);

impl Cell<'_> {
    /// The value of a float that is infinite or NaN.
    pub fn non_finite(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
        .filter(|number| !number.is_finite())
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::List(_))
    }

    /// As a text file has it, without quotes. Infinities have the spelling that Java and Python both read.
    pub fn spelled<'a>(&'a self, digits: &'a mut Digits) -> Cow<'a, str> {
        Cow::Borrowed(match (self, self.non_finite()) {
            (_, Some(f64::INFINITY)) => "Infinity",
            (_, Some(f64::NEG_INFINITY)) => "-Infinity",
            (Self::Bool(true), _) => "true",
            (Self::Bool(false), _) => "false",
            (Self::Integer(number), _) => digits.0.format(*number),
            (Self::Float(number), _) => digits.1.format(*number),
            (Self::Double(number), _) => digits.1.format(*number),
            (Self::Decimal(text) | Self::Text(text), _) => text,
            (Self::List(items), _) => return items.to_string().into(),
        })
    }
}

/// One column of a part.
pub(super) struct Cells<'a> {
    /// Where each row's value is, if some rows may have none.
    present: Option<Segments>,
    values: Column,
    ty: &'a Type,
}

impl<'a> Cells<'a> {
    /// `ty` is that of the values, also if the column is optional.
    pub fn new(column: &Column, ty: &'a Type, is_optional: bool) -> Self {
        let (present, values) = match column {
            Column::List(rows, values) if is_optional => (Some(rows.rebased()), values.slice(rows.extent())),
            values => (None, values.clone()),
        };
        let values = match ty {
            Type::Bool | Type::String | Type::List(_) => values.decoded(),
            _ if ty.is_number() => values.decoded(),
            _ => values.formatted(ty),
        };
        Self { present, values, ty }
    }

    /// `None` for a null.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Cell<'_>> {
        let at = self.present.as_ref().map_or(Some(row), |rows| rows.range(row).next())?;
        Some(match &self.values {
            Column::Bool(items) => Cell::Bool(items[at]),
            Column::Int(items) => Cell::Integer(items[at].into()),
            Column::Long(items) => Cell::Integer(items[at]),
            Column::Float(items) => Cell::Float(items[at]),
            Column::Double(items) => Cell::Double(items[at]),
            Column::String(items) if matches!(self.ty, Type::Decimal(_)) => Cell::Decimal(items.text(at)),
            Column::String(items) => Cell::Text(items.text(at)),
            lists => Cell::List(lists.value(at).typed(self.ty)),
        })
    }
}
