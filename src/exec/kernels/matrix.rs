//! Relations as matrices: views of a graph where there is one, and otherwise built once.

use std::sync::Arc;

use crate::attempt::{Attempt, Decline, OrDecline, decline, require, settle};
use crate::error::{ErrorKind, Result};
use crate::exec::{Context, Relation, Shape, encoding};
use crate::kernel::propagate::Interval;
use crate::parallel;
use crate::plan::{Kernel, Op, Plan, Role};
use crate::storage::{Batch, Buffer, Column, Dictionary, Graph, Type};

/// A matrix as columns of another relation. Its two directions share what is built.
struct Projection<'p> {
    base: &'p Plan,
    /// The two ends in ascending order, then any other columns.
    columns: Vec<usize>,
    is_reversed: bool,
}

impl<'p> Projection<'p> {
    fn of(plan: &'p Plan) -> Self {
        let whole = || (plan, (0..plan.schema.len()).collect());
        let (base, mut columns) = plan.as_projection().unwrap_or_else(whole);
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

/// The matrices of a kernel node, over one dictionary.
pub(super) fn operands(context: &mut dyn Context, plan: &Plan, kernel: &Kernel) -> Attempt<Vec<Graph>> {
    match Vec::from_iter(plan.operands_as(Role::Matrix))[..] {
        [] => decline("it has no edges"),
        [only] if kernel.ignores_repeats() => Ok(vec![with_any_repeats(context, only)?]),
        ref plans => sharing_ids(context, plans),
    }
}

/// The relation as source, target and perhaps weight.
pub(in crate::exec) fn of(context: &mut dyn Context, plan: &Plan) -> Attempt<Graph> {
    let projection = Projection::of(plan);
    let base = context.evaluate(projection.base)?;
    let graph = match projection.view_of(&base) {
        Some(graph) => graph.clone(),
        None => base.cached(projection.columns.clone(), || build(&base, &projection.columns))??,
    };
    Ok(projection.directed(&graph))
}

/// Like [`of`], for a kernel that a repeated edge cannot mislead. The distinct pairs of a graph
/// with parallel edges then need not be built.
pub(super) fn with_any_repeats(context: &mut dyn Context, plan: &Plan) -> Attempt<Graph> {
    let projection = Projection::of(plan);
    let reads_pairs = projection.base.op == Op::Edges && projection.columns == [0, 1];
    match &context.environment().graph {
        Some(graph) if reads_pairs && graph.facts.parallel_edges => Ok(projection.directed(graph)),
        _ => of(context, plan),
    }
}

fn build(base: &Relation, columns: &[usize]) -> Result<Result<Graph, Decline>> {
    if let (Some(entries), [0, 1, others @ ..]) = (base.entries(), columns) {
        match &base.batch()?.project(others.iter().copied()).columns[..] {
            [] => (),
            [weights] if weights.ty().is_number() => {
                if let Some(graph) = entries.weighed(weights)? {
                    return Ok(Ok(graph));
                }
            }
            others => return Ok(Ok(entries.with_columns(parallel::map(others.to_vec(), ranged)))),
        }
    }
    // Joins on the table then encode its text as the matrix does.
    let texts = (0..base.schema().len()).filter(|&column| base.schema()[column] == Type::String);
    let rows = if texts.eq(columns[..2].iter().copied()) {
        encoding::with_encoded_text(base.clone())?
    } else {
        base.clone()
    };
    let rows = rows.batch()?;
    let (ends, others) =
        (rows.project(columns[..2].iter().copied()), rows.project(columns[2..].iter().copied()));
    if others.columns.len() > 1 || others.columns.iter().any(|column| !column.ty().is_number()) {
        return settle(build_with_columns(&ends, others.columns));
    }
    let (ids, codes) = Dictionary::encode(&ends.columns)?;
    match Graph::from_codes(ids, &codes[0], &codes[1], others.columns.first()) {
        Err(refusal) if refusal.kind() == ErrorKind::Data => {
            Ok(Err(Decline(refusal.message().to_owned().into())))
        }
        built => built.map(Ok),
    }
}

/// A search may read only a few of these edges, so the matrix is built in the quickest way.
fn build_with_columns(ends: &Batch, columns: Vec<Column>) -> Attempt<Graph> {
    require(ends.rows <= i32::MAX as usize, "its edges are too many to number")?;
    let (ids, codes) = Dictionary::encode_by_offset(&ends.columns)?;
    Ok(Graph::with_columns(ids, &codes[0], &codes[1], columns.into_iter().map(ranged).collect()))
}

fn ranged(column: Column) -> (Column, (f64, f64)) {
    let Interval { low, high } = Interval::of_column(&column);
    (column, (low, high))
}

/// Several two-column relations as matrices over one dictionary.
fn sharing_ids(context: &mut dyn Context, plans: &[&Plan]) -> Attempt<Vec<Graph>> {
    let pairs: Vec<Projection> = plans.iter().map(|plan| Projection::of(plan)).collect();
    let mut distinct: Vec<&Projection> = Vec::new();
    for pair in &pairs {
        if !distinct.iter().any(|known| known.has_same_columns(pair)) {
            distinct.push(pair);
        }
    }
    let relations = distinct.iter().map(|pair| context.evaluate(pair.base)).collect::<Result<Vec<_>>>()?;
    // What is derived from a graph keeps its dictionary, so the graph itself need not be built again.
    if distinct.len() == 1 || distinct.iter().zip(&relations).any(|(pair, base)| pair.view_of(base).is_some())
    {
        let graphs = plans.iter().map(|plan| of(context, plan)).collect::<Attempt<Vec<_>>>()?;
        if graphs.iter().all(|graph| Arc::ptr_eq(&graph.ids, &graphs[0].ids)) {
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
    let graph_of = |pair: &Projection| {
        distinct.iter().position(|known| known.has_same_columns(pair)).map(|at| pair.directed(&graphs[at]))
    };
    Ok(pairs.iter().filter_map(graph_of).collect())
}

/// A select that only swaps a graph's ends or drops its weights, as a view of that graph.
pub(in crate::exec) fn view(context: &mut dyn Context, plan: &Plan) -> Attempt<Relation> {
    Ok(Relation::new(Shape::Graph(held_graph(context, plan)?), plan.schema.clone()))
}

/// The distinct edges of a graph, or of a graph and its transpose.
pub(in crate::exec) fn distinct(context: &mut dyn Context, plan: &Plan) -> Attempt<Relation> {
    let graphs = plan.inputs[0].branches().iter().map(|branch| held_graph(context, branch));
    let pairs_only = plan.schema.len() == 2;
    let graph = match &graphs.collect::<Attempt<Vec<_>>>()?[..] {
        [only] if pairs_only => only.without_weights()?,
        [half, other] if Arc::ptr_eq(&half.outgoing, &other.incoming) => match pairs_only {
            true => half.without_weights()?.symmetrized()?,
            false => half.symmetrized()?,
        },
        _ => return decline("its inputs are not one graph and its transpose"),
    };
    Ok(Relation::new(Shape::Graph(graph), plan.schema.clone()))
}

/// Like [`of`], but it builds nothing.
fn held_graph(context: &mut dyn Context, plan: &Plan) -> Attempt<Graph> {
    let projection = Projection::of(plan);
    let base = context.evaluate(projection.base)?;
    Ok(projection.directed(projection.view_of(&base).or_decline("its input is not held as a graph")?))
}
