//! Where each node of a plan runs on a cluster, and what is sent for it, for `explain`.

use hashbrown::HashMap;

use super::partitioning::{Partitionings, is_held};
use super::wire::{is_distributable, needs_client};
use crate::exec::Destination::{Everywhere, OwnerOf};
use crate::optimize::{Layout, Site, Target, plan_physical};
use crate::plan::{Kernel, Op, PhysicalPlan, Plan, Region, Select};

pub(super) fn placement(roots: &[Plan], nodes: usize, has_kernels: bool) -> impl Fn(&Plan) -> String + use<> {
    let all = Plan::post_order(roots);
    let (known, is_distributable) =
        (Partitionings::new(&all, |plan| needs_client(&plan.op)), is_distributable(&all));
    let target = Target {
        site: Site::Cluster(&|_| true),
        has_kernels,
        has_row_steps: false,
        layout: &|_| Layout::default(),
        invariant: &[],
    };
    let shared_out = shared_out(&plan_physical(roots, target), nodes);
    move |plan| {
        if !is_distributable {
            return "on the client alone, as a recursive rule reads files".into();
        }
        let is_replicated = plan.op.binds().is_none() && known.place_of(plan, 0) == Everywhere;
        let exchange = exchange(plan, &known).map(|what| format!("; exchange: {what}")).unwrap_or_default();
        let own = format!(
            "{}{exchange}{}",
            site(plan, &known, nodes),
            if is_replicated { "; replicated" } else { "" }
        );
        shared_out
            .get(plan)
            .filter(|_| !is_replicated)
            .map_or(own.clone(), |first| format!("{first}\nelse {own}"))
    }
}

fn site(plan: &Plan, known: &Partitionings, nodes: usize) -> String {
    const FIRST: &str = "on the first node alone";
    let is_replicated = |plan: &Plan| known.place_of(plan, 0) == Everywhere;
    match &plan.op {
        op if needs_client(op) => "on the client alone".into(),
        _ if known.is_recursive(plan) => "where its recursion runs".into(),
        Op::Window(window) if window.segment == 0 => FIRST.into(),
        Op::Select(select)
            if !is_replicated(plan) && plan.inputs[..select.atoms.len()].iter().all(is_replicated) =>
        {
            FIRST.into()
        }
        Op::Recursion { .. } => format!(
            "on {nodes} nodes, each for its share of any sources that it carries along; else on the first node alone \
             if its tables are small or its keys have a cycle; else on {nodes} nodes"
        ),
        Op::Kernel(Kernel::Topological(solve), _) if solve.origins.is_empty() => {
            format!("{FIRST} if its tables are small; else as its recursion, on {nodes} nodes")
        }
        Op::Fixpoint { .. } => {
            format!(
                "on the first node alone if it is small and carries no sources along; else on {nodes} nodes"
            )
        }
        _ => format!("on {nodes} nodes"),
    }
}

/// How each node of a region runs, unless that declines.
fn shared_out(physical: &PhysicalPlan, nodes: usize) -> HashMap<Plan, String> {
    let mut lines = HashMap::new();
    for (plan, region) in
        physical.nodes.iter().filter_map(|(plan, node)| Some((plan, node.region.as_deref()?)))
    {
        let Region { members } = region;
        let (keys, guard, inputs) = match region.is_by_source() {
            true => (
                "sources",
                "the graph fits in a node's memory",
                "deal out the sources, and broadcast the graph once",
            ),
            false => (
                "keys",
                "the rows that those need fit in its memory",
                "shuffle the tables that have the key, and fetch the matching rows of the others",
            ),
        };
        let line = format!("shared out on {nodes} nodes, each for its own {keys}");
        if *plan == members[0].plan {
            let bodies = plan.inputs[0].branches().iter().filter(|it| physical.is_own_body(it, plan));
            lines.extend(bodies.filter(|_| !region.is_by_source()).map(|body| (body.clone(), line.clone())));
            lines.insert(plan.clone(), format!("{line}, if {guard}; exchange: {inputs}"));
        } else if members.iter().any(|member| member.plan == *plan && member.is_sink()) {
            lines.insert(plan.clone(), format!("{line}; exchange: merge the partial results"));
        } else {
            lines.insert(plan.clone(), line);
        }
    }
    lines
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
        Op::Recursion { growth: None, .. } => "each wave, the finished keys to the nodes that read them",
        Op::Recursion { .. } => "each round, join and then shuffle the new terms by the first column",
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
        Op::Kernel(Kernel::Topological(solve), _) if solve.origins.is_empty() => {
            "each wave, the finished keys to the nodes that read them"
        }
        Op::Kernel(..) => "those of its fallback, as this kernel has no partitioned form",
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
