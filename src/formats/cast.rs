//! Fitting the typed columns of a binary file to what a reader wants.

use std::sync::Arc;

use super::text::plain_integer;
use crate::error::{Error, Result};
use crate::storage::{Buffer, Column, Strings, Type};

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
        (Column::Int(items), _) => cast(&Column::Long(items.iter().map(|&item| item.into()).collect()), ty)?,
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
        (Column::Long(items), Type::String) => Column::String(Strings::spelling(&items)),
        (Column::Double(items), Type::Float) => Column::Float(each(&items, ty, |item| {
            Some(item as f32).filter(|narrow| narrow.is_finite() == item.is_finite())
        })?),
        (Column::Double(items), Type::Int | Type::Long) => {
            let whole =
                |item: f64| Some(item as i64).filter(|&whole| item.fract() == 0.0 && same(item, whole));
            cast(&Column::Long(each(&items, ty, whole)?), ty)?
        }
        (Column::List(lists, items), Type::List(item)) => Column::List(lists, Arc::new(cast(&items, item)?)),
        (other, _) => return Err(Error::data(format!("a {} column cannot be read as {ty}", other.ty()))),
    })
}

/// The column as vertex ids: integers if all are plainly spelled ones, as in a text file.
pub(super) fn to_ids(column: Column) -> Result<Column> {
    match &column {
        Column::String(names) => {
            Ok(names.iter().map(plain_integer).collect::<Option<_>>().map_or(column.clone(), Column::Long))
        }
        Column::Int(_) | Column::Long(_) => Ok(column),
        other => Err(Error::data(format!("vertex ids must be integers or text, not of type {}", other.ty()))),
    }
}
