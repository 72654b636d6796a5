//! Column types, and single values of them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use crate::error::Error;

/// The type of a column. Numeric types are ordered from narrow to wide.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
}

impl Type {
    /// The type of lists of this type.
    pub fn list(self) -> Self {
        Self::List(Arc::new(self))
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub(crate) fn is_number(&self) -> bool {
        self.is_integer() || self.is_float()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::String => "String",
            Self::Bytes => "bytes",
            Self::List(item) => return write!(f, "{item}[]"),
        })
    }
}

/// Reads what `Display` writes, less lists of lists.
impl FromStr for Type {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let plain = [Self::Bool, Self::Int, Self::Long, Self::Float, Self::Double, Self::String, Self::Bytes];
        let mut known = plain.iter().flat_map(|ty| [ty.clone(), ty.clone().list()]);
        known.find(|ty| ty.to_string() == name).ok_or_else(|| {
            let plain = plain.each_ref().map(Self::to_string).join(", ");
            Error::program(format!("`{name}` is not a type"))
                .with_help(format!("use {plain}, or a list like int[]"))
        })
    }
}

/// One value, such as a parameter. Values have a total order, in which the two zeros are
/// equal and NaN is greatest.
#[derive(Clone, Debug)]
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
}

impl Value {
    /// Zero, false, or what has no items.
    pub(crate) fn blank(ty: &Type) -> Self {
        match ty {
            Type::Bool => false.into(),
            Type::Int => 0_i32.into(),
            Type::Long => 0_i64.into(),
            Type::Float => 0_f32.into(),
            Type::Double => 0_f64.into(),
            Type::String => "".into(),
            Type::Bytes => Self::Bytes([].into()),
            Type::List(item) => Self::List(Type::clone(item), [].into()),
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

    /// A number as another type. Only a float may be rounded.
    pub(crate) fn converted(&self, ty: &Type) -> Option<Self> {
        match (ty, self.as_i64()) {
            _ if self.ty() == *ty => Some(self.clone()),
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
        use super::Number;
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Long(a), Self::Long(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.sort_key().cmp(&b.sort_key()),
            (Self::Double(a), Self::Double(b)) => a.sort_key().cmp(&b.sort_key()),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::List(a_item, a), Self::List(b_item, b)) => (a_item, a).cmp(&(b_item, b)),
            _ => self.ty().cmp(&other.ty()),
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
        use super::Number;
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Long(value) => value.hash(state),
            Self::Float(value) => value.sort_key().hash(state),
            Self::Double(value) => value.sort_key().hash(state),
            Self::String(value) => value.hash(state),
            Self::Bytes(value) => value.hash(state),
            Self::List(_, items) => items.hash(state),
        }
    }
}

/// The spelling of output files: floats round-trip, text is bare, and bytes are hexadecimal.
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
