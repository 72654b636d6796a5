//! A literal or a parameter is read like what stands beside it: `"2024-03-01"` as a date, and `1.10` as a decimal.

use super::body::Body;
use crate::error::Result;
use crate::plan::Function;
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{Expr, Form};
use crate::rules::term::Term;
use crate::storage::{Type, Value};

/// How far an expression's type depends on what is expected of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pliancy {
    None,
    Partly,
    Wholly,
    Parameter,
}

fn pliancy(expr: &Expr) -> Pliancy {
    let of_parts = |parts: &[Expr]| {
        let parts =
            parts.iter().filter(|part| !matches!(&part.form, Form::Constant(it) if it.as_i64().is_some()));
        let parts = parts.map(|part| pliancy(part).min(Pliancy::Wholly));
        parts.reduce(|a, b| if a == b { a } else { Pliancy::Partly }).unwrap_or(Pliancy::None)
    };
    match &expr.form {
        Form::Dollar(_) => Pliancy::Parameter,
        Form::Constant(Value::Double(_) | Value::String(_)) => Pliancy::Wholly,
        Form::Arithmetic(_, operands) => of_parts(operands),
        Form::Logic(Function::If, operands) => of_parts(&operands[1..]),
        _ => Pliancy::None,
    }
}

/// Whether a value such as `n * 1.10` came out as a double before any decimal was in sight, and can be checked again.
fn may_be_decimal(expr: &Expr, term: &Term) -> bool {
    let mut has_decimal = false;
    term.expr().walk(&mut |part| has_decimal |= part.ty().is_counted());
    let calls = expr.parts().iter().any(|part| matches!(part.form, Form::Call(..)));
    term.kind == Kind::Plain(Type::Double) && pliancy(expr) > Pliancy::None && !has_decimal && !calls
}

impl Body<'_, '_> {
    /// Checks the firmer of two expressions first, and gives its kind to `check` with the other.
    fn in_turn(
        &mut self,
        [left, right]: [&Expr; 2],
        check: impl Fn(&mut Self, &Expr, Option<&Kind>) -> Result<Term>,
    ) -> Result<[Term; 2]> {
        let is_swapped = pliancy(left) > pliancy(right) || pliancy(left) == Pliancy::Parameter;
        let [firmer, other] = if is_swapped { [right, left] } else { [left, right] };
        let mut first = check(self, firmer, None)?;
        let second = check(self, other, Some(&first.kind))?;
        if matches!(second.kind, Kind::Plain(Type::Decimal(_))) && may_be_decimal(firmer, &first) {
            first = check(self, firmer, Some(&second.kind))?;
        }
        Ok(if is_swapped { [second, first] } else { [first, second] })
    }

    /// Two values that are to be compared.
    pub(super) fn pair(&mut self, left: &Expr, right: &Expr) -> Result<[Term; 2]> {
        self.in_turn([left, right], Self::term)
    }

    /// The operands of arithmetic, of whose result `expected` is wanted.
    pub(super) fn operands(
        &mut self,
        function: &Function,
        operands: &[Expr],
        expected: Option<&Kind>,
    ) -> Result<Vec<Term>> {
        let expected = expected.and_then(Kind::simple).filter(|ty| ty.is_counted());
        let check = |body: &mut Self, operand: &Expr, other: Option<&Kind>| {
            let like = match other.and_then(Kind::simple) {
                // Adding text to anything joins them.
                _ if *function == Function::Add
                    && matches!(operand.form, Form::Constant(Value::String(_))) =>
                {
                    None
                }
                Some(Type::Duration) => expected.filter(|ty| ty.is_time()).or(Some(&Type::Duration)),
                Some(ty) if ty.is_counted() => Some(ty),
                Some(ty) if !ty.is_integer() => None,
                _ => expected,
            };
            body.term(operand, like.cloned().map(Kind::Plain).as_ref())
        };
        match operands {
            [left, right] => self.in_turn([left, right], check).map(Vec::from),
            _ => operands.iter().map(|operand| check(self, operand, None)).collect(),
        }
    }
}
