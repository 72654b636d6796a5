//! Arithmetic that never wraps, and the functions of doubles.

use super::vectorized::{self, Checked};
use super::{lists, mistyped, value_at};
use crate::error::{Error, Result};
use crate::plan::{Call, Domain, Function, MathCode};
use crate::storage::{Column, Number, Type, with_number};

pub(super) fn binary(call: &Call, a: &Column, b: &Column) -> Result<Column> {
    let function = &call.function;
    if matches!(a, Column::List(..)) {
        return lists::zip_items(a, b, |a, b| binary(call, a, b));
    }
    if matches!(b, Column::List(..)) {
        return lists::zip_items(b, a, |b, a| binary(call, a, b));
    }
    let (a, b) = (&a.decoded(), &b.decoded());
    let results = with_number!(a.ty(), T => {
        T::items(a).zip(T::items(b)).and_then(|(a, b)| Some(T::binary(function, a, b)?.map(T::column)))
    }, _ => None);
    results.ok_or_else(|| mistyped(function, [a, b]))?.map_err(|row| {
        let (a, b) = (call.shown(0, value_at(a, row)), call.shown(1, value_at(b, row)));
        let otherwise = if *function == Function::FloorDivide { "/" } else { "mod" };
        let operation = format!("{a} {} {b}", function.operator().unwrap_or(otherwise));
        match b.erased().as_i64() {
            Some(0) => Error::evaluation(format!("division by zero in {operation}"))
                .with_help("test the divisor first, or cast it to double"),
            _ => overflow(&operation, call),
        }
    })
}

/// [`Function::Negate`] or [`Function::Abs`].
pub(super) fn sign(call: &Call, operand: &Column) -> Result<Column> {
    let function = &call.function;
    if matches!(operand, Column::List(..)) {
        return operand.map_items(|items| sign(call, items));
    }
    let operand = &operand.decoded();
    let negate = *function == Function::Negate;
    let results = with_number!(operand.ty(), T => T::items(operand).map(|a| T::sign(negate, a).map(T::column)), _ => None);
    results
        .ok_or_else(|| mistyped(function, [operand]))?
        .map_err(|row| overflow(&format!("-({})", call.shown(0, operand.value(row))), call))
}

fn overflow(operation: &str, call: &Call) -> Error {
    let ty = if let Type::List(item) = call.shown_type() { item } else { call.shown_type() };
    let error = Error::evaluation(format!("overflow: {operation} does not fit the type {ty}"));
    let wider = if *ty == Type::Int { Type::Long } else { Type::Double };
    match ty {
        Type::Decimal(_) => {
            error.with_help("a decimal has 18 digits in all: keep fewer places, or compute in double")
        }
        _ if ty.is_counted() => error,
        _ => error.with_help(format!("compute in {wider}: declare the column so, or cast an operand")),
    }
}

pub(super) fn math(function: &Function, arguments: &[Column]) -> Result<Column> {
    let doubles: Vec<&[f64]> = arguments.iter().filter_map(f64::items).map(|items| &**items).collect();
    Ok(f64::column(match (function, &doubles[..]) {
        (Function::Sqrt, [x]) => vectorized::map(x, f64::sqrt),
        (Function::Exp, [x]) => x.iter().map(|x| x.exp()).collect(),
        (Function::Log, [x]) => x.iter().map(|x| x.ln()).collect(),
        (Function::Pow, [x, [2.0]]) => vectorized::map(x, |x| x * x),
        (Function::Pow, [x, y]) => vectorized::zip(x, y, f64::powf),
        (Function::Math(math), _) => match (math.code(), &doubles[..]) {
            (MathCode::Unary(code), [x]) => x.iter().copied().map(code).collect(),
            (MathCode::Binary(code), [x, y]) => vectorized::zip(x, y, code),
            (MathCode::Ternary(code), [x, y, z]) => {
                let at = |items: &[f64], row: usize| items[row.min(items.len() - 1)];
                let rows = x.len().max(y.len()).max(z.len());
                (0..rows).map(|row| code(at(x, row), at(y, row), at(z, row))).collect()
            }
            _ => return Err(mistyped(function, arguments)),
        },
        _ => return Err(mistyped(function, arguments)),
    }))
}

pub(super) fn require(domain: Domain, items: &[f64]) -> Result<()> {
    // With no early exit, the test is done on whole vectors.
    fn any(items: &[f64], is_outside: impl Fn(f64) -> bool) -> bool {
        items.iter().fold(false, |found, &item| found | is_outside(item))
    }
    let message = match domain {
        Domain::Divisor if any(items, |x| x == 0.0) => "division by zero",
        Domain::Root if any(items, |x| x < 0.0) => "the square root of a negative number",
        Domain::Logarithm if any(items, |x| x <= 0.0) => "the logarithm of a number that is not positive",
        _ => return Ok(()),
    };
    Err(Error::evaluation(message).with_help("test the value first"))
}

trait Arithmetic: Number {
    /// `None` if the type has no such function.
    fn binary(function: &Function, a: &[Self], b: &[Self]) -> Option<Checked<Self>>;

    fn sign(negate: bool, items: &[Self]) -> Checked<Self>;
}

macro_rules! integer_arithmetic {
    ($native:ty, $multiply:expr) => {
        // Overflow is read from the sign bits, as vector instructions set no flags.
        impl Arithmetic for $native {
            fn binary(function: &Function, a: &[Self], b: &[Self]) -> Option<Checked<Self>> {
                let divide =
                    |a: Self, b: Self| a.checked_div(b).map_or((0, true), |quotient| (quotient, false));
                let remainder = |a: Self, b: Self| if b == 0 { 0 } else { a.wrapping_rem(b) };
                let rounded_up = |a: Self, b: Self| remainder(a, b) != 0 && (a ^ b) < 0;
                Some(match function {
                    Function::Add => vectorized::try_zip(a, b, |a, b| {
                        let sum = a.wrapping_add(b);
                        (sum, (a ^ sum) & (b ^ sum) < 0)
                    }),
                    Function::Subtract => vectorized::try_zip(a, b, |a, b| {
                        let difference = a.wrapping_sub(b);
                        (difference, (a ^ b) & (a ^ difference) < 0)
                    }),
                    Function::Multiply => vectorized::try_zip(a, b, $multiply),
                    Function::Divide => vectorized::try_zip(a, b, divide),
                    Function::Remainder => vectorized::try_zip(a, b, |a, b| (remainder(a, b), b == 0)),
                    Function::FloorDivide => vectorized::try_zip(a, b, |a, b| {
                        let (quotient, failed) = divide(a, b);
                        (quotient - Self::from(rounded_up(a, b)), failed)
                    }),
                    Function::RoundDivide => vectorized::try_zip(a, b, |a, b| {
                        let ((quotient, failed), rest) = (divide(a, b), remainder(a, b).unsigned_abs());
                        let is_half_or_more = rest != 0 && rest >= b.unsigned_abs() - rest;
                        (quotient + a.signum() * Self::from(is_half_or_more), failed)
                    }),
                    Function::FloorRemainder => vectorized::try_zip(a, b, |a, b| {
                        (remainder(a, b) + if rounded_up(a, b) { b } else { 0 }, b == 0)
                    }),
                    _ => return None,
                })
            }

            fn sign(negate: bool, items: &[Self]) -> Checked<Self> {
                vectorized::try_map(items, |a| {
                    (if negate || a < 0 { a.wrapping_neg() } else { a }, a == Self::MIN)
                })
            }
        }
    };
}

integer_arithmetic!(i32, |a, b| {
    let product = i64::from(a) * i64::from(b);
    (product as i32, product != i64::from(product as i32))
});
integer_arithmetic!(i64, i64::overflowing_mul);

macro_rules! float_arithmetic {
    ($native:ty) => {
        impl Arithmetic for $native {
            fn binary(function: &Function, a: &[Self], b: &[Self]) -> Option<Checked<Self>> {
                Some(Ok(match function {
                    Function::Add => vectorized::zip(a, b, |a, b| a + b),
                    Function::Subtract => vectorized::zip(a, b, |a, b| a - b),
                    Function::Multiply => vectorized::zip(a, b, |a, b| a * b),
                    Function::Divide => vectorized::zip(a, b, |a, b| a / b),
                    Function::Remainder => vectorized::zip(a, b, |a, b| a % b),
                    Function::FloorRemainder => vectorized::zip(a, b, |a, b| match a % b {
                        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                        rest => rest,
                    }),
                    _ => return None,
                }))
            }

            fn sign(negate: bool, items: &[Self]) -> Checked<Self> {
                Ok(if negate { vectorized::map(items, |a| -a) } else { vectorized::map(items, Self::abs) })
            }
        }
    };
}

float_arithmetic!(f32);
float_arithmetic!(f64);
