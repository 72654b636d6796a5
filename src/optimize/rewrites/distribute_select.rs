//! Moves a select that stands between a union and its reduction into the union's branches.
//!
//! The reduction then sees each join whole, as it must for a kernel to take it.

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

pub(super) fn distribute_select(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let (Op::Reduce(_), [select]) = (&plan.op, &plan.inputs[..]) else { return None };
    let [union] = &select.inputs[..] else { return None };
    let is_private = |node: &Plan| {
        attributes.has_one_use(node) && attributes.of(node).scopes == attributes.of(plan).scopes
    };
    let applies = select.as_select()?.atoms.len() == 1
        && union.op == Op::Union
        && !union.inputs.is_empty()
        && is_private(select)
        && is_private(union);
    let branches = union.inputs.iter().map(|branch| select.with_inputs(vec![branch.clone()]));
    applies.then(|| plan.with_inputs(vec![Plan::union(select.schema.clone(), branches.collect())]))
}
