//! Splits a join with a bag of the graph's edges, such as both directions, into one join for each part.
//!
//! Each part is a view of the graph, where their union would have to be copied.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::Query;
use crate::plan::{Op, Plan};

pub(super) fn distribute_join(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let query = Query::of(plan);
    let is_bag_of_views = |input: &Plan| {
        input.op == Op::Union
            && input.inputs.len() == 2
            && input.inputs.iter().all(|part| attributes.of(part).graph_edges)
    };
    let bags: Vec<usize> =
        (0..query.atoms.len()).filter(|&at| is_bag_of_views(&query.atoms[at].input)).collect();
    // With several, the number of joins would double for each.
    let [bag] = bags[..] else { return None };
    let with_part = |part: &Plan| {
        let mut query = query.clone();
        query.atoms[bag].input = part.clone();
        query.into_plan(attributes).with_origin(plan.origin.clone())
    };
    Some(Plan::union(plan.schema.clone(), query.atoms[bag].input.inputs.iter().map(with_part).collect()))
}
