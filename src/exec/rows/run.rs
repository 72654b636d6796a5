//! Cuts a region's keys into blocks, has each computed, and gathers the outputs.
//!
//! Each thread takes blocks of its own, and sizes the next by the rows that the last one had. A block that
//! outgrows its share of the memory is cut in two and run again.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::accumulator::Accumulator;
use super::block::Block;
use super::store::Store;
use crate::attempt::{Attempt, Decline, Exit, decline, speculate};
use crate::error::ErrorKind;
use crate::exec::reduce::{Layout, Reducer};
use crate::exec::source::Source;
use crate::exec::{Context, Environment, Relation, sort};
use crate::kernel::relational::TOO_MANY_ROWS;
use crate::kernel::{Array, Ran};
use crate::limits::Limits;
use crate::parallel::{self, lock};
use crate::plan::{Member, Op, Region};
use crate::storage::{Batch, Dictionary};

/// How fast blocks may grow, since the next keys may bring far more rows than the last.
const FASTEST_GROWTH: f64 = 4.0;
/// The memory of a block of several keys.
const BYTES_PER_BLOCK: u64 = 256 << 20;

/// What became of a member.
#[derive(Default)]
pub(in crate::exec) struct Report {
    /// If it is an output.
    pub relation: Option<Relation>,
    pub rows: usize,
    pub seconds: f64,
    /// How it ran, if it is a kernel or made a matrix.
    pub ran: Option<Ran<()>>,
}

/// The members of a region, made ready for one kind of hardware.
pub(super) trait Members: Sync {
    fn pace(&self) -> Pace;

    /// Adds a value to the block for each member, and their times to the reports. Only an output's is read.
    fn compute(
        &self,
        block: &mut Block,
        accumulator: &mut Accumulator,
        reports: &mut [Report],
    ) -> Attempt<()>;
}

/// The size of blocks.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub threads: usize,
    pub first_keys: usize,
    pub least_keys: usize,
    /// The rows that a block aims at.
    pub rows: usize,
}

/// A report on each member.
pub(super) fn in_blocks(
    context: &dyn Context,
    region: &Region,
    members: &dyn Members,
    keys: &Arc<Dictionary>,
) -> Attempt<Vec<Report>> {
    let layouts = Vec::from_iter(region.members.iter().map(|_| OnceLock::new()));
    let store = |member| Store::new(member, keys, context.limits().empty_lease());
    let run = Run {
        region,
        members,
        keys,
        environment: context.environment(),
        limits: context.limits(),
        pace: members.pace(),
        shows_progress: !context.physical()[&region.members[0].plan].varies,
        unclaimed: Mutex::new(0..keys.len() as u32),
        sinks: layouts.iter().map(|layout| (layout, OnceLock::new())).collect(),
        stores: region.members.iter().map(store).collect(),
    };
    speculate(run.finish())
}

/// What the threads of one run share.
struct Run<'a> {
    region: &'a Region,
    members: &'a dyn Members,
    keys: &'a Arc<Dictionary>,
    environment: &'a Environment,
    limits: &'a Limits,
    pace: Pace,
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
        let threads = self.pace.threads.min(self.keys.len());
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
        self.region.members.iter().map(|_| Report::default()).collect()
    }

    /// Runs blocks until none is left.
    fn work(&self) -> Attempt<Vec<Report>> {
        let (mut reports, mut accumulator) = (self.blank_reports(), Accumulator::new(self.limits));
        let (Pace { first_keys: mut size, least_keys: least, rows: wanted, .. }, mut pending) =
            (self.pace, Vec::new());
        while let Some(keys) = pending.pop().or_else(|| self.claim(size)) {
            self.limits.check()?;
            match self.run_block(keys.clone(), &mut accumulator, &mut reports) {
                Ok(block) => {
                    let growth = (wanted as f64 / block.load as f64).min(FASTEST_GROWTH);
                    size = least.max((keys.len() as f64 * growth) as usize);
                    self.hand_on(block, &mut reports)?;
                }
                Err(exit) if is_too_large(&exit) => match keys.start.midpoint(keys.end) {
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
        let size = size.min(unclaimed.len().div_ceil(2 * self.pace.threads - 1));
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
            memory.map_or(BYTES_PER_BLOCK, |all| BYTES_PER_BLOCK.min(all / (2 * self.pace.threads as u64)));
        let limits =
            if keys.len() > 1 { Limits::new(monitor.clone(), Some(share)) } else { self.limits.clone() };
        let (Member { plan, key, .. }, dictionary) = (&self.region.members[0], self.keys);
        let ids = Array::of_ids(dictionary, plan.schema[key.unwrap_or_default()].clone());
        let values = vec![vec![Batch::new(vec![ids.slice(keys.start as usize..keys.end as usize)?])]];
        let mut block = Block { dictionary, load: keys.len(), keys, values, limits };
        self.members.compute(&mut block, accumulator, reports)?;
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
                    match self.pace.threads {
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

fn is_too_large(exit: &Exit) -> bool {
    match exit {
        Exit::Failed(error) => error.kind() == ErrorKind::Memory,
        Exit::Declined(Decline(reason)) => reason == TOO_MANY_ROWS,
    }
}
