//! Types as MyriaL spells them, and small pieces of plans.

use crate::error::{Result, Span};
use crate::plan::{Expr, Fold, Function, Plan, Reduction, Select, Step};
use crate::storage::{Type, Value};
use crate::syntax::refuse;

pub(super) fn spell(ty: &Type) -> String {
    String::from(match ty {
        Type::Bool => "boolean",
        Type::Int | Type::Long => "int",
        Type::Float | Type::Double => "float",
        Type::Bytes => "blob",
        Type::List(_) => "list",
        Type::Timestamp(_) => return ty.to_string(),
        Type::Optional(item) => return spell(item) + "?",
        other => return other.to_string().to_lowercase(),
    })
}

pub(super) fn spell_all(types: &[Type]) -> String {
    format!("({})", types.iter().map(spell).collect::<Vec<_>>().join(", "))
}

pub(super) fn constant(value: impl Into<Value>) -> Expr {
    Expr::Constant(value.into())
}

pub(super) fn choose(condition: Expr, yes: Expr, no: Expr) -> Expr {
    let ty = yes.ty();
    Expr::call(Function::If, vec![condition, yes, no], ty, None)
}

pub(super) fn failure(message: &str, ty: Type, span: &Span) -> Expr {
    Expr::call(Function::Fail(message.into()), Vec::new(), ty, Some(span.clone()))
}

pub(super) fn require_boolean(ty: &Type, what: &str, span: &Span) -> Result<()> {
    if *ty == Type::Bool {
        return Ok(());
    }
    Err(refuse(span, format!("{what} must be a boolean, not {}", spell(ty)), "compare it with something"))
}

/// Puts `values[i]` for each variable `i`.
pub(super) fn substitute(expr: &Expr, values: &[Expr]) -> Expr {
    expr.replace(&mut |part| values.get(part.as_variable()?).cloned())
}

/// `output` for each row of `rows` that `other` lacks.
pub(super) fn missing_from(rows: &Plan, other: &Plan, output: Vec<Expr>) -> Plan {
    let absent = Step::Absent((0..rows.schema.len()).map(Some).collect());
    Plan::select(Select::over(&rows.schema, vec![absent], output), vec![rows.clone(), other.clone()])
}

/// One row with the number of rows.
pub(super) fn count(rows: &Plan) -> Plan {
    let ones = [rows.map(vec![Fold::ONE]), Plan::row(vec![constant(0_i64)])];
    Plan::union(vec![Type::Long], ones.into()).reduce(Reduction::count(0))
}
