//! Type checking, which turns each rule body into a conjunctive query for each of its branches.

mod alternatives;
mod atom;
mod body;
mod builtin;
mod call;
mod expression;
mod head;
mod infer;
mod literals;
mod null;
mod order;
mod pass;

pub(super) use alternatives::counting_once;
pub(crate) use call::is_built_in;
pub(super) use head::{query, rule};
pub(super) use infer::infer_types;
pub(super) use pass::{Base, Pass, PassKey};

use self::body::Body;
use super::Environment;
use super::aggregate::Aggregate;
use super::kind::Kind;
use super::parameter::Parameters;
use super::program::{CounterId, Names, TableId};
use super::syntax::ast;
use super::table::Table;
use crate::error::{Result, Span};
use crate::plan::{Expr, Select};
use crate::storage::{Type, Value};
use crate::syntax::refuse;

pub(super) struct Context<'a> {
    pub environment: Environment<'a>,
    pub tables: &'a [Table],
    pub names: &'a Names,
    pub parameters: &'a mut Parameters,
}

/// A join whose inputs are named, and not yet planned. An input's columns may be narrower than
/// the variables that they are matched with. Where only the column is optional, its nulls match nothing.
pub(super) struct Conjunction {
    pub select: Select,
    pub inputs: Vec<Read>,
}

pub(super) struct Read {
    pub source: Source,
    pub span: Span,
}

pub(super) enum Source {
    Relation(Relation),
    /// All kept passes of a table, with their numbers.
    Passes(TableId),
    Counter(CounterId),
    /// One row, with the number of a finished table's.
    Size(TableId),
    /// The distinct rows of these joins, which have the same types.
    Distinct(Vec<Conjunction>),
}

/// A table, or one pass of a table that has an `iter` column.
#[derive(Clone)]
pub(super) struct Relation {
    pub table: TableId,
    pub pass: Option<Pass>,
}

pub(super) struct Rule {
    pub head: Relation,
    pub aggregate: Option<Aggregate>,
    pub body: Conjunction,
    /// If this is one of several branches of a rule, that rule's position in its block.
    pub branch_of: Option<usize>,
    pub span: Span,
}

impl Relation {
    pub fn key(&self) -> (TableId, Option<&PassKey>) {
        (self.table, self.pass.as_ref().map(|pass| &pass.key))
    }
}

impl Conjunction {
    /// The relations read, each with its input's position.
    pub fn relations(&self) -> impl Iterator<Item = (usize, &Relation)> {
        self.inputs.iter().enumerate().filter_map(|(input, read)| match &read.source {
            Source::Relation(relation) => Some((input, relation)),
            Source::Passes(_) | Source::Counter(_) | Source::Size(_) | Source::Distinct(_) => None,
        })
    }

    /// Whether an output is computed from a column of a joined input, from `first_column` on.
    pub fn outputs_read(&self, input: usize, first_column: usize) -> bool {
        let mut derived = self.select.atoms[input][first_column..].to_vec();
        for step in &self.select.steps {
            derived.extend(step.binds().filter(|_| step.reads().iter().any(|read| derived.contains(read))));
        }
        self.select.output.iter().flat_map(Expr::variables).any(|read| derived.contains(&read))
    }
}

/// One row that holds a pass number or a loop's bound, which `role` names.
pub(super) fn constant_int(number: &ast::Expr, role: &str, context: &mut Context) -> Result<Conjunction> {
    let help = "build it from integers, parameters and loop counters, like `0` or `$t+1`";
    if number.is_wildcard() || !number.variables().is_empty() {
        return Err(refuse(&number.span, format!("{role} must be a constant"), help));
    }
    let mut body = Body::new(context);
    let term = body.term(number, None)?;
    let output = term.expr().cast(&Type::Int, Some(&number.span));
    let row = body.finish(vec![output]);
    if !matches!(term.kind, Kind::Plain(Type::Int | Type::Long)) || !row.select.steps.is_empty() {
        return Err(refuse(&number.span, format!("{role} must be one integer"), help));
    }
    Ok(row)
}

/// A row for each match of a branch of an `until` body.
pub(super) fn matches(literals: &[&ast::Literal], context: &mut Context) -> Result<Conjunction> {
    let mut body = Body::new(context);
    body.add(literals)?;
    Ok(body.finish(vec![Expr::Constant(Value::Int(1))]))
}
