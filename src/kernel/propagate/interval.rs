//! Interval arithmetic: where an expression's value lies, given where its variables lie.

use crate::plan::{Expr, Function};
use crate::storage::{Column, Facts, Number, Type, Value, with_number};

/// Beyond this a double no longer holds every long.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// The numbers from `low` to `high`, or truth values as 0 and 1. An interval that ends at
/// infinity may hold NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const FALSE: Self = Self { low: 0.0, high: 0.0 };

    pub fn point(value: f64) -> Self {
        Self::around([value])
    }

    pub fn of_value(value: &Value) -> Self {
        match *value {
            Value::Bool(truth) => Self::point(f64::from(truth)),
            _ => value.as_f64().map_or(Self::ANY, |number| Self::point(number).rounded_to(&value.ty())),
        }
    }

    pub fn of_weights(facts: &Facts) -> Self {
        let (low, high) = facts.weight_range;
        Self { low, high }.rounded_to(if facts.whole_weights { &Type::Long } else { &Type::Double })
    }

    pub fn of_column(column: &Column) -> Self {
        let column = if column.ty().is_number() { column.decoded() } else { return Self::ANY };
        with_number!(column.ty(), T => T::items(&column).map_or(Self::ANY, |items| Self::of_items(items)), _ => Self::ANY)
    }

    fn of_items<T: Number>(items: &[T]) -> Self {
        T::extremes(items)
            .map_or(Self::ANY, |[low, high]| Self::of_value(&low.into()).hull(Self::of_value(&high.into())))
    }

    /// Where `expr` lies if it succeeds, or would lie if its integers could not overflow.
    pub fn of(expr: &Expr, variables: &impl Fn(usize) -> Self) -> Self {
        use Function::*;
        let call = match expr {
            Expr::Variable(variable, _) => return variables(*variable),
            Expr::Constant(value) => return Self::of_value(value),
            Expr::Parameter(..) => return Self::ANY,
            Expr::Call(call) => call,
        };
        let argument =
            |index: usize| call.arguments.get(index).map_or(Self::ANY, |arg| Self::of(arg, variables));
        let (a, b) = (argument(0), argument(1));
        let exact = match call.function {
            Add => a.plus(b),
            Subtract => a.corners(b, |a, b| a - b),
            Multiply => a.times(b),
            Divide => a.over(b),
            Remainder | FloorRemainder if !b.holds(0.0) && a.is_finite() => {
                let most = b.magnitude();
                Self { low: if a.low >= 0.0 && b.low > 0.0 { 0.0 } else { -most }, high: most }
            }
            Negate => a.negated(),
            Abs => Self { low: 0.0, high: a.magnitude() },
            Least | And => Self { low: a.low.min(b.low), high: a.high.min(b.high) },
            Greatest if a.may_hold_nan() && b.may_hold_nan() => a.hull(b),
            Greatest if a.may_hold_nan() => Self { low: b.low, ..a },
            Greatest if b.may_hold_nan() => Self { low: a.low, ..b },
            Greatest | Or => Self { low: a.low.max(b.low), high: a.high.max(b.high) },
            Cast => a,
            CastExactly if !call.can_fail() => a,
            Less => Self::truth(a.is_below(b) && !b.may_hold_nan(), a.low >= b.high),
            LessOrEqual => Self::truth(a.high <= b.low && !b.may_hold_nan(), b.is_below(a)),
            Equal => Self::truth(false, a.is_below(b) || b.is_below(a)),
            NotEqual => Self::truth(a.is_below(b) || b.is_below(a), false),
            Not => Self::truth(a.high <= 0.0, a.low >= 1.0),
            If => b.hull(argument(2)),
            Sqrt if a.low >= 0.0 => Self::around([a.low.sqrt(), a.high.sqrt()]),
            Exp => a.through(f64::exp),
            Log if a.low >= 0.0 => a.through(f64::ln),
            Pow if a.low > 0.0 => a.corners(b, f64::powf).through(|power| power),
            _ => Self::ANY,
        };
        exact.rounded_to(&call.ty)
    }

    pub fn holds(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// Whether `ty` has room for all of it.
    pub fn fits(self, ty: &Type) -> bool {
        let room = match ty {
            Type::Int => f64::from(i32::MAX),
            Type::Long => (i64::MAX as f64).next_down(),
            Type::Float => f64::from(f32::MAX),
            _ => f64::MAX,
        };
        self.magnitude() <= room
    }

    pub fn negated(self) -> Self {
        Self::point(0.0).corners(self, |a, b| a - b)
    }

    pub fn plus(self, other: Self) -> Self {
        self.corners(other, |a, b| a + b)
    }

    pub fn times(self, other: Self) -> Self {
        if self.is_finite() && other.is_finite() { self.corners(other, |a, b| a * b) } else { Self::ANY }
    }

    pub fn over(self, divisor: Self) -> Self {
        if divisor.holds(0.0) { Self::ANY } else { self.corners(divisor, |a, b| a / b) }
    }

    fn around<const N: usize>(values: [f64; N]) -> Self {
        if values.iter().any(|value| value.is_nan()) {
            return Self::ANY;
        }
        let end = |pick: fn(f64, f64) -> f64| values.into_iter().fold(f64::NAN, pick);
        Self { low: end(f64::min), high: end(f64::max) }
    }

    fn truth(surely: bool, surely_not: bool) -> Self {
        Self { low: f64::from(surely), high: f64::from(!surely_not) }
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn is_below(self, other: Self) -> bool {
        self.high < other.low
    }

    fn may_hold_nan(self) -> bool {
        self.high == f64::INFINITY
    }

    pub(super) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// For a function that is monotone in each argument. Rounding is monotone too.
    fn corners(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self, other);
        let spanned = Self::around([f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)]);
        if a.may_hold_nan() || b.may_hold_nan() { Self { high: f64::INFINITY, ..spanned } } else { spanned }
    }

    /// For a rising library function, which may be off in its last place but keeps its sign.
    fn through(self, f: impl Fn(f64) -> f64) -> Self {
        const ERROR: f64 = 4.0 * f64::EPSILON;
        let (low, high) = (f(self.low), f(self.high));
        Self::around([low * (1.0 - ERROR * low.signum()), high * (1.0 + ERROR * high.signum())])
    }

    fn rounded_to(self, ty: &Type) -> Self {
        let Self { low, high } = self;
        let whole = |end: f64, outward: f64| if end.abs() < EXACT_INTEGERS { end.trunc() } else { outward };
        match ty {
            Type::Int | Type::Long => {
                Self { low: whole(low, low.next_down()), high: whole(high, high.next_up()) }
            }
            Type::Float => Self { low: f64::from(low as f32), high: f64::from(high as f32) },
            Type::Double => self,
            Type::Bool => Self { low: low.max(0.0), high: high.min(1.0) },
            _ => Self::ANY,
        }
    }
}
