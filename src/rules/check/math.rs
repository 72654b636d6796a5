//! Calls of Java's `Math`.

use super::body::Body;
use super::expression::widening;
use crate::error::{Result, Span};
use crate::plan::{Expr, Function, Math};
use crate::rules::syntax::ast;
use crate::rules::term::Term;
use crate::storage::Type;

impl Body<'_, '_> {
    /// The methods of `Math` that the plan has functions of its own for. `None` if the arguments do not fit.
    pub(super) fn core_math(
        &mut self,
        method: &str,
        arguments: &[ast::Expr],
        span: &Span,
    ) -> Result<Option<Term>> {
        let mut of_pair = |function, left, right| -> Result<Term> {
            Ok(widening(function, [self.number(left)?, self.number(right)?], span))
        };
        let if_integer = |term: Term| term.expr().ty().is_integer().then_some(term);
        Ok(Some(match (method, arguments) {
            ("min", [left, right]) => of_pair(Function::Least, left, right)?,
            ("max", [left, right]) => of_pair(Function::Greatest, left, right)?,
            ("floorDiv", [left, right]) => {
                return of_pair(Function::FloorDivide, left, right).map(if_integer);
            }
            ("floorMod", [left, right]) => {
                return of_pair(Function::FloorRemainder, left, right).map(if_integer);
            }
            ("abs", [value]) => {
                let value = self.number(value)?;
                let ty = value.ty();
                Term::plain(Expr::call(Function::Abs, vec![value], ty, Some(span.clone())))
            }
            ("sqrt", [_]) => self.of_doubles(Function::Sqrt, arguments, span)?,
            ("exp", [_]) => self.of_doubles(Function::Exp, arguments, span)?,
            ("log", [_]) => self.of_doubles(Function::Log, arguments, span)?,
            ("pow", [_, _]) => self.of_doubles(Function::Pow, arguments, span)?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn other_math(&mut self, math: Math, arguments: &[ast::Expr], span: &Span) -> Result<Term> {
        let ("round", [value]) = (math.name(), arguments) else {
            return self.of_doubles(Function::Math(math), arguments, span);
        };
        let value = self.number(value)?;
        let whole = match value.ty() {
            Type::Float => Type::Int,
            Type::Double => Type::Long,
            // A double would lose digits of a long.
            _ => return Ok(Term::plain(value)),
        };
        let rounded =
            Expr::call(Function::Math(math), vec![value.cast(&Type::Double, None)], Type::Double, None);
        Ok(Term::plain(rounded.cast(&whole, Some(span))))
    }

    fn of_doubles(&mut self, function: Function, arguments: &[ast::Expr], span: &Span) -> Result<Term> {
        let arguments = arguments.iter().map(|it| self.typed(it, &Type::Double)).collect::<Result<_>>()?;
        Ok(Term::plain(Expr::call(function, arguments, Type::Double, Some(span.clone()))))
    }
}
