//! Refuses to weigh each edge 1 while the graph's input has numbers that may be the weights.

use hashbrown::HashSet;

use super::Engine;
use crate::error::Result;
use crate::plan::{Op, Plan, Select, Step};

impl Engine {
    pub(super) fn check_weights(&self, roots: &[Plan]) -> Result<()> {
        let Some(graph) = &self.graph else { return Ok(()) };
        graph
            .require_chosen_weights()
            .or_else(|refusal| if reads_weights(roots) { Err(refusal) } else { Ok(()) })
    }
}

/// Whether any of `roots` depends on the weight of an edge.
fn reads_weights(roots: &[Plan]) -> bool {
    let nodes = Plan::post_order(roots);
    let mut used: HashSet<(&Plan, usize)> = roots.iter().flat_map(all_columns).collect();
    for node in nodes.iter().rev() {
        let own: Vec<usize> = (0..node.schema.len()).filter(|&at| used.contains(&(node, at))).collect();
        let passed_on = node.inputs.iter().flat_map(|input| own.iter().map(move |&at| (input, at)));
        match &node.op {
            Op::Edges if own.contains(&Op::WEIGHT_COLUMN) => return true,
            Op::Select(select) => used.extend(used_by_select(select, &node.inputs, &own)),
            Op::Union => used.extend(passed_on),
            Op::Reduce(reduction) if reduction.folds.is_empty() => used.extend(passed_on),
            _ => used.extend(node.inputs.iter().flat_map(all_columns)),
        }
    }
    false
}

fn all_columns(plan: &Plan) -> impl Iterator<Item = (&Plan, usize)> {
    (0..plan.schema.len()).map(move |at| (plan, at))
}

/// The columns of its `inputs` that decide a select's rows, or their values in its `outputs`.
fn used_by_select<'a>(select: &Select, inputs: &'a [Plan], outputs: &[usize]) -> Vec<(&'a Plan, usize)> {
    let mut variables: HashSet<usize> =
        outputs.iter().flat_map(|&at| select.output[at].variables()).collect();
    for step in select.steps.iter().rev() {
        if !matches!(step, Step::Bind(variable, _) if !variables.contains(variable)) {
            variables.extend(step.reads());
        }
    }
    let mut seen = HashSet::new();
    variables.extend(select.atoms.iter().flatten().filter(|&&variable| !seen.insert(variable)));

    let joined = select.atoms.iter().map(|atom| atom.iter().copied().map(Some).collect());
    let negated = select
        .steps
        .iter()
        .filter_map(|step| if let Step::Absent(terms) = step { Some(terms.clone()) } else { None });
    let mut columns = Vec::new();
    for (input, terms) in inputs.iter().zip(joined.chain(negated)) {
        let is_used = |&at: &usize| terms[at].is_some_and(|variable| variables.contains(&variable));
        columns.extend((0..terms.len()).filter(is_used).map(|at| (input, at)));
    }
    columns
}
