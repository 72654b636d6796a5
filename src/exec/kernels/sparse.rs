//! The guard of `spmv` against a sparse frontier.
//!
//! The kernel reads every edge, where a join follows only those of its sources. A loop over the
//! levels of a road network has thousands of such products.

use super::matrix;
use crate::attempt::{Attempt, require};
use crate::error::Result;
use crate::exec::{Context, Relation, Shape, scalars};
use crate::plan::{Expr, Operator, Plan, Role};
use crate::storage::{Dictionary, Graph, Side};

/// The kernel reads this many edges in the time that a join takes for one.
const EDGES_PER_JOINED_EDGE: u64 = 32;
/// And this many in the time that a join takes to start.
const EDGES_PER_JOIN: u64 = 1 << 15;

const SPARSE: &str = "few edges leave its sources, so a join is quicker";

/// Declines an `spmv` node with a sparse frontier, before its tables are made into arrays. Gives its
/// seeds if it had to evaluate them.
pub(super) fn test_frontier(context: &mut dyn Context, plan: &Plan) -> Attempt<Option<Relation>> {
    let [edges, seeds] = [Role::Matrix, Role::Seeds].map(|role| plan.operands_as(role).next());
    let Some(edges) = edges else { return Ok(None) };
    // Seeds cost the join nothing if it adds to them in place.
    let appends = context.physical()[&plan.inputs[0]]
        .choice
        .operators()
        .any(|it| matches!(it, Operator::Append { .. }));
    for (role, end) in plan.operands().filter(|(role, _)| matches!(role, Role::Sources | Role::Targets)) {
        let graph = matrix::with_any_repeats(context, edges)?;
        let side = if role == Role::Sources { &graph.outgoing } else { &graph.incoming };
        for table in keyed_inputs(context, end)? {
            if let Some(spare) = spare_rows(&table, &graph, side)? {
                let seeds = seeds.filter(|_| !appends).map(|seeds| context.evaluate_over(seeds, &graph.ids));
                let seeds = seeds.transpose()?;
                require(has_at_least(seeds.as_ref(), spare), SPARSE)?;
                return Ok(seeds);
            }
        }
    }
    Ok(None)
}

/// The same test, for `sources` that have `edges` of a worker's `entries`. They are counted only if they are few.
#[cfg(feature = "cluster")]
pub(crate) fn require_dense_frontier(
    (sources, edges): (u64, &dyn Fn() -> Result<u64>),
    seeds: Option<&Relation>,
    entries: u64,
) -> Attempt<()> {
    let most = most_joined(entries);
    let work = if sources < most { sources + edges()? } else { most };
    require(work >= most || has_at_least(seeds, most - work), SPARSE)
}

/// The edges that a join follows in the time that the kernel reads `entries`.
fn most_joined(entries: u64) -> u64 {
    entries.saturating_sub(EDGES_PER_JOIN) / EDGES_PER_JOINED_EDGE
}

/// Seeds that are on a device count as many.
fn has_at_least(seeds: Option<&Relation>, rows: u64) -> bool {
    seeds.is_some_and(|seeds| rows_on_host(seeds).is_none_or(|seeds| seeds >= rows))
}

/// The tables that every vertex at one end is a key of.
fn keyed_inputs(context: &mut dyn Context, end: &Plan) -> Result<Vec<Relation>> {
    let Some(select) = end.as_select() else { return Ok(vec![context.evaluate(end)?]) };
    let mut inputs = context.evaluate_all(&end.inputs)?;
    scalars::narrow(context, end, &mut inputs)?;
    let key = select.output.first().and_then(Expr::as_variable);
    let atoms = select.atoms.iter().zip(inputs);
    Ok(atoms
        .filter(|(atom, _)| key.is_some() && atom.first().copied() == key)
        .map(|(_, input)| input)
        .collect())
}

/// If a join from the keys of `table` is quicker than the kernel, how many seeds would use up its lead.
fn spare_rows(table: &Relation, graph: &Graph, side: &Side) -> Result<Option<u64>> {
    let most = most_joined(graph.facts.entries + graph.vertices() as u64);
    let Some(rows) = rows_on_host(table).filter(|&rows| rows < most) else { return Ok(None) };
    let keys = &table.batch()?.columns[0];
    if keys.ty().is_integer() != graph.ids.ty().is_integer() {
        return Ok(None);
    }
    let (lists, vertices) = (&side.csr.get()?.rows, graph.ids.find(keys));
    let known = vertices.iter().filter(|&&vertex| vertex != Dictionary::MISSING);
    let edges = rows + known.map(|&vertex| lists.range(vertex as usize).len() as u64).sum::<u64>();
    Ok((edges < most).then(|| most - edges))
}

fn rows_on_host(table: &Relation) -> Option<u64> {
    let rows = match table.shape() {
        Shape::Rows(_) | Shape::Journal(_) | Shape::Resident(_) => table.len_estimate(),
        Shape::Vertices { table, others } => table.count_if_on_host()? + others.rows,
        Shape::Graph(_) | Shape::Lanes(_) | Shape::Passes(_) => return None,
    };
    Some(rows as u64)
}
