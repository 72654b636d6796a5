//! The column types: their names, how they are stored, how they widen, and their text form.
//!
//! Languages, schemas, readers and writers work in logical [`Type`]s. Columns have only the few
//! [`Physical`] forms, and a plan's types are [erased](Type::erased) to those before it is optimized.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Value, decimal, time};
use crate::error::Error;

/// The type of a column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub enum Type {
    /// True or false.
    Bool,
    /// A 32-bit signed integer.
    Int,
    /// A 64-bit signed integer.
    Long,
    /// A 32-bit float.
    Float,
    /// A 64-bit float.
    Double,
    /// UTF-8 text.
    String,
    /// Any bytes.
    Bytes,
    /// A list of any length.
    List(Arc<Type>),
    /// A day of the calendar.
    Date,
    /// A time to the microsecond. With a zone (`UTC`, `Europe/Paris` or `+01:00`) it is a moment, and without
    /// one it is what a clock showed.
    Timestamp(Option<Arc<str>>),
    /// A length of time, to the microsecond.
    Duration,
    /// An exact number of up to 18 digits, of which this many follow the point.
    Decimal(u8),
    /// A value of this type, or null.
    Optional(Arc<Type>),
}

/// How a column stores its values. They equate and sort as the logical values do.
#[derive(Clone, Copy)]
pub(super) enum Physical<'a> {
    Bool,
    Int,
    Long,
    Float,
    Double,
    String,
    Bytes,
    List(&'a Type),
}

impl Type {
    /// Every type that one word names.
    pub(crate) const SCALARS: &[Self] = &[
        Self::Bool,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::String,
        Self::Bytes,
        Self::Date,
        Self::Timestamp(None),
        Self::Duration,
        Self::Decimal(0),
    ];

    /// The type's name, its physical form, and the next type that it widens to without a cast.
    fn definition(&self) -> (&'static str, Physical<'_>, Option<&'static Self>) {
        match self {
            Self::Bool => ("bool", Physical::Bool, None),
            Self::Int => ("int", Physical::Int, Some(&Self::Long)),
            Self::Long => ("long", Physical::Long, Some(&Self::Float)),
            Self::Float => ("float", Physical::Float, Some(&Self::Double)),
            Self::Double => ("double", Physical::Double, None),
            Self::String => ("String", Physical::String, None),
            Self::Bytes => ("bytes", Physical::Bytes, None),
            Self::List(item) => ("[]", Physical::List(item), None),
            Self::Date => ("date", Physical::Int, None),
            Self::Timestamp(_) => ("timestamp", Physical::Long, None),
            Self::Duration => ("duration", Physical::Long, None),
            Self::Decimal(_) => ("decimal", Physical::Long, None),
            // A null is the empty list, so operators copy, sort and group it with no code of their own.
            Self::Optional(item) => ("?", Physical::List(item), None),
        }
    }

    /// The type that holds this one's values, and null.
    pub fn optional(self) -> Self {
        if self.is_optional() { self } else { Self::Optional(Arc::new(self)) }
    }

    /// Whether a value may be null.
    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// The type of the values that are not null.
    pub fn required(&self) -> &Self {
        if let Self::Optional(item) = self { item } else { self }
    }

    /// The type of lists of this type.
    pub fn list(self) -> Self {
        Self::List(Arc::new(self))
    }

    pub(super) fn physical(&self) -> Physical<'_> {
        self.definition().1
    }

    /// The type of the column that stores this one, which is all that operators and kernels see.
    pub(crate) fn erased(&self) -> Self {
        match self.physical() {
            Physical::Bool => Self::Bool,
            Physical::Int => Self::Int,
            Physical::Long => Self::Long,
            Physical::Float => Self::Float,
            Physical::Double => Self::Double,
            Physical::String => Self::String,
            Physical::Bytes => Self::Bytes,
            Physical::List(item) => item.erased().list(),
        }
    }

    /// Whether erasing it changes nothing.
    pub(crate) fn is_physical(&self) -> bool {
        match self {
            Self::List(item) => item.is_physical(),
            _ => self.erased() == *self,
        }
    }

    /// Whether this is `other`, or converts to it without a cast, as from int to long, float and double.
    /// Integers also widen to decimals, those to more places and to double, and dates to timestamps.
    /// Lists of plain numbers widen as their items do.
    pub(crate) fn widens_to(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(item), Self::List(other)) if item.is_physical() && other.is_physical() => {
                item.widens_to(other)
            }
            (Self::Int | Self::Long, Self::Decimal(_)) | (Self::Decimal(_), Self::Double) => true,
            (Self::Decimal(scale), Self::Decimal(other)) => scale <= other,
            (Self::Date, Self::Timestamp(_)) | (Self::Timestamp(Some(_)), Self::Timestamp(Some(_))) => true,
            _ => self == other || self.definition().2.is_some_and(|wider| wider.widens_to(other)),
        }
    }

    /// The narrowest type that both widen to. Two zones meet in UTC.
    pub(crate) fn widest(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Timestamp(Some(a)), Self::Timestamp(Some(b))) if a != b => {
                Some(Self::Timestamp(Some(time::UTC.into())))
            }
            _ => [other, self, &Self::Double]
                .into_iter()
                .find(|ty| self.widens_to(ty) && other.widens_to(ty))
                .cloned(),
        }
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    /// Whether its values can be looked up among vertex ids of type `ids`.
    pub(crate) fn can_name(&self, ids: &Self) -> bool {
        self == ids || self.is_integer() && ids.is_integer()
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// Whether this is an int, a long, a float or a double.
    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether this is a number or a decimal.
    pub(crate) fn is_numeric(&self) -> bool {
        self.is_number() || matches!(self, Self::Decimal(_))
    }

    /// Whether values can be added up: numbers, decimals and durations.
    pub(crate) fn is_additive(&self) -> bool {
        self.is_numeric() || *self == Self::Duration
    }

    /// Whether this is a date or a timestamp.
    pub(crate) fn is_time(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp(_))
    }

    /// Whether a value is stored as a count of some unit, as times, durations and decimals are.
    pub(crate) fn is_counted(&self) -> bool {
        self.is_time() || matches!(self, Self::Duration | Self::Decimal(_))
    }

    /// Whether every value takes the same room, as numbers and booleans do.
    pub(crate) fn is_fixed_width(&self) -> bool {
        !matches!(self.physical(), Physical::String | Physical::Bytes | Physical::List(_))
    }

    /// Whether rules may take a least or a greatest value.
    pub(crate) fn is_orderable(&self) -> bool {
        !matches!(self.physical(), Physical::Bool | Physical::Bytes | Physical::List(_))
    }

    /// Reads a value as `Display` writes it inside a list, where text is in quotes. NaN is no value.
    pub(crate) fn parse(&self, text: &str) -> Option<Value> {
        Some(match self {
            Self::Bool => Value::Bool(match text.to_lowercase().as_str() {
                "true" | "yes" | "1" => true,
                "false" | "no" | "0" => false,
                _ => return None,
            }),
            Self::Int => Value::Int(text.parse().ok()?),
            Self::Long => Value::Long(text.parse().ok()?),
            Self::Float => Value::Float(text.parse().ok().filter(|item: &f32| !item.is_nan())?),
            Self::Double => Value::Double(text.parse().ok().filter(|item: &f64| !item.is_nan())?),
            Self::String => serde_json::from_str::<String>(text).ok()?.into(),
            Self::Bytes => {
                let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
                Value::Bytes((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
            Self::List(item) => {
                let items = list_items(text.strip_prefix('[')?.strip_suffix(']')?);
                Value::List(Self::clone(item), items.map(|text| item.parse(text)).collect::<Option<_>>()?)
            }
            // The parser would also take a timestamp, and drop its time.
            Self::Date if text.contains(['T', 't', ' ']) => return None,
            Self::Date => Value::Date(time::days_of(text.parse().ok()?)),
            Self::Timestamp(zone) => {
                let (micros, has_offset) = time::parse_timestamp(text)?;
                (has_offset == zone.is_some()).then(|| Value::Timestamp(micros, zone.clone()))?
            }
            Self::Duration => Value::Duration(time::parse_duration(text)?),
            Self::Decimal(scale) => {
                let number = rust_decimal::Decimal::from_str_exact(text).ok()?;
                Value::Decimal(decimal::units_of(number, *scale)?, *scale)
            }
            Self::Optional(item) if text == "null" => Value::Null(Self::clone(item)),
            Self::Optional(item) => item.parse(text)?,
        })
    }
}

/// The text form of output files: floats round-trip, text is bare, bytes are hexadecimal, lists are JSON,
/// times are ISO 8601, and durations are like `36:30:00`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Long(value) => value.fmt(f),
            Self::Float(value) => f.write_str(ryu::Buffer::new().format(*value)),
            Self::Double(value) => f.write_str(ryu::Buffer::new().format(*value)),
            Self::String(value) => value.fmt(f),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::List(_, items) => {
                let spell = |item: &Self| match item {
                    Self::String(text) => serde_json::Value::from(&**text).to_string(),
                    _ => item.to_string(),
                };
                write!(f, "[{}]", items.iter().map(spell).collect::<Vec<_>>().join(", "))
            }
            Self::Date(days) => time::write_date(*days, f),
            Self::Timestamp(micros, zone) => time::write_timestamp(*micros, zone.as_deref(), f),
            Self::Duration(micros) => time::write_duration(*micros, f),
            Self::Decimal(units, scale) => decimal::decimal_of(*units, *scale).fmt(f),
            Self::Null(_) => f.write_str("null"),
        }
    }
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

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.definition().0;
        match self {
            Self::List(item) | Self::Optional(item) => write!(f, "{item}{name}"),
            Self::Timestamp(Some(zone)) => write!(f, "{name}({zone})"),
            Self::Decimal(scale @ 1..) => write!(f, "{name}({scale})"),
            _ => f.write_str(name),
        }
    }
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        if let Some(item) = name.strip_suffix('?') {
            return Self::named(item).map(Self::optional);
        }
        if let Some(item) = name.strip_suffix("[]") {
            return Self::scalar_named(item).map(Self::list);
        }
        Self::scalar_named(name)
    }

    fn scalar_named(name: &str) -> Option<Self> {
        match name.strip_suffix(')').and_then(|open| open.split_once('(')) {
            Some(("timestamp", zone)) => time::zone_named(zone).map(|_| Self::Timestamp(Some(zone.into()))),
            Some(("decimal", scale)) => {
                scale.parse().ok().filter(|&scale| scale <= decimal::MAX_SCALE).map(Self::Decimal)
            }
            _ => Self::SCALARS.iter().find(|ty| ty.definition().0 == name).cloned(),
        }
    }
}

/// Reads what `Display` writes, less lists of lists.
impl FromStr for Type {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| {
            let scalars = Vec::from_iter(Self::SCALARS.iter().map(Self::to_string)).join(", ");
            Error::program(format!("`{name}` is not a type"))
                .with_help(format!("use {scalars}, a list like int[], or an optional type like int?"))
        })
    }
}
