//! The literal `null`, which is no value: it says that a row has none in a column.

use crate::error::{Error, Result, Span};
use crate::plan::Expr;
use crate::rules::syntax::ast;
use crate::rules::table::Column;
use crate::rules::term::Term;
use crate::syntax::refuse;

/// What a `null` at `span` stands for in this column.
pub(super) fn in_column(column: &Column, span: &Span) -> Result<Term> {
    let Column { name, kind, .. } = column;
    let help = match kind.simple() {
        Some(ty) if ty.is_optional() => return Ok(Term { kind: kind.clone(), parts: vec![Expr::null(ty)] }),
        Some(_) => {
            format!("declare it as `{kind}? {name}`; if this is meant as a variable, give it another name")
        }
        None => "an aggregate skips nulls, so leave this row out".into(),
    };
    Err(refuse(span, format!("the column `{name}` is not optional, so it cannot be null"), help))
}

/// Another language's word for null would be a variable here, and so would match just the other rows.
pub(super) fn misspelled(argument: &ast::Expr) -> Option<Error> {
    let name =
        argument.as_variable().filter(|name| matches!(*name, "NULL" | "Null" | "None" | "nil" | "NA"))?;
    let help = "write `null` for a missing value, or give the variable another name";
    Some(refuse(
        &argument.span,
        format!("`{name}` would be a variable, and match the rows that have a value"),
        help,
    ))
}

pub(super) fn not_a_value(span: &Span) -> Error {
    let help = "`T(a, null)` matches the rows with no value there, `T(a, x)` those with one, and a head can be \
                `T(a, null)`; no variable can be called `null`";
    refuse(span, "`null` is not a value, and no variable ever holds it", help)
}
