//! Tells a product that only a few edges take part in.
//!
//! The kernel reads every edge, where a join follows only those of its sources. A loop over the
//! levels of a road network has thousands of such products.

use crate::error::Result;
use crate::exec::relation::Shape;
use crate::exec::{Executor, Relation};
use crate::plan::{Expr, Plan};
use crate::storage::{Dictionary, Graph};

/// The kernel reads this many edges in the time that a join takes for one.
const EDGES_PER_JOINED_EDGE: u64 = 32;
/// And this many in the time that a join takes to start.
const EDGES_PER_JOIN: u64 = 1 << 15;

/// If few edges leave the sources, the number of seeds below which a join is quicker than the kernel.
pub(super) fn seeds_that_favor_a_join(
    executor: &mut Executor,
    graph: &Graph,
    sources: &Plan,
) -> Result<Option<u64>> {
    let whole = graph.facts.entries + graph.vertices() as u64;
    let affordable = whole.saturating_sub(EDGES_PER_JOIN) / EDGES_PER_JOINED_EDGE;
    for table in keyed_inputs(sources) {
        if let Some(edges) = edges_from(&executor.evaluate(table)?, graph, affordable)? {
            return Ok(Some(affordable - edges));
        }
    }
    Ok(None)
}

/// The tables that every source is a key of.
fn keyed_inputs(sources: &Plan) -> Vec<&Plan> {
    let Some(select) = sources.as_select() else { return vec![sources] };
    let key = select.output.first().and_then(Expr::as_variable);
    let atoms = select.atoms.iter().zip(&sources.inputs);
    atoms.filter(|(atom, _)| key.is_some() && atom.first().copied() == key).map(|(_, input)| input).collect()
}

/// The table's rows and the edges that leave their keys, if those are fewer than `most`.
fn edges_from(table: &Relation, graph: &Graph, most: u64) -> Result<Option<u64>> {
    let Some(rows) = rows_on_host(table).filter(|&rows| rows < most) else { return Ok(None) };
    let keys = &table.batch()?.columns[0];
    if keys.ty().is_integer() != graph.ids.ty().is_integer() {
        return Ok(None);
    }
    let (lists, vertices) = (&graph.outgoing.csr.get()?.rows, graph.ids.find(keys));
    let known = vertices.iter().filter(|&&vertex| vertex != Dictionary::MISSING);
    let edges = rows + known.map(|&vertex| lists.range(vertex as usize).len() as u64).sum::<u64>();
    Ok((edges < most).then_some(edges))
}

pub(super) fn rows_on_host(table: &Relation) -> Option<u64> {
    let rows = match table.shape() {
        Shape::Rows(batch) => batch.rows,
        Shape::Vertices { table, others } => table.count_if_on_host()? + others.rows,
        Shape::Graph(_) | Shape::Passes(_) | Shape::Growing(_) => return None,
    };
    Some(rows as u64)
}
