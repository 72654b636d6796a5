//! Relations as matrices: views of a graph where there is one, and otherwise built once.

use std::sync::Arc;

use crate::error::{ErrorKind, Result};
use crate::exec::relation::Shape;
use crate::exec::{Executor, Relation, coding};
use crate::optimize::as_projection;
use crate::plan::{Op, Plan, Reduction};
use crate::storage::{Buffer, Dictionary, Graph, Type};

/// A matrix as columns of another relation. Its two directions share what is built.
struct Picked {
    base: Plan,
    /// The two ends in ascending order, then perhaps the weight.
    columns: Vec<usize>,
    is_reversed: bool,
}

impl Picked {
    fn of(plan: &Plan) -> Self {
        let whole = || (plan.clone(), (0..plan.schema.len()).collect());
        let (base, mut columns) = as_projection(plan).unwrap_or_else(whole);
        let is_reversed = columns[0] > columns[1];
        columns[..2].sort_unstable();
        Self { base, columns, is_reversed }
    }

    fn has_same_columns(&self, other: &Self) -> bool {
        (&self.base, &self.columns) == (&other.base, &other.columns)
    }

    fn view_of<'a>(&self, base: &'a Relation) -> Option<&'a Graph> {
        match (base.shape(), &self.columns[..]) {
            (Shape::Graph(graph), [0, 1] | [0, 1, 2]) => Some(graph),
            _ => None,
        }
    }

    fn directed(&self, graph: &Graph) -> Graph {
        if self.is_reversed { graph.transposed() } else { graph.clone() }
    }
}

/// The relation as source, target and perhaps weight, or `None` if no matrix can hold it, as where
/// a weight is NaN.
pub(super) fn of(executor: &mut Executor, plan: &Plan) -> Result<Option<Graph>> {
    let picked = Picked::of(plan);
    let base = executor.evaluate(&picked.base)?;
    let graph = match picked.view_of(&base) {
        Some(graph) => Some(graph.clone()),
        None => base.cached(picked.columns.clone(), || build(&base, &picked.columns))?,
    };
    Ok(graph.map(|graph| picked.directed(&graph)))
}

/// Like [`of`], for a kernel that a repeated edge cannot mislead. The distinct pairs of a graph
/// with parallel edges then need not be built.
pub(super) fn with_any_repeats(executor: &mut Executor, plan: &Plan) -> Result<Option<Graph>> {
    let picked = Picked::of(plan);
    match &executor.environment().graph {
        Some(graph)
            if picked.base.op == Op::Edges && picked.columns == [0, 1] && graph.facts.parallel_edges =>
        {
            Ok(Some(picked.directed(graph)))
        }
        _ => of(executor, plan),
    }
}

fn build(base: &Relation, columns: &[usize]) -> Result<Option<Graph>> {
    // Joins on the table then number its texts as the matrix does.
    let texts = (0..base.schema().len()).filter(|&column| base.schema()[column] == Type::String);
    let rows = if texts.eq(columns[..2].iter().copied()) {
        coding::with_coded_texts(base.clone())?
    } else {
        base.clone()
    };
    let rows = rows.batch()?;
    let (ids, codes) = Dictionary::encode(&[0, 1].map(|end| rows.columns[columns[end]].clone()))?;
    match Graph::from_codes(ids, &codes[0], &codes[1], columns.get(2).map(|&column| &rows.columns[column])) {
        Err(refusal) if refusal.kind() == ErrorKind::Data => Ok(None),
        built => built.map(Some),
    }
}

/// Several two-column relations as matrices over one dictionary.
pub(super) fn sharing_ids(executor: &mut Executor, plans: &[Plan]) -> Result<Option<Vec<Graph>>> {
    let pairs: Vec<Picked> = plans.iter().map(Picked::of).collect();
    let mut distinct: Vec<&Picked> = Vec::new();
    for pair in &pairs {
        if !distinct.iter().any(|known| known.has_same_columns(pair)) {
            distinct.push(pair);
        }
    }
    let relations = distinct.iter().map(|pair| executor.evaluate(&pair.base)).collect::<Result<Vec<_>>>()?;
    // What is derived from a graph keeps its dictionary, so the graph itself need not be built again.
    if distinct.len() == 1 || distinct.iter().zip(&relations).any(|(pair, base)| pair.view_of(base).is_some())
    {
        let graphs: Option<Vec<Graph>> =
            plans.iter().map(|plan| of(executor, plan)).collect::<Result<_>>()?;
        if graphs
            .as_ref()
            .is_none_or(|graphs| graphs.iter().all(|graph| Arc::ptr_eq(&graph.ids, &graphs[0].ids)))
        {
            return Ok(graphs);
        }
    }
    let mut ends = Vec::new();
    for (pair, relation) in distinct.iter().zip(&relations) {
        let rows = relation.batch()?;
        ends.extend(pair.columns.iter().map(|&column| rows.columns[column].clone()));
    }
    let (ids, codes) = Dictionary::encode(&ends)?;
    let build = |ends: &[Buffer<u32>]| Graph::from_codes(ids.clone(), &ends[0], &ends[1], None);
    let graphs = codes.chunks(2).map(build).collect::<Result<Vec<_>>>()?;
    let graph_of = |pair: &Picked| {
        Some(pair.directed(&graphs[distinct.iter().position(|known| known.has_same_columns(pair))?]))
    };
    Ok(pairs.iter().map(graph_of).collect())
}

/// A select that only swaps a graph's ends or drops its weights, as a view of that graph.
pub(super) fn view(executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
    let is_view =
        |(_, columns): (Plan, Vec<usize>)| matches!(columns[..], [0, 1] | [1, 0] | [0, 1, 2] | [1, 0, 2]);
    if !as_projection(plan).is_some_and(is_view) {
        return Ok(None);
    }
    let picked = Picked::of(plan);
    let base = executor.evaluate(&picked.base)?;
    Ok(picked
        .view_of(&base)
        .map(|graph| Relation::new(Shape::Graph(picked.directed(graph)), plan.schema.clone())))
}

/// The distinct edges of a graph, or of a graph and its transpose.
pub(super) fn distinct(
    executor: &mut Executor,
    plan: &Plan,
    reduction: &Reduction,
) -> Result<Option<Relation>> {
    let branches = plan.inputs[0].branches();
    let is_computed = |branch: &Plan| branch.as_select().is_some() && as_projection(branch).is_none();
    if !reduction.folds.is_empty()
        || !matches!(reduction.keys, 2 | 3)
        || branches.len() > 2
        || branches.iter().any(is_computed)
    {
        return Ok(None);
    }
    let mut graphs = Vec::new();
    for branch in branches {
        let relation = if branch.as_select().is_some() {
            view(executor, branch)?
        } else {
            Some(executor.evaluate(branch)?)
        };
        let Some(Shape::Graph(graph)) = relation.as_ref().map(Relation::shape) else { return Ok(None) };
        graphs.push(graph.clone());
    }
    let pairs_only = reduction.keys == 2;
    let graph = match &graphs[..] {
        [only] if pairs_only => only.without_weights()?,
        [half, other] if Arc::ptr_eq(&half.outgoing, &other.incoming) => {
            if pairs_only {
                half.without_weights()?.symmetrized()?
            } else {
                half.symmetrized()?
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(Relation::new(Shape::Graph(graph), plan.schema.clone())))
}
