//! Runs a loop, a pass at a time.

use super::{Context, Relation, Shape};
use crate::error::Result;
use crate::plan::{Plan, Scope};

/// The final value of each variable.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, scope: Scope) -> Result<Vec<Relation>> {
    let (first, next) = plan.inputs.split_at(plan.inputs.len() / 2);
    let mut values = context.evaluate_all(first)?;
    let peers = context.peers();
    let total = |rows| peers.map_or(Ok(rows), |peers| peers.total(rows));
    while total(values.first().map_or(Ok(0), Relation::len)?)? > 0 {
        context.limits().check()?;
        values = context.evaluate_pass(scope, values, next)?;
    }
    // A loop around this one goes on changing the same tables.
    let is_nested = !context.physical()[plan].scopes.is_empty();
    let settled = |value: Relation| match value.shape() {
        Shape::Journal(_) if !is_nested => value.batch().map(Relation::from),
        _ => Ok(value),
    };
    values.into_iter().map(settled).collect()
}
