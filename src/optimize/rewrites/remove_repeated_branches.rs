//! Drops a second copy of a body where repeats make no difference.
//!
//! On an undirected graph, this is what turns "each edge both ways" back into the graph itself.

use hashbrown::HashSet;

use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan};

pub(super) fn remove_repeated_branches(plan: &Plan, _: &Attributes) -> Option<Plan> {
    let ignores_repeats = match &plan.op {
        Op::Reduce(reduction) => reduction.is_idempotent(),
        Op::Fixpoint { reductions, .. } => reductions.iter().all(|reduction| reduction.is_idempotent()),
        _ => false,
    };
    if !ignores_repeats {
        return None;
    }
    let inputs: Vec<Plan> = plan.inputs.iter().map(without_repeats).collect();
    (inputs != plan.inputs).then(|| plan.with_inputs(inputs))
}

fn without_repeats(union: &Plan) -> Plan {
    let mut seen = HashSet::new();
    let kept: Vec<Plan> = union.branches().iter().filter(|&branch| seen.insert(branch)).cloned().collect();
    if kept.len() == union.branches().len() { union.clone() } else { Plan::union(union.schema.clone(), kept) }
}
