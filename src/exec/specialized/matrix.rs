//! Relations as matrices: views of a graph where there is one, and otherwise built once.

use std::sync::Arc;

use crate::error::Result;
use crate::exec::relation::Shape;
use crate::exec::{Executor, Relation};
use crate::optimize::as_projection;
use crate::plan::{Plan, Reduction};
use crate::storage::{Batch, Dictionary, Graph};

/// The relation as source, target and perhaps weight, or `None` if a weight is NaN.
pub(super) fn of(executor: &mut Executor, plan: &Plan) -> Result<Option<Graph>> {
    let (base, mut columns) = as_projection(plan).unwrap_or_else(|| (plan.clone(), (0..plan.schema.len()).collect()));
    let relation = executor.evaluate(&base)?;
    // Both directions share what is built.
    let is_reversed = columns[0] > columns[1];
    columns[..2].sort_unstable();
    let graph = match relation.shape() {
        Shape::Graph(graph) if matches!(columns[..], [0, 1] | [0, 1, 2]) => Some(graph.clone()),
        _ => relation.cached(columns.clone(), || build(&relation.batch()?, &columns))?,
    };
    Ok(graph.map(|graph| if is_reversed { graph.transposed() } else { graph }))
}

fn build(rows: &Batch, columns: &[usize]) -> Result<Option<Graph>> {
    let weights = columns.get(2).map(|&column| rows.columns[column].decoded());
    if weights.as_ref().is_some_and(has_nan) {
        return Ok(None);
    }
    let (ids, codes) = Dictionary::encode(&[rows.columns[columns[0]].clone(), rows.columns[columns[1]].clone()])?;
    Graph::from_codes(ids, &codes[0], &codes[1], weights.as_ref()).map(Some)
}

fn has_nan(column: &crate::storage::Column) -> bool {
    match column {
        crate::storage::Column::Float(items) => items.iter().any(|item| item.is_nan()),
        crate::storage::Column::Double(items) => items.iter().any(|item| item.is_nan()),
        _ => false,
    }
}

/// Several two-column relations as matrices over one dictionary.
pub(super) fn sharing_ids(executor: &mut Executor, plans: &[Plan]) -> Result<Option<Vec<Graph>>> {
    let graphs = plans.iter().map(|plan| of(executor, plan)).collect::<Result<Option<Vec<Graph>>>>()?;
    let Some(graphs) = graphs else { return Ok(None) };
    if graphs.windows(2).all(|pair| Arc::ptr_eq(&pair[0].ids, &pair[1].ids)) {
        return Ok(Some(graphs));
    }
    let mut ends = Vec::new();
    for plan in plans {
        ends.extend(executor.evaluate(plan)?.batch()?.columns);
    }
    let (ids, codes) = Dictionary::encode(&ends)?;
    codes.chunks(2).map(|ends| Graph::from_codes(ids.clone(), &ends[0], &ends[1], None).map(Some)).collect()
}

/// A select that only swaps a graph's ends or drops its weights, as a view of that graph.
pub(super) fn view(executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
    let is_view = |(_, columns): &(Plan, Vec<usize>)| matches!(columns[..], [0, 1] | [1, 0] | [0, 1, 2] | [1, 0, 2]);
    let Some((base, columns)) = as_projection(plan).filter(is_view) else { return Ok(None) };
    Ok(match executor.evaluate(&base)?.shape() {
        Shape::Graph(graph) => {
            let graph = if columns[0] == 1 { graph.transposed() } else { graph.clone() };
            Some(Relation::new(Shape::Graph(graph), plan.schema.clone()))
        }
        _ => None,
    })
}

/// The distinct edges of a graph, or of a graph and its transpose.
pub(super) fn distinct(executor: &mut Executor, plan: &Plan, reduction: &Reduction) -> Result<Option<Relation>> {
    let branches = plan.inputs[0].branches();
    let is_computed = |branch: &Plan| branch.as_select().is_some() && as_projection(branch).is_none();
    if !reduction.folds.is_empty() || !matches!(reduction.keys, 2 | 3) || branches.len() > 2 || branches.iter().any(is_computed) {
        return Ok(None);
    }
    let mut graphs = Vec::new();
    for branch in branches {
        let relation = if branch.as_select().is_some() { view(executor, branch)? } else { Some(executor.evaluate(branch)?) };
        let Some(Shape::Graph(graph)) = relation.as_ref().map(Relation::shape) else { return Ok(None) };
        graphs.push(graph.clone());
    }
    let pairs_only = reduction.keys == 2;
    let graph = match &graphs[..] {
        [only] if pairs_only => only.without_weights()?,
        [half, other] if Arc::ptr_eq(&half.outgoing, &other.incoming) => {
            if pairs_only { half.without_weights()?.symmetrized()? } else { half.symmetrized()? }
        }
        _ => return Ok(None),
    };
    Ok(Some(Relation::new(Shape::Graph(graph), plan.schema.clone())))
}
