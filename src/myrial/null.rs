//! SQL's nulls: a function of one gives another, and conditions have three values.
//!
//! The built-in functions never see an optional type. This takes their arguments apart, and guards the call.

use super::builtin;
use super::term::{choose, constant, spell_all};
use crate::error::{Result, Span};
use crate::plan::{Expr, Function, Plan};
use crate::storage::{Type, Value};
use crate::syntax::{comparison, refuse};

/// A bare `null`. It takes the type of the other values in a `case` or a `coalesce`, and is otherwise an int.
pub(super) fn literal() -> Expr {
    Expr::null(&Type::Long)
}

/// A function of one row, whose arguments may be optional.
pub(super) fn call(name: &str, arguments: &[Expr], span: &Span) -> Result<Expr> {
    if !arguments.iter().any(|argument| argument.ty().is_optional()) {
        return builtin::call(name, arguments, span);
    }
    if comparison(name).is_some() && arguments.contains(&literal()) {
        return Err(refuse(
            span,
            "a comparison with null is never true",
            "write `x is null` or `x is not null`",
        ));
    }
    if name == "case" {
        return case(arguments, span);
    }
    let values = Vec::from_iter(arguments.iter().map(Expr::unwrapped));
    let value = builtin::call(name, &values, span)?;
    let [each_true, each_false] =
        [is_true, is_false].map(|test| move || Vec::from_iter(arguments.iter().map(test)));
    Ok(match name {
        "and" => {
            truth(Expr::condition(Function::And, each_true()), Expr::condition(Function::Or, each_false()))
        }
        "or" => {
            truth(Expr::condition(Function::Or, each_true()), Expr::condition(Function::And, each_false()))
        }
        "not" => truth(is_false(&arguments[0]), is_true(&arguments[0])),
        "greatest" | "greater" | "least" | "lesser" | "concat" => {
            let message = format!("`{name}` may be given a null, which databases treat in different ways");
            return Err(refuse(span, message, "say what to use instead, with `coalesce(x, default)`"));
        }
        // A function with a row for each item gives none for a null.
        _ if let (Type::List(_), Some(present)) = (value.ty(), Expr::all(Expr::presence(arguments))) => {
            choose(present, value.clone(), Expr::blank(&value.ty()))
        }
        _ => value.unless_null(arguments),
    })
}

/// The first of `values` that is not null.
pub(super) fn coalesce(values: &[Expr], span: &Span) -> Result<Expr> {
    let mut values = typed_alike(values);
    let types = Vec::from_iter(values.iter().map(|value| value.ty().required().clone()));
    let Some(last) = values.pop().filter(|last| types.iter().all(|ty| ty == last.ty().required())) else {
        let message = format!("`coalesce` takes values of one type, not {}", spell_all(&types));
        return Err(refuse(span, message, "write it like `coalesce(x, 0)`; `0` is not `0.0`"));
    };
    Ok(values.into_iter().rev().fold(last, |otherwise, value| match otherwise.ty().is_optional() {
        _ if !value.ty().is_optional() => value,
        true => choose(value.is_present(), value, otherwise),
        false => choose(value.is_present(), value.unwrapped(), otherwise),
    }))
}

fn case(arguments: &[Expr], span: &Span) -> Result<Expr> {
    let is_value = |at: usize| at % 2 == 1 || at == arguments.len() - 1;
    let values = (0..arguments.len()).filter(|&at| is_value(at)).map(|at| arguments[at].clone());
    let values = typed_alike(&Vec::from_iter(values));
    let is_optional = values.iter().any(|value| value.ty().is_optional());
    let argument = |at: usize| match is_value(at) {
        true if is_optional => values[at / 2].clone().wrapped(),
        true => values[at / 2].clone(),
        false => is_true(&arguments[at]),
    };
    builtin::call("case", &Vec::from_iter((0..arguments.len()).map(argument)), span)
}

/// Gives each bare `null` the type of the other values.
fn typed_alike(values: &[Expr]) -> Vec<Expr> {
    let null =
        values.iter().find(|value| **value != literal()).map_or_else(literal, |it| Expr::null(&it.ty()));
    values.iter().map(|value| if *value == literal() { &null } else { value }.clone()).collect()
}

/// The condition that is true where `yes` holds, false where `no` does, and otherwise null.
fn truth(yes: Expr, no: Expr) -> Expr {
    let [true_, false_] = [true, false].map(|value| constant(value).wrapped());
    choose(yes, true_, choose(no, false_, Expr::null(&Type::Bool)))
}

/// What [`truth`] was given. Using that keeps a chain of conditions from doubling at each link.
fn as_truth(condition: &Expr) -> Option<[&Expr; 2]> {
    let (Function::If, [yes, true_, rest]) = condition.as_call()? else { return None };
    let (Function::If, [no, false_, Expr::Constant(Value::Null(_))]) = rest.as_call()? else { return None };
    let is_fixed = |value: &Expr, fixed: bool| value.as_wrapped() == Some(&constant(fixed));
    (is_fixed(true_, true) && is_fixed(false_, false)).then_some([yes, no])
}

/// Whether a condition is neither false nor null. Any other value stays as it is, for its user to refuse.
pub(super) fn is_true(condition: &Expr) -> Expr {
    as_truth(condition).map_or_else(|| if_present(condition, condition.unwrapped()), |[yes, _]| yes.clone())
}

fn is_false(condition: &Expr) -> Expr {
    let negated = || Expr::condition(Function::Not, [condition.unwrapped()]);
    as_truth(condition).map_or_else(|| if_present(condition, negated()), |[_, no]| no.clone())
}

fn if_present(condition: &Expr, test: Expr) -> Expr {
    match Expr::presence([condition]).next().filter(|_| test.ty() == Type::Bool) {
        Some(present) => Expr::condition(Function::And, [present, test]),
        None => test,
    }
}

/// The variables that cannot be null where `condition` holds.
pub(super) fn present_under(condition: &Expr) -> Vec<usize> {
    let tested = |part: &Expr| match part.as_call()? {
        (Function::IsPresent, [value]) => value.as_variable(),
        _ => None,
    };
    condition.operands_of(&Function::And).into_iter().filter_map(tested).collect()
}

/// The same rows, in which each column is optional if its type among `types` is.
pub(super) fn optional_as(rows: &Plan, types: &[Type]) -> Plan {
    let is_wanted = |at: usize| types.get(at).is_some_and(Type::is_optional);
    let column = |at: usize| if is_wanted(at) { rows.column(at).wrapped() } else { rows.column(at) };
    let output = Vec::from_iter((0..rows.schema.len()).map(column));
    if output == rows.columns() { rows.clone() } else { rows.map(output).with_origin(rows.origin.clone()) }
}
