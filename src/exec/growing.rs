//! Adding a few rows to a large table without rebuilding it.
//!
//! A script that submits one fact at a time, or a loop that notes a few rows on each pass, would
//! otherwise be quadratic. The additions stay apart until the table is read.

use super::source::Source;
use super::{Executor, Relation, Shape, reduce, specialized};
use crate::error::Result;
use crate::limits::{Limits, batch_bytes};
use crate::plan::{Fold, Op, Plan, Reduction};
use crate::storage::{Batch, Type};

/// A smaller table is rebuilt in no time.
const LEAST_ROWS: usize = 1 << 10;
/// Each run is more than this many times the next, so a row is merged a logarithmic number of times.
const RATIO: usize = 2;

/// The union of some runs, under a reduction unless the table is a bag.
pub(crate) struct Growing {
    runs: Vec<Batch>,
    reduction: Option<Reduction>,
    limits: Limits,
}

impl Growing {
    pub fn rows(&self, schema: &[Type]) -> Result<Batch> {
        self.merge(&self.runs, schema)
    }

    pub fn bytes(&self) -> usize {
        self.runs.iter().map(batch_bytes).sum()
    }

    fn push(&mut self, mut run: Batch, schema: &[Type]) -> Result<()> {
        while let Some(last) = self.runs.pop_if(|last| last.rows <= RATIO * run.rows) {
            run = self.merge(&[last, run], schema)?;
        }
        self.runs.extend(Some(run).filter(|run| run.rows > 0));
        Ok(())
    }

    fn merge(&self, runs: &[Batch], schema: &[Type]) -> Result<Batch> {
        let sources: Vec<Source> = runs.iter().cloned().map(Source::Rows).collect();
        combine(&sources, self.reduction.as_ref(), schema, &self.limits)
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
    let runs = match table.shape() {
        Shape::Growing(growing) if growing.reduction.as_ref() == reduction => {
            table.batch_if_built().map_or_else(|| growing.runs.clone(), |all| vec![all])
        }
        _ if table.len()? < LEAST_ROWS => return Ok(None),
        _ => vec![table.batch()?],
    };
    let mut sources = Vec::new();
    additions.iter().try_for_each(|part| executor.add_sources(part, plan, &mut sources))?;
    let added =
        executor.timed(plan, "extend", |limits| combine(&sources, reduction, &plan.schema, limits))?;
    let mut growing = Growing { runs, reduction: reduction.cloned(), limits: executor.limits().clone() };
    growing.push(added.batch()?, &plan.schema)?;
    Ok(Some(Relation::new(Shape::Growing(growing), plan.schema.clone())))
}

/// Where an integer sum overflows depends on how it is grouped.
fn can_regroup(reduction: &Reduction, schema: &[Type]) -> bool {
    reduction.placed_folds().all(|(fold, first)| {
        matches!(fold, Fold::Best { .. } | Fold::Union) || (*fold == Fold::Sum && schema[first].is_float())
    })
}

fn combine(
    sources: &[Source],
    reduction: Option<&Reduction>,
    schema: &[Type],
    limits: &Limits,
) -> Result<Batch> {
    match reduction {
        Some(reduction) => reduce::reduce(reduction, schema, sources, limits),
        None => Source::collect_all(sources, schema, limits),
    }
}
