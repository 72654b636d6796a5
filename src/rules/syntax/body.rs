//! Parses bodies: literals, and the `,`, `or` and `and` between them, each tighter than the one before.

use std::collections::HashSet;
use std::sync::Arc;

use super::Parser;
use super::ast::{Expr, Form, Literal};
use super::statement::RULE_EXAMPLE;
use super::token::Token;
use crate::error::{Error, Result, Span};
use crate::limits::{LONGEST_BODY, MOST_BRANCHES};
use crate::plan::Function;
use crate::syntax::{comparison, refuse};

impl Parser {
    pub(super) fn body(&mut self) -> Result<Vec<Literal>> {
        let start = self.position;
        let body = with_conditions(self.conjunction()?, &HashSet::new())?;
        require_small(&body, &self.span_from(start)).map(|()| body)
    }

    /// The literals that `parse` reads, as one truth value.
    pub(super) fn condition(&mut self, parse: fn(&mut Self) -> Result<Vec<Literal>>) -> Result<Expr> {
        let start = self.position;
        all_of(parse(self)?, &self.span_from(start))
    }

    fn conjunction(&mut self) -> Result<Vec<Literal>> {
        Ok(self.separated(Self::disjunction)?.into_iter().flatten().collect())
    }

    pub(super) fn disjunction(&mut self) -> Result<Vec<Literal>> {
        let start = self.position;
        let mut alternatives = vec![self.alternative()?];
        while self.accept("or") {
            alternatives.push(self.alternative()?);
        }
        if alternatives.len() == 1 {
            return Ok(alternatives.remove(0));
        }
        Ok(vec![Literal::Or(alternatives, self.span_from(start))])
    }

    fn alternative(&mut self) -> Result<Vec<Literal>> {
        let mut literals = Vec::new();
        while literals.is_empty() || self.accept("and") {
            literals.extend(if self.is_at_group() { self.group()? } else { vec![self.literal()?] });
        }
        Ok(literals)
    }

    fn group(&mut self) -> Result<Vec<Literal>> {
        self.position += 1;
        let literals = self.nested(Self::conjunction)?;
        self.expect(")", "close the parenthesis").map(|()| literals)
    }

    /// Whether a parenthesis holds literals. One that starts an expression is a cast, or has an operator after it.
    fn is_at_group(&self) -> bool {
        let is_one_word =
            self.text(2) == ")" || matches!((self.text(1), self.text(2)), ("decimal" | "timestamp", "("));
        let ends_literal = |ahead| {
            self.token(ahead) == Token::Name || matches!(self.text(ahead), "," | "." | ";" | ")" | "{" | "}")
        };
        self.text(0) == "("
            && !is_one_word
            && !self.is_at_unpacking()
            && self.outside_parentheses().nth(1).is_none_or(ends_literal)
    }

    /// How far ahead each token is, to the end of the text, but for those that a later `(` encloses and its `)`.
    pub(super) fn outside_parentheses(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0_usize;
        (0..).take_while(|&ahead| self.token(ahead) != Token::End).filter(move |&ahead| {
            let is_outside = depth == 0;
            match self.text(ahead) {
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                _ => {}
            }
            is_outside
        })
    }

    fn is_at_unpacking(&self) -> bool {
        self.text(0) == "(" && self.token(1) == Token::Name && self.text(2) == ","
    }

    /// Whether what starts here is a comparison or a negation, and so a condition that is used as a value.
    pub(super) fn is_at_comparison(&self) -> bool {
        let ends = |at| {
            matches!(
                self.text(at),
                "," | "." | ";" | ")" | "{" | "}" | ":" | "=" | "if" | "or" | "and" | "then"
            )
        };
        let mut tokens = self.outside_parentheses().take_while(|&at| !ends(at));
        matches!(self.text(0), "!" | "not")
            || tokens.any(|at| self.token(at) == Token::Symbol && comparison(self.text(at)).is_some())
    }

    /// Whether the next token is a whole literal, as a variable or a parameter that holds a bool can be.
    fn is_before_end_of_literal(&self) -> bool {
        matches!(self.text(1), "," | "." | ";" | ")" | "or" | "and" | "then")
    }

    fn literal(&mut self) -> Result<Literal> {
        if self.accept("!") || self.accept("not") {
            return Ok(match self.token(0) {
                _ if self.is_at_group() => Literal::Condition(self.condition(Self::group)?, false),
                Token::DollarName => Literal::Condition(self.expression()?, false),
                Token::Name if self.is_before_end_of_literal() => {
                    Literal::Condition(self.expression()?, false)
                }
                _ => Literal::Negated(self.atom()?),
            });
        }
        if self.is_at_atom() {
            return Ok(Literal::Atom(self.atom()?));
        }
        if self.is_at_unpacking() && self.accept("(") {
            return self.unpacking();
        }
        if matches!(self.token(0), Token::Name | Token::DollarName) && self.is_before_end_of_literal() {
            return Ok(Literal::Condition(self.expression()?, true));
        }
        let left = self.expression()?;
        if self.accept("=") {
            let value = if self.is_at_comparison() {
                self.condition(|parser| Ok(vec![parser.nested(Self::literal)?]))?
            } else {
                self.expression()?
            };
            return Ok(Literal::Assignment(left, value));
        }
        let (comparison, is_reversed) = match comparison(self.text(0)) {
            Some(comparison) => comparison,
            None if matches!(left.form, Form::Call(..)) => return Ok(Literal::Condition(left, true)),
            None if self.text(0).eq_ignore_ascii_case("is") => {
                let help = "`T(a, null)` matches the rows with no value there, and `T(a, x)` those with one";
                return Err(refuse(&self.span(), "rules have no `is null`", help));
            }
            None => return Err(self.unexpected("`=` or a comparison", RULE_EXAMPLE)),
        };
        self.position += 1;
        let right = self.expression()?;
        let (left, right) = if is_reversed { (right, left) } else { (left, right) };
        Ok(Literal::Comparison(comparison, left, right))
    }

    fn unpacking(&mut self) -> Result<Literal> {
        let help = "an unpacking looks like `(a, b) = $split(line)`";
        let targets = self.list(")", Self::expression)?;
        if let Some(other) =
            targets.iter().find(|target| target.as_variable().is_none() && !target.is_wildcard())
        {
            return Err(refuse(&other.span, "only variables can be unpacked into", help));
        }
        self.expect("=", help)?;
        Ok(Literal::Unpacking(targets, self.expression()?))
    }
}

pub(in crate::rules) fn require_small(body: &[Literal], span: &Span) -> Result<()> {
    let message = match size(body) {
        (parts, _) if parts > LONGEST_BODY => format!("this body has more than {LONGEST_BODY} parts"),
        (_, branches) if branches > MOST_BRANCHES => {
            format!("this body has more than {MOST_BRANCHES} ways to choose among its alternatives")
        }
        _ => return Ok(()),
    };
    Err(refuse(span, message, "split it with a helper table"))
}

/// The number of literals, and of [branches](super::ast::branches).
fn size(body: &[Literal]) -> (usize, usize) {
    let of_literal = |literal: &Literal| match literal {
        Literal::Or(alternatives, _) => alternatives
            .iter()
            .map(|it| size(it))
            .fold((0, 0_usize), |a, b| (a.0 + b.0, a.1.saturating_add(b.1))),
        _ => (1, 1),
    };
    body.iter().map(of_literal).fold((0, 1), |a, b| (a.0 + b.0, a.1.saturating_mul(b.1)))
}

/// Makes one condition of each `or` that only tests, so that it needs no branches. `outer` is bound around `body`.
fn with_conditions(body: Vec<Literal>, outer: &HashSet<Arc<str>>) -> Result<Vec<Literal>> {
    if !body.iter().any(|literal| matches!(literal, Literal::Or(..))) {
        return Ok(body);
    }
    let mut bound = outer.clone();
    let atoms = body.iter().filter(|literal| matches!(literal, Literal::Atom(_)));
    bound.extend(atoms.flat_map(Literal::expressions).filter_map(Expr::as_variable).map(Arc::from));
    for literal in &body {
        let targets = match literal {
            Literal::Assignment(target, value) if is_bound(value, &bound) => std::slice::from_ref(target),
            Literal::Unpacking(targets, packed) if is_bound(packed, &bound) => targets,
            _ => &[],
        };
        bound.extend(targets.iter().filter_map(Expr::as_variable).map(Arc::from));
    }
    let convert = |literal| match literal {
        Literal::Or(..) if is_test(&literal, &bound) => Ok(Literal::Condition(truth(literal)?, true)),
        Literal::Or(alternatives, span) => {
            let alternatives = alternatives.into_iter().map(|it| with_conditions(it, &bound));
            Ok(Literal::Or(alternatives.collect::<Result<_>>()?, span))
        }
        other => Ok(other),
    };
    body.into_iter().map(convert).collect()
}

fn is_bound(expr: &Expr, bound: &HashSet<Arc<str>>) -> bool {
    expr.variables().iter().all(|(name, _)| bound.contains(*name))
}

fn is_test(literal: &Literal, bound: &HashSet<Arc<str>>) -> bool {
    match literal {
        _ if literal.expressions().into_iter().any(Expr::has_subquery) => false,
        Literal::Comparison(..) | Literal::Condition(..) => true,
        Literal::Assignment(left, right) => {
            [left, right].iter().all(|side| side.as_variable().is_none_or(|name| bound.contains(name)))
        }
        Literal::Or(alternatives, _) => alternatives.iter().flatten().all(|inner| is_test(inner, bound)),
        Literal::Atom(_) | Literal::Negated(_) | Literal::Unpacking(..) => false,
    }
}

/// Whether a literal holds, as an expression.
fn truth(literal: Literal) -> Result<Expr> {
    let compare = |function, left: Expr, right: Expr| {
        let span = left.span_with(&right);
        Expr::new(Form::Logic(function, vec![left, right]), span)
    };
    let misplaced = |span: &Span| {
        let help =
            "only comparisons and calls such as `$contains(s, x)` can; for the rest, write a rule of its own";
        Err(refuse(span, "this cannot be part of a condition", help))
    };
    match literal {
        Literal::Comparison(function, left, right) => compare(function, left, right),
        Literal::Assignment(left, right) => compare(Function::Equal, left, right),
        Literal::Condition(condition, true) => Ok(condition),
        Literal::Condition(condition, false) => {
            let span = condition.span.clone();
            Expr::new(Form::Logic(Function::Not, vec![condition]), span)
        }
        Literal::Or(alternatives, span) => {
            chain(Function::Or, alternatives.into_iter().map(|literals| all_of(literals, &span)), &span)
        }
        Literal::Atom(atom) | Literal::Negated(atom) => misplaced(&atom.span),
        Literal::Unpacking(_, packed) => misplaced(&packed.span),
    }
}

fn all_of(literals: Vec<Literal>, span: &Span) -> Result<Expr> {
    chain(Function::And, literals.into_iter().map(truth), span)
}

fn chain(function: Function, operands: impl Iterator<Item = Result<Expr>>, span: &Span) -> Result<Expr> {
    let joined = operands
        .reduce(|left, right| Expr::new(Form::Logic(function.clone(), vec![left?, right?]), span.clone()));
    joined.unwrap_or_else(|| Err(Error::internal("an empty condition")))
}
