//! Stops computing the columns that no user reads.
//!
//! Order is columns like any other, so this is what drops a sort that nothing observes.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::optimize::Log;
use crate::optimize::query::Query;
use crate::plan::{Fold, Measure, Op, Plan, Reduction, Select, Window};
use crate::storage::sorted_set;

/// Columns of a node as it was, ascending.
type Columns = Vec<usize>;

/// For each table that a node under `roots` scans, the columns that can affect them.
pub(crate) fn scanned_columns(roots: &[Plan]) -> HashMap<Arc<str>, Columns> {
    let (nodes, mut scanned) = (Plan::post_order(roots), HashMap::<_, Columns>::new());
    for (node, demand) in nodes.iter().zip(demands(roots, &nodes)) {
        for (input, columns) in node.inputs.iter().zip(demand.inputs) {
            if let Op::Scan { name, .. } = &input.op {
                scanned.entry(name.clone()).or_default().extend(columns);
            }
        }
    }
    scanned.into_iter().map(|(name, columns)| (name, sorted_set(columns))).collect()
}

/// That of each of `nodes`, which are those under `roots` in post order.
fn demands(roots: &[Plan], nodes: &[Plan]) -> Vec<Demand> {
    let mut read: HashMap<&Plan, Columns> = roots.iter().map(|root| (root, all(root))).collect();
    let mut demands = Vec::with_capacity(nodes.len());
    for node in nodes.iter().rev() {
        let demand = Demand::of(node, sorted_set(read.remove(node).unwrap_or_default()));
        for (input, columns) in node.inputs.iter().zip(&demand.inputs) {
            read.entry(input).or_default().extend(columns);
        }
        demands.push(demand);
    }
    demands.reverse();
    demands
}

pub(in crate::optimize) fn prune_columns(roots: &[Plan], log: &Log) -> Vec<Plan> {
    let nodes = Plan::post_order(roots);
    let mut pruned: HashMap<&Plan, (Plan, Columns)> = HashMap::new();
    for (node, demand) in nodes.iter().zip(demands(roots, &nodes)) {
        let inputs: Vec<&(Plan, Columns)> = node.inputs.iter().map(|input| &pruned[input]).collect();
        let is_whole = demand.kept.len() == node.schema.len();
        let plan = match is_whole && inputs.iter().map(|(input, _)| input).eq(&node.inputs) {
            true => node.clone(),
            false => demand.rebuild(node, &inputs, log),
        };
        if !is_whole {
            log.record("prune_columns", Some(node));
        }
        pruned.insert(node, (plan, demand.kept));
    }
    roots.iter().map(|root| pruned[root].0.clone()).collect()
}

fn all(plan: &Plan) -> Columns {
    (0..plan.schema.len()).collect()
}

/// The columns that a node is to have, and those that it needs of each input for them.
struct Demand {
    kept: Columns,
    inputs: Vec<Columns>,
}

impl Demand {
    fn of(node: &Plan, wanted: Columns) -> Self {
        let with = |is_needed: &dyn Fn(usize) -> bool| -> Columns {
            (0..node.schema.len())
                .filter(|column| wanted.binary_search(column).is_ok() || is_needed(*column))
                .collect()
        };
        let passed_on = |kept: Columns| Self { inputs: vec![kept.clone(); node.inputs.len()], kept };
        match &node.op {
            Op::Select(select) => Self::of_select(node, with(&|column| select.output[column].can_fail())),
            Op::Union => passed_on(wanted),
            Op::Reduce(reduction) => passed_on(with(&|column| is_folded(reduction, column, &wanted))),
            Op::Window(Window { segment, order, measure: Measure::Position { limit } }) => {
                let position = node.schema.len() - 1;
                if limit.is_none() && !wanted.contains(&position) {
                    return passed_on(wanted);
                }
                let kept = with(&|at| at < *segment || at == position || order.iter().any(|key| key.0 == at));
                Self { inputs: vec![kept[..kept.len() - 1].to_vec()], kept }
            }
            _ => Self { kept: all(node), inputs: node.inputs.iter().map(all).collect() },
        }
    }

    fn of_select(node: &Plan, kept: Columns) -> Self {
        let query = Query::of(node);
        let mut mentions = vec![0; query.variables.len()];
        let reads = query.clauses.iter().flat_map(|clause| clause.step.reads());
        let outputs = kept.iter().flat_map(|&column| query.output[column].variables());
        let matches = query.atoms.iter().flat_map(|atom| atom.variables.iter().copied());
        reads.chain(outputs).chain(matches).for_each(|variable| mentions[variable] += 1);
        let matched = query.atoms.iter().map(|atom| {
            (0..atom.variables.len()).filter(|&column| mentions[atom.variables[column]] > 1).collect()
        });
        let negated = query.clauses.iter().filter_map(|clause| clause.input.as_ref().map(all));
        Self { kept, inputs: matched.chain(negated).collect() }
    }

    /// Each input comes with the columns that it has, which may be more than this node needs.
    fn rebuild(&self, node: &Plan, inputs: &[&(Plan, Columns)], log: &Log) -> Plan {
        let place = |columns: &Columns, column: usize| columns.partition_point(|&other| other < column);
        let exact = |(&(input, has), needs): (&&(Plan, Columns), &Columns)| match has == needs {
            true => input.clone(),
            false => input.project(needs.iter().map(|&column| place(has, column))),
        };
        let mut exact: Vec<Plan> = inputs.iter().zip(&self.inputs).map(exact).collect();
        let op = match &node.op {
            Op::Select(select) => {
                let atoms = select
                    .atoms
                    .iter()
                    .zip(inputs)
                    .map(|(atom, (_, has))| has.iter().map(|&at| atom[at]).collect());
                let output = self.kept.iter().map(|&column| select.output[column].clone()).collect();
                exact = inputs.iter().map(|(input, _)| input.clone()).collect();
                Op::Select(Select { atoms: atoms.collect(), output, ..select.clone() })
            }
            Op::Reduce(reduction) => {
                let kept = |(fold, first): (&Fold, usize)| {
                    let width = place(&self.kept, first + fold.width()) - place(&self.kept, first);
                    match *fold {
                        _ if width == 0 => None,
                        Fold::Best { extreme, tie_breakers, .. } => {
                            Some(Fold::Best { extreme, tie_breakers, witnesses: width - 1 - tie_breakers })
                        }
                        _ => Some(fold.clone()),
                    }
                };
                Op::Reduce(Reduction {
                    keys: reduction.keys,
                    folds: reduction.placed_folds().filter_map(kept).collect(),
                })
            }
            Op::Window(Window { measure: Measure::Position { .. }, .. }) if self.kept == self.inputs[0] => {
                log.record("drop_order", Some(node));
                return exact.remove(0);
            }
            Op::Window(window) => {
                let order =
                    window.order.iter().map(|&(column, descends)| (place(&self.kept, column), descends));
                Op::Window(Window { order: order.collect(), ..window.clone() })
            }
            other => other.clone(),
        };
        let schema = self.kept.iter().map(|&column| node.schema[column].clone()).collect();
        Plan::new(op, exact, schema).with_origin(node.origin.clone())
    }
}

/// Whether a reduction needs a column that is not `wanted` itself. Only an extreme can go, as it cannot fail.
fn is_folded(reduction: &Reduction, column: usize, wanted: &Columns) -> bool {
    let own = reduction.placed_folds().find(|(fold, first)| (*first..first + fold.width()).contains(&column));
    match own {
        Some((fold, first)) if fold.extreme().is_some() => {
            column <= first + fold.tie_breakers()
                && wanted.iter().any(|read| (first..first + fold.width()).contains(read))
        }
        _ => true,
    }
}
