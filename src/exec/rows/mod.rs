//! Runs a [`Region`] for a block of keys at a time, so that the rows within it stay in cache and are never stored.
//!
//! Each thread takes blocks of its own, and sizes the next by the rows that the last one had. A block that
//! outgrows its share of the memory is cut in two and run again.

mod accumulator;
mod best;
mod block;
mod join;
mod leaves;
mod order;
mod product;
mod split;
mod store;
mod task;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use self::accumulator::Accumulator;
use self::block::Block;
use self::leaves::Dictionaries;
use self::store::Store;
use self::task::{Entry, Task};
use super::kernels::Searches;
use super::reduce::{Layout, Reducer};
use super::source::Source;
use super::vertex::{VertexTable, are_few};
use super::{Context, Environment, Relation, Shape, lanes, select, sort};
use crate::attempt::{Attempt, Exit, decline, require, settle, speculate};
use crate::error::{ErrorKind, Result};
use crate::kernel::{Array, Ran};
use crate::limits::Limits;
use crate::parallel::{self, lock};
use crate::plan::{Member, Op, Operator, Region};
use crate::storage::Batch;

/// The rows that a block aims at: a few columns of them fit the second-level cache.
const ROWS_PER_BLOCK: usize = 1 << 13;
/// The same for searches, which share out the work of a block themselves.
const ROWS_PER_BLOCK_OF_SEARCHES: usize = 1 << 20;
/// How fast blocks may grow, since the next keys may bring far more rows than the last.
const FASTEST_GROWTH: f64 = 4.0;
/// The memory of a block of several keys.
const BYTES_PER_BLOCK: u64 = 256 << 20;

/// What became of a member.
#[derive(Default)]
pub(super) struct Report {
    /// If it is an output.
    pub relation: Option<Relation>,
    pub rows: usize,
    pub seconds: f64,
    /// How it ran, if it is a kernel or made a matrix.
    pub ran: Option<Ran<()>>,
}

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
    let task = |(member, entry)| Task::new(context, region, member, entry, &dictionaries);
    let tasks = region.members.iter().zip(entries).map(task).collect::<Result<Vec<_>>>()?;
    let layouts = Vec::from_iter(tasks.iter().map(|_| OnceLock::new()));
    let store = |member| Store::new(member, &dictionaries.keys, context.limits().empty_lease());
    let run = Run {
        region,
        tasks: &tasks,
        dictionaries: &dictionaries,
        environment: context.environment(),
        limits: context.limits(),
        threads: if tasks[0].searches().is_some() { 1 } else { rayon::current_num_threads() },
        shows_progress: !context.physical()[producer].varies,
        unclaimed: Mutex::new(0..dictionaries.keys.len() as u32),
        sinks: layouts.iter().map(|layout| (layout, OnceLock::new())).collect(),
        stores: region.members.iter().map(store).collect(),
    };
    let mut reports = speculate(run.finish())?;
    // The readers of a table with a row for each vertex expect arrays.
    for (member, report) in region.members.iter().zip(&mut reports) {
        if let Some(rows) = &mut report.relation
            && matches!(&member.plan.op, Op::Reduce(reduction) if reduction.keys == 1 && member.key.is_some())
            && !are_few(rows.len_estimate(), &dictionaries.vertices)
            && context
                .environment()
                .graph
                .as_ref()
                .is_some_and(|graph| Arc::ptr_eq(&graph.ids, &dictionaries.keys))
            && Arc::ptr_eq(&dictionaries.keys, &dictionaries.vertices)
            && select::dictionary(rows, 0)?.is_some()
            && let Ok(table) = settle(VertexTable::of(rows, &dictionaries.vertices))?
        {
            *rows = table.into_relation(&member.plan.schema);
        }
    }
    for (report, task) in reports.iter_mut().zip(&tasks) {
        let is_matrix = matches!(report.relation.as_ref().map(Relation::shape), Some(Shape::Graph(_)));
        let as_matrix = is_matrix.then(|| Ran { method: Member::AS_MATRIX, ..Ran::on_cpu(()) });
        report.ran = task.searches().and_then(Searches::last_run).or(as_matrix);
    }
    Ok(reports)
}

/// What the threads of one run share.
struct Run<'a> {
    region: &'a Region,
    tasks: &'a [Task<'a>],
    dictionaries: &'a Dictionaries,
    environment: &'a Environment,
    limits: &'a Limits,
    threads: usize,
    /// In a loop, the passes are shown instead.
    shows_progress: bool,
    unclaimed: Mutex<Range<u32>>,
    /// For each member that folds all blocks. Its first rows tell how its columns are coded.
    sinks: Vec<(&'a OnceLock<Layout>, OnceLock<Reducer<'a>>)>,
    /// For the other outputs.
    stores: Vec<Store<'a>>,
}

impl Run<'_> {
    fn finish(self) -> Attempt<Vec<Report>> {
        let stop = |_: &Exit| *lock(&self.unclaimed) = 0..0;
        let threads = self.threads.min(self.dictionaries.keys.len());
        let mut reports = self.blank_reports();
        let shares = match threads {
            1 => vec![self.work()],
            _ => parallel::map(0..threads, |_| self.work().inspect_err(stop)),
        };
        for own in shares {
            for (report, own) in reports.iter_mut().zip(own?) {
                report.rows += own.rows;
                report.seconds += own.seconds / threads as f64;
            }
        }
        let outputs = self.sinks.into_iter().zip(self.stores);
        for ((member, report), ((_, sink), store)) in
            self.region.members.iter().zip(&mut reports).zip(outputs)
        {
            let rows: Relation = match (sink.into_inner(), &member.plan.op) {
                (Some(reducer), _) => reducer.finish()?.into(),
                (_, Op::Top { order, limit }) => {
                    sort::top(&store.finish()?.batch()?, order, *limit, self.limits)?.into()
                }
                _ if member.is_output => store.finish()?,
                _ => continue,
            };
            (report.rows, report.relation) = (rows.len_estimate(), Some(rows));
        }
        Ok(reports)
    }

    fn blank_reports(&self) -> Vec<Report> {
        self.tasks.iter().map(|_| Report::default()).collect()
    }

    /// Runs blocks until none is left.
    fn work(&self) -> Attempt<Vec<Report>> {
        let (mut reports, mut accumulator) = (self.blank_reports(), Accumulator::new(self.limits));
        let (mut size, wanted) = match self.tasks[0].searches() {
            Some(searches) => (searches.at_once(), ROWS_PER_BLOCK_OF_SEARCHES),
            None => (1, ROWS_PER_BLOCK),
        };
        let (least, mut pending) = (size, Vec::new());
        while let Some(keys) = pending.pop().or_else(|| self.claim(size)) {
            self.limits.check()?;
            match self.run_block(keys.clone(), &mut accumulator, &mut reports) {
                Ok(block) => {
                    let growth = (wanted as f64 / block.load as f64).min(FASTEST_GROWTH);
                    size = least.max((keys.len() as f64 * growth) as usize);
                    self.hand_on(block, &mut reports)?;
                }
                Err(Exit::Failed(error)) if error.kind() == ErrorKind::Memory => match keys
                    .start
                    .midpoint(keys.end)
                {
                    middle if middle > keys.start => pending.extend([middle..keys.end, keys.start..middle]),
                    _ => return decline("the rows of one key do not fit in memory"),
                },
                Err(exit) => return Err(exit),
            }
        }
        Ok(reports)
    }

    fn claim(&self, size: usize) -> Option<Range<u32>> {
        let mut unclaimed = lock(&self.unclaimed);
        // Blocks shrink towards the end, so that the threads finish together.
        let size = size.min(unclaimed.len().div_ceil(2 * self.threads - 1));
        let keys = unclaimed.start..unclaimed.start + size as u32;
        unclaimed.start = keys.end;
        if self.shows_progress {
            self.environment.monitor.progress("computing", keys.start.into(), unclaimed.end.into());
        }
        (size > 0).then_some(keys)
    }

    fn run_block(
        &self,
        keys: Range<u32>,
        accumulator: &mut Accumulator,
        reports: &mut [Report],
    ) -> Attempt<Block<'_>> {
        let Environment { monitor, memory, .. } = self.environment;
        let share =
            memory.map_or(BYTES_PER_BLOCK, |all| BYTES_PER_BLOCK.min(all / (2 * self.threads as u64)));
        let limits =
            if keys.len() > 1 { Limits::new(monitor.clone(), Some(share)) } else { self.limits.clone() };
        let (Member { plan, key, .. }, dictionary) = (&self.region.members[0], &self.dictionaries.keys);
        let ids = Array::of_ids(dictionary, plan.schema[key.unwrap_or_default()].clone());
        let values = vec![vec![Batch::new(vec![ids.slice(keys.start as usize..keys.end as usize)?])]];
        let mut block = Block { dictionary, load: keys.len(), keys, values, limits };
        for (task, report) in self.tasks.iter().zip(reports) {
            let started = Instant::now();
            let parts = task.run(&mut block, accumulator)?;
            block.values.push(parts);
            report.seconds += started.elapsed().as_secs_f64();
        }
        Ok(block)
    }

    /// Folds or stores the outputs of a finished block.
    fn hand_on(&self, block: Block, reports: &mut [Report]) -> Attempt<()> {
        for (place, parts) in block.values.into_iter().skip(Block::KEYS + 1).enumerate() {
            let (member, (layout, reducer), started) =
                (&self.region.members[place], &self.sinks[place], Instant::now());
            for part in parts.into_iter().filter(|part| part.rows > 0) {
                reports[place].rows += part.rows;
                if let (Op::Reduce(reduction), true) = (&member.plan.op, member.is_sink()) {
                    let layout = match layout.get() {
                        Some(layout) => layout,
                        None => Layout::like(reduction, &part, self.limits)
                            .map(|new| layout.get_or_init(|| new))?,
                    };
                    let reducer = reducer.get_or_init(|| Reducer::new(layout));
                    match self.threads {
                        1 => Source::Rows(part).stream(false, self.limits, &|rows| reducer.add(&rows))?,
                        _ => reducer.add(&part)?,
                    }
                } else if member.is_output {
                    self.stores[place].add(block.keys.start, part)?;
                }
            }
            reports[place].seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }
}
