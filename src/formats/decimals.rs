//! Exact numbers of any scale, gathered into a column of one.

use crate::error::{Error, Result};
use crate::storage::decimal::MAX_SCALE;

/// Zeros at the end of a fraction count towards a scale only up to this. Databases pad to 9 or 18
/// places, which would leave a long no room for sums.
pub(super) const PADDED_PLACES: u8 = 6;

/// The number `unscaled / 10^scale`.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub unscaled: i128,
    pub scale: i32,
}

/// The units of a decimal column that is being read.
pub(super) struct Decimals {
    pub units: Vec<i64>,
    pub scale: u8,
    /// Whether the scale grows to hold every number.
    is_open: bool,
}

impl Exact {
    /// Digits with a point, and perhaps a sign and an exponent.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (digits, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let (sign, digits) = match digits {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        let point = digits.iter().position(|&byte| byte == b'.');
        let (whole, fraction) = point.map_or((digits, &[][..]), |at| (&digits[..at], &digits[at + 1..]));
        let append = |value: i128, &digit: &u8| {
            value.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
        };
        let unscaled = sign * whole.iter().chain(fraction).try_fold(0, append)?;
        let scale = i32::try_from(fraction.len()).ok()? - i32::from(exponent);
        (whole.len() + fraction.len() > 0).then_some(Self { unscaled, scale })
    }

    /// The fewest digits that give a finite float back.
    pub fn of_float(value: impl ryu::Float) -> Option<Self> {
        Self::parse(ryu::Buffer::new().format(value).as_bytes()).map(|number| number.trimmed(0))
    }

    /// Without the zeros that follow so many `places`.
    pub fn trimmed(mut self, places: u8) -> Self {
        while self.scale > places.into() && self.unscaled % 10 == 0 {
            self = Self { unscaled: self.unscaled / 10, scale: self.scale - 1 };
        }
        self
    }

    /// The count of units of a scale, if it is whole.
    pub fn at_scale(self, scale: u8) -> Option<i128> {
        let number = self.trimmed(scale);
        number.unscaled.checked_mul(10_i128.checked_pow((i32::from(scale) - number.scale).try_into().ok()?)?)
    }

    /// The double that its digits would give.
    pub fn nearest(self) -> f64 {
        /// Up to this exponent, a double holds the power of ten.
        const EXACT_POWERS: i32 = 22;
        // A quotient of two exact doubles is rounded once.
        if self.unscaled.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS
            && (0..=EXACT_POWERS).contains(&self.scale)
        {
            return self.unscaled as i64 as f64 / 10_i128.pow(self.scale as u32) as f64;
        }
        format!("{}e{}", self.unscaled, -self.scale).parse().unwrap_or(f64::NAN)
    }

    pub fn units(self, scale: u8) -> Result<i64> {
        if self.trimmed(scale).scale > scale.into() {
            return Err(Error::data(format!("{self} has more than {scale} decimal places"))
                .with_help("round it first, or declare more places or a `double`"));
        }
        self.at_scale(scale).and_then(|units| units.try_into().ok()).ok_or_else(|| {
            Error::data(format!("with {scale} decimal places, {self} has more than 18 digits"))
                .with_help("round the column first, or declare fewer places or a `double`")
        })
    }
}

impl std::fmt::Display for Exact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let places = match self.scale {
            0 => return self.unscaled.fmt(f),
            places @ 1..=40 => places as usize,
            _ => return write!(f, "{}e{}", self.unscaled, -self.scale),
        };
        let digits = format!("{:01$}", self.unscaled.unsigned_abs(), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        write!(f, "{}{whole}.{fraction}", if self.unscaled < 0 { "-" } else { "" })
    }
}

impl Decimals {
    /// A scale of 0 stands for a bare `decimal`, whose numbers settle it.
    pub fn with_capacity(rows: usize, scale: u8) -> Self {
        Self { units: Vec::with_capacity(rows), scale, is_open: scale == 0 }
    }

    #[inline]
    pub fn push(&mut self, number: Exact) -> Result<()> {
        let units = match i64::try_from(number.unscaled) {
            Ok(units) if number.scale == i32::from(self.scale) => units,
            _ => self.make_room(number)?,
        };
        self.units.push(units);
        Ok(())
    }

    fn make_room(&mut self, number: Exact) -> Result<i64> {
        let places = number.trimmed(PADDED_PLACES).scale.clamp(0, MAX_SCALE.into()) as u8;
        if self.is_open && places > self.scale {
            let units = number.units(places)?;
            rescale(&mut self.units, self.scale, places)?;
            self.scale = places;
            return Ok(units);
        }
        number.units(self.scale)
    }
}

/// Counts the same numbers in units of another scale.
pub(super) fn rescale(units: &mut [i64], from: u8, to: u8) -> Result<()> {
    let factor = to.checked_sub(from).and_then(|places| 10_i64.checked_pow(places.into()));
    for item in units {
        let exactly = || Exact { unscaled: (*item).into(), scale: from.into() }.units(to);
        *item = factor.and_then(|factor| item.checked_mul(factor)).map_or_else(exactly, Ok)?;
    }
    Ok(())
}
