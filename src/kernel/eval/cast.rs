//! Conversions between numeric types.

use super::vectorized::{self, Checked};
use super::{compare, mistyped};
use crate::error::{Error, Result};
use crate::plan::Function;
use crate::storage::{Column, DictionaryColumn, Number, Type, decimal};

pub(super) fn cast(column: &Column, to: &Type) -> Result<Column> {
    match (column, to) {
        _ if column.ty() == *to => Ok(column.clone()),
        (Column::List(..), Type::List(item)) => column.map_items(|items| cast(items, item)),
        (Column::Dictionary(coded), _) if holds_every_id(coded, to) => {
            Ok(Column::Dictionary(DictionaryColumn { ty: to.clone(), ..coded.clone() }))
        }
        _ => convert(&column.decoded(), to)?.map_err(|row| {
            Error::evaluation(format!("overflow: {} does not fit the type {to}", column.value(row)))
                .with_help("use a wider type")
        }),
    }
}

pub(super) fn cast_exactly(column: &Column, to: &Type) -> Result<Column> {
    if let (Column::List(..), Type::List(item)) = (column, to) {
        return column.map_items(|items| cast_exactly(items, item));
    }
    let (from, converted) = (column.ty(), cast(column, to)?);
    if from == *to || from.is_integer() && to.is_integer() {
        return Ok(converted);
    }
    let changed = match convert(&converted, &from)? {
        Ok(back) => vectorized::flags(&compare::compare(&Function::Equal, column, &back)?)?
            .iter()
            .position(|same| !same),
        Err(row) => Some(row),
    };
    match changed {
        Some(row) => {
            Err(Error::evaluation(format!("the type {to} cannot hold {} exactly", column.value(row)))
                .with_help(format!("declare the column as {from}")))
        }
        None => Ok(converted),
    }
}

pub(super) fn round_to_scale(numbers: &[f64], scale: u8) -> Result<Column> {
    let units = |&number: &f64| {
        decimal::rounded(number, scale).ok_or_else(|| {
            Error::evaluation(format!("overflow: {number:?} does not fit the type {}", Type::Decimal(scale)))
        })
    };
    numbers.iter().map(units).collect::<Result<_>>().map(Column::Long)
}

fn holds_every_id(coded: &DictionaryColumn, ty: &Type) -> bool {
    match (coded.dictionary.extremes(), ty) {
        (Column::Long(_), Type::Long) => true,
        (Column::Long(ends), Type::Int) => ends.iter().all(|&end| i32::try_from(end).is_ok()),
        _ => false,
    }
}

/// The converted column, or the first row that does not fit.
fn convert(column: &Column, to: &Type) -> Result<Result<Column, usize>> {
    fn checked<T: Number>(items: Checked<T>) -> Result<Column, usize> {
        items.map(T::column)
    }
    Ok(match (column, to) {
        (Column::Bool(items), _) => return convert(&i32::column(vectorized::map(items, i32::from)), to),
        (Column::Int(_), Type::Int) => Ok(column.clone()),
        (Column::Int(items), Type::Long) => Ok(i64::column(vectorized::map(items, i64::from))),
        (Column::Int(items), Type::Float) => Ok(f32::column(vectorized::map(items, |x| x as f32))),
        (Column::Int(items), Type::Double) => Ok(f64::column(vectorized::map(items, f64::from))),
        (Column::Long(items), Type::Int) => {
            checked(vectorized::try_map(items, |x| (x as i32, x != i64::from(x as i32))))
        }
        (Column::Long(items), Type::Float) => Ok(f32::column(vectorized::map(items, |x| x as f32))),
        (Column::Long(items), Type::Double) => Ok(f64::column(vectorized::map(items, |x| x as f64))),
        (Column::Float(items), Type::Int) => checked(vectorized::try_map(items, |x| to_int(x.into()))),
        (Column::Float(items), Type::Long) => checked(vectorized::try_map(items, |x| to_long(x.into()))),
        (Column::Float(items), Type::Double) => Ok(f64::column(vectorized::map(items, f64::from))),
        (Column::Double(items), Type::Int) => checked(vectorized::try_map(items, to_int)),
        (Column::Double(items), Type::Long) => checked(vectorized::try_map(items, to_long)),
        (Column::Double(items), Type::Float) => {
            checked(vectorized::try_map(items, |x| (x as f32, (x as f32).is_infinite() & x.is_finite())))
        }
        _ => return Err(mistyped(&Function::Cast, [column, &Column::empty(to)])),
    })
}

#[inline(always)]
fn to_int(x: f64) -> (i32, bool) {
    let fits = (x > f64::from(i32::MIN) - 1.0) & (x < f64::from(i32::MAX) + 1.0);
    (x as i32, !fits)
}

#[inline(always)]
fn to_long(x: f64) -> (i64, bool) {
    const LEAST: f64 = i64::MIN as f64;
    (x as i64, !(LEAST..-LEAST).contains(&x))
}
