//! Chooses the operators of each node, from its shape and from how its inputs may be held.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::candidates::{Candidates, Layout};
use super::device_operators::add_device_operators;
use super::regions::add_regions;
use crate::plan::{Choice, Op, Operator, PhysicalNode, PhysicalPlan, Plan, Role, Scope};

/// Where a plan is to run, and what it will find there.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub site: Site<'a>,
    pub has_kernels: bool,
    /// Whether an accelerator takes plain rows.
    pub has_row_steps: bool,
    /// Of a stored table.
    pub layout: &'a dyn Fn(&str) -> Layout,
    /// If the run is a pass of a loop of the caller's, the tables that stay the same.
    pub invariant: &'a [Arc<str>],
}

#[derive(Clone, Copy)]
pub(crate) enum Site<'a> {
    OneMachine,
    /// A cluster, with a test for the nodes that move rows between its workers.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    Cluster(&'a dyn Fn(&Plan) -> bool),
    /// One worker's local step of a cluster's node. Its result is read at once.
    Fragment,
}

pub(crate) fn plan_physical(roots: &[Plan], target: Target) -> PhysicalPlan {
    let nodes = Plan::post_order(roots);
    let mut physical = with_users(roots, &nodes, target.invariant);
    // All workers must find the same regions, however each holds its part of a table.
    let local = match target.site {
        Site::Cluster(_) => Target { site: Site::Fragment, layout: &|_| Layout::default(), ..target },
        Site::OneMachine | Site::Fragment => target,
    };
    for (plan, choice) in choose(&nodes, &physical, local) {
        physical.nodes.entry_ref(plan).and_modify(|node| node.choice = choice);
    }
    if target.has_kernels {
        add_regions(&mut physical, roots, &nodes, matches!(target.site, Site::Cluster(_)));
    }
    if let Site::Cluster(is_distributed) = target.site {
        for (plan, node) in &mut physical.nodes {
            let own = if let Op::Kernel(..) = plan.op { Operator::Kernel } else { Operator::Distributed };
            let shared_out = node.region.as_ref().map(|_| Operator::SharedOut);
            node.choice = Choice(shared_out.into_iter().chain(is_distributed(plan).then_some(own)).collect());
        }
    }
    if target.has_row_steps && matches!(target.site, Site::OneMachine) {
        add_device_operators(&mut physical, &nodes);
    }
    physical
}

/// Who reads each node, and which loops it varies with.
fn with_users(roots: &[Plan], nodes: &[Plan], invariant: &[Arc<str>]) -> PhysicalPlan {
    let mut known: HashMap<Plan, PhysicalNode> = HashMap::with_capacity(nodes.len());
    for plan in nodes {
        let scopes = plan.scopes(plan.inputs.iter().flat_map(|input| known[input].scopes.iter().copied()));
        let is_invariant = match &plan.op {
            Op::Scan { name, .. } => invariant.contains(name),
            _ => false,
        };
        for input in &plan.inputs {
            known.entry_ref(input).and_modify(|input| {
                input.users += 1;
                // What a loop of the plan's own reads is invariant in it, even within the caller's loop.
                input.varies &= scopes.is_empty() || !input.scopes.is_empty();
            });
        }
        for (_, operand) in plan.operands().filter(|(_, operand)| operand.as_select().is_some()) {
            known.entry_ref(operand).and_modify(|operand| operand.is_hoisted = true);
        }
        let varies = !scopes.is_empty() || !(invariant.is_empty() || is_invariant);
        known.insert(plan.clone(), PhysicalNode { scopes, varies, ..PhysicalNode::default() });
    }
    for root in roots {
        known.entry_ref(root).and_modify(|root| (root.users, root.is_result) = (root.users + 1, true));
    }
    PhysicalPlan { nodes: known }
}

fn choose<'p>(nodes: &'p [Plan], physical: &PhysicalPlan, target: Target) -> Vec<(&'p Plan, Choice)> {
    let recursions: HashSet<Scope> = nodes.iter().filter_map(|plan| Some(plan.op.recursion()?.0)).collect();
    // A fixpoint runs its own steps.
    let runs = |plan: &&Plan| !physical[*plan].scopes.iter().any(|scope| recursions.contains(scope));
    let nodes: Vec<&Plan> = nodes.iter().filter(runs).collect();
    let candidates = Candidates::new(&nodes, physical, target);

    // A kernel's table that changes with each pass is computed on arrays even from plain rows, so that
    // their keys are looked up only once.
    let mut wanted_as_arrays: HashSet<&Plan> = HashSet::new();
    // A select that is pipelined into a reduction runs on lanes only as part of that.
    let mut reduced: HashSet<&Plan> = HashSet::new();
    let choose = |&plan: &&'p Plan| {
        let mut operators = candidates.of(plan, wanted_as_arrays.contains(plan) && physical[plan].varies);
        operators.retain(|&operator| operator != Operator::Lanes || !reduced.contains(plan));
        if let Op::Reduce(_) = plan.op {
            reduced.extend(
                plan.inputs[0]
                    .branches()
                    .iter()
                    .filter(|it| it.as_select().is_some() && physical.can_pipeline(it, plan)),
            );
        }
        wanted_as_arrays.extend(plan.operands().filter(|(role, _)| *role != Role::Matrix).map(|(_, at)| at));
        if operators.contains(&Operator::VertexMerge) {
            wanted_as_arrays.extend(plan.inputs[0].branches());
        }
        (plan, Choice(operators))
    };
    nodes.iter().rev().map(choose).collect()
}
