//! The flattening transformation: from a nested query to flat plans.
//!
//! Terms are evaluated symbolically. A list is a [`Comprehension`](value::Comprehension): clauses of
//! a conjunctive query, which may read the variables of the lists around it. Iterating over a list
//! adds its clauses to the context, so depth costs nothing, no inner list is copied for an outer
//! item, and a condition that relates two generators is simply a join. Order is a list of sort keys,
//! which nothing computes until something observes it.
//!
//! Only what needs a list whole, such as a sum or a numbering, makes a plan. That plan has the rows
//! of *all* the lists that the comprehension stands for, and its leading columns, the *segment*, are
//! the outer variables that tell those lists apart.

mod aggregates;
mod append;
mod clause;
mod context;
mod filter;
mod lists;
mod materialize;
mod results;
mod rows;
mod scalars;
mod scopes;
mod sources;
mod value;

use std::path::PathBuf;

use hashbrown::HashMap;

pub(crate) use results::Flattened;

use self::context::Context;
use self::scopes::Scopes;
use self::sources::Input;
use self::value::{Comprehension, Value, Variables};
use super::columns::Shape;
use super::term::{Kind, Term};
use crate::error::{Error, Result};
use crate::formats::BoundGraph;
use crate::optimize::Log;
use crate::plan::{Expr, LogicalFunction};

/// Compiles a query. `log` hears of each simplification.
pub(crate) fn flatten(query: &Term, graph: Option<&dyn BoundGraph>, log: &Log) -> Result<Flattened> {
    let scopes = Scopes::of(query, graph, log)?;
    let mut flattener = Flattener {
        graph,
        log,
        scopes: &scopes,
        values: HashMap::new(),
        variables: Variables::default(),
        context: Context::default(),
        inputs: Vec::new(),
        checkpoints: Vec::new(),
    };
    flattener.evaluate_all(scopes.outermost())?;
    let value = flattener.value(query)?;
    Ok(flattener.finish(&value))
}

struct Flattener<'a> {
    graph: Option<&'a dyn BoundGraph>,
    log: &'a Log,
    scopes: &'a Scopes,
    /// Of the terms evaluated so far and the variables in scope, by serial number.
    values: HashMap<u64, Value>,
    variables: Variables,
    context: Context,
    inputs: Vec<Input>,
    /// The files that the run has to write, each with its item's shape and its list.
    checkpoints: Vec<(PathBuf, Shape, Value)>,
}

impl Flattener<'_> {
    fn evaluate_all(&mut self, terms: &[Term]) -> Result<()> {
        for term in terms {
            let value = self.evaluate(term)?;
            self.values.insert(term.serial, value);
        }
        Ok(())
    }

    fn value(&self, term: &Term) -> Result<Value> {
        self.values.get(&term.serial).cloned().ok_or_else(|| {
            Error::program("a closure's argument is used outside that closure")
                .with_help("return what you need from the closure, and keep checkpoints out of it")
        })
    }

    /// The value of one input of a term, after all that only this input needs.
    fn input(&mut self, term: &Term, index: usize) -> Result<Value> {
        self.evaluate_all(self.scopes.inside(term, index))?;
        self.value(&term.inputs[index])
    }

    fn scalar(&mut self, term: &Term, index: usize) -> Result<Expr> {
        match self.input(term, index)? {
            Value::Scalar(value) => Ok(value),
            _ => Err(mistyped()),
        }
    }

    fn list(&mut self, term: &Term, index: usize) -> Result<Comprehension> {
        self.input(term, index)?.into_list().ok_or_else(mistyped)
    }

    /// The value of a term's closure for `argument`.
    fn closure(&mut self, term: &Term, argument: Value) -> Result<Value> {
        let variable = term.inputs[1].serial;
        self.values.insert(variable, argument);
        let body = self.input(term, 2);
        self.values.remove(&variable);
        body
    }

    fn evaluate(&mut self, term: &Term) -> Result<Value> {
        let inputs = 0..term.inputs.len();
        Ok(match &term.kind {
            Kind::Variable => self.value(term)?,
            Kind::Constant(value) => Value::Scalar(Expr::Constant(value.clone())),
            Kind::Blank(shape) => Value::blank(*shape),
            Kind::Call(function, ty) => {
                let arguments = inputs.map(|index| self.scalar(term, index)).collect::<Result<_>>()?;
                Value::Scalar(self.operation(function, arguments, ty)?)
            }
            Kind::Logical(name, ty) => {
                let arguments: Vec<Expr> =
                    inputs.map(|index| self.scalar(term, index)).collect::<Result<_>>()?;
                let value = LogicalFunction::named(name).ok_or_else(mistyped)?.call(&arguments, "", None)?;
                Value::Scalar(self.simplified(value.cast(ty, None)))
            }
            Kind::Apply { function, result, .. } => {
                self.apply(function, &self.value(&term.inputs[0])?, *result)
            }
            Kind::Record => {
                Value::Record(inputs.map(|index| self.input(term, index)).collect::<Result<_>>()?)
            }
            Kind::Field(index) => self.input(term, 0)?.into_field(*index).ok_or_else(mistyped)?,
            Kind::Equal => {
                let (left, right) = (self.input(term, 0)?, self.input(term, 1)?);
                Value::Scalar(self.equal(&left, &right))
            }
            Kind::If => self.branch(term)?,
            Kind::Require(problem) => {
                let (condition, value) = (self.scalar(term, 0)?, self.input(term, 1)?);
                self.require(&condition, problem, &value)
            }
            Kind::Source(source, shape) => self.source(source, *shape).into(),
            Kind::Vertices(id) => self.vertices(id)?.into(),
            Kind::Edges { id, weighted } => self.edges(id, *weighted)?.into(),
            Kind::Properties { of_edges, id, names, item } => {
                self.properties(*of_edges, id, names, *item)?.into()
            }
            Kind::Items(ty) => {
                let array = self.scalar(term, 0)?;
                self.items(array, ty).into()
            }
            Kind::Once => Comprehension::once(self.input(term, 0)?).into(),
            Kind::Checkpoint(_, item) => self.checkpoint(term, *item)?,
            Kind::Sum | Kind::Exists | Kind::First | Kind::Reduce => self.aggregate(term)?,
            Kind::FlatMap | Kind::Filter | Kind::Append | Kind::Reverse => self.transform(term)?,
            Kind::Sort { .. } | Kind::Number | Kind::Group | Kind::Distinct => self.transform(term)?,
        })
    }
}

/// The typed methods rule this out.
fn mistyped() -> Error {
    Error::internal("a query is not of its type")
}
