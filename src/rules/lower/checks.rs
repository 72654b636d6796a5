//! `error` and `note`. Each is a rule for a table of its own, which keeps the least message.

use crate::error::Span;
use crate::plan::{Expr, Extreme, Fold, Function, Plan, Reduction};
use crate::storage::Type;

/// Fails with the message in `messages`, if there is one.
pub(super) fn refusal(messages: &Plan, span: &Span) -> Plan {
    messages.filter(Expr::call(Function::Refuse, vec![messages.column(0)], Type::Bool, Some(span.clone())))
}

pub(super) fn least() -> Reduction {
    Reduction { keys: 0, folds: vec![Fold::Best { extreme: Extreme::Min, tie_breakers: 0, witnesses: 0 }] }
}
