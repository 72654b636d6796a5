//! Where each node of a plan runs on a cluster, and what is sent for it, for `explain`.

use super::views::is_pairs_both_ways;
use super::wire::needs_client;
use crate::plan::{Kernel, Op, Plan};

pub(super) fn placement(plan: &Plan, nodes: usize) -> String {
    let place = if needs_client(&plan.op) { "the client".into() } else { format!("{nodes} nodes") };
    let exchange = exchange(plan).map(|what| format!("; exchange: {what}")).unwrap_or_default();
    format!("on {place}{exchange}")
}

fn exchange(plan: &Plan) -> Option<&'static str> {
    Some(match &plan.op {
        op if needs_client(op) => "gather the inputs, and partition the result",
        Op::Select(select) if select.atoms.is_empty() && !plan.inputs.is_empty() => "broadcast the inputs",
        Op::Select(_) if plan.inputs.len() > 1 => {
            "shuffle the inputs by a shared variable or broadcast them, in blocks if large, whichever sends less"
        }
        _ if is_pairs_both_ways(plan) => return None,
        Op::Reduce(reduction) if reduction.keys == 0 => "combine, then gather on the first node",
        Op::Reduce(_) => "combine, then shuffle by the first column",
        Op::Window(window) if window.segment == 0 => "gather on the first node",
        Op::Window(_) => "shuffle by the first column",
        Op::Recursion { .. } => "gather on the first node",
        Op::Fixpoint { .. } => {
            "each round, join and then shuffle by the first column; none if the tables are small"
        }
        Op::Kernel(Kernel::Propagate(_), _) => {
            "broadcast the seeds; each round, the frontier to its owners as a list or a bitmap"
        }
        Op::Kernel(Kernel::Spmv(_), _) => "broadcast the sources' values, if any; edges stay",
        Op::Kernel(Kernel::Intersect(_), _) => "broadcast the rows in blocks, then add up the counts",
        Op::Kernel(..) => "those of its fallback, as this kernel does not run on a cluster",
        _ => return None,
    })
}
