//! The closure for each scalar function. They must agree with the batch evaluator to the bit.

use std::cmp::Ordering;

use super::closures::{Code, Compiler, Word};
use crate::plan::{Domain, Expr, Function, MathCode};
use crate::storage::{Number, Type};

impl Word for i64 {
    const TYPES: &[Type] = &[Type::Bool, Type::Long, Type::String, Type::Bytes];

    fn call(compiler: &mut Compiler, function: &Function, arguments: &[Expr]) -> Option<Code<Self>> {
        use Function::*;
        use Type::{Bool, Double, Long};
        const LEAST: f64 = i64::MIN as f64;
        let truth = |holds: bool| Some(i64::from(holds));
        let rounds_up = |a: i64, b: i64| a.wrapping_rem(b) != 0 && (a ^ b) < 0;
        match (function, arguments.first()?.ty()) {
            (Add, Long) => compiler.binary(arguments, i64::checked_add),
            (Subtract, Long) => compiler.binary(arguments, i64::checked_sub),
            (Multiply, Long) => compiler.binary(arguments, i64::checked_mul),
            (FloorDivide, Long) => compiler
                .binary(arguments, move |a: i64, b| Some(a.checked_div(b)? - i64::from(rounds_up(a, b)))),
            (FloorRemainder, Long) => compiler
                .binary(arguments, move |a: i64, b| Some(a.checked_rem(b)? + b * i64::from(rounds_up(a, b)))),
            (Negate, Long) => compiler.unary(arguments, i64::checked_neg),
            (Abs, Long) => compiler.unary(arguments, i64::checked_abs),
            (Least, Long | Bool) => compiler.binary(arguments, |a: i64, b| Some(a.min(b))),
            (Greatest, Long | Bool) => compiler.binary(arguments, |a: i64, b| Some(a.max(b))),
            (Cast, Bool) => compiler.compile(&arguments[0]),
            (Cast, Double) => {
                compiler.unary(arguments, |a: f64| (LEAST..-LEAST).contains(&a).then_some(a as i64))
            }
            (Not, Bool) => compiler.unary(arguments, |a: i64| Some(a ^ 1)),
            (Equal, Long | Bool) => compiler.binary(arguments, move |a: i64, b| truth(a == b)),
            (NotEqual, Long | Bool) => compiler.binary(arguments, move |a: i64, b| truth(a != b)),
            (Less, Long | Bool) => compiler.binary(arguments, move |a: i64, b| truth(a < b)),
            (LessOrEqual, Long | Bool) => compiler.binary(arguments, move |a: i64, b| truth(a <= b)),
            (Equal, Double) => {
                compiler.binary(arguments, move |a: f64, b| truth(a.sort_key() == b.sort_key()))
            }
            (NotEqual, Double) => {
                compiler.binary(arguments, move |a: f64, b| truth(a.sort_key() != b.sort_key()))
            }
            (Less, Double) => compiler.binary(arguments, move |a: f64, b| truth(a < b)),
            (LessOrEqual, Double) => compiler.binary(arguments, move |a: f64, b| truth(a <= b)),
            (Equal, _) => compare_texts(compiler, arguments, Ordering::is_eq),
            (NotEqual, _) => compare_texts(compiler, arguments, Ordering::is_ne),
            (Less, _) => compare_texts(compiler, arguments, Ordering::is_lt),
            (LessOrEqual, _) => compare_texts(compiler, arguments, Ordering::is_le),
            _ => None,
        }
    }
}

fn compare_texts(compiler: &mut Compiler, texts: &[Expr], holds: fn(Ordering) -> bool) -> Option<Code<i64>> {
    let [a, b]: [Code<i64>; 2] = [compiler.compile(texts.first()?)?, compiler.compile(texts.get(1)?)?];
    Some(Code::of(move |frame, row| {
        let text = |code: &Code<i64>| Some(frame.texts.bytes(code.run(frame, row)? as usize));
        Some(holds(text(&a)?.cmp(text(&b)?)).into())
    }))
}

impl Word for f64 {
    const TYPES: &[Type] = &[Type::Double];

    fn call(compiler: &mut Compiler, function: &Function, arguments: &[Expr]) -> Option<Code<Self>> {
        use Function::*;
        match function {
            Add => compiler.binary(arguments, |a: f64, b| Some(a + b)),
            Subtract => compiler.binary(arguments, |a: f64, b| Some(a - b)),
            Multiply => compiler.binary(arguments, |a: f64, b| Some(a * b)),
            Divide => compiler.binary(arguments, |a: f64, b| Some(a / b)),
            Pow => compiler.binary(arguments, |a: f64, b| Some(if b == 2.0 { a * a } else { a.powf(b) })),
            Least => compiler.binary(arguments, |a: f64, b| Some(if b < a || a.is_nan() { b } else { a })),
            Greatest => compiler.binary(arguments, |a: f64, b| Some(if a < b || a.is_nan() { b } else { a })),
            Cast => compiler.unary(arguments, |a: i64| Some(a as f64)),
            Negate => compiler.unary(arguments, |a: f64| Some(-a)),
            Abs => compiler.unary(arguments, |a: f64| Some(a.abs())),
            Sqrt => compiler.unary(arguments, |a: f64| Some(a.sqrt())),
            Exp => compiler.unary(arguments, |a: f64| Some(a.exp())),
            Log => compiler.unary(arguments, |a: f64| Some(a.ln())),
            Require(Domain::Divisor) => compiler.unary(arguments, |a: f64| (a != 0.0).then_some(a)),
            Require(Domain::Root) => compiler.unary(arguments, |a: f64| (a >= 0.0).then_some(a)),
            Require(Domain::Logarithm) => compiler.unary(arguments, |a: f64| (a > 0.0).then_some(a)),
            Math(math) if let MathCode::Unary(code) = math.code() => {
                compiler.unary(arguments, move |a| Some(code(a)))
            }
            _ => None,
        }
    }
}
