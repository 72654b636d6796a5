//! Drops a reduction whose input has one row for each key already.

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

pub(in crate::optimize) fn remove_reduce(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let input = &plan.inputs[0];
    let keeps_a_lone_row = reduction.folds.iter().all(|fold| fold.properties().keeps_a_lone_row);
    let is_keyed =
        input.branches().is_empty() || attributes.is_keyed_by(input, |column| column < reduction.keys);
    (keeps_a_lone_row && is_keyed).then(|| input.clone())
}
