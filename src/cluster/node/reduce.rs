//! Aggregates: each worker makes a partial aggregate, which is shuffled by key and merged.

use super::join::Repeats;
use super::{Destination, Fragment, Node};
use crate::attempt::{settle, speculate};
use crate::error::Result;
use crate::exec::{Context, Relation};
use crate::plan::{Fold, Op, Plan, Reduction, Select};
use crate::storage::Batch;

/// The exchange that brings the rows of each group together.
pub(super) fn destination_of(reduction: &Reduction) -> Destination {
    if reduction.keys == 0 { Destination::First } else { Destination::OwnerOf(0) }
}

impl Node<'_> {
    pub(super) fn reduce(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        reduction: &Reduction,
    ) -> Result<Relation> {
        let (part, is_combined) = self.combine_input(context, plan, plan, reduction)?;
        let (kept, arrived) = self.shuffle(&part, destination_of(reduction))?;
        if is_combined && arrived.rows == 0 {
            return Ok(kept);
        }
        self.merge_partials(plan, reduction, kept, arrived)
    }

    /// This worker's rows of the input of the reduction `plan`, which runs for `user`, as
    /// [`combine_rows`](Self::combine_rows) leaves them.
    pub(super) fn combine_input(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        user: &Plan,
        reduction: &Reduction,
    ) -> Result<(Relation, bool)> {
        let mut fragment = Fragment::default();
        let rows = self.inline(context, &plan.inputs[0], user, (plan, reduction), &mut fragment)?;
        self.combine_rows(plan, reduction, &fragment, rows)
    }

    /// The partial aggregate of `rows`, and `true`. Overflow is judged on the total, so if a partial sum
    /// overflows, this gives the rows as they are, and `false`.
    fn combine_rows(
        &self,
        plan: &Plan,
        reduction: &Reduction,
        fragment: &Fragment,
        rows: Plan,
    ) -> Result<(Relation, bool)> {
        let may_overflow = |(fold, column): (&Fold, usize)| fold.may_overflow(&plan.schema[column]);
        let combined = self.run(fragment, &plan.with_inputs(vec![rows.clone()]));
        if !reduction.placed_folds().any(may_overflow) {
            return Ok((combined?, true));
        }
        Ok(match settle(speculate(combined))? {
            Ok(combined) => (combined, true),
            Err(_) => (self.run(fragment, &rows)?, false),
        })
    }

    /// The reduction of the rows of both.
    pub(super) fn merge_partials(
        &self,
        plan: &Plan,
        reduction: &Reduction,
        some: Relation,
        more: Batch,
    ) -> Result<Relation> {
        let mut fragment = Fragment::default();
        let rows = Plan::union(plan.schema.clone(), vec![fragment.scan(some), fragment.scan(more.into())]);
        self.run(&fragment, &rows.reduce(reduction.clone()).with_origin(plan.origin.clone()))
    }

    /// Puts into the fragment the joins that only `user` reads, so that their rows are never held.
    fn inline(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        user: &Plan,
        reducer @ (reduced, reduction): (&Plan, &Reduction),
        fragment: &mut Fragment,
    ) -> Result<Plan> {
        let is_private = context.can_pipeline(plan, user)
            && !self.on_client.contains_key(plan)
            && self.held_matrix(plan)?.is_none();
        match &plan.op {
            Op::Union if is_private => {
                let parts =
                    plan.inputs.iter().map(|part| self.inline(context, part, user, reducer, fragment));
                Ok(plan.with_inputs(parts.collect::<Result<_>>()?))
            }
            Op::Select(select) if is_private => {
                // Of a join that comes in blocks, all but the last are combined as they come.
                let mut latest = Blocks::default();
                let repeats = if reduction.is_idempotent() { Repeats::Ignored } else { Repeats::Counted };
                self.join(select, &self.parts(context, plan)?, repeats, &mut |select, inputs| {
                    if latest.join.is_some() {
                        let mut fragment = Fragment::default();
                        let rows = std::mem::take(&mut latest).rows(plan, &mut fragment);
                        latest.earlier = Some(self.combine_rows(reduced, reduction, &fragment, rows)?.0);
                    }
                    latest.join = Some((select.clone(), inputs));
                    Ok(())
                })?;
                Ok(latest.rows(plan, fragment))
            }
            _ => Ok(fragment.scan(context.evaluate(plan)?)),
        }
    }
}

/// A join that has yet to run on its latest inputs, and what the earlier ones came to.
#[derive(Default)]
struct Blocks {
    earlier: Option<Relation>,
    join: Option<(Select, Vec<Relation>)>,
}

impl Blocks {
    fn rows(self, like: &Plan, fragment: &mut Fragment) -> Plan {
        let Some((select, inputs)) = self.join else { return fragment.scan(Relation::empty(&like.schema)) };
        let join = fragment.join(like, &select, inputs);
        let Some(earlier) = self.earlier else { return join };
        Plan::union(like.schema.clone(), vec![fragment.scan(earlier), join])
    }
}
