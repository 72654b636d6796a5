//! Removes all that depends on an optional input that was left out, so that offering one costs nothing.
//!
//! An input is optional if a result asks whether it is empty. Other tables without rows stay, so that a
//! program can be explained before it has its data.

use hashbrown::{HashMap, HashSet};

use crate::plan::{Op, Plan, Select, Step};

/// An equivalent of each of `results` and then of `checks`. One that can have no rows is an empty union.
pub(crate) fn drop_absent_inputs(results: &[Plan], checks: &[Plan]) -> Vec<Plan> {
    let (roots, nodes) = ([results, checks].concat(), Plan::post_order(results));
    let tables: HashSet<&str> = nodes.iter().flat_map(tested_for_rows).filter_map(empty_table).collect();
    if tables.is_empty() {
        return roots;
    }
    let (mut rewritten, mut absent) = (HashMap::<Plan, Plan>::new(), HashSet::new());
    for node in Plan::post_order(&roots) {
        let inputs = Vec::from_iter(node.inputs.iter().map(|input| rewritten[input].clone()));
        let is_affected = inputs.iter().any(|input| absent.contains(input));
        let plan = if is_affected {
            without(&node, inputs, &absent).with_origin(node.origin.clone())
        } else if inputs == node.inputs {
            node.clone()
        } else {
            node.with_inputs(inputs)
        };
        if is_affected && plan.branches().is_empty()
            || empty_table(&node).is_some_and(|it| tables.contains(it))
        {
            absent.insert(plan.clone());
        }
        rewritten.insert(node, plan);
    }
    roots.iter().map(|root| rewritten[root].clone()).collect()
}

/// The inputs of negations such as `!T(_, _)`.
fn tested_for_rows(plan: &Plan) -> impl Iterator<Item = &Plan> {
    let negations = plan
        .as_select()
        .into_iter()
        .flat_map(|select| select.negations().zip(&plan.inputs[select.atoms.len()..]));
    negations.filter(|((_, terms), _)| terms.iter().all(Option::is_none)).map(|(_, input)| input)
}

fn empty_table(plan: &Plan) -> Option<&str> {
    plan.origin.as_ref().filter(|_| plan.branches().is_empty()).map(|origin| &*origin.table)
}

/// `node` over `inputs`, given that those which are `absent` have no rows.
fn without(node: &Plan, inputs: Vec<Plan>, absent: &HashSet<Plan>) -> Plan {
    let present = || inputs.iter().filter(|&input| !absent.contains(input)).cloned().collect();
    match &node.op {
        Op::Select(select) if !inputs[..select.atoms.len()].iter().any(|input| absent.contains(input)) => {
            let mut negated = inputs[select.atoms.len()..].iter();
            let matters = |step: &&Step| {
                !matches!(step, Step::Absent(_)) || negated.next().is_some_and(|it| !absent.contains(it))
            };
            let steps = select.steps.iter().filter(matters).cloned().collect();
            Plan::select(Select { steps, ..select.clone() }, present())
        }
        Op::Select(_) | Op::Reduce(_) => Plan::union(node.schema.clone(), Vec::new()),
        Op::Union => Plan::new(Op::Union, present(), node.schema.clone()),
        _ => node.with_inputs(inputs),
    }
}
