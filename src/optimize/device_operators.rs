//! Offers an accelerator the nodes that would otherwise be computed from plain rows on the host.

use hashbrown::HashSet;

use crate::plan::{Measure, Op, Operator, PhysicalPlan, Plan, Scope, Window};

/// Adds [`Operator::OnDevice`] to their choices. `nodes` has each after its inputs.
pub(super) fn add_device_operators(physical: &mut PhysicalPlan, nodes: &[Plan]) {
    let recursions: HashSet<Scope> = nodes.iter().filter_map(|plan| Some(plan.op.recursion()?.0)).collect();
    // A join that runs into a reduction is part of that.
    let mut reduced: HashSet<&Plan> = HashSet::new();
    for plan in nodes.iter().rev() {
        if matches!(plan.op, Op::Reduce(_)) || (plan.op == Op::Union && reduced.contains(plan)) {
            reduced.extend(plan.inputs.iter().filter(|input| physical.can_pipeline(input, plan)));
        }
        let suits = match &plan.op {
            Op::Select(select) => !select.atoms.is_empty() && !reduced.contains(plan),
            Op::Reduce(_) | Op::Window(Window { measure: Measure::Position { .. }, .. }) => true,
            _ => false,
        };
        physical.nodes.entry_ref(plan).and_modify(|node| {
            // A fixpoint runs its own steps.
            let runs = !node.scopes.iter().any(|scope| recursions.contains(scope));
            if suits && runs && !node.choice.has(Operator::SingleRow) {
                let reduces_rows = |it| matches!(it, Operator::VertexScatter | Operator::PartitionedReduce);
                let place = node.choice.operators().take_while(|&it| !reduces_rows(it)).count();
                node.choice.0.insert(place, Operator::OnDevice);
            }
        });
    }
}
