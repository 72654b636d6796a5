//! Runs a loop, a pass at a time.

use super::{Context, Relation, Shape};
use crate::error::Result;
use crate::monitor::UNKNOWN_TOTAL;
use crate::plan::{Plan, Scope};

/// The final value of each variable.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, scope: Scope) -> Result<Vec<Relation>> {
    let (first, next) = plan.inputs.split_at(plan.inputs.len() / 2);
    let mut values = context.evaluate_all(first)?;
    let peers = context.peers();
    let total = |rows| peers.map_or(Ok(rows), |peers| peers.total(rows));
    let (is_nested, mut passes) = (!context.physical()[plan].scopes.is_empty(), 0);
    let monitor = Some(&context.environment().monitor).filter(|_| !is_nested);
    while total(values.first().map_or(Ok(0), Relation::len)?)? > 0 {
        context.limits().check()?;
        passes += 1;
        monitor.inspect(|monitor| monitor.progress("pass", passes, UNKNOWN_TOTAL));
        values = context.evaluate_pass(scope, values, next)?;
    }
    monitor.inspect(|monitor| monitor.progress("pass", passes, passes));
    // A loop around this one goes on changing the same tables.
    let settled = |value: Relation| match value.shape() {
        Shape::Journal(_) if !is_nested => value.batch().map(Relation::from),
        _ => Ok(value),
    };
    values.into_iter().map(settled).collect()
}
