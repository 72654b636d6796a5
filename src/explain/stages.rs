//! Layers a plan into stages.
//!
//! Rows stream through selects and unions, and stop at an operator that must see them all, such as a
//! grouping. A stage has the groupings with equally many others on their longest path to a leaf,
//! the steps that feed them, and the steps that take their rows only to a result.

use hashbrown::{HashMap, HashSet};

use crate::plan::{Op, Plan};

/// The stage of each node, from 1. `nodes` has each after those of its `inputs` that are shown.
pub(super) fn stages<'a>(
    nodes: &[&'a Plan],
    inputs: &dyn Fn(&Plan) -> Vec<Plan>,
) -> HashMap<&'a Plan, usize> {
    let mut feeds_a_grouping: HashSet<Plan> = HashSet::new();
    for &node in nodes.iter().rev() {
        if groups(node) || feeds_a_grouping.contains(node) {
            feeds_a_grouping.extend(inputs(node));
        }
    }
    let (mut groupings, mut stages) = (HashMap::<&Plan, usize>::new(), HashMap::new());
    for &node in nodes {
        let before = inputs(node).iter().map(|input| groupings[input]).max().unwrap_or(0);
        groupings.insert(node, before + usize::from(groups(node)));
        let stage = match groups(node) || feeds_a_grouping.contains(node) {
            true => before + 1,
            false => inputs(node).iter().map(|input| stages[input]).max().unwrap_or(1),
        };
        stages.insert(node, stage);
    }
    stages
}

fn groups(node: &Plan) -> bool {
    matches!(node.op, Op::Reduce(_) | Op::Window(_) | Op::Top { .. } | Op::Accumulate(_))
        || matches!(node.op, Op::Fixpoint { .. } | Op::Recursion { .. } | Op::Loop { .. } | Op::Kernel(..))
}
