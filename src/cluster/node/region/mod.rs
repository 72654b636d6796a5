//! A region on a cluster. Its keys are shared out, and each worker runs the one-machine plan for its own.
//!
//! So the rows within it never travel. What does is the tables that it reads, and the partial results of its sinks.

mod inputs;
mod local_plan;

use std::sync::Arc;

pub(super) use self::inputs::Copies;
use self::inputs::Parts;
use self::local_plan::{LocalPlan, scan_name};
use super::{Destination, Node};
use crate::attempt::{Attempt, Exit, decline, require, speculate};
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Context, Environment, Event, Outcome, Peers, Profile, Relation, SharedOut};
use crate::optimize::Site;
use crate::plan::{Member, Op, Plan, Region};

impl Node<'_> {
    pub(super) fn share_out(&self, context: &mut dyn Context, region: &Region) -> Attempt<SharedOut> {
        let (physical, producer) = (context.physical(), &region.members[0].plan);
        require(self.place_of(producer, 0) != Destination::Everywhere, "every worker has its few rows")?;
        let LocalPlan { inputs, members, originals } = LocalPlan::of(region, physical);
        let rows = inputs.iter().map(|input| self.speculative_input(context, &input.table));
        let rows = rows.collect::<Attempt<_>>()?;
        let is_invariant = |table: &Plan| physical[table].scopes.len() < physical[producer].scopes.len();
        let are_invariant = Vec::from_iter(inputs.iter().map(|input| is_invariant(&input.table)));
        let parts = Parts { inputs: &inputs, rows, are_invariant, region };

        let outputs = || region.members.iter().zip(&members).filter(|(member, _)| member.is_output);
        let mut run = || {
            let invariant = (0..inputs.len()).filter(|&at| parts.are_invariant[at]).map(scan_name);
            let roots = Vec::from_iter(outputs().map(|(_, copy)| copy.clone()));
            let outcome = self.run_local(&roots, &self.bring(context, &parts)?, invariant.collect())?;
            members.iter().try_for_each(|copy| require_no_fallback(copy, &outcome.profile))?;
            Ok(outcome)
        };
        let Outcome { relations, profile, .. } = speculate(self.agree_on(within_memory(run())))?;

        let finished = outputs().zip(relations).map(|((member, _), part)| self.finish(region, member, part));
        let records =
            profile.into_records().into_iter().filter(|(_, record)| record.event != Event::Forwarded);
        let records = records.filter_map(|(copy, record)| Some((originals.get(&copy)?.clone(), record)));
        Ok(SharedOut { outputs: finished.collect::<Result<_>>()?, records: records.collect() })
    }

    /// This worker's part of a table. If it was hoisted out of a kernel it may fail for a vertex that no edge
    /// reaches, and then all workers decline.
    pub(super) fn speculative_input(&self, context: &mut dyn Context, table: &Plan) -> Attempt<Relation> {
        if !context.physical()[table].is_hoisted {
            return Ok(context.evaluate(table)?);
        }
        context.evaluate_all(&table.inputs)?;
        speculate(self.mesh.agree(context.evaluate(table)))
    }

    /// Runs nodes of a [`LocalPlan`], given the rows of its first inputs.
    fn run_local(&self, roots: &[Plan], inputs: &[Relation], invariant: Vec<Arc<str>>) -> Result<Outcome> {
        let tables = inputs.iter().enumerate().map(|(at, rows)| (scan_name(at), rows.clone()));
        let environment = Environment { invariant, ..self.local.with_tables(tables.collect()) };
        exec::execute_at(Site::Fragment, roots, &environment, None)
    }

    /// Merges the partial results of a sink, and leaves an output where the plan has it.
    fn finish(&self, region: &Region, member: &Member, part: Relation) -> Result<Relation> {
        let (rows, from) = match (&member.plan.op, member.key) {
            (Op::Reduce(reduction), None) => {
                let to = Destination::of_groups(reduction);
                let (kept, arrived) = self.shuffle(&part, to)?;
                (self.merge_partials(&member.plan, reduction, kept, arrived)?, to)
            }
            (_, Some(key)) if !region.is_by_source() => (part, Destination::OwnerOf(key)),
            _ => (part, Destination::Here),
        };
        self.relocate(&rows, from, self.place_of(&member.plan, 0))
    }
}

/// Declines for a kernel's own reason, if the empty stand-in for its fallback has run.
fn require_no_fallback(copy: &Plan, profile: &Profile) -> Attempt<()> {
    if !matches!(copy.op, Op::Kernel(..)) || profile.of(&copy.inputs[0]).next().is_none() {
        return Ok(());
    }
    let reasons =
        profile.of(copy).filter_map(|it| if let Event::Declined(why) = &it.event { Some(why) } else { None });
    reasons.last().map_or_else(|| decline("a kernel declined"), |reason| Err(reason.clone().into()))
}

/// The partitioned operators may do with less.
fn within_memory<T>(attempt: Attempt<T>) -> Attempt<T> {
    match attempt {
        Err(Exit::Failed(error)) if error.kind() == ErrorKind::Memory => {
            decline("a worker ran out of memory")
        }
        attempt => attempt,
    }
}
