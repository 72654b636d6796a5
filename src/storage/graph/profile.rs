//! Finding the narrowest type that holds a set of weights exactly.

use super::{WeightKind, Weights};
use crate::error::{Error, Result};

/// What decides the type of a set of weights.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Profile {
    least: f64,
    greatest: f64,
    /// Each is exactly a `long`.
    pub longs: bool,
    /// Each is exactly a `float`.
    pub floats: bool,
    /// Each is exactly a `double`.
    pub doubles: bool,
}

impl Profile {
    pub const EMPTY: Self =
        Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, longs: true, floats: true, doubles: true };
    pub const UNIT: Self = Self { least: 1.0, greatest: 1.0, ..Self::EMPTY };

    fn of_integers<T: Copy + Ord + Into<i64>>(items: &[T]) -> Self {
        let (Some(least), Some(greatest)) = (items.iter().copied().min(), items.iter().copied().max()) else {
            return Self::EMPTY;
        };
        let (least, greatest): (i64, i64) = (least.into(), greatest.into());
        let within = |digits: u32| {
            let fits = |value: i64| (value.unsigned_abs() >> value.trailing_zeros().min(63)) >> digits == 0;
            least.unsigned_abs().max(greatest.unsigned_abs()) >> digits == 0
                || items.iter().all(|&item| fits(item.into()))
        };
        Self {
            least: least as f64,
            greatest: greatest as f64,
            longs: true,
            floats: within(f32::MANTISSA_DIGITS),
            doubles: within(f64::MANTISSA_DIGITS),
        }
    }

    fn of_reals<T: Copy + Into<f64>>(items: &[T]) -> Result<Self> {
        items.iter().try_fold(Self::EMPTY, |profile, &item| {
            let value = item.into() + 0.0;
            if value.is_nan() {
                return Err(Error::data("a weight is not a number (NaN)"));
            }
            let longs = value < -(i64::MIN as f64) && value as i64 as f64 == value;
            let floats = f64::from(value as f32) == value;
            Ok(profile.merge(Self { least: value, greatest: value, longs, floats, doubles: true }))
        })
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            longs: self.longs && other.longs,
            floats: self.floats && other.floats,
            doubles: self.doubles && other.doubles,
        }
    }

    /// The least and greatest weight, both 1 if there is none.
    pub fn range(self) -> (f64, f64) {
        if self.least > self.greatest { (1.0, 1.0) } else { (self.least, self.greatest) }
    }

    pub fn kind(self) -> WeightKind {
        let (least, greatest) = self.range();
        let within = |low: i32, high: i32| self.longs && least >= low.into() && greatest <= high.into();
        match () {
            () if within(1, 1) => WeightKind::Unit,
            () if within(0, u8::MAX.into()) => WeightKind::U8,
            () if within(0, u16::MAX.into()) => WeightKind::U16,
            () if within(i32::MIN, i32::MAX) => WeightKind::I32,
            () if self.longs => WeightKind::I64,
            () if self.floats => WeightKind::F32,
            () => WeightKind::F64,
        }
    }
}

impl Weights {
    /// Whether no weight is NaN or outside the range.
    pub fn lie_within(&self, (least, greatest): (f64, f64)) -> bool {
        self.profile().is_ok_and(|profile| least <= profile.least && profile.greatest <= greatest)
    }

    pub(super) fn profile(&self) -> Result<Profile> {
        match self {
            Self::Unit => Ok(Profile::UNIT),
            Self::U8(items) => Ok(Profile::of_integers(items)),
            Self::U16(items) => Ok(Profile::of_integers(items)),
            Self::I32(items) => Ok(Profile::of_integers(items)),
            Self::I64(items) => Ok(Profile::of_integers(items)),
            Self::F32(items) => Profile::of_reals(items),
            Self::F64(items) => Profile::of_reals(items),
        }
    }
}
