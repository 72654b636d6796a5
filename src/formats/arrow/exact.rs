//! Unsigned 64-bit integers and decimals, of which no type of graphq's holds every value.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, UInt64Type};
use arrow_schema::DataType;

use crate::error::{Error, Result};
use crate::storage::{Column, StringsBuilder};

/// Up to this, a double holds every integer.
const EXACT_INTEGERS: u128 = 1 << f64::MANTISSA_DIGITS;
/// Up to this exponent, a double holds the power of ten.
const EXACT_POWERS: i8 = 22;

/// The number `unscaled / 10^scale`.
#[derive(Clone, Copy)]
struct Decimal {
    unscaled: i128,
    scale: i8,
}

pub(super) fn is_wide(data_type: &DataType) -> bool {
    *data_type == DataType::UInt64 || data_type.is_decimal()
}

pub(super) fn longs(array: &dyn Array) -> Result<Column> {
    let long = |number: Decimal| {
        number.whole().and_then(|it| it.try_into().ok()).ok_or_else(|| number.misfit("a long"))
    };
    each(array, long).map(|items| Column::Long(items.into()))
}

/// Whole numbers as text.
pub(super) fn digits(array: &dyn Array) -> Result<Column> {
    let mut texts = StringsBuilder::with_capacity(array.len(), 0);
    let wholes = each(array, |number| number.whole().ok_or_else(|| number.misfit("an integer")))?;
    wholes.into_iter().for_each(|whole| texts.push(itoa::Buffer::new().format(whole)));
    Ok(Column::String(texts.finish()))
}

/// The nearest doubles, as a text file's digits would give. Only a fraction may be rounded.
pub(super) fn doubles(array: &dyn Array) -> Result<Column> {
    let double = |number: Decimal| {
        Some(number.nearest())
            .filter(|it| it.abs() < EXACT_INTEGERS as f64)
            .ok_or_else(|| number.misfit("a double"))
    };
    each(array, double).map(|items| Column::Double(items.into()))
}

fn each<T>(array: &dyn Array, convert: impl Fn(Decimal) -> Result<T>) -> Result<Vec<T>> {
    macro_rules! all {
        ($type:ty, $scale:expr, $widen:expr) => {{
            let mut items = Vec::with_capacity(array.len());
            for &item in array.as_primitive::<$type>().values() {
                let unscaled =
                    $widen(item).ok_or_else(|| Error::data("a decimal has more than 38 digits"))?;
                items.push(convert(Decimal { unscaled, scale: $scale })?);
            }
            Ok(items)
        }};
    }
    match *array.data_type() {
        DataType::UInt64 => all!(UInt64Type, 0, widened),
        DataType::Decimal32(_, scale) => all!(Decimal32Type, scale, widened),
        DataType::Decimal64(_, scale) => all!(Decimal64Type, scale, widened),
        DataType::Decimal128(_, scale) => all!(Decimal128Type, scale, widened),
        DataType::Decimal256(_, scale) => all!(Decimal256Type, scale, arrow_buffer::i256::to_i128),
        _ => Err(Error::internal("a number that is not wide")),
    }
}

fn widened(item: impl Into<i128>) -> Option<i128> {
    Some(item.into())
}

impl Decimal {
    fn whole(self) -> Option<i128> {
        let unit = || 10_i128.checked_pow(self.scale.unsigned_abs().into());
        match self.scale {
            0 => Some(self.unscaled),
            ..0 => self.unscaled.checked_mul(unit()?),
            _ => unit().filter(|unit| self.unscaled % unit == 0).map(|unit| self.unscaled / unit),
        }
    }

    fn nearest(self) -> f64 {
        // A quotient of two exact doubles is rounded once.
        if self.unscaled.unsigned_abs() <= EXACT_INTEGERS && (0..=EXACT_POWERS).contains(&self.scale) {
            return self.unscaled as i64 as f64 / 10_i128.pow(self.scale as u32) as f64;
        }
        format!("{}e{}", self.unscaled, -i32::from(self.scale)).parse().unwrap_or(f64::NAN)
    }

    fn misfit(self, what: &str) -> Error {
        let spelling = self.whole().map_or_else(|| self.nearest().to_string(), |whole| whole.to_string());
        Error::data(format!("{spelling} does not fit {what}"))
    }
}
