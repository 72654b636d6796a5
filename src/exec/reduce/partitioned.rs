//! Reducing a large join a few groups at a time.
//!
//! If a key comes from one atom, then the rows of that atom which share it give whole groups.
//! Those are finished and let go before the next are begun: a sketch never holds its members long.

use std::sync::Mutex;

use super::layout::Layout;
use super::table::Table;
use super::{needs_whole_groups, whole_groups};
use crate::attempt::{Attempt, OrDecline, decline, require};
use crate::exec::Relation;
use crate::exec::keys::Sharding;
use crate::exec::partition::{Outcome, Partition, ROWS_PER_PART};
use crate::exec::select::{Input, Pipeline, Threads};
use crate::exec::source::Source;
use crate::limits::Limits;
use crate::parallel::lock;
use crate::plan::{Reduction, Select, blame};
use crate::storage::{Batch, Type};

/// Clustering an atom pays if the join gives this many rows for each of its own.
const LEAST_FAN_OUT: f64 = 4.0;
/// Starting from that atom may cost this many times the best order.
const MOST_EXTRA_COST: f64 = 2.0;

pub(in crate::exec) fn partitioned(
    reduction: &Reduction,
    schema: &[Type],
    sources: &[Source],
    limits: &Limits,
) -> Attempt<Batch> {
    let mut filled = sources.iter().filter(|source| !source.is_surely_empty());
    let (Some(Source::Query { select, inputs: relations, origin }), None) = (filled.next(), filled.next())
    else {
        return decline("its rows are not those of one join");
    };
    let is_whole = needs_whole_groups(reduction);
    // One key has no more groups than its atom has rows, so its table is small already.
    require(select.atoms.len() > 1 && (reduction.keys > 1 || is_whole), "it has few groups")?;
    let inputs: Vec<Input> = relations.iter().map(Input::fixed).collect();
    let (atom, column, pipeline) = start(reduction, select, &inputs, limits)?;
    let rows = [relations[atom].batch()?];
    let partition = Partition::new(&rows, &[column], limits)?.or_decline("its key has few values")?;
    pipeline.prepare(&inputs, limits)?;
    let dictionaries = Source::dictionaries(sources, schema.len())?;
    let layout = (!is_whole).then(|| Layout::new(reduction, schema, dictionaries, limits)).transpose()?;
    let reduce_part = |share: &[Batch], expected| {
        let (share, mut inputs) = (Relation::from(share[0].clone()), inputs.clone());
        inputs[atom] = Input::fixed(&share);
        let (held, reduced) = match &layout {
            None => {
                let rows = pipeline.collect(&inputs, Threads::One, limits).map_err(blame(origin))?;
                (rows.rows, whole_groups::reduce(reduction, &rows, limits)?)
            }
            Some(layout) => {
                let table = Mutex::new(Table::new(layout, Sharding::NONE, expected));
                let insert = |batch| layout.encode(&batch).and_then(|rows| lock(&table).insert(&rows));
                pipeline.stream(&inputs, Threads::One, limits, &insert).map_err(blame(origin))?;
                let reduced = lock(&table).batch()?;
                (reduced.rows, reduced)
            }
        };
        Ok(Outcome { results: vec![reduced], load: held as f64 / ROWS_PER_PART as f64 })
    };
    Ok(partition.map(&[schema], limits, reduce_part)?.remove(0))
}

/// An atom worth clustering, its column that is a key, and a pipeline that scans it.
fn start(
    reduction: &Reduction,
    select: &Select,
    inputs: &[Input],
    limits: &Limits,
) -> Attempt<(usize, usize, Pipeline)> {
    let as_set = reduction.is_idempotent();
    let best = Pipeline::plan(select, inputs, as_set, limits)?;
    require(best.rows >= ROWS_PER_PART as f64, "the join is small")?;
    let is_key = |&variable: &usize| {
        select.output[..reduction.keys].iter().any(|key| key.as_variable() == Some(variable))
    };
    for (atom, variables) in select.atoms.iter().enumerate() {
        if let Some(column) = variables.iter().position(is_key)
            && best.rows >= LEAST_FAN_OUT * inputs[atom].runs[0].len()? as f64
        {
            let pipeline = Pipeline::plan_from(atom, select, inputs, as_set, limits)?;
            if pipeline.cost <= MOST_EXTRA_COST * best.cost {
                return Ok((atom, column, pipeline));
            }
        }
    }
    decline("the join does not fan out from a key")
}
