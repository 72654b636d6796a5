//! Refuses a program that reads weights, if they default to 1 while the graph's input has an unused column of
//! numbers.

use hashbrown::HashSet;

use super::Engine;
use super::lineage::{Lineage, Place};
use crate::error::Result;
use crate::plan::{Op, Plan, Step};

impl Engine {
    pub(super) fn check_weights(&self, roots: &[Plan]) -> Result<()> {
        let Some(graph) = self.bound() else { return Ok(()) };
        graph
            .require_chosen_weights()
            .or_else(|refusal| if reads_weights(roots) { Err(refusal) } else { Ok(()) })
    }
}

/// Whether any of `roots` depends on the weight of an edge.
fn reads_weights(roots: &[Plan]) -> bool {
    let nodes = Plan::post_order(roots);
    let weights = nodes.iter().filter(|node| node.op == Op::Edges && node.schema.len() > Op::WEIGHT_COLUMN);
    let sources = weights.map(|edges| Place::Column(edges, Op::WEIGHT_COLUMN)).collect();
    let Ok(reached) = Lineage::of(&nodes).follow(sources) else { return true };
    let mut used = roots.iter().flat_map(columns_of).chain(nodes.iter().flat_map(observed));
    used.any(|place| reached.contains(&place))
}

fn columns_of(plan: &Plan) -> impl Iterator<Item = Place<'_>> {
    (0..plan.schema.len()).map(move |at| Place::Column(plan, at))
}

/// The values that a node does more with than pass them on to its own columns.
fn observed(node: &Plan) -> Vec<Place<'_>> {
    let select = match &node.op {
        Op::Select(select) => select,
        Op::Union => return Vec::new(),
        Op::Reduce(reduction) if reduction.folds.is_empty() => return Vec::new(),
        _ => return node.inputs.iter().flat_map(columns_of).collect(),
    };
    let mut seen = HashSet::new();
    let joined = select.atoms.iter().flatten().copied().filter(|&variable| !seen.insert(variable));
    let tested = select.steps.iter().filter(|step| !matches!(step, Step::Bind(..))).flat_map(Step::reads);
    let negated = node.inputs[select.atoms.len()..].iter().zip(select.negations());
    let matched =
        negated.flat_map(|(input, (_, terms))| columns_of(input).zip(terms).filter(|it| it.1.is_some()));
    joined
        .chain(tested)
        .map(|variable| Place::Variable(node, variable))
        .chain(matched.map(|it| it.0))
        .collect()
}
