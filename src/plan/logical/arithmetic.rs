//! Sums, products and quotients of times, durations and decimals.

use super::At;
use crate::error::{Result, Span};
use crate::plan::Function::{self, *};
use crate::plan::{Domain, Expr, Math, Mean};
use crate::storage::Type::{self, Date, Decimal, Double, Duration, Int, Long, Timestamp};
use crate::storage::decimal::{MAX_SCALE, one};
use crate::storage::{Value, time};

impl Expr {
    /// Arithmetic with an operand that is a time, a duration or a decimal. `None` if it has no such operand.
    pub fn logical_arithmetic(
        function: &Function,
        operands: &[Self],
        span: Option<&Span>,
    ) -> Option<Result<Self>> {
        let (at, types) = (At(span), Vec::from_iter(operands.iter().map(Self::ty)));
        types.iter().any(Type::is_counted).then(|| match (function, operands) {
            (Negate | Abs, [value]) if value.ty().is_additive() => {
                Ok(at.call(function.clone(), operands, &value.ty()))
            }
            (_, [a, b]) if types.iter().all(Type::is_numeric) => at.of_decimals(function, a, b),
            (_, [a, b]) => at.of_times(function, a, b).ok_or_else(|| at.mistyped(function, &types)),
            _ => Err(at.mistyped(function, &types)),
        })
    }
}

impl At<'_> {
    fn mistyped(self, function: &Function, types: &[Type]) -> crate::Error {
        let general = "times are subtracted from one another, and durations are added to them";
        match (function.operator(), types) {
            (Some(symbol), [a, b]) => {
                let help = match (function, a.is_time(), b.is_time()) {
                    (Add, true, true) | (Multiply | Divide | Remainder, ..) => None,
                    (_, true, false) => b.advice(&Duration),
                    (_, false, true) => a.advice(&Duration),
                    _ => b.advice(a),
                };
                self.refuse(format!("cannot compute {a} {symbol} {b}"), help.unwrap_or(general.into()))
            }
            _ => self.refuse(format!("this operation cannot take a {}", types[0]), general),
        }
    }

    fn of_decimals(self, function: &Function, a: &Expr, b: &Expr) -> Result<Expr> {
        let [a_scale, b_scale] = [a, b].map(|it| if let Decimal(scale) = it.ty() { scale } else { 0 });
        let as_type = |value: &Expr, ty: &Type| value.clone().cast(ty, self.0);
        if a.ty().is_float() || b.ty().is_float() {
            return Ok(self.call(function.clone(), [as_type(a, &Double), as_type(b, &Double)], &Double));
        }
        let common = Decimal(a_scale.max(b_scale));
        Ok(match function {
            Multiply if a_scale + b_scale > MAX_SCALE => {
                let message = format!("this product would have {} digits after the point", a_scale + b_scale);
                let help = format!("a decimal has at most {MAX_SCALE}; round a factor, or make it a double");
                return Err(self.refuse(message, help));
            }
            Multiply => {
                let factors = [as_type(a, &Decimal(a_scale)), as_type(b, &Decimal(b_scale))];
                self.call(Multiply, factors, &Decimal(a_scale + b_scale))
            }
            // Whole numbers of the smaller unit, so that only the quotient is rounded.
            Divide => {
                let units = |value: &Expr, shift: u8| match value.clone().count().cast(&Double, None) {
                    count if shift == 0 => count,
                    count => {
                        self.call(Multiply, [count, Expr::Constant((one(shift) as f64).into())], &Double)
                    }
                };
                self.ratio(
                    units(a, b_scale.saturating_sub(a_scale)),
                    units(b, a_scale.saturating_sub(b_scale)),
                )
            }
            _ => self.call(function.clone(), [as_type(a, &common), as_type(b, &common)], &common),
        })
    }

    fn of_times(self, function: &Function, a: &Expr, b: &Expr) -> Option<Expr> {
        let plain = |a: Expr, b: Expr, ty: &Type| self.call(function.clone(), [a, b], ty);
        let (a_type, b_type, a, b) = (a.ty(), b.ty(), a.clone(), b.clone());
        Some(match (function, &a_type, &b_type) {
            (Add, Duration, Date | Timestamp(_)) => return self.of_times(function, &b, &a),
            (Multiply, number, Duration) if number.is_numeric() => return self.of_times(function, &b, &a),
            (Add | Subtract, Date, Duration) => match self.whole_days(&b) {
                Some(days) => plain(a, days.cast(&Int, self.0), &Date),
                None => plain(a.cast(&Timestamp(None), self.0), b, &Timestamp(None)),
            },
            (Add | Subtract, Timestamp(_), Duration) | (Add | Subtract | Remainder, Duration, Duration) => {
                plain(a, b, &a_type)
            }
            (Subtract, Date, Date) => self.scaled(Multiply, day(), plain(a, b, &Int)),
            (Subtract, Date | Timestamp(_), Date | Timestamp(_)) => {
                let ty = a_type.widest(&b_type)?;
                plain(a.cast(&ty, self.0), b.cast(&ty, self.0), &Duration)
            }
            (Multiply | Divide, Duration, number) if number.is_numeric() => {
                self.scaled(function.clone(), a, b)
            }
            (Divide, Duration, Duration) => {
                self.ratio(a.count().cast(&Double, None), b.count().cast(&Double, None))
            }
            _ => return None,
        })
    }

    /// A duration times a number, or divided by one.
    pub(super) fn scaled(self, function: Function, duration: Expr, number: Expr) -> Expr {
        if !number.ty().is_integer() {
            let [micros, number] = [duration.count(), number].map(|it| it.cast(&Double, None));
            let exact = match function {
                Divide => self.ratio(micros, number),
                _ => self.call(function, [micros, number], &Double),
            };
            return self.nearest(exact, &Duration);
        }
        match (&function, &duration, number.cast(&Long, None)) {
            (Multiply, &Expr::Constant(Value::Duration(micros)), Expr::Constant(Value::Long(times)))
                if let Some(product) = micros.checked_mul(times) =>
            {
                Expr::Constant(Value::Duration(product))
            }
            (.., number) => self.call(function, [duration, number], &Duration),
        }
    }

    /// The days in a duration, as a long, if its spelling shows that they are whole.
    fn whole_days(self, duration: &Expr) -> Option<Expr> {
        match (duration, duration.as_call()) {
            (&Expr::Constant(Value::Duration(micros)), _) if micros % time::DAY == 0 => {
                Some(Expr::Constant((micros / time::DAY).into()))
            }
            (_, Some((Multiply, [unit, times]))) => Some(match self.whole_days(unit)? {
                Expr::Constant(Value::Long(1)) => times.clone(),
                days => self.call(Multiply, [days, times.clone()], &Long),
            }),
            (_, Some((function @ (Add | Subtract | Negate), terms))) => {
                let days: Vec<Expr> =
                    terms.iter().map(|term| self.whole_days(term)).collect::<Option<_>>()?;
                Some(self.call(function.clone(), days, &Long))
            }
            _ => None,
        }
    }

    /// Of two doubles. Unlike theirs, a division of exact values by zero is an error.
    fn ratio(self, dividend: Expr, divisor: Expr) -> Expr {
        let divisor = match divisor {
            Expr::Constant(Value::Double(known)) if known != 0.0 => divisor,
            _ => self.call(Require(Domain::Divisor), [divisor], &Double),
        };
        self.call(Divide, [dividend, divisor], &Double)
    }

    /// The value of `ty` that is nearest to a double of microseconds.
    fn nearest(self, micros: Expr, ty: &Type) -> Expr {
        self.call(Function::Math(Math::NEAREST), [micros], &Double).cast(&Long, self.0).retyped(ty)
    }
}

fn day() -> Expr {
    Expr::Constant(Value::Duration(time::DAY))
}

impl Mean {
    /// What a value adds to the sum of a mean: a double, or a list of them.
    pub fn summand(value: Expr) -> Expr {
        match value.ty() {
            Type::List(_) => value.cast(&Double.list(), None),
            Date => Self::summand(value.cast(&Timestamp(None), None)),
            _ => value.count().cast(&Double, None),
        }
    }

    /// The mean of values of type `ty`. That of dates is a timestamp, and that of decimals is a double.
    pub fn of_type(ty: &Type, sum: Expr, count: Expr) -> Expr {
        let at = At(None);
        match ty {
            Date => Self::of_type(&Timestamp(None), sum, count),
            Timestamp(_) | Duration => at.nearest(Self::of(sum, count), ty),
            &Decimal(scale) => {
                let unit = Expr::Constant((one(scale) as f64).into());
                Self::of(sum, at.call(Multiply, [count.cast(&Double, None), unit], &Double))
            }
            _ => Self::of(sum, count),
        }
    }
}
