//! Aggregates: which one a head names, how a value enters it, and how the plan folds it.

use std::collections::HashMap;
use std::sync::Arc;

use super::kind::Kind;
use super::syntax::ast::{self, Form, Name};
use super::table::Table;
use super::term::Term;
use crate::error::{Error, Result};
use crate::plan::{Expr, Extreme, Fold, Function, Mean, NamedFunction, Reduction};
use crate::storage::Type;
use crate::syntax::refuse;

/// How a relation keeps one row for each value of its first `keys` columns.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Aggregate {
    pub keys: usize,
    /// The plan's folds over the remaining columns, hidden ones included.
    pub folds: Vec<Fold>,
    /// As a head spells it, without the `$`.
    pub name: Arc<str>,
}

pub(super) const BUILT_IN: [&str; 8] = ["min", "max", "sum", "inc", "avg", "count", "argmin", "add"];

impl Aggregate {
    /// The aggregate that a column of accumulators has, whatever fills it.
    pub fn of_accumulator(kind: &Kind, keys: usize) -> Option<Self> {
        let (name, folds) = match kind {
            Kind::Avg(_) => ("avg", Mean::FOLDS.into()),
            Kind::Count(_) => ("count", vec![Fold::Union]),
            Kind::ArgMin { .. } => {
                ("argmin", vec![Fold::Best { extreme: Extreme::Min, tie_breakers: 1, witnesses: 0 }])
            }
            Kind::Sketch(sketch, _) => ("add", vec![Fold::Sketch(*sketch)]),
            _ => return None,
        };
        Some(Self { keys, folds, name: name.into() })
    }

    /// The aggregate that a head names, checked against the table's columns.
    pub fn of_head(
        head: &ast::Atom,
        table: &Table,
        functions: &HashMap<Arc<str>, NamedFunction>,
    ) -> Result<Option<Self>> {
        let arguments: Vec<&ast::Expr> = table.without_pass(&head.arguments).collect();
        let mut columns = table.row_columns().zip(&arguments).enumerate();
        let call = columns.find_map(|(at, (column, argument))| Some((at, &column.kind, called(argument)?)));
        let Some((keys, kind, name)) = call else { return Ok(None) };
        let rest = &arguments[keys + 1..];
        let (fold, needs) = match (&*name.text, functions.get(&name.text)) {
            ("min", _) => (orderable(kind).then_some(best(Extreme::Min, rest)?), "a number or string"),
            ("max", _) => (orderable(kind).then_some(best(Extreme::Max, rest)?), "a number or string"),
            ("sum" | "inc", _) => (kind.is_summable().then_some(Fold::Sum), "a number or array of numbers"),
            ("avg", _) => (None, "Avg or Avg[]"),
            ("count", _) => (None, "Count"),
            ("argmin", _) => (None, "ArgMin"),
            ("add", _) => (None, "ApproxSet or ApproxCount"),
            (other, Some(function)) if other != "any" => (
                combines(function, kind).then(|| Fold::User(function.clone())),
                "the type that it takes twice and returns",
            ),
            _ => return Err(not_an_aggregate(name)),
        };
        let named = fold.map(|fold| Self { keys, folds: vec![fold], name: name.text.clone() });
        let Some(aggregate) = named.or(Self::of_accumulator(kind, keys).filter(|own| own.name == name.text))
        else {
            let message = format!("`${}` cannot fill a column of type {kind} in `{}`", name.text, table.name);
            return Err(refuse(&name.span, message, format!("declare the column as {needs}")));
        };
        match rest.first() {
            Some(extra) if !aggregate.is_extreme() => {
                let message = format!("no column can follow `${}`", name.text);
                Err(refuse(&extra.span, message, "move it to the left, where it is part of the group's key"))
            }
            _ => Ok(Some(aggregate)),
        }
    }

    /// Whether its column is a value that only improves, as a recursion needs. An accumulator's is hidden.
    pub fn is_extreme(&self) -> bool {
        self.reduction().extreme().is_some() && *self.name == *self.folds[0].properties().name
    }

    pub fn reduction(&self) -> Reduction {
        Reduction { keys: self.keys, folds: self.folds.clone() }
    }
}

fn called(argument: &ast::Expr) -> Option<&Name> {
    if let Form::Call(name, _) = &argument.form { Some(name) } else { None }
}

fn orderable(kind: &Kind) -> bool {
    kind.simple().is_some_and(Type::is_orderable)
}

fn combines(function: &NamedFunction, kind: &Kind) -> bool {
    let (signature, layout) = (&function.signature, kind.layout());
    let takes_two =
        signature.arguments.as_ref().is_none_or(|types| *types == [&layout[..], &layout].concat());
    kind.simple().is_some() && takes_two && signature.results == layout && !signature.generator
}

/// The columns after a `$min` or `$max` break ties, up to the first `$any`.
fn best(extreme: Extreme, rest: &[&ast::Expr]) -> Result<Fold> {
    let tie_breakers = rest.iter().take_while(|argument| called(argument).is_none()).count();
    for argument in &rest[tie_breakers..] {
        let (message, help) = match called(argument) {
            Some(name) if &*name.text == "any" => continue,
            Some(_) => ("a head holds at most one aggregate", "give each aggregate a table of its own"),
            None => {
                ("a plain column cannot follow `$any`", "move it before the `$any`, or wrap it in one too")
            }
        };
        return Err(refuse(&argument.span, message, help));
    }
    Ok(Fold::Best { extreme, tie_breakers, witnesses: rest.len() - tie_breakers })
}

fn not_an_aggregate(name: &Name) -> Error {
    if &*name.text == "any" {
        return refuse(&name.span, "`$any` must follow `$min` or `$max`", "write `T(v, $min(d), $any(p))`");
    }
    let help = format!(
        "a call in a head is one of ${}; call any other function in the body, as `x = ${}(..)`",
        BUILT_IN.join(", $"),
        name.text
    );
    refuse(&name.span, format!("`${}` is not an aggregate", name.text), help)
}

/// Sets and argmin scores take the widest exact type, so that later rules can add to them.
fn roomy(ty: &Type) -> Type {
    match ty {
        Type::Int => Type::Long,
        Type::Float => Type::Double,
        other => other.clone(),
    }
}

/// The accumulator like `declared` that suits these arguments of its aggregate.
pub(super) fn accumulator_for(declared: &Kind, arguments: &[Term]) -> Option<Kind> {
    Some(match (declared, arguments) {
        // An accumulator's name leaves out its inner types.
        (_, [copied]) if copied.kind.to_string() == declared.to_string() => copied.kind.clone(),
        (Kind::Count(_), [item]) => Kind::Count(roomy(item.kind.simple()?)),
        (Kind::Sketch(sketch, _), [item]) => Kind::Sketch(*sketch, roomy(item.kind.simple()?)),
        (Kind::ArgMin { .. }, [id, score]) if orderable(&id.kind) && orderable(&score.kind) => {
            Kind::ArgMin { score: roomy(score.kind.simple()?), id: Box::new(id.kind.clone()) }
        }
        _ => return None,
    })
}

/// What one match adds to a column of `kind`, if the arguments fit it.
pub(super) fn contribution(kind: &Kind, arguments: &[Term]) -> Option<Vec<Expr>> {
    let as_type = |term: &Term, ty: &Type| Some(term.widened(&Kind::Plain(ty.clone()))?.expr());
    let wrapped = |function, item, ty| Some(vec![Expr::call(function, vec![item], ty, None)]);
    match (kind, arguments) {
        (_, [copied]) if copied.kind == *kind => Some(copied.parts.clone()),
        (Kind::Plain(_) | Kind::Vertex(_), [value]) => Some(value.widened(kind)?.parts),
        (Kind::Avg(sum), [value]) => Some(Mean::terms(as_type(value, sum)?).into()),
        (Kind::ArgMin { score: ty, id: id_kind }, [id, score]) => {
            Some(vec![as_type(score, ty)?, id.widened(id_kind)?.expr()])
        }
        (Kind::Count(ty), [item]) => wrapped(Function::List, as_type(item, ty)?, ty.clone().list()),
        (Kind::Sketch(sketch, ty), [item]) => {
            wrapped(Function::SketchOf(*sketch), as_type(item, ty)?, Type::Bytes)
        }
        _ => None,
    }
}
