//! Runs a loop, a pass at a time.

use super::{Context, Relation, Shape};
use crate::error::Result;
use crate::monitor::UNKNOWN_TOTAL;
use crate::plan::{Plan, Scope};

/// The final value of each variable.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, scope: Scope) -> Result<Vec<Relation>> {
    let mut values = context.begin_loop(plan)?;
    let peers = context.peers();
    let goes_on = |passes, rows| peers.map_or(Ok(rows > 0), |peers| peers.goes_on(plan, passes, rows));
    let (is_nested, mut passes) = (!context.physical()[plan].scopes.is_empty(), 0);
    let monitor = Some(&context.environment().monitor).filter(|_| !is_nested);
    while goes_on(passes, values.first().map_or(Ok(0), Relation::len)?)? {
        context.limits().check()?;
        passes += 1;
        monitor.inspect(|monitor| monitor.progress("pass", passes, UNKNOWN_TOTAL));
        values = context.evaluate_pass(plan, scope, values)?;
    }
    monitor.inspect(|monitor| monitor.progress("pass", passes, passes));
    // A loop around this one goes on changing the same tables.
    let settled = |value: Relation| match value.shape() {
        Shape::Journal(_) if !is_nested => value.batch().map(Relation::from),
        _ => Ok(value),
    };
    values.into_iter().map(settled).collect()
}
