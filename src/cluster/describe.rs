//! Where each node of a plan runs on a cluster, and what is sent for it, for `explain`.

use super::partitioning::{Partitionings, is_held};
use super::wire::needs_client;
use crate::exec::Destination::{Everywhere, OwnerOf};
use crate::plan::{Kernel, Op, Plan, Select};

pub(super) fn placement(roots: &[Plan], nodes: usize) -> impl Fn(&Plan) -> String + use<> {
    let known = Partitionings::new(&Plan::post_order(roots), |plan| needs_client(&plan.op));
    move |plan| {
        let place = if needs_client(&plan.op) { "the client".into() } else { format!("{nodes} nodes") };
        let is_replicated = plan.op.binds().is_none() && known.place_of(plan, 0) == Everywhere;
        let exchange = exchange(plan, &known).map(|what| format!("; exchange: {what}")).unwrap_or_default();
        format!("on {place}{exchange}{}", if is_replicated { "; replicated" } else { "" })
    }
}

fn exchange(plan: &Plan, known: &Partitionings) -> Option<&'static str> {
    let place = |plan: &Plan| known.place_of(plan, 0);
    Some(match &plan.op {
        op if needs_client(op) => "gather the inputs, and partition the result",
        _ if is_held(plan) => return None,
        Op::Select(select) => return of_join(plan, select, known),
        Op::Reduce(reduction) if known.has_whole_groups(plan, reduction.keys) => return None,
        Op::Reduce(_) if place(plan) == Everywhere => "combine, then broadcast",
        Op::Reduce(reduction) if reduction.keys == 0 => "combine, then gather on the first node",
        Op::Reduce(_) => "combine, then shuffle by the first column",
        Op::Window(window) if window.segment == 0 => "gather on the first node",
        Op::Window(_) if place(plan) == place(&plan.inputs[0]) => return None,
        Op::Window(_) => "shuffle by the first column",
        Op::ReadPass | Op::WritePass if place(&plan.inputs[1]) != Everywhere => "broadcast the pass number",
        Op::WritePass if !known.has_common_passes(&plan.inputs[0]) => "broadcast the table's pass numbers",
        Op::Loop { .. } if place(plan) != Everywhere => "each pass, add up the rows of the condition",
        Op::Recursion { .. } => "gather on the first node",
        Op::Fixpoint { .. } => {
            "each round, join and then shuffle by the first column; none if the tables are small"
        }
        Op::Kernel(Kernel::Propagate(_), _) => {
            "each round, the frontier between its owners and their mirrors, as a list or a bitmap"
        }
        Op::Kernel(Kernel::Spmv(_), _) => "the sources' values, if any, to their mirrors; edges stay",
        Op::Kernel(Kernel::Intersect(_), _) => "the rows to their mirrors, in blocks; then add up the counts",
        Op::Kernel(Kernel::Closure(_), _) => {
            "if it follows paths along few edges, broadcast those and shuffle the seeds; else those of its fallback"
        }
        Op::Kernel(..) => "those of its fallback, as this kernel does not run on a cluster",
        _ => return None,
    })
}

fn of_join(plan: &Plan, select: &Select, known: &Partitionings) -> Option<&'static str> {
    let Some(places) = known.colocation(plan, select).filter(|_| !known.is_recursive(plan)) else {
        return match (select.atoms.len(), plan.inputs.len()) {
            (0, 0) | (1, 1) => None,
            (0, _) => Some("broadcast the inputs"),
            _ => Some(
                "shuffle the inputs by a shared variable, and broadcast small ones; for large ones, \
                 a lookup by key, a join in steps, a hypercube shuffle or blocks, whichever sends least",
            ),
        };
    };
    let mut inputs = plan.inputs.iter().zip(places);
    let shuffles =
        inputs.clone().any(|(input, to)| matches!(to, OwnerOf(at) if !known.is_at_owner(input, at)));
    let broadcasts = inputs.any(|(input, to)| to == Everywhere && known.place_of(input, 0) != to);
    match (shuffles, broadcasts) {
        (false, false) => None,
        (true, false) => Some("shuffle the loop-invariant inputs by their first column, once"),
        (false, true) => Some("broadcast whether a negated input has a row"),
        (true, true) => {
            Some("shuffle the loop-invariant inputs once, and broadcast whether a negated one has a row")
        }
    }
}
