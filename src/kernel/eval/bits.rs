//! Operations on the bits of integers.

use super::{mistyped, vectorized};
use crate::error::Result;
use crate::plan::Function;
use crate::storage::{Column, Number};

/// `arguments` are plain.
pub(super) fn apply(function: &Function, arguments: &[Column]) -> Result<Column> {
    let result = match (function, arguments) {
        (Function::BitCount, [Column::Int(a)]) => {
            Some(i32::column(vectorized::map(a, |a| a.count_ones() as i32)))
        }
        (Function::BitCount, [Column::Long(a)]) => {
            Some(i32::column(vectorized::map(a, |a| a.count_ones() as i32)))
        }
        (_, [Column::Int(a), Column::Int(b)]) => of_ints(function, a, b).map(i32::column),
        (_, [Column::Long(a), Column::Long(b)]) => of_longs(function, a, b).map(i64::column),
        _ => None,
    };
    result.ok_or_else(|| mistyped(function, arguments))
}

macro_rules! binary {
    ($name:ident, $native:ty) => {
        fn $name(function: &Function, a: &[$native], b: &[$native]) -> Option<Vec<$native>> {
            let distance = |count: $native| u8::try_from(count.unsigned_abs()).map_or(u32::MAX, u32::from);
            let left = |a: $native, count| a.unbounded_shl(distance(count));
            let right = |a: $native, count| a.unbounded_shr(distance(count));
            let unsigned = |a: $native, count| a.cast_unsigned().unbounded_shr(distance(count)).cast_signed();
            Some(match function {
                Function::BitAnd => vectorized::zip(a, b, |a, b| a & b),
                Function::BitOr => vectorized::zip(a, b, |a, b| a | b),
                Function::BitXor => vectorized::zip(a, b, |a, b| a ^ b),
                Function::ShiftLeft => {
                    vectorized::zip(a, b, |a, b| if b < 0 { right(a, b) } else { left(a, b) })
                }
                Function::ShiftRight => {
                    vectorized::zip(a, b, |a, b| if b < 0 { left(a, b) } else { right(a, b) })
                }
                Function::ShiftRightUnsigned => {
                    vectorized::zip(a, b, |a, b| if b < 0 { left(a, b) } else { unsigned(a, b) })
                }
                _ => return None,
            })
        }
    };
}

binary!(of_ints, i32);
binary!(of_longs, i64);
