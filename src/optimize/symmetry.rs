//! Relations that are the same with their ends swapped.

use super::attributes::Attributes;
use super::query::Query;
use crate::plan::{Op, Plan};

/// The relation `R`, if `plan` is the distinct rows of `R` and of `R` with its ends swapped.
pub(super) fn symmetrized(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let [half, other] = plan.inputs[0].branches() else { return None };
    if !reduction.folds.is_empty() || !matches!(&plan.schema[..], [a, b] | [a, b, _] if a == b) {
        return None;
    }
    is_mirror_of(half, other, attributes).then(|| half.clone())
}

/// Whether a relation is symmetric, or a selection from such ones that treats both ends alike.
pub(super) fn is_symmetric(plan: &Plan, attributes: &Attributes) -> bool {
    is_mirror_of(plan, plan, attributes)
}

pub(super) fn is_mirror_of(plan: &Plan, other: &Plan, attributes: &Attributes) -> bool {
    mirrored(&Query::of(plan)).canonical(attributes) == Query::of(other).canonical(attributes)
}

/// The query with its first two columns swapped.
pub(super) fn mirrored(query: &Query) -> Query {
    let mut mirror = query.clone();
    mirror.output.swap(0, 1);
    mirror
}
