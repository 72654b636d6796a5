//! Adding a few rows to a large table without rebuilding it.
//!
//! A script that submits one fact at a time, or a loop that notes a few rows on each pass, would
//! otherwise be quadratic. The additions stay apart until the table is read.

use super::runs::Merger;
use super::{Executor, Relation, Shape, specialized};
use crate::error::Result;
use crate::limits::{Limits, batch_bytes};
use crate::plan::{Fold, Op, Plan, Reduction};
use crate::storage::{Batch, Type};

/// A smaller table is rebuilt in no time.
const LEAST_ROWS: usize = 1 << 10;

/// The union of some runs, under a reduction unless the table is a bag.
pub(crate) struct Growing {
    runs: Vec<Relation>,
    reduction: Option<Reduction>,
    limits: Limits,
}

impl Growing {
    pub fn rows(&self, schema: &[Type]) -> Result<Batch> {
        Merger { reduction: self.reduction.as_ref(), schema, limits: &self.limits }.merge(&self.runs)
    }
}

/// `None` unless the node adds to a stored table or a loop's variable, and nothing reads either yet.
pub(super) fn try_extend(executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
    let (reduction, union) = match &plan.op {
        Op::Reduce(reduction) if can_regroup(reduction, &plan.schema) => (Some(reduction), &plan.inputs[0]),
        _ => (None, plan),
    };
    let is_table = |part: &Plan| matches!(part.op, Op::Scan { .. } | Op::Variable { .. });
    let Some(place) = union.inputs.iter().position(is_table).filter(|_| union.op == Op::Union) else {
        return Ok(None);
    };
    let mut additions = union.inputs.clone();
    let table = additions.remove(place);
    if !executor.only_passes_on(&[&table, union], plan) {
        return Ok(None);
    }
    let table = executor.evaluate(&table)?;
    if reduction.is_some() && specialized::merges_as_arrays(executor, &additions)? {
        return Ok(None);
    }
    let mut runs = match table.shape() {
        Shape::Growing(growing) if growing.reduction.as_ref() == reduction => {
            table.batch_if_built().map_or_else(|| growing.runs.clone(), |all| vec![all.into()])
        }
        _ if table.len()? < LEAST_ROWS => return Ok(None),
        _ => vec![table.batch()?.into()],
    };
    let mut sources = Vec::new();
    additions.iter().try_for_each(|part| executor.add_sources(part, plan, &mut sources))?;
    let limits = executor.limits().clone();
    let merger = Merger { reduction, schema: &plan.schema, limits: &limits };
    let added = executor.timed(plan, "extend", |_| merger.combine(&sources))?;
    if added.len()? > 0 {
        merger.push(&mut runs, added)?;
    }
    let growing = Growing { runs, reduction: reduction.cloned(), limits };
    Ok(Some(Relation::new(Shape::Growing(growing), plan.schema.clone())))
}

/// Where an integer sum overflows depends on how it is grouped.
fn can_regroup(reduction: &Reduction, schema: &[Type]) -> bool {
    reduction.placed_folds().all(|(fold, first)| {
        matches!(fold, Fold::Best { .. } | Fold::Union) || (*fold == Fold::Sum && schema[first].is_float())
    })
}

impl Relation {
    /// The memory of its rows, unless a graph or vertex arrays hold them.
    pub(super) fn own_bytes(&self) -> usize {
        match self.shape() {
            Shape::Rows(batch) => batch_bytes(batch),
            Shape::Growing(growing) => growing.runs.iter().map(Self::own_bytes).sum(),
            _ => 0,
        }
    }
}
