//! Finding a relation that was made symmetric by uniting it with its mirror image.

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
    let mut mirror = Query::of(half);
    mirror.output.swap(0, 1);
    (mirror.canonical(attributes) == Query::of(other).canonical(attributes)).then(|| half.clone())
}
