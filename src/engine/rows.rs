//! Rows as Rust values.

use crate::storage::{Column, Series, Type, Value};

/// A Rust type that a column can be read as.
pub trait FromValue: Sized {
    /// Whether this holds every value of `ty` exactly.
    fn accepts(ty: &Type) -> bool;

    /// Converts a value of a type that this accepts.
    fn from_value(value: Value) -> Option<Self>;

    /// Converts one entry of a series of such values, if it has that row.
    fn from_entry(series: &Series, row: usize) -> Option<Self> {
        Self::from_value((row < series.len()).then(|| series.value(row))?)
    }
}

macro_rules! from_value {
    ($($native:ty: $($variant:ident)|+;)*) => {$(
        impl FromValue for $native {
            fn accepts(ty: &Type) -> bool {
                matches!(ty, $(Type::$variant)|+)
            }

            fn from_value(value: Value) -> Option<Self> {
                match value {
                    $(Value::$variant(value) => Some(value.into()),)+
                    _ => None,
                }
            }

            #[inline]
            fn from_entry(series: &Series, row: usize) -> Option<Self> {
                match &series.0 {
                    $(Column::$variant(items) => items.get(row).map(|&item| item.into()),)+
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    bool: Bool;
    i32: Int;
    i64: Int | Long;
    f32: Float;
    f64: Int | Float | Double;
}

impl FromValue for String {
    fn accepts(ty: &Type) -> bool {
        *ty == Type::String
    }

    fn from_value(value: Value) -> Option<Self> {
        if let Value::String(text) = value { Some(Self::from(&*text)) } else { None }
    }
}

impl FromValue for Value {
    fn accepts(_: &Type) -> bool {
        true
    }

    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn accepts(ty: &Type) -> bool {
        T::accepts(ty.required())
    }

    fn from_value(value: Value) -> Option<Self> {
        if let Value::Null(_) = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn accepts(ty: &Type) -> bool {
        matches!(ty, Type::List(item) if T::accepts(item))
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::List(_, items) = value else { return None };
        items.iter().cloned().map(T::from_value).collect()
    }
}

/// A Rust type that a row can be read as: a tuple of up to eight [`FromValue`]s, or a `Vec` of one.
pub trait FromRow: Sized {
    /// Whether this holds every row of these types exactly.
    fn accepts(types: &[Type]) -> bool;

    /// Converts one row of columns whose types this accepts.
    fn from_columns(columns: &[Series], row: usize) -> Option<Self>;
}

impl<T: FromValue> FromRow for Vec<T> {
    fn accepts(types: &[Type]) -> bool {
        types.iter().all(T::accepts)
    }

    fn from_columns(columns: &[Series], row: usize) -> Option<Self> {
        columns.iter().map(|column| T::from_entry(column, row)).collect()
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: FromValue, $($rest: FromValue),*> FromRow for ($first, $($rest),*) {
            fn accepts(types: &[Type]) -> bool {
                let tests = [$first::accepts as fn(&Type) -> bool, $($rest::accepts),*];
                types.len() == tests.len() && tests.iter().zip(types).all(|(accepts, ty)| accepts(ty))
            }

            #[inline]
            fn from_columns(columns: &[Series], row: usize) -> Option<Self> {
                let mut columns = columns.iter();
                Some(($first::from_entry(columns.next()?, row)?, $($rest::from_entry(columns.next()?, row)?),*))
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);
