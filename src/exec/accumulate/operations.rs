//! The scalar functions on one row, with each value held in a word.
//!
//! They only tell that a row fails. The batch evaluator then runs it again, and words the error.

use crate::plan::{Domain, Function};
use crate::storage::{Number, Type};

/// A function of one argument ignores the second.
pub(super) type Operation = fn(u64, u64) -> Option<u64>;

macro_rules! longs {
    (|$a:ident, $b:pat_param| $result:expr) => {
        |a, b| {
            let ($a, $b) = (a as i64, b as i64);
            $result.map(|result: i64| result as u64)
        }
    };
}

macro_rules! doubles {
    (|$a:ident, $b:pat_param| $result:expr) => {
        |a, b| {
            let ($a, $b) = (f64::from_bits(a), f64::from_bits(b));
            Some(f64::to_bits($result))
        }
    };
}

/// `function` from arguments of the type `from` to the type `to`, if it has a form here.
pub(super) fn find(function: &Function, from: &Type, to: &Type) -> Option<Operation> {
    use Function::*;
    let operation: Operation = match (function, from, to) {
        (Cast, Type::Bool, Type::Long) => |a, _| Some(a),
        (Cast, Type::Long, Type::Double) => |a, _| Some((a as i64 as f64).to_bits()),
        (Cast, Type::Double, Type::Long) => |a, _| {
            const LEAST: f64 = i64::MIN as f64;
            let a = f64::from_bits(a);
            (LEAST..-LEAST).contains(&a).then_some(a as i64 as u64)
        },
        (Not, Type::Bool, _) => |a, _| Some(a ^ 1),
        (_, Type::Long | Type::Bool, _) => of_longs(function)?,
        (_, Type::Double, _) => of_doubles(function)?,
        _ => return None,
    };
    Some(operation)
}

fn of_longs(function: &Function) -> Option<Operation> {
    use Function::*;
    fn rounded_up(a: i64, b: i64) -> bool {
        a.wrapping_rem(b) != 0 && (a ^ b) < 0
    }
    let operation: Operation = match function {
        Add => longs!(|a, b| a.checked_add(b)),
        Subtract => longs!(|a, b| a.checked_sub(b)),
        Multiply => longs!(|a, b| a.checked_mul(b)),
        FloorDivide => longs!(|a, b| a.checked_div(b).map(|cut| cut - i64::from(rounded_up(a, b)))),
        FloorRemainder => {
            longs!(|a, b| a.checked_rem(b).map(|rest| rest + if rounded_up(a, b) { b } else { 0 }))
        }
        Negate => longs!(|a, _| a.checked_neg()),
        Abs => longs!(|a, _| a.checked_abs()),
        Least => longs!(|a, b| Some(a.min(b))),
        Greatest => longs!(|a, b| Some(a.max(b))),
        Equal => |a, b| Some((a == b).into()),
        NotEqual => |a, b| Some((a != b).into()),
        Less => |a, b| Some(((a as i64) < b as i64).into()),
        LessOrEqual => |a, b| Some((a as i64 <= b as i64).into()),
        _ => return None,
    };
    Some(operation)
}

fn of_doubles(function: &Function) -> Option<Operation> {
    use Function::*;
    fn rank(word: u64) -> u64 {
        f64::from_bits(word).sort_key()
    }
    let operation: Operation = match function {
        Add => doubles!(|a, b| a + b),
        Subtract => doubles!(|a, b| a - b),
        Multiply => doubles!(|a, b| a * b),
        Divide => doubles!(|a, b| a / b),
        Negate => doubles!(|a, _| -a),
        Abs => doubles!(|a, _| a.abs()),
        Sqrt => doubles!(|a, _| a.sqrt()),
        Exp => doubles!(|a, _| a.exp()),
        Log => doubles!(|a, _| a.ln()),
        Pow => doubles!(|a, b| if b == 2.0 { a * a } else { a.powf(b) }),
        Least => doubles!(|a, b| if b < a || a.is_nan() { b } else { a }),
        Greatest => doubles!(|a, b| if a < b || a.is_nan() { b } else { a }),
        Equal => |a, b| Some((rank(a) == rank(b)).into()),
        NotEqual => |a, b| Some((rank(a) != rank(b)).into()),
        Less => |a, b| Some((f64::from_bits(a) < f64::from_bits(b)).into()),
        LessOrEqual => |a, b| Some((f64::from_bits(a) <= f64::from_bits(b)).into()),
        Require(Domain::Divisor) => |a, _| (f64::from_bits(a) != 0.0).then_some(a),
        Require(Domain::Root) => |a, _| (f64::from_bits(a) >= 0.0).then_some(a),
        Require(Domain::Logarithm) => |a, _| (f64::from_bits(a) > 0.0).then_some(a),
        _ => return None,
    };
    Some(operation)
}
