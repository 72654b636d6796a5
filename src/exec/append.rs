//! Adding a few rows to a large table without rebuilding it.
//!
//! A script that submits one fact at a time, or a loop that notes a few rows on each pass, would
//! otherwise be quadratic. The additions stay apart until the table is read.

use super::relation::Runs;
use super::runs::Merger;
use super::{Context, Relation, Shape, vertex};
use crate::attempt::{Attempt, require};
use crate::plan::{Op, Operator, Plan};

/// A smaller table is rebuilt in no time.
const LEAST_ROWS: usize = 1 << 10;

/// `plan` is a union or the reduction of one, and `table` is one of that union's inputs.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan, table: usize) -> Attempt<Relation> {
    let (reduction, union) = match &plan.op {
        Op::Reduce(reduction) => (Some(reduction), &plan.inputs[0]),
        _ => (None, plan),
    };
    let mut additions = union.inputs.clone();
    let table = context.evaluate(&additions.remove(table))?;
    if context.physical()[plan].choice.has(Operator::VertexMerge) {
        require(vertex::ids_among(context, &additions)?.is_none(), "the new rows are vertex arrays")?;
    }
    let mut runs = match table.shape() {
        Shape::Runs(earlier) if earlier.reduction.as_ref() == reduction => {
            table.batch_if_built().map_or_else(|| earlier.runs.clone(), |all| vec![all.into()])
        }
        _ => {
            require(table.len()? >= LEAST_ROWS, "the table is small")?;
            vec![table.batch()?.into()]
        }
    };
    let mut sources = Vec::new();
    for part in &additions {
        sources.extend(context.sources(part, plan)?);
    }
    let merger = Merger { reduction, schema: &plan.schema, limits: context.limits() };
    let added = merger.combine(&sources)?;
    if added.rows > 0 {
        merger.push(&mut runs, added.into())?;
    }
    let runs = Runs {
        runs,
        reduction: reduction.cloned(),
        limits: context.limits().clone(),
        merge: |Runs { runs, reduction, limits, .. }, schema| {
            Merger { reduction: reduction.as_ref(), schema, limits }.merge(runs)
        },
    };
    Ok(Relation::new(Shape::Runs(runs), plan.schema.clone()))
}
