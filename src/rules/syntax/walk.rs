//! Ways through a syntax tree that also enter its subqueries, and ways to build one.

use std::sync::Arc;

use super::ast::{Atom, Expr, Form, Literal, Name, Rule, Subquery};
use crate::error::Span;
use crate::syntax::Operands;

impl Expr {
    /// For what the compiler makes, which has few levels and so needs no limit.
    pub fn made(form: Form, span: &Span) -> Self {
        Self { form, span: span.clone(), height: 1 }
    }

    pub fn variable(name: &str, span: &Span) -> Self {
        Self::made(Form::Variable(name.into()), span)
    }

    /// Itself and every expression in it, from left to right.
    pub fn parts(&self) -> Vec<&Self> {
        let inner = match &self.form {
            Form::Subquery(query) => query.expressions(),
            form => form.operands().iter().collect(),
        };
        [self].into_iter().chain(inner.into_iter().flat_map(Self::parts)).collect()
    }

    pub fn as_subquery(&self) -> Option<&Arc<Subquery>> {
        if let Form::Subquery(query) = &self.form { Some(query) } else { None }
    }

    pub fn is(&self, query: &Subquery) -> bool {
        self.as_subquery().is_some_and(|own| std::ptr::eq(&**own, query))
    }

    pub fn has_subquery(&self) -> bool {
        self.as_subquery().is_some() || self.form.operands().iter().any(Self::has_subquery)
    }

    /// Replaces each outermost part for which `replacement` has an answer, and tells whether there was one.
    /// It leaves subqueries as they are.
    pub fn replace(&mut self, replacement: &mut dyn FnMut(&Self) -> Option<Form>) -> bool {
        if let Some(form) = replacement(self) {
            self.form = form;
            return true;
        }
        match &mut self.form {
            Form::Call(_, operands) | Form::Arithmetic(_, operands) | Form::Logic(_, operands) => {
                operands.iter_mut().fold(false, |found, operand| operand.replace(replacement) | found)
            }
            Form::Field(operand, _) | Form::Cast(_, operand) => operand.replace(replacement),
            _ => false,
        }
    }
}

impl Subquery {
    pub fn expressions(&self) -> Vec<&Expr> {
        let heading = self.values.iter().chain(self.order.iter().map(|(key, _)| key)).chain(&self.groups);
        heading.chain(self.body.iter().flat_map(Literal::expressions)).collect()
    }
}

impl Atom {
    pub fn made(table: &Name, arguments: Vec<Expr>) -> Self {
        Self { table: table.clone(), arguments, carried: Vec::new(), span: table.span.clone() }
    }
}

impl Literal {
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Atom(atom) | Self::Negated(atom) => atom.arguments.iter_mut().collect(),
            Self::Assignment(left, right) | Self::Comparison(_, left, right) => vec![left, right],
            Self::Unpacking(targets, packed) => targets.iter_mut().chain([packed]).collect(),
            Self::Condition(condition, _) => vec![condition],
            Self::Or(all, _) => all.iter_mut().flatten().flat_map(Self::expressions_mut).collect(),
        }
    }

    /// Joined or negated, in alternatives and subqueries too.
    pub fn atoms(&self) -> Vec<&Atom> {
        let own = match self {
            Self::Or(alternatives, _) => {
                return alternatives.iter().flatten().flat_map(Self::atoms).collect();
            }
            Self::Atom(atom) | Self::Negated(atom) => Some(atom),
            _ => None,
        };
        own.into_iter().chain(self.expressions().into_iter().flat_map(atoms_in)).collect()
    }
}

impl Rule {
    /// All that it reads.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.head.arguments.iter().flat_map(atoms_in).chain(self.body.iter().flat_map(Literal::atoms))
    }
}

pub(in crate::rules) fn atoms_in(expr: &Expr) -> Vec<&Atom> {
    let Some(query) = expr.as_subquery() else {
        return expr.form.operands().iter().flat_map(atoms_in).collect();
    };
    let heading = query.values.iter().chain(query.order.iter().map(|(key, _)| key)).chain(&query.groups);
    heading.flat_map(atoms_in).chain(query.body.iter().flat_map(Literal::atoms)).collect()
}
