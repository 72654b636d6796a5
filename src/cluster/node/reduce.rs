//! Aggregates: each worker makes a partial aggregate, which is shuffled by key and merged.
//!
//! Groups that are whole need no exchange, and a few groups are merged by every worker.

use super::join::Repeats;
use super::{Destination, Fragment, Node};
use crate::attempt::{settle, speculate};
use crate::error::Result;
use crate::exec::{Context, Peers, Relation};
use crate::plan::{Fold, Op, Plan, Reduction};
use crate::storage::Batch;

impl Node<'_> {
    pub(super) fn reduce(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        reduction: &Reduction,
    ) -> Result<Relation> {
        let place = self.place_of(plan, 0);
        if self.partitionings.has_whole_groups(plan, reduction.keys) {
            let rows = self.inline(context, (&plan.inputs[0], place), plan, (plan, reduction))?;
            return self.run(Fragment::new(plan.op.clone(), plan, [rows]));
        }
        let (part, is_combined) = self.combine_input(context, plan, plan, reduction)?;
        if place == Destination::Everywhere {
            // All workers merge the same rows in the same order, and so round alike.
            return self.run_node(plan, vec![self.send(&part.batch()?.into(), place)?]);
        }
        let (kept, arrived) = self.shuffle(&part, Destination::of_groups(reduction))?;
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
        let rows = self.inline(context, (&plan.inputs[0], Destination::Here), user, (plan, reduction))?;
        self.combine_rows(plan, reduction, rows)
    }

    /// The partial aggregate of `rows`, and `true`. Overflow is judged on the total, so if a partial sum
    /// overflows, this gives the rows as they are, and `false`.
    fn combine_rows(&self, plan: &Plan, reduction: &Reduction, rows: Fragment) -> Result<(Relation, bool)> {
        let may_overflow = |(fold, column): (&Fold, usize)| fold.may_overflow(&plan.schema[column]);
        let combined = self.run(Fragment::new(plan.op.clone(), plan, [rows.clone()]));
        if !reduction.placed_folds().any(may_overflow) {
            return Ok((combined?, true));
        }
        Ok(match settle(speculate(combined))? {
            Ok(combined) => (combined, true),
            Err(_) => (self.run(rows)?, false),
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
        let rows = Fragment::new(Op::Union, plan, [some, more.into()]);
        self.run(Fragment::new(Op::Reduce(reduction.clone()), plan, [rows]))
    }

    /// The rows of `plan`, at a `place` that takes no exchange. The joins that only `user` reads are yet to
    /// run, so that their rows are never held.
    fn inline(
        &self,
        context: &mut dyn Context,
        (plan, place): (&Plan, Destination),
        user: &Plan,
        reducer @ (reduced, reduction): (&Plan, &Reduction),
    ) -> Result<Fragment> {
        let is_private = context.can_pipeline(plan, user)
            && !self.on_client.contains_key(plan)
            && self.place_of(plan, 0) != Destination::Everywhere
            && self.held_matrix(plan)?.is_none();
        match &plan.op {
            Op::Union if is_private => {
                let parts = plan.inputs.iter().map(|part| self.inline(context, (part, place), user, reducer));
                Ok(Fragment::new(Op::Union, plan, parts.collect::<Result<Vec<_>>>()?))
            }
            Op::Select(select) if is_private => {
                if let Some(inputs) = self.colocated_inputs(context, plan, select)? {
                    return Ok(Fragment::new(plan.op.clone(), plan, inputs));
                }
                // Of a join that comes in blocks, all but the last are combined as they come.
                let mut latest = None;
                let repeats = Repeats::under(reduction);
                self.join(select, &self.parts(context, plan)?, repeats, &mut |select, inputs| {
                    let mut rows = Fragment::new(Op::Select(select.clone()), plan, inputs);
                    if let Some(earlier) = latest.take() {
                        let (earlier, _) = self.combine_rows(reduced, reduction, earlier)?;
                        rows = Fragment::new(Op::Union, plan, [earlier.into(), rows]);
                    }
                    latest = Some(rows);
                    Ok(())
                })?;
                Ok(latest.unwrap_or_else(|| Relation::empty(&plan.schema).into()))
            }
            _ => Ok(context.evaluate_at(plan, place)?.into()),
        }
    }
}
