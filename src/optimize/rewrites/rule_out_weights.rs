//! Empties a select that wants weights which the graph is known not to have, as a check for negative ones does.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::Query;
use crate::plan::{Expr, Function, Op, Plan};
use crate::storage::{Type, Value};

pub(super) fn rule_out_weights(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    // A narrower type has to be checked against each weight.
    let is_weighted = |input: &Plan| input.op == Op::Edges && input.schema.get(2) == Some(&Type::Double);
    plan.as_select().filter(|_| plan.inputs.iter().any(is_weighted) && !attributes.is_recursive(plan))?;
    let (query, weights) = (Query::of(plan), attributes.facts()?.weight_range);
    let is_weight = |it| query.atoms.iter().any(|atom| is_weighted(&atom.input) && atom.variables[2] == it);
    let range = |side: &Expr| match *side {
        Expr::Constant(Value::Double(value)) => Some((value, value)),
        _ => side.as_variable().filter(|&variable| is_weight(variable)).map(|_| weights),
    };
    let never_holds = |filter: &Expr| match filter.as_call()? {
        (Function::Less, [a, b]) => Some(range(a)?.0 >= range(b)?.1),
        (Function::LessOrEqual, [a, b]) => Some(range(a)?.0 > range(b)?.1),
        _ => None,
    };
    let mut filters = query.clauses.iter().filter_map(|clause| clause.as_filter());
    filters
        .any(|filter| never_holds(filter) == Some(true))
        .then(|| Plan::union(plan.schema.clone(), Vec::new()))
}
