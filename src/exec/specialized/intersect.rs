//! From an `intersect` node to its kernel.

use super::vertex_table::VertexTable;
use super::{call, matrix};
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::plan::{Intersect, Plan};

pub(super) fn run(executor: &mut Executor, plan: &Plan, kernel: &Intersect) -> Result<Option<Relation>> {
    let graphs = matrix::sharing_ids(executor, &plan.inputs[1..])?;
    let Some(graphs) = graphs.filter(|graphs| graphs.iter().all(|graph| !graph.facts.parallel_edges)) else {
        return Ok(None);
    };
    let limits = executor.limits().clone();
    let counts = call(executor, plan, "intersect", |kernels| kernels.intersect(kernel, &graphs, &limits))?;
    let counts = Relation::from(counts.with_types(&plan.schema));
    let arrays = if kernel.group_by.len() == 1 { VertexTable::of(&counts, &graphs[0].ids)? } else { None };
    Ok(Some(arrays.map_or(counts, |table| table.into_relation(&plan.schema))))
}
