//! Exact decimals as counts of their last place: 12.34 is 1234 at scale 2.

use rust_decimal::Decimal;

/// The most digits after the point: a long holds every number of 18 digits.
pub(crate) const MAX_SCALE: u8 = 18;

/// `None` if the number has more places than `scale`, or too many digits.
pub(crate) fn units_of(number: Decimal, scale: u8) -> Option<i64> {
    let number = number.normalize();
    let factor = 10_i128.checked_pow(u32::from(scale).checked_sub(number.scale())?)?;
    number.mantissa().checked_mul(factor)?.try_into().ok()
}

pub(crate) fn decimal_of(units: i64, scale: u8) -> Decimal {
    Decimal::new(units, scale.min(MAX_SCALE).into())
}
