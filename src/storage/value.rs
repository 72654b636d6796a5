//! Single values.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::types::Physical;
use super::{Number, Type, decimal, time};

/// One value, such as a parameter. Values have a total order, in which the two zeros are
/// equal and NaN is greatest. Those of different types go by the types' names.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub enum Value {
    /// A [`Type::Bool`].
    Bool(bool),
    /// A [`Type::Int`].
    Int(i32),
    /// A [`Type::Long`].
    Long(i64),
    /// A [`Type::Float`].
    Float(f32),
    /// A [`Type::Double`].
    Double(f64),
    /// A [`Type::String`].
    String(Arc<str>),
    /// A [`Type::Bytes`].
    Bytes(Arc<[u8]>),
    /// A [`Type::List`]: the type of its items, and the items.
    List(Type, Arc<[Value]>),
    /// A [`Type::Date`]: the days since 1970 began.
    Date(i32),
    /// A [`Type::Timestamp`]: the microseconds since 1970 began, in UTC if there is a zone.
    Timestamp(i64, Option<Arc<str>>),
    /// A [`Type::Duration`], in microseconds.
    Duration(i64),
    /// A [`Type::Decimal`]: its digits, and how many of them follow the point.
    Decimal(i64, u8),
    /// The lack of a value of this type, in a [`Type::Optional`] column. The column's other values are plain.
    Null(Type),
}

impl Value {
    /// Zero, false, or what has no items.
    pub(crate) fn blank(ty: &Type) -> Self {
        let stored = match ty.physical() {
            Physical::Bool => false.into(),
            Physical::Int => 0_i32.into(),
            Physical::Long => 0_i64.into(),
            Physical::Float => 0_f32.into(),
            Physical::Double => 0_f64.into(),
            Physical::String => "".into(),
            Physical::Bytes => Self::Bytes([].into()),
            Physical::List(item) => Self::List(item.erased(), [].into()),
        };
        stored.typed(ty)
    }

    /// The value as a column stores it, in its [erased](Type::erased) type.
    pub(crate) fn erased(&self) -> Self {
        match self {
            Self::List(item, items) if !item.is_physical() => {
                Self::List(item.erased(), items.iter().map(Self::erased).collect())
            }
            Self::Bool(_) | Self::Int(_) | Self::Long(_) | Self::Float(_) | Self::Double(_) => self.clone(),
            Self::String(_) | Self::Bytes(_) | Self::List(..) => self.clone(),
            Self::Date(days) => Self::Int(*days),
            Self::Timestamp(count, _) | Self::Duration(count) | Self::Decimal(count, _) => Self::Long(*count),
            Self::Null(ty) => Self::List(ty.erased(), [].into()),
        }
    }

    /// The value as a column of type `ty` stores it, which may be an optional one.
    pub(crate) fn stored_as(&self, ty: &Type) -> Self {
        match (self, ty) {
            (Self::Null(_), _) => self.erased(),
            (_, Type::Optional(item)) => Self::List(item.erased(), [self.erased()].into()),
            _ => self.erased(),
        }
    }

    /// The value of type `ty` that is stored as this one.
    pub(crate) fn typed(self, ty: &Type) -> Self {
        match (self, ty) {
            (Self::List(_, items), Type::List(item)) if !item.is_physical() => {
                Self::List(Type::clone(item), items.iter().map(|stored| stored.clone().typed(item)).collect())
            }
            (Self::List(_, items), Type::Optional(item)) => items
                .first()
                .map_or_else(|| Self::Null(Type::clone(item)), |stored| stored.clone().typed(item)),
            (Self::Int(days), Type::Date) => Self::Date(days),
            (Self::Long(micros), Type::Timestamp(zone)) => Self::Timestamp(micros, zone.clone()),
            (Self::Long(micros), Type::Duration) => Self::Duration(micros),
            (Self::Long(units), Type::Decimal(scale)) => Self::Decimal(units, *scale),
            (physical, _) => physical,
        }
    }

    /// The value's type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Long(_) => Type::Long,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::String(_) => Type::String,
            Self::Bytes(_) => Type::Bytes,
            Self::List(item, _) => item.clone().list(),
            Self::Date(_) => Type::Date,
            Self::Timestamp(_, zone) => Type::Timestamp(zone.clone()),
            Self::Duration(_) => Type::Duration,
            Self::Decimal(_, scale) => Type::Decimal(*scale),
            Self::Null(ty) => ty.clone().optional(),
        }
    }

    /// An int or a long.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value),
            _ => None,
        }
    }

    /// A number or a time as another type. Only a float may be rounded.
    pub(crate) fn converted(&self, ty: &Type) -> Option<Self> {
        match (ty, self.as_i64()) {
            _ if self.ty() == *ty => Some(self.clone()),
            _ if self.ty().is_counted() || ty.is_counted() => self.counted_as(ty),
            (Type::Int, whole) => whole?.try_into().ok().map(Self::Int),
            (Type::Long, whole) => whole.map(Self::Long),
            (Type::Float, Some(whole)) => Some(Self::Float(whole as f32)),
            (Type::Float, None) => {
                Some(self.as_f64()? as f32).filter(|single| single.is_finite()).map(Self::Float)
            }
            (Type::Double, _) => self.as_f64().map(Self::Double),
            _ => None,
        }
    }

    fn counted_as(&self, ty: &Type) -> Option<Self> {
        let stored = match (self, ty) {
            (Self::Int(_) | Self::Long(_), &Type::Decimal(scale)) => {
                self.as_i64()?.checked_mul(decimal::one(scale))
            }
            (&Self::Decimal(units, own), &Type::Decimal(scale)) => {
                decimal::units_of(decimal::decimal_of(units, own), scale)
            }
            (&Self::Decimal(units, scale), Type::Double) => {
                return Some(Self::Double(units as f64 / decimal::one(scale) as f64));
            }
            (&Self::Date(days), Type::Timestamp(None)) => i64::from(days).checked_mul(time::DAY),
            (&Self::Date(days), Type::Timestamp(Some(zone))) => {
                time::start_of_day_in(&time::zone_named(zone)?, days)
            }
            (&Self::Timestamp(moment, Some(_)), Type::Timestamp(Some(_))) => Some(moment),
            _ => None,
        };
        Some(Self::Long(stored?).typed(ty))
    }

    /// Any number, rounded if it is a long beyond 2^53.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => self.as_i64().map(|value| value as f64),
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Long(a), Self::Long(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.sort_key().cmp(&b.sort_key()),
            (Self::Double(a), Self::Double(b)) => a.sort_key().cmp(&b.sort_key()),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::List(a_item, a), Self::List(b_item, b)) if a_item == b_item => a.cmp(b),
            _ if self.ty() == other.ty() => self.erased().cmp(&other.erased()),
            _ => self.ty().to_string().cmp(&other.ty().to_string()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Long(value) => value.hash(state),
            Self::Float(value) => value.sort_key().hash(state),
            Self::Double(value) => value.sort_key().hash(state),
            Self::String(value) => value.hash(state),
            Self::Bytes(value) => value.hash(state),
            Self::List(_, items) => items.hash(state),
            logical => logical.erased().hash(state),
        }
    }
}

macro_rules! value_from {
    ($($native:ty => $variant:ident),*) => {$(
        impl From<$native> for Value {
            fn from(value: $native) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i32 => Int, i64 => Long, f32 => Float, f64 => Double, &str => String, String => String);
