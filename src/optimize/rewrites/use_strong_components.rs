//! Answers `Reach(a, a)`, and `Reach(a, b), Reach(b, a)`, from the strong components of the graph.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Query};
use crate::optimize::reachability::Reachability;
use crate::plan::{Extreme, Fold, Op, Plan, Reduction, Select};

pub(super) fn use_strong_components(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let is_recursion = |input: &Plan| matches!(input.op, Op::Output(_)) && input.schema.len() == 2;
    plan.inputs.iter().find(|input| is_recursion(input))?;
    let mut query = Query::of(plan);
    let (forth, back, classes) = query.atoms.iter().enumerate().find_map(|(forth, atom)| {
        let is_reverse = |other: &Atom| {
            other.input == atom.input && other.variables.iter().eq(atom.variables.iter().rev())
        };
        let back = query.atoms.iter().position(is_reverse)?;
        Some((forth, back, classes(Reachability::of(&atom.input, attributes)?)))
    })?;
    let class = query.new_variable(classes.schema[1].clone());
    for at in [forth, back] {
        let member = query.atoms[at].variables[0];
        query.atoms[at] = Atom { input: classes.clone(), variables: vec![member, class] };
    }
    Some(query.into_plan(attributes))
}

/// Each vertex that reaches itself, with a name that it shares with just those that it reaches and back.
fn classes(Reachability { edges, anchors }: Reachability) -> Plan {
    let schema = edges.schema.clone();
    let cycles = Plan::new(Op::Cycles, vec![edges], schema.clone());
    let Some(anchors) = anchors else { return cycles };
    let least = Reduction { keys: 1, folds: vec![Fold::best(Extreme::Min)] };
    let named = Plan::union(schema.clone(), vec![cycles, anchors.clone()]).reduce(least);
    let mut anchored = Select::over(&schema, Vec::new(), vec![named.column(0), named.column(1)]);
    anchored.atoms.push(vec![0]);
    Plan::select(anchored, vec![named, anchors.project([0]).distinct()])
}
