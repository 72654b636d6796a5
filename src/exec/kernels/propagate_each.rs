//! Searches from many origins, as a run of the `propagate` kernel for each.

use super::operands::Operands;
use super::propagate;
use crate::attempt::{Attempt, OrDecline};
use crate::exec::Relation;
use crate::exec::keys::Clusters;
use crate::kernel::Ran;
use crate::limits::batch_bytes;
use crate::plan::{Propagate, Role};
use crate::storage::Batch;

/// A run costs about as much as the vector operators take for one in this many of the vertices,
const VERTICES_PER_ROW: usize = 64;
/// and this many rows more.
const ROWS_PER_RUN: usize = 256;
/// The runs that may fall short of that before the vector operators take over.
const RUNS_ON_CREDIT: usize = 64;

/// `credit` carries over to a later call for other origins, and starts as `None`.
pub(super) fn run(
    operands: &Operands,
    kernel: &Propagate,
    origin: usize,
    credit: &mut Option<usize>,
) -> Attempt<Ran<Relation>> {
    let edges = operands.along_edges(&kernel.term)?;
    let mut seeds = operands.table(Role::Seeds).or_decline("it has no seeds")?.batch()?;
    let origins = seeds.columns.remove(origin);
    let clusters = Clusters::of(&Batch::new(vec![origins.clone()]), operands.limits)?;
    let price = operands.ids().len() / VERTICES_PER_ROW + ROWS_PER_RUN;
    let (lease, credit) = (operands.limits.empty_lease(), credit.get_or_insert(RUNS_ON_CREDIT * price));
    let (mut parts, mut last) = (Vec::new(), Ran::on_cpu(()));
    for &[start, end] in clusters.boundaries().array_windows() {
        let rows = clusters.rows(start as usize..end as usize);
        let left = credit.checked_sub(price).or_decline("the searches reach too little of the graph")?;
        let reached = propagate::from_seeds(operands, &edges, kernel, &seeds.take(&rows).into())?;
        let mut part = reached.value.batch()?;
        part.columns.insert(origin, origins.take(&vec![rows[0]; part.rows]));
        // Joining the parts will copy them.
        lease.grow(2 * batch_bytes(&part))?;
        (*credit, last) = (left + part.rows, reached.giving(()));
        parts.push(part);
    }
    Ok(last.giving(Batch::concat(operands.schema, &parts)?.into()))
}
