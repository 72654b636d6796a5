//! The named functions of times and decimals. A new one is a row of [`FUNCTIONS`].

use std::sync::Arc;

use super::calendar::Period;
use super::{At, Calendar};
use crate::error::{Error, Result, Span};
use crate::plan::{Expr, Function};
use crate::storage::Type::{self, Date, Decimal, Duration, Int, Long, Timestamp};
use crate::storage::Value;
use crate::storage::decimal::{MAX_SCALE, one};
use crate::storage::time::{self, DAY, HOUR, MINUTE, SECOND};

/// Checks the arguments of a call, and gives its value.
type Typing = fn(&Call) -> Result<Expr>;

/// Each function, by how it is called.
const FUNCTIONS: &[(&str, Typing)] = &[
    ("days(number)", |call| call.duration(DAY)),
    ("hours(number)", |call| call.duration(HOUR)),
    ("minutes(number)", |call| call.duration(MINUTE)),
    ("seconds(number)", |call| call.duration(SECOND)),
    ("year(time)", |call| call.date_part(Calendar::Year)),
    ("month(time)", |call| call.date_part(Calendar::Month)),
    ("day(time)", |call| call.date_part(Calendar::Day)),
    ("weekday(time)", |call| Ok(call.at.weekday(call.time(1)?))),
    ("hour(time)", |call| Ok(call.at.clock_part(call.time(1)?, HOUR, DAY))),
    ("minute(time)", |call| Ok(call.at.clock_part(call.time(1)?, MINUTE, HOUR))),
    ("second(time)", |call| Ok(call.at.clock_part(call.time(1)?, SECOND, MINUTE))),
    ("truncate(time, \"month\")", |call| call.truncate()),
    ("round(number[, places])", |call| call.round()),
    ("format(time, \"%Y-%m\")", |call| call.format()),
    ("inZone(time, \"Europe/Paris\")", |call| {
        Ok(call.at.in_zone(call.time(2)?, &call.zoned(&call.text(1)?)?))
    }),
    ("clock(time)", |call| Ok(call.at.clock(call.time(1)?))),
    ("toDate(text or time[, \"%d.%m.%Y\"])", |call| call.to_time(Date)),
    ("toTimestamp(text or date[, \"%d.%m.%Y %H:%M\"][, zone])", |call| call.to_time(Timestamp(None))),
    ("toDuration(text)", |call| call.first(1)?.converted(&Duration, call.at.0)),
    ("toDecimal(text or number, places)", |call| {
        call.first(2)?.converted(&Decimal(call.places()?), call.at.0)
    }),
];

const PERIODS: [(&str, Period); 8] = [
    ("year", Period::Months(12)),
    ("quarter", Period::Months(3)),
    ("month", Period::Months(1)),
    ("week", Period::Week),
    ("day", Period::Micros(DAY)),
    ("hour", Period::Micros(HOUR)),
    ("minute", Period::Micros(MINUTE)),
    ("second", Period::Micros(SECOND)),
];

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct LogicalFunction(&'static (&'static str, Typing));

impl LogicalFunction {
    pub fn all() -> impl Iterator<Item = Self> {
        FUNCTIONS.iter().map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        let (usage, _) = self.0;
        usage.split_once('(').map_or(usage, |(name, _)| name)
    }

    /// The type that a literal is read like, as the first argument.
    pub fn reads(self) -> Option<Type> {
        match self.name() {
            "round" | "toDecimal" => Some(Decimal(0)),
            _ => self.0.0.contains("(time").then_some(Date),
        }
    }

    /// The value of a call. `sigil` is what the language writes before a function's name.
    pub fn call(self, arguments: &[Expr], sigil: &str, span: Option<&Span>) -> Result<Expr> {
        self.0.1(&Call { function: self, arguments, sigil, at: At(span) })
    }
}

struct Call<'a> {
    function: LogicalFunction,
    arguments: &'a [Expr],
    sigil: &'a str,
    at: At<'a>,
}

impl Call<'_> {
    fn misuse(&self) -> Error {
        let (Self { function, sigil, .. }, (usage, _)) = (self, self.function.0);
        let types = Vec::from_iter(self.arguments.iter().map(|it| it.ty().to_string())).join(", ");
        let message = format!("`{sigil}{}` cannot take ({types})", function.name());
        self.at.refuse(message, format!("call it like `{sigil}{usage}`"))
    }

    /// The first of exactly `count` arguments.
    fn first(&self, count: usize) -> Result<Expr> {
        self.arguments.first().filter(|_| self.arguments.len() == count).cloned().ok_or_else(|| self.misuse())
    }

    fn first_of(&self, count: usize, fits: fn(&Type) -> bool) -> Result<Expr> {
        Some(self.first(count)?).filter(|first| fits(&first.ty())).ok_or_else(|| self.misuse())
    }

    fn time(&self, count: usize) -> Result<Expr> {
        self.first_of(count, Type::is_time)
    }

    /// An argument that decides the result's type, or how it is computed.
    fn literal(&self, position: usize) -> Result<&Value> {
        match self.arguments.get(position).ok_or_else(|| self.misuse())? {
            Expr::Constant(value) => Ok(value),
            _ => {
                let name = self.function.name();
                let message =
                    format!("argument {} of `{}{name}` must be a literal", position + 1, self.sigil);
                Err(self.at.refuse(message, "write its value here"))
            }
        }
    }

    fn text(&self, position: usize) -> Result<Arc<str>> {
        if let Value::String(text) = self.literal(position)? { Ok(text.clone()) } else { Err(self.misuse()) }
    }

    fn places(&self) -> Result<u8> {
        let places = self.literal(1)?.as_i64().ok_or_else(|| self.misuse())?;
        u8::try_from(places).ok().filter(|&places| places <= MAX_SCALE).ok_or_else(|| {
            self.at
                .refuse(format!("a decimal cannot have {places} places"), format!("it has 0 to {MAX_SCALE}"))
        })
    }

    fn zoned(&self, zone: &Arc<str>) -> Result<Type> {
        time::zone_named(zone).map(|_| Timestamp(Some(zone.clone()))).ok_or_else(|| {
            let help = "a zone looks like \"UTC\", \"Europe/Paris\" or \"+01:00\"";
            self.at.refuse(format!("{zone:?} is not a time zone"), help)
        })
    }

    fn duration(&self, unit: i64) -> Result<Expr> {
        let number = self.first_of(1, Type::is_numeric)?;
        Ok(self.at.scaled(Function::Multiply, Expr::Constant(Value::Duration(unit)), number))
    }

    fn date_part(&self, part: Calendar) -> Result<Expr> {
        Ok(self.at.calendar(part, self.at.date(self.time(1)?), &Int))
    }

    /// A duration or a decimal is cut toward zero.
    fn truncate(&self) -> Result<Expr> {
        let (at, value) = (self.at, self.first_of(2, Type::is_counted)?);
        let cut = |unit| at.by(Function::Divide, value.clone().count(), unit, &Long);
        if let Decimal(scale) = value.ty() {
            let places = self.places()?.min(scale);
            return Ok(cut(one(scale - places)).retyped(&Decimal(places)));
        }
        let name = self.text(1)?;
        let fits = |(_, period): &&(_, Period)| value.ty().is_time() || matches!(period, Period::Micros(_));
        match PERIODS.iter().filter(fits).find(|(known, _)| **known == *name) {
            Some(&(_, Period::Micros(unit))) if value.ty() == Duration => {
                Ok(at.by(Function::Multiply, cut(unit), unit, &Long).retyped(&Duration))
            }
            Some(&(_, period)) => Ok(at.truncated(value, period)),
            None => {
                let known =
                    Vec::from_iter(PERIODS.iter().filter(fits).map(|(known, _)| format!("{known:?}")));
                let message = format!("a {} cannot be truncated to {name:?}", value.ty());
                Err(at.refuse(message, format!("use one of {}", known.join(", "))))
            }
        }
    }

    fn round(&self) -> Result<Expr> {
        let count = self.arguments.len().clamp(1, 2);
        let number = self.first_of(count, Type::is_numeric)?;
        Ok(number.cast(&Decimal(if count == 2 { self.places()? } else { 0 }), self.at.0))
    }

    fn format(&self) -> Result<Expr> {
        let (time, pattern) = (self.time(2)?, self.text(1)?);
        time::Pattern::new(&pattern, &time.ty()).format(0).map_err(|why| {
            self.at.refuse(format!("a {} cannot be written as {pattern:?}", time.ty()), why)
        })?;
        Ok(self.at.call(Function::FormatWith(time.ty(), pattern), [time], &Type::String))
    }

    fn to_time(&self, mut ty: Type) -> Result<Expr> {
        let (value, mut pattern) = (self.first(self.arguments.len().clamp(1, 3))?, None);
        for position in 1..self.arguments.len() {
            match self.text(position)? {
                text if position == 1 && text.contains('%') => pattern = Some(text),
                zone if ty == Timestamp(None) => ty = self.zoned(&zone)?,
                _ => return Err(self.misuse()),
            }
        }
        let Some(pattern) = pattern else { return value.converted(&ty, self.at.0) };
        if ty == Timestamp(None) && time::Pattern::has_zone(&pattern) {
            ty = Timestamp(Some(time::UTC.into()));
        }
        if value.ty() == Type::String {
            self.at.parsed(value, &ty, Some(pattern))
        } else {
            Err(self.misuse())
        }
    }
}
