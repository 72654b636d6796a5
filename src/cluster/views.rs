//! The plans whose rows each worker can make from its own rows of the bound graph, with no exchange.

use crate::plan::{Op, Plan};

/// The bound graph's edges that `plan` only copies, and whether it swaps their ends.
pub(super) fn view_of_edges(plan: &Plan) -> Option<(&Plan, bool)> {
    Some(plan.as_edge_view().unwrap_or((plan, false))).filter(|(base, _)| base.op == Op::Edges)
}

/// Whether `plan` is the distinct pairs among the bound graph's edges and their reverses.
pub(super) fn is_pairs_both_ways(plan: &Plan) -> bool {
    let is_reversed = |branch| view_of_edges(branch).map(|(_, is_reversed)| is_reversed);
    matches!(&plan.op, Op::Reduce(reduction) if reduction.keys == 2 && reduction.folds.is_empty())
        && matches!(plan.inputs[0].branches(), [a, b] if is_reversed(a).zip(is_reversed(b)).is_some_and(|(a, b)| a != b))
}
