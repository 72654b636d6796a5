//! Runs a [`Region`] for a block of keys at a time, so that the rows within it stay in cache and are never stored.

mod accumulator;
mod best;
mod block;
pub(super) mod device;
mod join;
mod leaves;
mod order;
mod product;
mod run;
mod split;
mod store;
mod task;

use self::leaves::Dictionaries;
pub(super) use self::run::Report;
use self::task::{Entry, Task};
use super::kernels::Searches;
use super::vertex::VertexTable;
use super::{Context, Relation, Shape, lanes, select};
use crate::attempt::{Attempt, require, settle};
use crate::error::Result;
use crate::kernel::Ran;
use crate::plan::{Member, Operator, Region};

/// A report on each member.
pub(super) fn run(context: &mut dyn Context, region: &Region) -> Attempt<Vec<Report>> {
    let producer = &region.members[0].plan;
    let suits_lanes =
        context.physical()[producer].choice.has(Operator::Lanes) && lanes::suits(context, producer)?;
    require(!suits_lanes, "a table has a vector for each key")?;
    let entries = (0..region.members.len()).map(|place| Entry::of(context, region, place));
    let entries = entries.collect::<Attempt<Vec<_>>>()?;
    let dictionaries = Dictionaries::of(&Vec::from_iter(entries.iter().flat_map(|entry| &entry.leaves)))?;
    require(dictionaries.keys.len() > 0, "it has no keys")?;

    let steps = context.environment().row_steps();
    let on_device =
        steps.map(|steps| settle(device::region(context, steps, region, &entries, &dictionaries)));
    let (mut reports, backend, declined) = match on_device.transpose()? {
        Some(Ok(reports)) => (reports, "gpu", None),
        other => (on_host(context, region, entries, &dictionaries)?, "cpu", other.and_then(Result::err)),
    };
    for (member, report) in region.members.iter().zip(&mut reports) {
        if let Some(rows) = &mut report.relation
            && dictionaries.suit_arrays(context.environment(), member, rows.len_estimate())
            && !matches!(rows.shape(), Shape::Vertices { .. })
            && select::dictionary(rows, 0)?.is_some()
            && let Ok(table) = settle(VertexTable::of(rows, &dictionaries.vertices))?
        {
            *rows = table.into_relation(&member.plan.schema);
        }
        let is_matrix = matches!(report.relation.as_ref().map(Relation::shape), Some(Shape::Graph(_)));
        let method = if is_matrix { Member::AS_MATRIX } else { "" };
        report.ran.get_or_insert_with(|| Ran { value: (), method, backend, declined: declined.clone() });
    }
    Ok(reports)
}

fn on_host<'a, 'c: 'a>(
    context: &mut dyn Context<'c>,
    region: &'a Region,
    entries: Vec<Entry<'a>>,
    dictionaries: &Dictionaries,
) -> Attempt<Vec<Report>> {
    let task = |(member, entry)| Task::new(context, region, member, entry, dictionaries);
    let tasks = region.members.iter().zip(entries).map(task).collect::<Result<Vec<_>>>()?;
    let mut reports = run::in_blocks(context, region, &tasks, &dictionaries.keys)?;
    for (report, task) in reports.iter_mut().zip(&tasks) {
        report.ran = task.searches().and_then(Searches::last_run);
    }
    Ok(reports)
}
