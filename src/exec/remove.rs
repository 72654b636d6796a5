//! Taking a few rows out of a large table without rebuilding it or its indexes.

use super::journal::LEAST_ROWS;
use super::{Context, Relation, Shape};
use crate::attempt::{Attempt, OrDecline, require};
use crate::plan::Plan;
use crate::storage::Batch;

/// Removing a row costs about as much as testing this many in an anti join.
const REMOVAL_COST: usize = 8;

pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan) -> Attempt<Relation> {
    let keys = plan.as_difference().or_decline("it does more than leave rows out")?;
    let inputs = context.evaluate_all(&plan.inputs)?;
    let (table, unwanted) = (&inputs[0], &inputs[1..]);
    let is_arrays = |input: &Relation| matches!(input.shape(), Shape::Vertices { .. });
    require(!inputs.iter().all(is_arrays), "its inputs are vertex arrays")?;
    require(table.len_estimate() >= LEAST_ROWS, "the table is small")?;
    let rows: usize = unwanted.iter().map(Relation::len_estimate).sum();
    require(REMOVAL_COST * rows <= table.len_estimate(), "much of the table may change")?;
    let (mut journal, nothing) = (table.journal()?, Batch::empty(&plan.schema));
    for (unwanted, keys) in unwanted.iter().zip(keys) {
        let (own, theirs): (Vec<usize>, Vec<usize>) = keys.into_iter().unzip();
        let rows = journal.index(&own, context.limits())?.matching(&unwanted.batch()?.project(theirs))?;
        journal = journal.changed(&rows, &nothing)?;
    }
    Ok(Relation::new(Shape::Journal(journal), plan.schema.clone()))
}
