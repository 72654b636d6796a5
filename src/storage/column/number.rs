//! Generic code over the four numeric types.

use std::cmp::{max_by_key, min_by_key};

use bytemuck::Pod;
use rayon::prelude::*;

use super::Column;
use crate::parallel::ROWS_PER_TASK;
use crate::storage::{Buffer, Value};

/// The Rust type behind a numeric column.
pub(crate) trait Number:
    Pod + PartialOrd + Default + Into<Value> + Send + Sync + std::fmt::Debug
{
    /// The column's items, if it is a plain column of this type.
    fn items(column: &Column) -> Option<&Buffer<Self>>;

    fn column(items: impl Into<Buffer<Self>>) -> Column;

    fn of(value: &Value) -> Option<Self>;

    /// An integer, no wider than `Self`, that orders and equates as [`Value`] does.
    fn sort_key(self) -> u64;

    /// The least item and the greatest, in that order.
    fn extremes(items: &[Self]) -> Option<[Self; 2]> {
        let key = |item: &Self| item.sort_key();
        let widest = |[a, b]: [Self; 2], [c, d]: [Self; 2]| [min_by_key(a, c, key), max_by_key(b, d, key)];
        let of_part = |items: &[Self]| items.iter().map(|&item| [item; 2]).reduce(widest);
        items.par_chunks(ROWS_PER_TASK).filter_map(of_part).reduce_with(widest)
    }

    /// The sort key with the bits of `flip` inverted: all for a descending order, or else none.
    /// NaN is last in both, and short of all ones.
    #[inline(always)]
    fn directed_key(self, flip: u64) -> u64 {
        if self.partial_cmp(&self).is_some() { self.sort_key() ^ flip } else { self.sort_key() | flip & !1 }
    }
}

macro_rules! number {
    ($native:ty, $variant:ident, |$value:ident| $sort_key:expr) => {
        impl Number for $native {
            fn items(column: &Column) -> Option<&Buffer<Self>> {
                if let Column::$variant(items) = column { Some(items) } else { None }
            }

            fn column(items: impl Into<Buffer<Self>>) -> Column {
                Column::$variant(items.into())
            }

            fn of(value: &Value) -> Option<Self> {
                if let Value::$variant(value) = value { Some(*value) } else { None }
            }

            #[inline(always)]
            fn sort_key(self) -> u64 {
                let $value = self;
                $sort_key
            }
        }
    };
}

number!(i32, Int, |value| u64::from(value as u32 ^ 1 << 31));
number!(i64, Long, |value| value as u64 ^ 1 << 63);
// Adding zero turns -0 into +0.
number!(f32, Float, |value| {
    let bits = if value.is_nan() { f32::NAN.abs() } else { value + 0.0 }.to_bits() as i32;
    (bits ^ (bits >> 31 & i32::MAX)).sort_key()
});
number!(f64, Double, |value| {
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64;
    (bits ^ (bits >> 63 & i64::MAX)).sort_key()
});

/// Runs `$body` with `$native` naming the Rust type of a numeric [`Type`](crate::Type),
/// and `$otherwise` for any other type.
macro_rules! with_number {
    ($ty:expr, $native:ident => $body:expr, _ => $otherwise:expr $(,)?) => {
        match $ty {
            $crate::storage::Type::Int => {
                type $native = i32;
                $body
            }
            $crate::storage::Type::Long => {
                type $native = i64;
                $body
            }
            $crate::storage::Type::Float => {
                type $native = f32;
                $body
            }
            $crate::storage::Type::Double => {
                type $native = f64;
                $body
            }
            _ => $otherwise,
        }
    };
}

pub(crate) use with_number;
