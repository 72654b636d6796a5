//! The keys of a loop's variables, by induction over its passes.
//!
//! Each variable is first taken to have one row at most. Its key then gains columns until it holds for
//! the first value, and for the next value if it holds for the current ones.

use hashbrown::HashMap;

use super::Attributes;
use crate::plan::{Op, Plan, Scope};
use crate::storage::sorted_set;

/// Each round passes a wrong guess on by one variable.
const MOST_ROUNDS: usize = 8;

type Key = Option<Vec<usize>>;

/// Of each variable of each loop.
pub(super) type LoopKeys = HashMap<(Scope, usize), Key>;

/// Leaves `attributes` with keys that hold. `nodes` has each after its inputs.
pub(super) fn infer(nodes: &[Plan], attributes: &mut Attributes) {
    let mut values = Vec::new();
    for plan in nodes {
        let Op::Loop { scope } = plan.op else { continue };
        let variables = plan.inputs.len() / 2;
        values.extend(plan.inputs.iter().enumerate().map(|(at, value)| ((scope, at % variables), value)));
    }
    let mut keys: LoopKeys = values.iter().map(|(variable, _)| (*variable, Some(Vec::new()))).collect();
    for _ in (0..MOST_ROUNDS).take_while(|_| !values.is_empty()) {
        attributes.assume(keys.clone());
        nodes.iter().for_each(|node| drop(attributes.of(node)));
        let assumed = keys.clone();
        for (variable, value) in &values {
            keys.insert(*variable, of_either(keys[variable].clone(), key(value, attributes)));
        }
        if keys == assumed {
            return;
        }
    }
    attributes.assume(LoopKeys::new());
}

/// Of an [`Op::ReadPass`] or an [`Op::WritePass`].
pub(super) fn of_pass(plan: &Plan, attributes: &Attributes) -> Key {
    let table = key(&plan.inputs[0], attributes);
    let Some(rows) = plan.inputs.get(2) else {
        return Some(table?.into_iter().filter_map(|column| column.checked_sub(1)).collect());
    };
    let numbered = [0].into_iter().chain(key(rows, attributes)?.into_iter().map(|column| column + 1));
    of_either(table, Some(numbered.collect()))
}

fn key(plan: &Plan, attributes: &Attributes) -> Key {
    if plan.branches().is_empty() { Some(Vec::new()) } else { attributes.of(plan).key.clone() }
}

fn of_either(a: Key, b: Key) -> Key {
    Some(sorted_set([a?, b?].concat()))
}
