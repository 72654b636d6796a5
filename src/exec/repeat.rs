//! Runs a loop.
//!
//! A table that a loop only adds to is not rebuilt on every pass. Its new rows wait until there are
//! as many as it has, so a long loop that adds a few rows at a time stays linear.

use super::source::Source;
use super::{Executor, Relation, blame, reduce, specialized};
use crate::error::Result;
use crate::limits::{Lease, batch_bytes};
use crate::plan::{Fold, Op, Plan, Reduction, Scope};

pub(super) fn run(executor: &mut Executor, plan: &Plan, scope: Scope) -> Result<Vec<Relation>> {
    let (first, next) = plan.inputs.split_at(plan.inputs.len() / 2);
    let mut values = executor.evaluate_all(first)?;
    let backlog =
        |(index, next)| Backlog::of(executor, next, &Op::Variable { scope, index }).filter(|_| index > 0);
    let mut backlogs: Vec<Option<Backlog>> = next.iter().enumerate().map(backlog).collect();
    while executor.total(values.first().map_or(Ok(0), Relation::len)?)? > 0 {
        executor.limits().check()?;
        values = executor.in_pass(scope, values.clone(), |executor| {
            let variables = next.iter().zip(values).zip(&mut backlogs);
            let advance = |((next, value), backlog): ((&Plan, Relation), &mut Option<Backlog>)| match backlog
            {
                Some(backlog) => backlog.advance(executor, value).map_err(blame(&next.origin)),
                None => executor.evaluate(next),
            };
            variables.map(advance).collect::<Result<_>>()
        })?;
    }
    let finish = |(value, backlog): (Relation, Option<Backlog>)| match backlog {
        Some(mut backlog) => backlog.added_to(value, executor).map_err(blame(&backlog.next.origin)),
        None => Ok(value),
    };
    values.into_iter().zip(backlogs).map(finish).collect()
}

/// The rows that have yet to be added to a variable which nothing else in its loop reads.
struct Backlog<'a> {
    next: &'a Plan,
    reduction: Option<&'a Reduction>,
    /// The other branches of the union that the variable is in.
    additions: Vec<Plan>,
    waiting: Vec<Source>,
    rows: usize,
    lease: Lease,
}

impl<'a> Backlog<'a> {
    fn of(executor: &Executor, next: &'a Plan, variable: &Op) -> Option<Self> {
        let (reduction, union) = match &next.op {
            Op::Reduce(reduction) => (Some(reduction), &next.inputs[0]),
            _ => (None, next),
        };
        // Where an integer sum overflows depends on how it is grouped.
        let regroups = |(fold, first): (&Fold, usize)| {
            matches!(fold, Fold::Best { .. } | Fold::Union)
                || (*fold == Fold::Sum && next.schema[first].is_float())
        };
        let additions: Vec<Plan> =
            union.branches().iter().filter(|part| part.op != *variable).cloned().collect();
        let only_grows = union.op == Op::Union
            && additions.len() + 1 == union.inputs.len()
            && reduction.is_none_or(|reduction| reduction.placed_folds().all(regroups))
            && executor.is_private_chain(variable, &[union, next]);
        let lease = executor.limits().empty_lease();
        only_grows.then(|| Self { next, reduction, additions, waiting: Vec::new(), rows: 0, lease })
    }

    /// The variable's next value, less what is left waiting.
    fn advance(&mut self, executor: &mut Executor, value: Relation) -> Result<Relation> {
        if self.reduction.is_some() && specialized::merges_as_arrays(executor, &self.additions)? {
            return executor.evaluate(self.next);
        }
        let mut sources = Vec::new();
        self.additions.iter().try_for_each(|part| executor.add_sources(part, self.next, &mut sources))?;
        let added = self.combined(&sources, executor)?.batch()?;
        self.rows += added.rows.max(1);
        self.lease.grow(batch_bytes(&added))?;
        self.waiting.push(Source::Rows(added));
        if self.rows > value.len()? { self.added_to(value, executor) } else { Ok(value) }
    }

    fn added_to(&mut self, value: Relation, executor: &mut Executor) -> Result<Relation> {
        if self.waiting.is_empty() {
            return Ok(value);
        }
        let mut sources = std::mem::take(&mut self.waiting);
        sources.insert(0, Source::Rows(value.batch()?));
        let whole = self.combined(&sources, executor)?;
        (self.rows, self.lease) = (0, executor.limits().lease(batch_bytes(&whole.batch()?))?);
        Ok(whole)
    }

    fn combined(&self, sources: &[Source], executor: &mut Executor) -> Result<Relation> {
        let schema = &self.next.schema;
        match self.reduction {
            Some(reduction) => executor
                .timed(self.next, "reduce", |limits| reduce::reduce(reduction, schema, sources, limits)),
            None => Source::collect_all(sources, schema, executor.limits()).map(Relation::from),
        }
    }
}
