//! Conversions to and from times and decimals.

use std::sync::Arc;

use super::At;
use crate::error::{Result, Span};
use crate::plan::Expr;
use crate::plan::Function::{self, Divide, Multiply, RoundDivide};
use crate::storage::Type::{self, Bool, Date, Decimal, Double, Int, Long, Optional, Timestamp};
use crate::storage::Value;
use crate::storage::decimal::one;

impl Expr {
    /// A literal as it is read beside a value of type `like`: text as a time, and `1.10` as a decimal.
    /// Anything else stays as it is. The literal is spelled at `span`, which has the digits that a double loses.
    pub fn read_like(self, like: &Type, span: &Span) -> Result<Self> {
        let Self::Constant(value) = &self else { return Ok(self) };
        let spelling = span.source.text[span.bytes.clone()].replace(['(', ')', ' '], "");
        let read = match (value, like) {
            (Value::Double(_), Decimal(_)) => Value::read_like(&spelling, like),
            (Value::String(text), _) if like.is_counted() => {
                Some(Value::read_like(text, like).ok_or_else(|| {
                    At(Some(span)).refuse(format!("{text:?} is not a {like}"), like.example(text))
                })?)
            }
            _ => None,
        };
        Ok(read.map_or(self, Self::Constant))
    }

    /// A conversion that a program asks for. Text is parsed, and a decimal is rounded half away from zero.
    /// A bare `timestamp` keeps the value's zone.
    pub fn converted(self, ty: &Type, span: Option<&Span>) -> Result<Self> {
        let (at, from) = (At(span), self.ty());
        Ok(match (&from, ty) {
            _ if from == *ty => self,
            (Type::String, _) if ty.is_counted() => return at.parsed(self, ty, None),
            (Timestamp(_), Timestamp(None)) => self,
            (Date | Timestamp(_), Date | Timestamp(_)) => self.cast(ty, span),
            (Bool, _) if ty.is_number() => self.cast(ty, span),
            _ if from.is_numeric() && ty.is_numeric() => self.cast(ty, span),
            _ => {
                let help = from.advice(ty).unwrap_or_else(|| format!("use a value of type {ty}"));
                return Err(at.refuse(format!("cannot convert {from} to {ty}"), help));
            }
        })
    }

    /// A [`Function::Cast`] that has a logical type on either side, as calls that erasure leaves right.
    pub(in crate::plan) fn lowered_cast(self, ty: &Type, span: Option<&Span>) -> Self {
        let (at, from) = (At(span), self.ty());
        match (&from, ty) {
            _ if from == *ty => self,
            (Date | Timestamp(_), Timestamp(Some(_))) | (Date, Timestamp(None)) => at.in_zone(self, ty),
            (Timestamp(_), Date) => at.date(self),
            (Int | Long, Decimal(_)) => self.cast(&Long, None).retyped(&Decimal(0)).lowered_cast(ty, span),
            (&Decimal(old), &Decimal(new)) if old < new => {
                at.call(Multiply, [self, Self::Constant(Value::Decimal(one(new - old), new - old))], ty)
            }
            (&Decimal(old), &Decimal(new)) => {
                at.by(RoundDivide, self.count(), one(old - new), &Long).retyped(ty)
            }
            (&Decimal(scale), Int | Long) => at.by(Divide, self.count(), one(scale), &Long).cast(ty, span),
            (&Decimal(scale), _) if ty.is_float() => {
                let operands = [self.count().cast(&Double, None), Self::Constant((one(scale) as f64).into())];
                at.call(Divide, operands, &Double).cast(ty, span)
            }
            (_, &Decimal(scale)) if from.is_float() => {
                at.call(Function::RoundToScale(scale), [self.cast(&Double, None)], ty)
            }
            (Optional(_), Optional(new)) => self.unwrapped().cast(new, span).unless_null(&[self]),
            _ => at.call(Function::Fail(format!("cannot convert {from} to {ty}").into()), [], ty),
        }
    }
}

impl At<'_> {
    /// Text as a value of `ty`: in ISO 8601, or as a `pattern` of `strftime` spells it.
    pub(super) fn parsed(self, text: Expr, ty: &Type, pattern: Option<Arc<str>>) -> Result<Expr> {
        if let (Expr::Constant(Value::String(known)), None) = (&text, &pattern) {
            // A literal's offset from UTC is seen in time to give it a zone.
            let has_own_zone = |value: &Value| matches!((value, ty), (Value::Timestamp(..), Timestamp(None)));
            let value =
                Value::read_like(known, ty).filter(has_own_zone).or_else(|| Value::read_as(known, ty));
            let refusal = || self.refuse(format!("{known:?} is not a {ty}"), ty.example(known));
            return value.map(Expr::Constant).ok_or_else(refusal);
        }
        Ok(self.call(Function::ParseAs(ty.clone(), pattern), [text], ty))
    }
}
