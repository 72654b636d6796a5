//! Unsigned 64-bit integers and decimals, of which no type of graphq's holds every value.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, UInt64Type};
use arrow_schema::DataType;

use crate::error::{Error, Result};
use crate::formats::decimals::{Exact, PADDED_PLACES};
use crate::formats::retype::double_of;
use crate::storage::decimal::MAX_SCALE;
use crate::storage::{Column, StringsBuilder};

pub(super) fn is_wide(data_type: &DataType) -> bool {
    *data_type == DataType::UInt64 || data_type.is_decimal()
}

/// The precision and the scale of a decimal type.
pub(super) fn digits_of(data_type: &DataType) -> Option<(u8, i8)> {
    match *data_type {
        DataType::Decimal32(precision, scale)
        | DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale)
        | DataType::Decimal256(precision, scale) => Some((precision, scale)),
        _ => None,
    }
}

/// The places that the values need, beyond those that any padded decimal keeps, and the greatest size of one.
pub(super) fn extent(array: &dyn Array) -> Result<(u8, f64)> {
    let (mut places, mut greatest) = (PADDED_PLACES, 0.0_f64);
    each(array, |number| {
        let number = number.trimmed(places);
        (places, greatest) = (places.max(number.scale as u8), greatest.max(number.nearest().abs()));
        Ok(())
    })?;
    Ok((places, greatest))
}

pub(super) fn longs(array: &dyn Array) -> Result<Column> {
    let long = |number: Exact| {
        number.at_scale(0).and_then(|it| it.try_into().ok()).ok_or_else(|| misfit(number, "a long"))
    };
    each(array, long).map(|items| Column::Long(items.into()))
}

/// Whole numbers as text.
pub(super) fn digits(array: &dyn Array) -> Result<Column> {
    let mut texts = StringsBuilder::with_capacity(array.len(), 0);
    let wholes = each(array, |number| number.at_scale(0).ok_or_else(|| misfit(number, "an integer")))?;
    wholes.into_iter().for_each(|whole| texts.push(itoa::Buffer::new().format(whole)));
    Ok(Column::String(texts.finish()))
}

pub(super) fn doubles(array: &dyn Array) -> Result<Column> {
    each(array, double_of).map(|items| Column::Double(items.into()))
}

/// The counts of a decimal column of this scale.
pub(super) fn units(array: &dyn Array, scale: u8) -> Result<Column> {
    let scale = scale.min(MAX_SCALE);
    if matches!(*array.data_type(), DataType::Decimal64(_, own) if own == scale as i8) {
        return Ok(Column::Long(super::numbers::<Decimal64Type>(array)));
    }
    let units = |number: Exact| match i64::try_from(number.unscaled) {
        Ok(units) if number.scale == i32::from(scale) => Ok(units),
        _ => number.units(scale),
    };
    each(array, units).map(|items| Column::Long(items.into()))
}

fn each<T>(array: &dyn Array, mut convert: impl FnMut(Exact) -> Result<T>) -> Result<Vec<T>> {
    let scale = digits_of(array.data_type()).map_or(0, |(_, scale)| scale.into());
    macro_rules! all {
        ($type:ty, $widen:expr) => {{
            let mut items = Vec::with_capacity(array.len());
            for &item in array.as_primitive::<$type>().values() {
                let unscaled =
                    $widen(item).ok_or_else(|| Error::data("a decimal has more than 38 digits"))?;
                items.push(convert(Exact { unscaled, scale })?);
            }
            Ok(items)
        }};
    }
    match array.data_type() {
        DataType::UInt64 => all!(UInt64Type, widened),
        DataType::Decimal32(..) => all!(Decimal32Type, widened),
        DataType::Decimal64(..) => all!(Decimal64Type, widened),
        DataType::Decimal128(..) => all!(Decimal128Type, widened),
        DataType::Decimal256(..) => all!(Decimal256Type, arrow_buffer::i256::to_i128),
        _ => Err(Error::internal("a number that is not wide")),
    }
}

fn widened(item: impl Into<i128>) -> Option<i128> {
    Some(item.into())
}

fn misfit(number: Exact, what: &str) -> Error {
    Error::data(format!("{} does not fit {what}", number.trimmed(0)))
}
