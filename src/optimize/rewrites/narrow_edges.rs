//! Reads the graph's distinct pairs directly, where a rule projects the weights away.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::Query;
use crate::plan::{Op, Plan};

pub(super) fn narrow_edges(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let branches = plan.inputs[0].branches();
    let narrowed: Vec<Plan> =
        branches.iter().map(|branch| narrow(branch, attributes).unwrap_or_else(|| branch.clone())).collect();
    (reduction.is_idempotent() && narrowed != branches)
        .then(|| plan.with_inputs(vec![Plan::union(plan.schema.clone(), narrowed)]))
}

fn narrow(branch: &Plan, attributes: &Attributes) -> Option<Plan> {
    let mut query = Query::of(branch);
    let index = query.atoms.iter().position(|atom| {
        atom.input.op == Op::Edges && matches!(atom.variables[..], [_, _, weight] if query.matches_of(weight) == 1 && !query.reads(weight))
    })?;
    let atom = &mut query.atoms[index];
    atom.variables.pop();
    atom.input = Plan::new(Op::Edges, Vec::new(), atom.input.schema[..2].to_vec());
    Some(query.into_plan(attributes))
}
