//! Types expressions as Java does.

use super::Source;
use super::body::Body;
use crate::error::{Error, Result, Span};
use crate::plan::{Expr, Function};
use crate::rules::kind::{Kind, advice};
use crate::rules::syntax::ast::{self, Form};
use crate::rules::table::Purpose;
use crate::rules::term::{Term, spell};
use crate::storage::Type;
use crate::syntax::refuse;

impl Body<'_, '_> {
    /// `expected` tells only how to read a literal or a parameter. The caller still checks the type.
    pub(super) fn term(&mut self, expr: &ast::Expr, expected: Option<&Kind>) -> Result<Term> {
        let span = &expr.span;
        Ok(match &expr.form {
            Form::Wildcard => {
                return Err(refuse(span, "`_` has no value", "name a variable, and bind it in the body"));
            }
            Form::Null => return Err(super::null::not_a_value(span)),
            Form::Variable(name) => {
                self.bound.get(&**name).cloned().ok_or_else(|| self.not_bound(name, span))?
            }
            Form::Constant(value) => Term::plain(match (Expr::Constant(value.clone()), expected) {
                (literal, Some(Kind::Plain(like))) => literal.read_like(like, span)?,
                (literal, _) => literal,
            }),
            Form::Dollar(name) if let Some(&counter) = self.context.names.counters.get(name) => {
                Term::plain(self.counter(Source::Counter(counter), name, span))
            }
            Form::Dollar(name) if let Some(&table) = self.context.names.sizes.get(name) => {
                Term::plain(self.counter(Source::Size(table), name, span))
            }
            Form::Dollar(name) => {
                let context = &mut self.context;
                context.parameters.slot(name, context.names, expected, span, context.environment)?.term()
            }
            Form::Subquery(query) => {
                let message =
                    format!("`${}` with a body can only be in a rule or an `until`", query.name.text);
                return Err(refuse(
                    span,
                    message,
                    "compute it in a rule; a loop can stop at it with `until`",
                ));
            }
            &Form::Blank(table, column) => {
                let table = &self.context.tables[table];
                let kind = table.columns[column].kind.clone();
                if table.purpose == Purpose::Helper && matches!(kind, Kind::Plain(Type::List(_))) {
                    return Err(refuse(span, "a sum of no arrays has no length", "add arrays up in a head"));
                }
                Term { parts: kind.layout().iter().map(Expr::blank).collect(), kind }
            }
            Form::Call(name, arguments)
                if let ("iterate", [only], Some(Kind::Vertex(ty))) =
                    (&*name.text, &arguments[..], expected)
                    && matches!(&only.form, Form::Dollar(name) if self.context.names.is_parameter(name)) =>
            {
                let given = self.term(only, Some(&Kind::Vertex(ty.clone().list())))?.expr();
                let id = if given.ty() == *ty { given } else { self.each(given, ty) };
                Term { kind: Kind::Vertex(ty.clone()), parts: vec![id] }
            }
            Form::Call(name, arguments) => self.call(name, arguments, span)?,
            Form::Field(operand, field) => {
                let operand = self.term(operand, None)?;
                operand.value().filter(|_| &*field.text == "value").ok_or_else(|| {
                    let help =
                        "accumulators have `.value`; a dot that ends a statement needs a space after it";
                    refuse(&field.span, format!("{} has no field `{}`", operand.kind, field.text), help)
                })?
            }
            Form::Cast(ty, operand) => self.cast(ty, operand, span)?,
            Form::Arithmetic(
                function @ (Function::BitAnd | Function::BitOr | Function::BitXor),
                operands,
            ) => {
                widening(function.clone(), &[self.integer(&operands[0])?, self.integer(&operands[1])?], span)
            }
            Form::Arithmetic(
                function @ (Function::ShiftLeft | Function::ShiftRight | Function::ShiftRightUnsigned),
                operands,
            ) => shift(function.clone(), self.integer(&operands[0])?, self.integer(&operands[1])?, span),
            Form::Arithmetic(function, operands) => {
                self.arithmetic(function.clone(), operands, expected, span)?
            }
            Form::Logic(Function::If, operands) => {
                self.lazily(span, |body| body.conditional(operands, expected, span))?
            }
            Form::Logic(function, operands) => {
                self.lazily(span, |body| body.logic(function, operands, span))?
            }
        })
    }

    fn cast(&mut self, ty: &Type, operand: &ast::Expr, span: &Span) -> Result<Term> {
        let term = self.term(operand, Some(&Kind::Plain(ty.clone())).filter(|_| ty.is_counted()))?;
        match term.kind.simple() {
            Some(from)
                if from.is_numeric() || from.is_counted() || *from == Type::Bool || ty.is_counted() =>
            {
                term.expr().converted(ty, Some(span)).map(Term::plain)
            }
            _ => Err(not_a_number(&term.kind, &operand.span)),
        }
    }

    pub(super) fn truth(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let term = self.term(expr, Some(&Kind::Plain(Type::Bool)))?;
        if term.kind != Kind::Plain(Type::Bool) {
            let message = format!("this gives {}, which is not a condition", term.kind);
            return Err(refuse(&expr.span, message, "assign it to a variable, or compare it"));
        }
        Ok(term.expr())
    }

    fn conditional(&mut self, operands: &[ast::Expr], expected: Option<&Kind>, span: &Span) -> Result<Term> {
        let condition = self.truth(&operands[0])?;
        let [yes, no] = match expected {
            Some(_) => [self.term(&operands[1], expected)?, self.term(&operands[2], expected)?],
            None => self.pair(&operands[1], &operands[2])?,
        };
        let (kind, [yes, no]) = Term::comparable(&yes, &no, span).map_err(|_| {
            refuse(span, format!("this gives both {} and {}", yes.kind, no.kind), advice(&no.kind, &yes.kind))
        })?;
        let ty = yes.ty();
        Ok(Term { kind, parts: vec![Expr::call(Function::If, vec![condition, yes, no], ty, None)] })
    }

    fn logic(&mut self, function: &Function, operands: &[ast::Expr], span: &Span) -> Result<Term> {
        let operands: Vec<Expr> = match (function, operands) {
            (
                Function::Equal | Function::NotEqual | Function::Less | Function::LessOrEqual,
                [left, right],
            ) => {
                let [left, right] = self.pair(left, right)?;
                Term::comparable(&left, &right, span)?.1.into()
            }
            _ => operands.iter().map(|operand| self.truth(operand)).collect::<Result<_>>()?,
        };
        Ok(Term::plain(Expr::condition(function.clone(), operands)))
    }

    pub(super) fn number(&mut self, expr: &ast::Expr) -> Result<Expr> {
        as_number(&self.term(expr, None)?, &expr.span)
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let number = self.number(expr)?;
        if !number.ty().is_integer() {
            let message = format!("expected an integer, found {}", number.ty());
            return Err(refuse(&expr.span, message, "cast it: `(long) x`; a power is `$Math.pow(x, y)`"));
        }
        Ok(number)
    }

    /// A value of this type, or one that widens to it.
    pub(super) fn typed(&mut self, expr: &ast::Expr, ty: &Type) -> Result<Expr> {
        self.term(expr, Some(&Kind::Plain(ty.clone())))?.as_type(ty, &expr.span)
    }

    fn arithmetic(
        &mut self,
        function: Function,
        operands: &[ast::Expr],
        expected: Option<&Kind>,
        span: &Span,
    ) -> Result<Term> {
        let terms = self.operands(&function, operands, expected)?;
        if function == Function::Add && terms.iter().any(|term| term.kind == Kind::Plain(Type::String)) {
            let pieces = terms.iter().map(|term| spell(term.shown())).collect();
            let text = Expr::call(Function::Concatenate, pieces, Type::String, Some(span.clone()));
            return Ok(Term::plain(text));
        }
        if terms.iter().any(|term| term.item_type().is_some()) {
            return item_by_item(function, &terms, operands, span);
        }
        if terms.iter().all(|term| matches!(term.kind, Kind::Plain(_))) {
            let values = Vec::from_iter(terms.iter().map(Term::expr));
            if let Some(value) = Expr::logical_arithmetic(&function, &values, Some(span)) {
                return value.map(Term::plain);
            }
        }
        let numbers = terms.iter().zip(operands).map(|(term, operand)| as_number(term, &operand.span));
        Ok(widening(function, &numbers.collect::<Result<Vec<_>>>()?, span))
    }
}

pub(super) fn widening(function: Function, operands: &[Expr], span: &Span) -> Term {
    Term::plain(Expr::widening(function, operands, span))
}

/// Arithmetic on arrays of numbers, and perhaps a number. The items widen as numbers do.
fn item_by_item(function: Function, terms: &[Term], operands: &[ast::Expr], span: &Span) -> Result<Term> {
    let mut item = Type::Int;
    for (term, operand) in terms.iter().zip(operands) {
        if !term.kind.is_summable() || term.expr().ty().is_counted() {
            return Err(not_a_number(&term.kind, &operand.span));
        }
        item = item.widest(&term.item_type().unwrap_or_else(|| term.expr().ty())).unwrap_or(item);
    }
    let array = item.clone().list();
    let widened =
        |term: &Term| term.expr().cast(if term.item_type().is_some() { &array } else { &item }, None);
    Ok(Term::plain(Expr::call(
        function,
        terms.iter().map(widened).collect(),
        array.clone(),
        Some(span.clone()),
    )))
}

/// It has the type of `value`, so a long count is first brought within what an int holds.
fn shift(function: Function, value: Expr, mut count: Expr, span: &Span) -> Term {
    if !count.ty().widens_to(&value.ty()) {
        for (bound, limit) in [(Function::Least, i32::MAX), (Function::Greatest, i32::MIN)] {
            count = Expr::widening(bound, &[count, Expr::Constant(limit.into())], span);
        }
    }
    let count = count.cast(&value.ty(), None);
    widening(function, &[value, count], span)
}

pub(super) fn as_number(term: &Term, span: &Span) -> Result<Expr> {
    match &term.kind {
        Kind::Plain(ty) if ty.is_numeric() => Ok(term.expr()),
        other => Err(not_a_number(other, span)),
    }
}

fn not_a_number(kind: &Kind, span: &Span) -> Error {
    refuse(span, format!("expected a number, found {kind}"), advice(kind, &Kind::Plain(Type::Double)))
}
