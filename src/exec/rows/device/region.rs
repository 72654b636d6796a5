//! A region on the device. A block has millions of rows, and only the outputs leave it.

use std::sync::Mutex;
use std::time::Instant;

use super::join::{Device, Join};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::exec::rows::accumulator::Accumulator;
use crate::exec::rows::block::Block;
use crate::exec::rows::leaves::Dictionaries;
use crate::exec::rows::order::{self, Operand};
use crate::exec::rows::run::{self, Members, Pace, Report};
use crate::exec::rows::task::{Entry, bound_on, operands};
use crate::exec::{Context, Environment, Relation, Shape};
use crate::kernel::relational::{RowSteps, Rows};
use crate::parallel::{lock, unlocked};
use crate::plan::{Expr, Measure, Member, Op, PhysicalPlan, Region, Window};
use crate::storage::{Batch, Value};

/// Enough to fill any device many times over, so that its round trips hardly count.
const ROWS_PER_BLOCK: usize = 1 << 22;
/// What the first block expects. One that outgrows its memory finds that out by counting.
const ROWS_PER_KEY: usize = 16;

struct OnDevice<'a> {
    device: Device<'a>,
    tasks: Vec<Task<'a>>,
}

struct Task<'a> {
    member: &'a Member,
    /// Its rows, or those that it works on, are the matches of these joins and then those of `inputs`.
    joins: Vec<Join>,
    inputs: Vec<Operand>,
    /// For a window or the first rows in an order, the ranking that a block needs.
    window: Option<Window>,
    /// An output with a row for each key stays on the device.
    kept: Mutex<Vec<Rows>>,
}

/// Declines a region that no data would let the device run.
pub(super) fn admit(
    environment: &Environment,
    steps: &dyn RowSteps,
    physical: &PhysicalPlan,
    region: &Region,
) -> Attempt<()> {
    region.members.iter().try_for_each(|member| super::admit(environment, steps, &member.plan))?;
    let producer = &region.members[0].plan;
    let mut bodies = producer.inputs[0].branches().iter().filter(|body| physical.is_own_body(body, producer));
    bodies.try_for_each(|body| super::admit(environment, steps, body))
}

pub(in crate::exec::rows) fn region(
    context: &mut dyn Context,
    steps: &dyn RowSteps,
    region: &Region,
    entries: &[Entry],
    dictionaries: &Dictionaries,
) -> Attempt<Vec<Report>> {
    let environment = context.environment();
    admit(environment, steps, context.physical(), region)?;
    let device = Device { steps, ids: &dictionaries.vertices, limits: context.limits() };
    let task = |(member, entry)| Task::new(context, device, region, member, entry);
    let tasks = region.members.iter().zip(entries).map(task).collect::<Attempt<_>>()?;
    let mut members = OnDevice { device, tasks };
    let mut reports = run::in_blocks(context, region, &members, &dictionaries.keys)?;
    for (Task { member, kept, .. }, report) in members.tasks.iter_mut().zip(&mut reports) {
        if let parts @ [_, ..] = &unlocked(kept)[..] {
            let rows = steps.concat(parts)?;
            report.relation =
                Some(if rows.is_coded(0) && dictionaries.suit_arrays(environment, member, rows.len()) {
                    Relation::vertices(steps.arrays(&rows)?, member.plan.schema.clone())
                } else {
                    rows.read_back()?.into()
                });
        }
    }
    Ok(reports)
}

impl<'a> Task<'a> {
    fn new(
        context: &mut dyn Context,
        device: Device,
        region: &Region,
        member: &'a Member,
        entry: &Entry,
    ) -> Attempt<Self> {
        let (plan, mut joins) = (&member.plan, Vec::new());
        for (mut select, operands) in entry.leaves.iter().map(|leaf| leaf.on_block()) {
            let term = |(count, ty)| Expr::Constant(Value::Long(count as i64)).cast(ty, None);
            select.output.extend(entry.count.zip(plan.schema.last()).map(term));
            joins.push(Join::new(device, &select, &operands, 0)?);
        }
        let mut inputs = Vec::new();
        if let Some(select) = plan.as_select() {
            let operands = operands(context, region, plan)?;
            let driver = order::driver(select, &operands);
            joins.push(Join::new(device, &context.environment().bind_select(select)?, &operands, driver)?);
        } else if member.key.is_none() {
            inputs = operands(context, region, plan)?;
        } else {
            inputs.extend(
                plan.inputs.iter().filter_map(|input| Block::value_of(region, input)).map(Operand::Block),
            );
        }
        let window = match &plan.op {
            Op::Window(window @ Window { measure: Measure::Position { limit }, .. }) => {
                let bound = bound_on(plan, region, context)?.map(|(bound, _)| bound);
                let limit = bound.into_iter().chain(*limit).min();
                Some(Window { measure: Measure::Position { limit }, ..window.clone() })
            }
            Op::Top { order, limit } => {
                // The other columns break ties, as they do on the host.
                let order = order.iter().copied().chain((0..plan.schema.len()).map(|column| (column, false)));
                Some(Window {
                    segment: 0,
                    order: order.collect(),
                    measure: Measure::Position { limit: Some(*limit) },
                })
            }
            _ => None,
        };
        Ok(Self { member, joins, inputs, window, kept: Mutex::default() })
    }

    /// The member's rows for a block. A sink gives those that the host is to fold.
    fn run(&self, device: Device, block: &mut Block, values: &[Relation]) -> Attempt<Rows> {
        let joined = self.joins.iter().map(|join| join.run(device, values, &block.limits));
        let mut parts = joined.collect::<Attempt<Vec<_>>>()?;
        for input in &self.inputs {
            match input {
                Operand::Block(value) => parts.push(device.rows(&values[*value])?),
                // Rows with no key all go to the first block.
                Operand::Fixed(rows) if block.keys.start == 0 => parts.push(device.rows(rows)?),
                Operand::Fixed(_) => {}
            }
        }
        let (rows, Member { plan, key, .. }) = (device.steps.concat(&parts)?, self.member);
        block.held(rows.len());
        match (&plan.op, &self.window) {
            (_, Some(window)) => device.steps.number(&rows, window),
            // The total of each block would be rounded.
            (Op::Reduce(reduction), _)
                if key.is_none()
                    && reduction.placed_folds().any(|(fold, at)| fold.rounds(&plan.schema[at])) =>
            {
                Ok(rows)
            }
            (Op::Reduce(reduction), _) => device.steps.reduce(&rows, reduction),
            _ => Ok(rows),
        }
    }

    fn goes_to_the_host(&self) -> bool {
        self.member.is_sink() || (self.member.is_output && !self.member.has_a_row_for_each_key())
    }

    fn read_back(&self, rows: &Rows, block: &Block) -> Result<Batch> {
        let rows = rows.read_back()?.project(0..self.member.plan.schema.len());
        Ok(if self.member.is_matrix { block.clustered(rows, 0).0 } else { rows })
    }
}

impl Members for OnDevice<'_> {
    fn pace(&self) -> Pace {
        Pace { threads: 1, first_keys: ROWS_PER_BLOCK / ROWS_PER_KEY, least_keys: 1, rows: ROWS_PER_BLOCK }
    }

    fn compute(&self, block: &mut Block, _: &mut Accumulator, reports: &mut [Report]) -> Attempt<()> {
        let (mut values, mut results) = (vec![Relation::from(block.rows(Block::KEYS)?)], Vec::new());
        for (task, report) in self.tasks.iter().zip(&mut *reports) {
            let started = Instant::now();
            let rows = task.run(self.device, block, &values)?;
            let on_host = task.goes_to_the_host().then(|| task.read_back(&rows, block)).transpose()?;
            block.values.push(Vec::from_iter(on_host));
            values.push(Relation::new(Shape::Resident(rows.clone()), task.member.plan.schema.clone()));
            results.push(rows);
            report.seconds += started.elapsed().as_secs_f64();
        }
        // Only now is it sure that the block will not be run again.
        for ((task, rows), report) in self.tasks.iter().zip(results).zip(reports) {
            if !task.goes_to_the_host() {
                report.rows += rows.len();
                lock(&task.kept).extend(task.member.is_output.then_some(rows));
            }
        }
        Ok(())
    }
}
