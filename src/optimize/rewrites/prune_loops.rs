//! Stops carrying a loop variable that no later pass and no later rule reads.
//!
//! A helper table inside the loop is then left with one user, and can be fused into it.

use hashbrown::{HashMap, HashSet};

use crate::optimize::Log;
use crate::optimize::attributes::{Attributes, Known};
use crate::optimize::strategy::{Strategy, bottom_up};
use crate::plan::{Op, Plan, Scope};

pub(in crate::optimize) fn prune_loops(roots: &[Plan], log: &Log) -> Vec<Plan> {
    let live = live_variables(roots);
    if live.is_empty() {
        return roots.to_vec();
    }
    let prune = |plan: &Plan, _: &Attributes| {
        let Op::Loop { scope } = plan.op else { return None };
        let variables = plan.inputs.len() / 2;
        let is_dead = |position: usize| !live.contains(&(scope, position % variables));
        let pruned = plan.inputs.iter().enumerate().map(|(position, input)| {
            if is_dead(position) && !input.branches().is_empty() {
                Plan::union(input.schema.clone(), Vec::new())
            } else {
                input.clone()
            }
        });
        let inputs: Vec<Plan> = pruned.collect();
        (inputs != plan.inputs).then(|| plan.with_inputs(inputs))
    };
    bottom_up(roots, Known::default(), &prune.logged("prune_loops", log))
}

/// Walks from the roots, and enters a loop only by the variables that something reads.
fn live_variables(roots: &[Plan]) -> HashSet<(Scope, usize)> {
    let mut loops: HashMap<Scope, &Plan> = HashMap::new();
    let mut live = HashSet::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<&Plan> = roots.iter().collect();
    while let Some(plan) = pending.pop() {
        if !seen.insert(plan) {
            continue;
        }
        let read = match (&plan.op, plan.inputs.first().map(|input| &input.op)) {
            (Op::Output(index), Some(Op::Loop { scope })) => {
                loops.insert(*scope, &plan.inputs[0]);
                vec![(*scope, 0), (*scope, *index)]
            }
            (Op::Variable { scope, index }, _) => vec![(*scope, *index)],
            _ => {
                pending.extend(&plan.inputs);
                continue;
            }
        };
        for (scope, index) in read {
            if let Some(owner) = loops.get(&scope)
                && live.insert((scope, index))
            {
                pending.extend([&owner.inputs[index], &owner.inputs[owner.inputs.len() / 2 + index]]);
            }
        }
    }
    live
}
