//! From a `closure` node to its kernel.

use super::{Rows, call, matrix};
use crate::error::Result;
use crate::exec::relation::{Passes, Shape};
use crate::exec::{Executor, Relation};
use crate::plan::{Closure, Plan};
use crate::storage::Batch;

pub(super) fn run(executor: &mut Executor, plan: &Plan, kernel: &Closure) -> Result<Option<Relation>> {
    let Some(given) = matrix::sharing_ids(executor, &plan.inputs[1..])? else { return Ok(None) };
    let limits = executor.limits().clone();
    let relations = call(executor, plan, "closure", |kernels| kernels.closure(kernel, &given, &limits))?;
    let pair = &plan.schema[plan.schema.len() - 2..];
    let mut relations = relations.into_iter().map(|pairs| Relation::from(pairs.with_types(pair)));
    if kernel.relations.len() == 1 {
        return Ok(relations.next());
    }
    let passes = Passes { kept: (0..).zip(relations).collect(), discarded: None };
    Ok(Some(Relation::new(Shape::Passes(passes), plan.schema.clone())))
}

impl Rows for Vec<Batch> {
    fn rows(&self) -> usize {
        self.iter().map(|batch| batch.rows).sum()
    }
}
