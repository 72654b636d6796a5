//! Operations on times and decimals, typed once for all the languages.
//!
//! Each becomes plain arithmetic on the stored counts wherever it can, so that rewrites and kernels treat
//! `$min(time + delay)` just as they do a sum of longs.

mod arithmetic;
mod calendar;
mod convert;
mod functions;

pub(crate) use calendar::Calendar;
pub(crate) use functions::LogicalFunction;

use super::{Expr, Function};
use crate::error::{Error, Span};
use crate::storage::Type;

impl Expr {
    /// The same stored value, as a type that is stored alike.
    fn retyped(self, ty: &Type) -> Self {
        match self {
            _ if self.ty() == *ty => self,
            Self::Constant(value) => Self::Constant(value.erased().typed(ty)),
            _ => Self::call(Function::Retype, vec![self], ty.clone(), None),
        }
    }

    /// The days, microseconds or units that a value is stored as.
    pub fn count(self) -> Self {
        let stored = self.ty().erased();
        self.retyped(&stored)
    }
}

/// Makes the calls of one operation, whose failures are all reported at its place.
#[derive(Clone, Copy)]
struct At<'a>(Option<&'a Span>);

impl At<'_> {
    fn call(self, function: Function, arguments: impl Into<Vec<Expr>>, ty: &Type) -> Expr {
        Expr::call(function, arguments.into(), ty.clone(), self.0.cloned())
    }

    /// A call on a value that is stored as a long, and a constant.
    fn by(self, function: Function, value: Expr, number: i64, ty: &Type) -> Expr {
        self.call(function, [value, Expr::Constant(number.into())], ty)
    }

    fn refuse(self, message: impl Into<String>, help: impl Into<String>) -> Error {
        let error = Error::program(message).with_help(help.into());
        self.0.into_iter().fold(error, Error::at)
    }
}

impl Type {
    /// What to do about a value of this type where another is wanted, if either is a time or a decimal.
    pub(crate) fn advice(&self, wanted: &Self) -> Option<String> {
        use Type::*;
        Some(match (self, wanted) {
            (Timestamp(_), Timestamp(_)) => {
                "only one has a time zone; the function `inZone` gives a timestamp one, and `clock` takes it away"
                    .into()
            }
            (Timestamp(_), Date) => "the function `toDate` gives the day of a timestamp".into(),
            (Decimal(_) | Float | Double, Decimal(scale @ 1..)) => {
                format!("the function `round` keeps some places, such as {scale}")
            }
            (Decimal(_) | Float | Double, Decimal(_)) => "the function `round` makes a decimal of it".into(),
            (String, _) if wanted.is_counted() => format!(
                "{}; the functions `toDate`, `toTimestamp`, `toDuration` and `toDecimal` read other text",
                wanted.example("")
            ),
            (number, Duration) | (Duration, number) if number.is_numeric() => {
                "the functions `days`, `hours`, `minutes` and `seconds` make a duration, and dividing by one \
                 gives a number"
                    .into()
            }
            (number, time) | (time, number) if number.is_numeric() && time.is_time() => {
                "write a time as a string, like \"2024-03-01\"; one time minus another is a duration".into()
            }
            _ => return None,
        })
    }
}
