//! Moves a filter that both directions of an edge table share to after their union.
//!
//! What remains is a view of the graph, and the filter reaches the kernel that reads it.

use crate::optimize::attributes::{Attributes, pinned_variable};
use crate::optimize::query::{Clause, Query};
use crate::plan::{Op, Plan};

pub(super) fn lift_filters(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let [first, second] = plan.inputs[0].branches() else { return None };
    let mut halves = [Query::of(first), Query::of(second)];
    // Canonical numbering gives output column `i` the variable `i` in both.
    let is_edge_view = |half: &Query| {
        matches!(&half.atoms[..], [only] if attributes.of(&only.input).graph_edges)
            && half.output.iter().enumerate().all(|(column, value)| value.as_variable() == Some(column))
    };
    // Such a filter is a look-up in each direction.
    let pins_an_end = |clause: &Clause| matches!(clause.as_filter().and_then(pinned_variable), Some(0 | 1));
    let is_shared = |clause: &&Clause| {
        clause.as_filter().is_some()
            && !clause.can_fail()
            && clause.step.reads().iter().all(|&variable| variable < reduction.keys)
            && !pins_an_end(clause)
            && halves[1].clauses.contains(clause)
    };
    let lifted: Vec<Clause> = halves[0].clauses.iter().filter(is_shared).cloned().collect();
    let guards_a_failure = halves.iter().flat_map(|half| &half.clauses).any(Clause::can_fail);
    if lifted.is_empty() || guards_a_failure || !halves.iter().all(is_edge_view) {
        return None;
    }
    halves.iter_mut().for_each(|half| half.clauses.retain(|clause| !lifted.contains(clause)));
    let union = Plan::union(plan.schema.clone(), halves.map(|half| half.into_plan(attributes)).into());
    Some(Query { clauses: lifted, ..Query::reading(&union.reduce(reduction.clone())) }.into_plan(attributes))
}
