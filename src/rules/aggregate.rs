//! Aggregates: which one a head names, how a value enters it, and how the plan folds it.

use std::collections::HashMap;
use std::sync::Arc;

use super::kind::Kind;
use super::syntax::ast::{self, Form, Name};
use super::table::{Purpose, Table};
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
    /// As a head spells the first, without the `$`.
    pub name: Arc<str>,
}

type Functions = HashMap<Arc<str>, NamedFunction>;

pub(super) const BUILT_IN: [&str; 8] = ["min", "max", "sum", "inc", "avg", "count", "argmin", "add"];

impl Aggregate {
    /// The aggregate that a table has whatever fills it, if it ends in accumulators.
    pub fn implied(table: &Table) -> Option<Self> {
        let keys = table.row_columns().position(|column| column.kind.simple().is_none())?;
        let parts = table.row_columns().skip(keys).map(|column| own_folds(&column.kind));
        let (names, folds): (Vec<_>, Vec<_>) = parts.collect::<Option<_>>()?;
        Some(Self { keys, folds: folds.concat(), name: names[0].into() })
    }

    /// The aggregate that a head names, checked against the table's columns.
    pub fn of_head(head: &ast::Atom, table: &Table, functions: &Functions) -> Result<Option<Self>> {
        let kinds = table.row_columns().map(|column| &column.kind);
        let columns = Vec::from_iter(kinds.zip(table.without_pass(&head.arguments)));
        let is_folded =
            |(kind, argument): &(&Kind, &ast::Expr)| called(argument).is_some() || kind.simple().is_none();
        let has_call =
            table.purpose != Purpose::Replacement && columns.iter().any(|it| called(it.1).is_some());
        let Some(keys) = columns.iter().position(is_folded).filter(|_| has_call) else { return Ok(None) };
        let is_carried =
            |it: &(&Kind, &ast::Expr)| !is_folded(it) || called(it.1).is_some_and(|it| &*it.text == "any");
        let (mut folds, mut first) = (Vec::new(), None);
        for run in columns[keys..].chunk_by(|_, next| is_carried(next)) {
            let ((kind, argument), rest) = (run[0], Vec::from_iter(run[1..].iter().map(|column| column.1)));
            let (name, own) = match (called(argument), own_folds(kind)) {
                (Some(name), _) => {
                    (&*name.text, named_folds(name, &kind.required(), &rest, table, functions)?)
                }
                (None, own) => own.ok_or_else(|| Error::internal("a column with no fold"))?,
            };
            if let Some(extra) =
                rest.get(own[0].width() - 1).or(rest.first().filter(|_| kind.simple().is_none()))
            {
                let help =
                    "move it to the left, where it is part of the group's key, or give it an aggregate";
                return Err(refuse(&extra.span, format!("no column can follow `${name}`"), help));
            }
            first.get_or_insert(name);
            folds.extend(own);
        }
        Ok(first.map(|name| Self { keys, folds, name: name.into() }))
    }

    /// Whether its column is a value that only improves, as a recursion needs. An accumulator's is hidden.
    pub fn is_extreme(&self) -> bool {
        self.reduction().extreme().is_some() && *self.name == *self.folds[0].properties().name
    }

    pub fn reduction(&self) -> Reduction {
        Reduction { keys: self.keys, folds: self.folds.clone() }
    }
}

/// The name and the folds of an accumulator.
fn own_folds(kind: &Kind) -> Option<(&'static str, Vec<Fold>)> {
    Some(match kind {
        Kind::Avg(_) => ("avg", Mean::FOLDS.into()),
        Kind::Count(_) => ("count", vec![Fold::Union]),
        Kind::ArgMin { .. } => {
            ("argmin", vec![Fold::Best { extreme: Extreme::Min, tie_breakers: 1, witnesses: 0 }])
        }
        Kind::Sketch(sketch, _) => ("add", vec![Fold::Sketch(*sketch)]),
        _ => return None,
    })
}

/// The folds of one call in a head. `rest` are the arguments between it and the next.
fn named_folds(
    name: &Name,
    kind: &Kind,
    rest: &[&ast::Expr],
    table: &Table,
    functions: &Functions,
) -> Result<Vec<Fold>> {
    let (fold, needs) = match (&*name.text, functions.get(&name.text)) {
        ("min", _) => (orderable(kind).then_some(best(Extreme::Min, rest)?), "a number, time or string"),
        ("max", _) => (orderable(kind).then_some(best(Extreme::Max, rest)?), "a number, time or string"),
        ("sum" | "inc", _) => {
            (kind.is_summable().then_some(Fold::Sum), "a number, duration or array of numbers")
        }
        ("logsumexp", None) => ((*kind == Kind::Plain(Type::Double)).then_some(Fold::LogSum), "double"),
        ("avg", _) => (None, "Avg or Avg[]"),
        ("count", _) => (None, "Count"),
        ("argmin", _) => (None, "ArgMin"),
        ("add", _) => (None, "ApproxSet or ApproxCount"),
        _ if collects(name, table, functions) => {
            let descending =
                if let Purpose::List(order) = &table.purpose { order.clone() } else { Vec::new() };
            (matches!(kind, Kind::Plain(Type::List(_))).then_some(Fold::List { descending }), "an array")
        }
        (other, Some(function)) if other != "any" => (
            combines(function, kind).then(|| Fold::User(function.clone())),
            "the type that it takes twice and returns",
        ),
        _ => return Err(not_an_aggregate(name)),
    };
    let own = own_folds(kind).filter(|(own, _)| **own == *name.text).map(|(_, folds)| folds);
    fold.map(|fold| vec![fold]).or(own).ok_or_else(|| {
        if table.purpose.is_inferred() {
            return refuse(
                &name.span,
                format!("`${}` cannot take {kind}", name.text),
                format!("give it {needs}"),
            );
        }
        let message = format!("`${}` cannot fill a column of type {kind} in `{}`", name.text, table.name);
        refuse(&name.span, message, format!("declare the column as {needs}"))
    })
}

/// Whether a call in a head is the built-in `$list`, whose name a registered function may take.
pub(super) fn collects(name: &Name, table: &Table, functions: &Functions) -> bool {
    &*name.text == "list" && (table.purpose.is_inferred() || !functions.contains_key("list"))
}

pub(super) fn called(argument: &ast::Expr) -> Option<&Name> {
    if let Form::Call(name, _) = &argument.form { Some(name) } else { None }
}

fn orderable(kind: &Kind) -> bool {
    kind.simple().is_some_and(|ty| ty.is_orderable() || *ty == Type::Bool)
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
    if let Some(plain) = rest[tie_breakers..].iter().find(|argument| called(argument).is_none()) {
        let help = "move it before the `$any`, or wrap it in one too";
        return Err(refuse(&plain.span, "a plain column cannot follow `$any`", help));
    }
    Ok(Fold::Best { extreme, tie_breakers, witnesses: rest.len() - tie_breakers })
}

fn not_an_aggregate(name: &Name) -> Error {
    if &*name.text == "any" {
        return refuse(&name.span, "`$any` must follow `$min` or `$max`", "write `T(v, $min(d), $any(p))`");
    }
    let help = format!(
        "a call in a head is one of ${}, $list, $logsumexp, $replace; call any other function in the body, as `x = ${}(..)`",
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

fn mean_of(item: &Term) -> Kind {
    Kind::Avg(
        item.kind.simple().map(Type::required).filter(|ty| ty.is_counted()).cloned().unwrap_or(Type::Double),
    )
}

/// The accumulator like `declared` that suits these arguments of its aggregate.
pub(super) fn accumulator_for(declared: &Kind, arguments: &[Term]) -> Option<Kind> {
    Some(match (declared, arguments) {
        // An accumulator's name leaves out its inner types.
        (_, [copied]) if copied.kind.to_string() == declared.to_string() => copied.kind.clone(),
        (Kind::Avg(of), [item]) if !matches!(of, Type::List(_)) => mean_of(item),
        (Kind::Count(_), [item]) => Kind::Count(roomy(item.kind.simple()?)),
        (Kind::Sketch(sketch, _), [item]) => Kind::Sketch(*sketch, roomy(item.kind.simple()?)),
        (Kind::ArgMin { .. }, [id, score]) if orderable(&id.kind) && orderable(&score.kind) => {
            Kind::ArgMin { score: roomy(score.kind.simple()?), id: Box::new(id.kind.clone()) }
        }
        _ => return None,
    })
}

/// The kind of a helper table's column that gets these values, under the aggregate `name` if it has one.
pub(super) fn kind_for(name: Option<&Name>, arguments: &[Term]) -> Option<Kind> {
    let (first, double) = (arguments.first()?, Type::Double);
    match name.map(|name| &*name.text) {
        Some("avg") => {
            Some(if first.item_type().is_some() { Kind::Avg(double.list()) } else { mean_of(first) })
        }
        Some("count") => accumulator_for(&Kind::Count(Type::Long), arguments),
        Some("argmin") => {
            accumulator_for(&Kind::ArgMin { score: double, id: first.kind.clone().into() }, arguments)
        }
        _ => first.kind.simple().map(|_| first.kind.clone()),
    }
}

/// What one match adds to a column of `kind`, if the arguments fit it.
pub(super) fn contribution(kind: &Kind, arguments: &[Term]) -> Option<Vec<Expr>> {
    let as_type = |term: &Term, ty: &Type| Some(term.widened(&Kind::Plain(ty.clone()))?.expr());
    let wrapped = |function, item, ty| Some(vec![Expr::call(function, vec![item], ty, None)]);
    match (kind, arguments) {
        (_, [copied]) if copied.kind == *kind => Some(copied.parts.clone()),
        (Kind::Plain(_) | Kind::Vertex(_), [value]) => Some(value.widened(kind)?.parts),
        (Kind::Avg(sum), [value]) => Some(Mean::terms(Mean::summand(as_type(value, sum)?)).into()),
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
