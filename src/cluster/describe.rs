//! The stages of a plan on a cluster, and the exchanges between them, for `explain`.

use hashbrown::HashMap;

use super::wire::needs_client;
use crate::plan::{Kernel, Op, Plan};

/// For each node, its stage and what is sent for it. A stage is the work between two exchanges.
pub(super) fn stages(roots: &[Plan], nodes: usize) -> HashMap<Plan, String> {
    let (mut stages, mut notes) = (HashMap::<Plan, usize>::new(), HashMap::new());
    for plan in Plan::post_order(roots) {
        let operands = &plan.inputs[usize::from(matches!(plan.op, Op::Kernel(_)))..];
        let exchange = exchange(&plan);
        let before = operands.iter().map(|input| stages[input]).max().unwrap_or(1);
        let stage = before + usize::from(exchange.is_some());
        let place = if needs_client(&plan.op) { "the client".into() } else { format!("{nodes} nodes") };
        let exchange = exchange.map(|what| format!("; exchange: {what}")).unwrap_or_default();
        notes.insert(plan.clone(), format!("stage {stage} on {place}{exchange}"));
        stages.insert(plan, stage);
    }
    notes
}

fn exchange(plan: &Plan) -> Option<&'static str> {
    Some(match &plan.op {
        op if needs_client(op) => "gather the inputs, and deal out the result",
        Op::Select(select) if select.atoms.is_empty() && !plan.inputs.is_empty() => "broadcast the inputs",
        Op::Select(_) if plan.inputs.len() > 1 => {
            "shard the inputs by a shared variable or broadcast the small ones, whichever sends less"
        }
        Op::Reduce(reduction) if reduction.keys == 0 => "combine, then send to the first node",
        Op::Reduce(_) => "combine, then shard by the first column",
        Op::Fixpoint { .. } | Op::Kernel(Kernel::Closure(_) | Kernel::PropagateEach(..)) => {
            "shard by a column that the recursion carries along, or else broadcast each round's offers"
        }
        Op::Kernel(Kernel::Propagate(_)) => {
            "each round, offers to their targets' owners, or the frontier as a bitmap"
        }
        Op::Kernel(Kernel::Spmv(_) | Kernel::Tally(_)) => "broadcast the sources' values, if any; edges stay",
        Op::Kernel(Kernel::Intersect(_)) => "stream each node's rows past the others, then add up the counts",
        _ => return None,
    })
}
