//! From a node that counts labels to its kernel.

use super::edge_operands::end_table;
use super::{Rows, call, matrix};
use crate::error::Result;
use crate::exec::{Executor, Relation};
use crate::kernel::Tallied;
use crate::plan::{Plan, Tally};

pub(super) fn run(executor: &mut Executor, plan: &Plan, kernel: &Tally) -> Result<Option<Relation>> {
    let Some(graphs) = matrix::sharing_ids(executor, &plan.inputs[2..])? else { return Ok(None) };
    let Some(labels) = end_table(executor, &plan.inputs[1], &graphs[0])? else { return Ok(None) };
    Ok(Some(match call(executor, plan, "spmv", |kernels| kernels.tally(&graphs, &labels, kernel))? {
        Tallied::Winners(winners) => Relation::vertices(winners, plan.schema.clone()),
        Tallied::Counts(counts) => counts.with_types(&plan.schema).into(),
    }))
}

impl Rows for Tallied {
    fn rows(&self) -> usize {
        match self {
            Self::Winners(winners) => winners.rows(),
            Self::Counts(counts) => counts.rows,
        }
    }
}
