//! Columns as callers see them.

use std::ops::Range;
use std::sync::Arc;

use super::{Column, Segments, Type, Value};
use crate::error::{Error, Result};

/// A column of values of one type. Cloning copies nothing.
///
/// Make one from a `Vec` or an iterator of `bool`, `i32`, `i64`, `f32`, `f64`, `&str` or `String`.
#[derive(Clone, Debug)]
pub struct Series(
    /// Invariant: plain, never dictionary-encoded, and so are a list's items.
    pub(crate) Column,
    /// The logical type of what the column stores.
    Type,
);

impl Series {
    /// The values of type `ty` that `column` stores.
    pub(crate) fn new(column: &Column, ty: Type) -> Self {
        match column {
            Column::List(lists, items) => {
                Self(Column::List(lists.rebased(), Arc::new(Self::of(&items.slice(lists.extent())).0)), ty)
            }
            flat => Self(flat.decoded(), ty),
        }
    }

    /// The same for a column that is known to be plain, which is not looked at.
    pub(crate) fn stored(column: Column, ty: Type) -> Self {
        Self(column, ty)
    }

    /// A column in its physical type.
    pub(crate) fn of(column: &Column) -> Self {
        Self::new(column, column.ty())
    }

    pub(crate) fn value(&self, row: usize) -> Value {
        self.0.value(row).typed(&self.1)
    }

    /// Collects values, which must all have the type `ty`.
    pub fn from_values(ty: &Type, values: &[Value]) -> Result<Self> {
        match values.iter().find(|value| !is_of_type(value, ty)) {
            Some(value) => Err(Error::data(format!("{value} is not of type {ty}"))),
            None => Ok(Self(Column::from_values(ty, values.iter()), ty.clone())),
        }
    }

    /// Cuts `items` into consecutive lists of the given lengths.
    pub fn from_lists(lengths: &[usize], items: Self) -> Result<Self> {
        if lengths.iter().try_fold(items.len(), |left, &length| left.checked_sub(length)) != Some(0) {
            return Err(Error::data(format!(
                "the lists' lengths do not add up to their {} items",
                items.len()
            )));
        }
        Ok(Self(
            Column::List(Segments::from_lengths(lengths.iter().copied()), Arc::new(items.0)),
            items.1.list(),
        ))
    }

    /// The length of each list and all their items end to end, if the values are lists.
    pub fn to_lists(&self) -> Result<(Vec<usize>, Self)> {
        let (lists, items) = self.lists()?;
        Ok((lists.ranges().map(|list| list.len()).collect(), items.slice(lists.extent())))
    }

    /// An optional column, from whether each row has a value, and the values of those that do.
    pub fn from_present(present: &[bool], values: Self) -> Result<Self> {
        let ty = values.ty();
        if ty.is_optional() || present.iter().filter(|&&has| has).count() != values.len() {
            return Err(Error::data("there must be one value, not optional, for each row that has one"));
        }
        Ok(Self(Column::optional(present.iter().copied(), values.0), ty.optional()))
    }

    /// Whether each row has a value, and the values of those that do. `None` unless the type is optional.
    pub fn to_present(&self) -> Option<(Vec<bool>, Self)> {
        let Self(Column::List(lists, items), Type::Optional(item)) = self else { return None };
        let present = lists.ranges().map(|list| !list.is_empty()).collect();
        Some((present, Self(items.slice(lists.extent()), Type::clone(item))))
    }

    /// Those of `rows` that there are.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let end = rows.end.min(self.len());
        Self(self.0.slice(rows.start.min(end)..end), self.ty())
    }

    /// The type of the values.
    pub fn ty(&self) -> Type {
        self.1.clone()
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no value.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values one at a time, whatever their type.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len()).map(|row| self.value(row))
    }

    /// The values in place, if they are of type `T`.
    pub fn as_slice<T: Primitive>(&self) -> Result<&[T]> {
        T::slice(self).ok_or_else(|| self.is_not(std::any::type_name::<T>()))
    }

    /// The values in place, if they are strings.
    pub fn as_strings(&self) -> Result<impl ExactSizeIterator<Item = &str>> {
        match self {
            Self(Column::String(strings), Type::String) => {
                Ok((0..strings.len()).map(|row| strings.text(row)))
            }
            _ => Err(self.is_not("strings")),
        }
    }

    /// The items of each list in place, if the values are lists.
    pub fn as_lists(&self) -> Result<impl ExactSizeIterator<Item = Self>> {
        self.lists().map(|(lists, items)| lists.ranges().map(move |list| items.slice(list)))
    }

    fn lists(&self) -> Result<(&Segments, Self)> {
        match self {
            Self(Column::List(lists, items), Type::List(item)) => {
                Ok((lists, Self(Column::clone(items), Type::clone(item))))
            }
            _ => Err(self.is_not("lists")),
        }
    }

    fn is_not(&self, wanted: &str) -> Error {
        Error::data(format!("a column of type {} cannot be read as {wanted}", self.ty()))
    }
}

fn is_of_type(value: &Value, ty: &Type) -> bool {
    let found = value.ty();
    let fits = found == *ty || found == *ty.required();
    match value {
        Value::List(item, items) => fits && items.iter().all(|value| is_of_type(value, item)),
        _ => fits,
    }
}

/// A type that a [`Series`] holds as a plain array: `bool`, `i32`, `i64`, `f32` or `f64`.
pub trait Primitive: Copy {
    /// The values of a series of this type.
    fn slice(series: &Series) -> Option<&[Self]>;
}

macro_rules! primitives {
    ($($native:ty => $variant:ident),*) => {$(
        impl Primitive for $native {
            fn slice(series: &Series) -> Option<&[Self]> {
                if let Series(Column::$variant(items), Type::$variant) = series { Some(items) } else { None }
            }
        }

        impl FromIterator<$native> for Series {
            fn from_iter<I: IntoIterator<Item = $native>>(items: I) -> Self {
                Self(Column::$variant(items.into_iter().collect()), Type::$variant)
            }
        }
    )*};
}

primitives!(bool => Bool, i32 => Int, i64 => Long, f32 => Float, f64 => Double);

impl<'a> FromIterator<&'a str> for Series {
    fn from_iter<I: IntoIterator<Item = &'a str>>(items: I) -> Self {
        Self(Column::String(items.into_iter().collect()), Type::String)
    }
}

impl FromIterator<String> for Series {
    fn from_iter<I: IntoIterator<Item = String>>(items: I) -> Self {
        Self(Column::String(items.into_iter().collect()), Type::String)
    }
}

/// Numbers stay in the vector's own memory.
impl<T> From<Vec<T>> for Series
where
    Self: FromIterator<T>,
{
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}
