//! Runs a [`Region`] of searches for one origin at a time, with each member's rows as vertex arrays.
//!
//! Arrays stay on a GPU, where the blocks of rows that the CPU prefers would each be read back. So only the
//! region's outputs leave the device, and a sum over all origins does not.

mod part;
mod steps;

use std::time::Instant;

use self::part::Part;
use self::steps::{Input, NOT_ON_ARRAYS, Steps};
use super::kernels::{ByOrigin, Searches};
use super::rows::Report;
use super::{Context, Relation};
use crate::attempt::{Attempt, OrDecline, decline, require, speculate};
use crate::error::Result;
use crate::kernel::Ran;
use crate::limits::batch_bytes;
use crate::plan::{Kernel, Member, Op, Plan, Region};
use crate::storage::{Batch, Column};

/// An origin costs passes over all vertices, so on average it has to reach one in this many,
const VERTICES_PER_ROW: usize = 64;
/// though this many origins may reach none.
const ORIGINS_ON_CREDIT: usize = 64;

/// A member, with what it reads.
struct Node<'a> {
    member: &'a Member,
    inputs: Vec<Source>,
    searches: Option<Searches<'a>>,
}

enum Source {
    /// At this place in the region.
    Member(usize),
    Keyed(ByOrigin),
    Whole(Relation),
}

/// What a member has given so far.
#[derive(Default)]
struct Output {
    report: Report,
    stored: Vec<Batch>,
    /// Of a sink: totals, each with its number of origins. Equal ones are merged, so float sums stay accurate.
    totals: Vec<(usize, Part)>,
}

/// A report on each member. Declines unless the first search runs on a GPU.
pub(super) fn run(context: &mut dyn Context, region: &Region) -> Attempt<Vec<Report>> {
    let (environment, limits, first) = (context.environment(), context.limits(), &region.members[0]);
    let searches = matches!(first.plan.op, Op::Kernel(Kernel::PropagateEach(..) | Kernel::Topological(_), _));
    require(searches && environment.kernels()?.has_open_device(), "it is no search on a GPU")?;
    let nodes = region.members.iter().map(|member| Node::of(context, region, member));
    let nodes = nodes.collect::<Attempt<Vec<_>>>()?;
    let ids = nodes[0].searches.as_ref().or_decline(NOT_ON_ARRAYS)?.ids();
    let origins = origins(&nodes, context)?;
    require(origins.len() > 0, "it has no keys")?;

    let (price, lease) = (ids.len() / VERTICES_PER_ROW, limits.empty_lease());
    let (mut credit, mut outputs) =
        (ORIGINS_ON_CREDIT * price, Vec::from_iter(nodes.iter().map(|_| Output::default())));
    let steps = |at: usize| Steps { ids, origin: origins.slice(at..at + 1), environment, limits };
    for at in 0..origins.len() {
        if !context.physical()[&first.plan].varies {
            environment.monitor.progress("computing", at as u64, origins.len() as u64);
        }
        let (steps, mut values) = (steps(at), Vec::new());
        for (node, output) in nodes.iter().zip(&mut outputs) {
            let started = Instant::now();
            let (parts, ran) = node.run(&steps, region, &values, at == 0)?;
            if values.is_empty() {
                let is_on_gpu = ran.as_ref().is_some_and(|ran| ran.backend == "gpu");
                require(at > 0 || is_on_gpu, "its searches run on the CPU")?;
                let reached = parts.iter().map(|part| part.rows.len()).sum::<Result<usize>>()?;
                credit = (credit + reached)
                    .checked_sub(price)
                    .or_decline("the searches reach too little of the graph")?;
            }
            output.note(ran);
            output.report.rows += parts.iter().map(|part| part.rows.len_estimate()).sum::<usize>();
            for part in &parts {
                if node.member.is_sink() {
                    output.add_to_totals(&steps, node.member, part.clone(), false)?;
                } else if node.member.is_output {
                    let rows = whole(part, node.member, &steps.origin)?.batch()?;
                    // Joining the parts will copy them.
                    lease.grow(2 * batch_bytes(&rows))?;
                    output.stored.push(rows);
                }
            }
            output.report.seconds += started.elapsed().as_secs_f64();
            values.push(parts);
        }
    }
    region.members.iter().zip(outputs).map(|(member, output)| output.finish(&steps(0), member)).collect()
}

/// The distinct origins of all that enters the region.
fn origins(nodes: &[Node], context: &dyn Context) -> Result<Column> {
    let keyed = nodes.iter().flat_map(|node| &node.inputs).filter_map(|input| match input {
        Source::Keyed(table) => Some(Batch::new(vec![table.origins().decoded()])),
        _ => None,
    });
    let Member { plan, key, .. } = nodes[0].member;
    let all = Batch::concat(&[plan.schema[key.unwrap_or_default()].clone()], &Vec::from_iter(keyed))?;
    Ok(ByOrigin::new(&all.into(), 0, context.limits())?.origins())
}

/// With all the member's columns.
fn whole(part: &Part, member: &Member, origin: &Column) -> Result<Relation> {
    part.project(member, &Vec::from_iter(0..member.plan.schema.len()), origin)
}

impl<'a> Node<'a> {
    fn of<'c: 'a>(context: &mut dyn Context<'c>, region: &'a Region, member: &'a Member) -> Attempt<Self> {
        let plan = &member.plan;
        let all = |key| Vec::from_iter(plan.inputs.iter().map(|input| (input, key)));
        let (inputs, searches): (Vec<(&Plan, Option<usize>)>, _) = match &plan.op {
            Op::Kernel(kernel, _) => {
                let keyed = |(role, column)| Some((plan.operands_as(role).next()?, Some(column)));
                let inputs = kernel.origins().into_iter().map(keyed).collect::<Option<_>>();
                (inputs.or_decline("it lacks a table")?, Some(Searches::bind(context, plan, kernel)?))
            }
            Op::Union => (all(member.key), None),
            Op::Select(_) | Op::Reduce(_) => (all(None), None),
            _ => return decline(NOT_ON_ARRAYS),
        };
        let source = |(input, key): (&Plan, Option<usize>)| {
            if let Some(place) = region.place_of(input) {
                return Ok(Source::Member(place));
            }
            let table = speculate(context.evaluate(input))?;
            let keyed = key.map(|key| ByOrigin::new(&table, key, context.limits())).transpose()?;
            Ok(keyed.map_or(Source::Whole(table), Source::Keyed))
        };
        Ok(Self { member, inputs: inputs.into_iter().map(source).collect::<Attempt<_>>()?, searches })
    }

    /// The member's rows for one origin, from the `values` of those before it, and how it ran if it did any work.
    fn run(
        &self,
        steps: &Steps,
        region: &Region,
        values: &[Vec<Part>],
        is_first: bool,
    ) -> Attempt<(Vec<Part>, Option<Ran<()>>)> {
        let Member { plan, key, .. } = self.member;
        let ran = match (&plan.op, &self.searches) {
            (Op::Kernel(kernel, _), Some(searches)) => {
                let mut keyed = Vec::new();
                for (input, (_, origin)) in self.inputs.iter().zip(kernel.origins()) {
                    // Only the seeds, which come first, lose the column of their origin.
                    let dropped = keyed.is_empty().then_some(origin);
                    keyed.push(operand(input, dropped, steps, region, values)?);
                }
                Some(searches.run_one(keyed, steps.limits)?.map(|rows| Part::in_order(rows, *key)))
            }
            (Op::Select(select), _) => {
                let mut inputs = Vec::new();
                for (at, input) in self.inputs.iter().enumerate() {
                    inputs.push(match input {
                        Source::Member(place) => match &values[*place][..] {
                            [] if at < select.atoms.len() => return Ok((Vec::new(), None)),
                            [part] => Input::Member(part),
                            _ => return decline(NOT_ON_ARRAYS),
                        },
                        Source::Whole(table) => Input::Fixed(table),
                        Source::Keyed(_) => return decline(NOT_ON_ARRAYS),
                    });
                }
                Some(steps.select(self.member, select, &inputs)?)
            }
            (op, _) => {
                let mut parts = Vec::new();
                for input in &self.inputs {
                    match input {
                        Source::Member(place) => parts.extend_from_slice(&values[*place]),
                        Source::Keyed(table) => {
                            parts.push(Part::without_key(table.rows_of(&steps.origin)?, table.column))
                        }
                        Source::Whole(table) => {
                            parts.extend(is_first.then(|| Part::in_order(table.clone(), None)))
                        }
                    }
                }
                parts.retain(has_rows);
                let Op::Reduce(reduction) = op else { return Ok((parts, None)) };
                steps.reduce(self.member, reduction, &parts)?
            }
        };
        let parts = Vec::from_iter(ran.iter().map(|ran| ran.value.clone()).filter(has_rows));
        let method = |ran: &Ran<Part>| if self.searches.is_some() { ran.method } else { "" };
        Ok((parts, ran.map(|ran| Ran { method: method(&ran), ..ran.giving(()) })))
    }
}

fn has_rows(part: &Part) -> bool {
    part.rows.len_estimate() > 0
}

/// One origin's rows of a kernel's table, without the column `dropped`.
fn operand(
    input: &Source,
    dropped: Option<usize>,
    steps: &Steps,
    region: &Region,
    values: &[Vec<Part>],
) -> Attempt<Relation> {
    let kept = |width: usize| Vec::from_iter((0..width).filter(|&column| Some(column) != dropped));
    match input {
        Source::Keyed(table) => {
            Ok(table.rows_of(&steps.origin)?.project(kept(table.rows.columns.len())).into())
        }
        Source::Member(place) => {
            let member = &region.members[*place];
            let columns = kept(member.plan.schema.len());
            match &values[*place][..] {
                [] => Ok(Batch::empty(&member.plan.schema).project(columns).into()),
                [part] => Ok(part.project(member, &columns, &steps.origin)?),
                _ => decline(NOT_ON_ARRAYS),
            }
        }
        Source::Whole(_) => decline(NOT_ON_ARRAYS),
    }
}

impl Output {
    /// A call that the GPU declined is the one to tell of.
    fn note(&mut self, ran: Option<Ran<()>>) {
        let rank =
            |ran: &Option<Ran<()>>| ran.as_ref().map(|ran| (ran.declined.is_some(), ran.backend == "gpu"));
        if rank(&ran) > rank(&self.report.ran) {
            self.report.ran = ran;
        }
    }

    /// With `is_last`, one total is left.
    fn add_to_totals(&mut self, steps: &Steps, member: &Member, part: Part, is_last: bool) -> Attempt<()> {
        let Op::Reduce(reduction) = &member.plan.op else { return decline(NOT_ON_ARRAYS) };
        let mut total = (1, part);
        while let Some((origins, earlier)) = self.totals.pop_if(|(origins, _)| is_last || *origins == total.0)
        {
            let ran = steps.reduce(member, reduction, &[earlier, total.1])?.or_decline(NOT_ON_ARRAYS)?;
            total = (origins + total.0, ran.value.clone());
            self.note(Some(Ran { method: "", ..ran.giving(()) }));
        }
        self.totals.push(total);
        Ok(())
    }

    fn finish(mut self, steps: &Steps, member: &Member) -> Attempt<Report> {
        if let Some((_, last)) = self.totals.pop() {
            self.add_to_totals(steps, member, last, true)?;
        }
        let rows = match self.totals.pop() {
            Some((_, total)) => total.rows,
            None if member.is_output => Batch::concat(&member.plan.schema, &self.stored)?.into(),
            None => return Ok(self.report),
        };
        Ok(Report { rows: rows.len_estimate(), relation: Some(rows), ..self.report })
    }
}
