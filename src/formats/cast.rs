//! Fitting the typed columns of a binary file or a frame to what a reader wants.

use std::ops::Range;

use super::messages::missing;
use crate::error::{Error, Result};
use crate::storage::{Buffer, Column, Series, Strings, Type};

/// The column as type `ty`. No value changes, except that a `double` rounds to a `float`.
pub(super) fn cast(column: &Column, ty: &Type) -> Result<Column> {
    fn each<A: Copy + ToString, B: Send + Sync + 'static>(
        items: &[A],
        ty: &Type,
        exact: impl Fn(A) -> Option<B>,
    ) -> Result<Buffer<B>> {
        let misfit = |item: A| Error::data(format!("{} does not fit the type {ty}", item.to_string()));
        items.iter().map(|&item| exact(item).ok_or_else(|| misfit(item))).collect()
    }
    let same = |real: f64, integer: i64| real as i128 == i128::from(integer);
    Ok(match (column.decoded(), ty) {
        (column, _) if column.ty() == *ty => column,
        (column, _) if column.len() == 0 => Column::empty(ty),
        (Column::Bool(items), _) if ty.is_number() => {
            cast(&Column::Int(items.iter().map(|&item| item.into()).collect()), ty)?
        }
        (Column::Int(items), _) if ty.is_physical() => {
            cast(&Column::Long(items.iter().map(|&item| item.into()).collect()), ty)?
        }
        (Column::Float(items), _) => {
            cast(&Column::Double(items.iter().map(|&item| item.into()).collect()), ty)?
        }
        (Column::Long(items), Type::Int) => Column::Int(each(&items, ty, |item| item.try_into().ok())?),
        (Column::Long(items), Type::Float) => {
            Column::Float(each(&items, ty, |item| Some(item as f32).filter(|&real| same(real.into(), item)))?)
        }
        (Column::Long(items), Type::Double) => {
            Column::Double(each(&items, ty, |item| Some(item as f64).filter(|&real| same(real, item)))?)
        }
        (Column::Long(items), Type::Bool) => {
            Column::Bool(each(&items, ty, |item| matches!(item, 0 | 1).then_some(item == 1))?)
        }
        (Column::Long(items), Type::String) => Column::String(Strings::spelling(&items)),
        (Column::Double(items), Type::Float) => Column::Float(each(&items, ty, |item| {
            Some(item as f32).filter(|narrow| narrow.is_finite() == item.is_finite())
        })?),
        (Column::Double(items), Type::Int | Type::Long | Type::Bool) => {
            refuse_nan(Column::Double(items.clone()))?;
            let whole =
                |item: f64| Some(item as i64).filter(|&whole| item.fract() == 0.0 && same(item, whole));
            cast(&Column::Long(each(&items, ty, whole)?), ty)?
        }
        (lists @ Column::List(..), Type::List(item)) => lists.map_items(|items| cast(items, item))?,
        (other, _) => return Err(Error::data(format!("a {} column cannot be read as {ty}", other.ty()))),
    })
}

/// The type that holds the values of both: a number, or else text if one is.
pub(super) fn wider(a: Type, b: Type) -> Type {
    match (a, b) {
        (_, Type::String) => Type::String,
        (Type::Decimal(a), Type::Decimal(b)) => Type::Decimal(a.max(b)),
        (exact @ Type::Decimal(_), other) | (other, exact @ Type::Decimal(_)) if other.is_number() => {
            if other.is_float() { Type::Double } else { exact }
        }
        (a, b) if a == b || !a.is_number() || !b.is_number() => a,
        (a, b) if a.is_float() || b.is_float() => Type::Double,
        _ => Type::Long,
    }
}

/// The columns end to end, in the [`wider`] of their types.
pub(super) fn concat(parts: &[Column]) -> Result<Column> {
    let ty = parts.iter().map(Column::ty).reduce(wider).unwrap_or(Type::Long);
    let parts: Vec<Column> = parts.iter().map(|part| cast(part, &ty)).collect::<Result<_>>()?;
    Column::concat(&ty, &Vec::from_iter(&parts))
}

/// In an input, NaN stands for a missing value.
pub(super) fn refuse_nan(column: Column) -> Result<Column> {
    let nan = || missing("a value is NaN");
    match &column {
        Column::List(lists, items) => refuse_nan(items.slice(lists.extent())).map(|_| column.clone()),
        Column::Float(items) if items.iter().any(|item| item.is_nan()) => Err(nan()),
        Column::Double(items) if items.iter().any(|item| item.is_nan()) => Err(nan()),
        _ => Ok(column),
    }
}

/// The same for a column of a table, where NaN is null if it may be. An error names the row.
pub(super) fn without_nan(column: Series) -> Result<Series> {
    if column.ty().is_optional() {
        return Ok(column.without_nan());
    }
    naming_row(0, column.len(), |rows| refuse_nan(column.0.slice(rows))).map(|_| column)
}

/// Why a column cannot be converted, and at which row, unless the error itself says so.
pub(super) struct Misfit {
    pub row: Option<usize>,
    pub error: Error,
}

impl Misfit {
    /// The error, with its row counted from `first_row`.
    pub fn in_row(self, first_row: usize) -> Error {
        let Some(row) = self.row else { return self.error };
        self.error.in_context(format_args!("row {}", first_row + row))
    }
}

/// Converts `rows` rows at once. If that fails, bisection finds the first bad row.
pub(super) fn first_misfit<T>(rows: usize, convert: impl Fn(Range<usize>) -> Result<T>) -> Result<T, Misfit> {
    convert(0..rows).map_err(|error| {
        let mut suspects = 0..rows;
        while suspects.len() > 1 {
            let middle = suspects.start.midpoint(suspects.end);
            let is_early = convert(suspects.start..middle).is_err();
            suspects = if is_early { suspects.start..middle } else { middle..suspects.end };
        }
        let row = Some(suspects.start);
        convert(suspects).err().map_or(Misfit { row: None, error }, |error| Misfit { row, error })
    })
}

/// The same, where the error gives the row's number, counted from `first_row`.
pub(super) fn naming_row<T>(
    first_row: usize,
    rows: usize,
    convert: impl Fn(Range<usize>) -> Result<T>,
) -> Result<T> {
    first_misfit(rows, convert).map_err(|misfit| misfit.in_row(first_row))
}
