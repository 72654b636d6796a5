//! From an `spmv` node to its kernel.

use super::edge_operands::EdgeOperands;
use super::vertex_table::{VertexTable, evaluate_over};
use super::{call, matrix, sparse, unless_it_fails};
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::plan::{Plan, Spmv};
use crate::storage::Batch;

pub(super) fn run(executor: &mut Executor, plan: &Plan, kernel: &Spmv) -> Result<Option<Relation>> {
    let counts_repeats = kernel.fold.as_ref().is_some_and(|fold| !fold.is_idempotent());
    let [_, edges, sources, _, seeds] = &plan.inputs[..] else { return Ok(None) };
    let mut seeded = seeds.branches().is_empty().then(|| Relation::empty(&plan.schema));
    if let Some(graph) = matrix::with_any_repeats(executor, edges)?
        && let Some(few) = sparse::seeds_that_favor_a_join(executor, &graph, sources)?
    {
        let rows = seeded.take().map_or_else(|| evaluate_over(executor, seeds, &graph.ids), Ok)?;
        if sparse::rows_on_host(seeded.insert(rows)).is_some_and(|rows| rows < few) {
            return Ok(None);
        }
    }
    let Some(operands) = EdgeOperands::of(executor, plan, &kernel.term, counts_repeats)? else {
        return Ok(None);
    };
    let ids = &operands.graph.ids;
    let (initial, others) = if seeds.branches().is_empty() {
        (None, Batch::empty(&plan.schema))
    } else {
        let rows = seeded.map_or_else(|| evaluate_over(executor, seeds, ids), Ok)?;
        let Some(table) = VertexTable::of(&rows, ids)? else { return Ok(None) };
        (Some(table.known), table.others)
    };
    let product = call(executor, plan, "spmv", |kernels| {
        kernels.spmv(&operands.edges(), kernel.fold.as_ref(), initial.as_ref())
    });
    // With other bodies still to come, a sum that overflows here may yet end in range.
    let known = if plan.schema.last().is_some_and(|ty| ty.is_integer()) {
        unless_it_fails(product)?
    } else {
        Some(product?)
    };
    Ok(known.map(|known| VertexTable { known, others }.into_relation(&plan.schema)))
}
