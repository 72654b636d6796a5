//! Reads the graph's distinct pairs directly, where a rule projects the weights away.

use crate::optimize::attributes::Attributes;
use crate::optimize::map_bodies;
use crate::optimize::query::Query;
use crate::plan::{Op, Plan};

pub(super) fn drop_weights(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    reduction.is_idempotent().then(|| map_bodies(plan, |body| without_weights(body, attributes)))?
}

fn without_weights(branch: &Plan, attributes: &Attributes) -> Option<Plan> {
    let mut query = Query::of(branch);
    let index = query.atoms.iter().position(|atom| {
        atom.input.op == Op::Edges && matches!(atom.variables[..], [_, _, weight] if query.ignores(weight))
    })?;
    let atom = &mut query.atoms[index];
    atom.variables.pop();
    atom.input = Plan::new(Op::Edges, Vec::new(), atom.input.schema[..2].to_vec())
        .with_origin(atom.input.origin.clone());
    Some(query.into_plan(attributes))
}
