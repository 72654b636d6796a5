//! Builds the join for one body: its variables, and the steps that test and bind them.

use std::collections::HashMap;
use std::sync::Arc;

use super::atom::Joined;
use super::order::Task;
use super::{Conjunction, Context, Read, Source};
use crate::error::{Result, Span};
use crate::plan::{Expr, Function, Select, Step};
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{self, Literal};
use crate::rules::term::Term;
use crate::storage::Type;
use crate::syntax::refuse;

pub(super) struct Body<'a, 'c> {
    pub context: &'a mut Context<'c>,
    pub select: Select,
    /// The input of each atom.
    pub atoms: Vec<Read>,
    /// Each with its input, if it is a negation.
    steps: Vec<(Step, Option<Read>)>,
    pub joined: Joined<'a>,
    /// The tests and assignments that wait for all atoms to be joined, in the order written.
    pub tasks: Vec<Task<'a>>,
    pub bound: HashMap<&'a str, Term>,
    /// What the program calls each variable of the select.
    names: HashMap<usize, Arc<str>>,
    /// The kind of the column that a variable fills, so that `v = $source` can read the parameter as a
    /// vertex.
    expected: HashMap<&'a str, Kind>,
    /// The variable of each counter and size that it reads, by name.
    counters: HashMap<Arc<str>, usize>,
}

impl<'a, 'c> Body<'a, 'c> {
    pub fn new(context: &'a mut Context<'c>) -> Self {
        let (select, atoms, steps, joined, tasks, bound, names, expected, counters) = Default::default();
        Self { context, select, atoms, steps, joined, tasks, bound, names, expected, counters }
    }

    pub fn expect(&mut self, argument: &'a ast::Expr, kind: &Kind) {
        if let Some(name) = argument.as_variable() {
            self.expected.entry(name).or_insert_with(|| kind.required());
        }
    }

    pub fn finish(self, output: Vec<Expr>) -> Conjunction {
        let (steps, negated): (Vec<Step>, Vec<Option<Read>>) = self.steps.into_iter().unzip();
        let inputs = self.atoms.into_iter().chain(negated.into_iter().flatten()).collect();
        let names = (0..self.select.variables.len()).map(|at| self.names.get(&at).cloned()).collect();
        Conjunction { select: Select { steps, output, names, ..self.select }, inputs }
    }

    /// Gives a variable of the program its value. After `b = a`, the select's variable is still called `a`.
    pub fn bind(&mut self, name: &'a str, value: Term) {
        for (part, name) in value.parts.iter().zip(value.kind.part_names(name)) {
            if let [variable] = part.variables()[..] {
                self.names.entry(variable).or_insert_with(|| name.into());
            }
        }
        self.bound.insert(name, value);
    }

    /// Does a task whose variables are bound.
    pub fn perform(&mut self, task: &Task<'a>) -> Result<()> {
        match task {
            Task::Match(column, argument) => {
                let value = self.term(argument, Some(&column.kind))?;
                self.compare(Function::Equal, column, &value, &argument.span)
            }
            Task::Member(set, argument) => {
                let contains = self.contains(set, argument)?;
                self.test(Step::Filter(contains), None);
                Ok(())
            }
            Task::Literal(literal) => self.literal(literal),
        }
    }

    fn literal(&mut self, literal: &'a Literal) -> Result<()> {
        match literal {
            Literal::Atom(_) | Literal::Or(..) => Ok(()),
            Literal::Negated(atom) => self.negate(atom),
            Literal::Assignment(target, value) | Literal::Assignment(value, target)
                if self.is_free(target) =>
            {
                let expected = target.as_variable().and_then(|name| self.expected.get(name)).cloned();
                let value = self.term(value, expected.as_ref())?;
                self.assign(target, value)
            }
            Literal::Assignment(left, right) => self.comparison(Function::Equal, left, right),
            Literal::Comparison(function, left, right) => self.comparison(function.clone(), left, right),
            Literal::Unpacking(targets, packed) => self.unpack(targets, packed),
            Literal::Condition(call, holds) => {
                let truth = self.truth(call)?;
                let test = if *holds { truth } else { Expr::condition(Function::Not, [truth]) };
                self.test(Step::Filter(test), None);
                Ok(())
            }
        }
    }

    /// Whether this is a variable that has no value yet, or `_`.
    pub fn is_free(&self, target: &ast::Expr) -> bool {
        target.is_wildcard() || target.as_variable().is_some_and(|name| !self.bound.contains_key(name))
    }

    fn assign(&mut self, target: &'a ast::Expr, value: Term) -> Result<()> {
        let Some(name) = target.as_variable() else { return Ok(()) };
        if let Some(earlier) = self.bound.get(name).cloned() {
            return self.compare(Function::Equal, &earlier, &value, &target.span);
        }
        let value = self.in_variables(value);
        self.bind(name, value);
        Ok(())
    }

    fn unpack(&mut self, targets: &'a [ast::Expr], packed: &'a ast::Expr) -> Result<()> {
        let whole = self.term(packed, None)?;
        let whole = self.in_variables(whole);
        for (index, target) in targets.iter().enumerate() {
            let piece = match &whole.kind {
                Kind::Tuple(types) => types.get(index).map(|ty| {
                    Term::plain(Expr::call(Function::Field(index), vec![whole.expr()], ty.clone(), None))
                }),
                _ => whole.item(Expr::Constant((index as i32).into()), &packed.span),
            };
            let Some(piece) = piece else {
                let message = format!("cannot unpack {} values from {}", targets.len(), whole.kind);
                return Err(refuse(
                    &packed.span,
                    message,
                    "the right side must be an array, or a long enough tuple",
                ));
            };
            self.assign(target, piece)?;
        }
        Ok(())
    }

    fn comparison(&mut self, function: Function, left: &'a ast::Expr, right: &'a ast::Expr) -> Result<()> {
        let [left_term, right_term] = self.pair(left, right)?;
        self.compare(function, &left_term, &right_term, &left.span_with(right))
    }

    fn compare(&mut self, function: Function, left: &Term, right: &Term, span: &Span) -> Result<()> {
        let (_, operands) = Term::comparable(left, right, span)?;
        self.test(Step::Filter(Expr::condition(function, operands)), None);
        Ok(())
    }

    /// Adds a filter or a negation. One that cannot raise an error goes ahead of the steps that can, and so
    /// guards them.
    pub fn test(&mut self, step: Step, negated: Option<Read>) {
        let can_fail = |step: &Step| step.expr().is_some_and(Expr::can_fail);
        let reads = step.reads();
        let binder =
            self.steps.iter().rposition(|(step, _)| step.binds().is_some_and(|it| reads.contains(&it)));
        let earliest = if can_fail(&step) { self.steps.len() } else { binder.map_or(0, |at| at + 1) };
        let position = (earliest..self.steps.len()).find(|&at| can_fail(&self.steps[at].0));
        self.steps.insert(position.unwrap_or(self.steps.len()), (step, negated));
    }

    /// A variable that has this value.
    pub fn variable_for(&mut self, expr: Expr) -> usize {
        expr.as_variable().unwrap_or_else(|| {
            let variable = self.select.new_variable(expr.ty());
            self.steps.push((Step::Bind(variable, expr), None));
            variable
        })
    }

    /// Binds a value to variables, so that it is computed once however often it is used.
    pub fn in_variables(&mut self, term: Term) -> Term {
        let hold = |part| {
            let variable = self.variable_for(part);
            self.select.variable(variable)
        };
        Term { parts: term.parts.into_iter().map(hold).collect(), kind: term.kind }
    }

    /// One match for each item of a list.
    pub fn each(&mut self, list: Expr, item: &Type) -> Expr {
        let variable = self.select.new_variable(item.clone());
        self.steps.push((Step::Unnest(variable, list), None));
        self.select.variable(variable)
    }

    /// Checks a value that only some matches compute, and that so cannot make matches of its own.
    pub fn lazily<T>(&mut self, span: &Span, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let steps = self.steps.len();
        let value = check(self)?;
        if self.steps.len() > steps {
            let help = "give it a variable first, as in `i = $range(0, 9)`";
            return Err(refuse(span, "a function with several matches cannot be called here", help));
        }
        Ok(value)
    }

    /// A loop's counter, or a table's size, is a relation of one row, joined in by the bodies that use its value.
    pub fn counter(&mut self, source: Source, name: &str, span: &Span) -> Expr {
        let variable = *self.counters.entry(name.into()).or_insert_with(|| {
            let variable = self.select.new_variable(Type::Int);
            self.names.insert(variable, format!("${name}").into());
            self.select.atoms.push(vec![variable]);
            self.atoms.push(Read { source, span: span.clone() });
            variable
        });
        self.select.variable(variable)
    }
}
