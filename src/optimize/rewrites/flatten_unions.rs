//! Makes a union of unions one union, and drops a reduction directly under an equal one.

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

/// Each union of a long chain would otherwise copy the branches of all those before it.
const MOST_BRANCHES: usize = 256;

pub(super) fn flatten_unions(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    match &plan.op {
        Op::Union => {
            let spliced = |input: &Plan| {
                input.op == Op::Union
                    && input.inputs.len() <= MOST_BRANCHES
                    && (input.inputs.is_empty() || attributes.has_one_use(input))
            };
            (plan.inputs.len() == 1 || plan.inputs.iter().any(spliced))
                .then(|| splice(plan, &plan.inputs, |input| spliced(input).then_some(input)))
        }
        Op::Reduce(_) => {
            let spliced = |branch: &Plan| {
                branch.op == plan.op
                    && branch.inputs[0].branches().len() <= MOST_BRANCHES
                    && attributes.has_one_use(branch)
                    && attributes.of(branch).scopes == attributes.of(plan).scopes
            };
            let branches = plan.inputs[0].branches();
            let inner = || splice(plan, branches, |branch| spliced(branch).then(|| &branch.inputs[0]));
            branches.iter().any(spliced).then(|| plan.with_inputs(vec![inner()]))
        }
        _ => None,
    }
}

/// The union of `parts`, with those that `opened` accepts replaced by the branches of its answer.
fn splice<'a>(plan: &Plan, parts: &'a [Plan], opened: impl Fn(&'a Plan) -> Option<&'a Plan>) -> Plan {
    let branches =
        parts.iter().flat_map(|part| opened(part).map_or(std::slice::from_ref(part), Plan::branches));
    Plan::union(plan.schema.clone(), branches.cloned().collect())
}
