//! Exact decimals as counts of their last place: 12.34 is 1234 at scale 2.

use rust_decimal::{Decimal, RoundingStrategy};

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

/// The units in 1.
pub(crate) fn one(scale: u8) -> i64 {
    10_i64.pow(scale.min(MAX_SCALE).into())
}

/// The units and the scale of plain digits, with as many places as they are written with.
pub(crate) fn parse(text: &str) -> Option<(i64, u8)> {
    let number = Decimal::from_str_exact(text).ok().filter(|_| !text.contains('_'))?;
    let scale = u8::try_from(number.scale()).ok().filter(|&scale| scale <= MAX_SCALE)?;
    Some((number.mantissa().try_into().ok()?, scale))
}

/// The units nearest to a double's shortest spelling, so that 1.005 is a tie. Ties go away from zero.
pub(crate) fn rounded(number: f64, scale: u8) -> Option<i64> {
    let units = number * one(scale) as f64;
    // The product is off by far less than this, so it falls on the same side of a half.
    if units.abs() < 1e12 && (units.fract().abs() - 0.5).abs() > 1e-3 {
        return Some(units.round() as i64);
    }
    let exact: Decimal = number.to_string().parse().ok()?;
    units_of(exact.round_dp_with_strategy(scale.into(), RoundingStrategy::MidpointAwayFromZero), scale)
}
