//! Searches from many origins, as a run of the `propagate` kernel for each.

use super::edge_operands::EdgeOperands;
use super::propagate;
use crate::error::Result;
use crate::exec::keys::Clusters;
use crate::exec::{Executor, Relation};
use crate::limits::batch_bytes;
use crate::plan::{Plan, Propagate};
use crate::storage::Batch;

/// A run costs about as much as the vector operators take for one in this many of the vertices,
const VERTICES_PER_ROW: usize = 64;
/// and this many rows more.
const ROWS_PER_RUN: usize = 256;
/// The runs that may fall short of that before the vector operators take over.
const RUNS_ON_CREDIT: usize = 4;

/// `None` if the searches turn out to reach too little of the graph.
pub(super) fn run(
    executor: &mut Executor,
    plan: &Plan,
    kernel: &Propagate,
    origin: usize,
) -> Result<Option<Relation>> {
    let Some(operands) = EdgeOperands::of(executor, plan, &kernel.term, false)? else { return Ok(None) };
    let mut seeds = executor.evaluate(&plan.inputs[4])?.batch()?;
    let origins = seeds.columns.remove(origin);
    let clusters = Clusters::of(&Batch::new(vec![origins.clone()]), executor.limits())?;
    let price = operands.graph.vertices() / VERTICES_PER_ROW + ROWS_PER_RUN;
    let (lease, mut credit, mut parts) =
        (executor.limits().empty_lease(), RUNS_ON_CREDIT * price, Vec::new());
    for &[start, end] in clusters.boundaries().array_windows() {
        let rows = clusters.rows(start as usize..end as usize);
        let Some(left) = credit.checked_sub(price) else { return Ok(None) };
        let Some(reached) =
            propagate::from_seeds(executor, plan, kernel, &operands, &seeds.take(&rows).into())?
        else {
            return Ok(None);
        };
        let mut part = reached.batch()?;
        part.columns.insert(origin, origins.take(&vec![rows[0]; part.rows]));
        // Joining the parts will copy them.
        lease.grow(2 * batch_bytes(&part))?;
        credit = left + part.rows;
        parts.push(part);
    }
    Ok(Some(Batch::concat(&plan.schema, &parts)?.into()))
}
