//! Each operator, over the parts of its inputs.

use super::{Destination, Fragment, Node};
use crate::cluster::wire::{PackedTable, Reply, decode};
use crate::error::{Error, Result};
use crate::exec::{self, Executor, Peers, Relation, Shape};
use crate::kernel::Vertices;
use crate::plan::{Fold, Op, Plan, Reduction, Select};
use crate::storage::Batch;

impl Peers for Node<'_> {
    fn evaluate(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
        let mut inputs =
            || plan.inputs.iter().map(|input| executor.evaluate(input)).collect::<Result<Vec<_>>>();
        if let Some(&node) = self.on_client.get(plan) {
            return self.ask_client(node, plan, &inputs()?).map(Some);
        }
        Ok(Some(match (&plan.op, self.graph) {
            (Op::Nodes, Some((ranges, _))) => {
                let own =
                    Vertices { present: ranges.own.clone().into(), ..Vertices::all(ranges.ids.clone()) };
                Relation::vertices(own, plan.schema.clone())
            }
            (Op::Edges, Some((_, shard))) => Relation::edges(&shard.outgoing.graph, plan.schema.clone())?,
            (Op::Select(select), _) => self.select(executor, plan, select)?,
            (Op::Reduce(reduction), _) => self.reduce(executor, plan, reduction)?,
            (Op::Check { .. }, _) => self.run_node(plan, inputs()?)?,
            (Op::ReadPass | Op::WritePass, _) => {
                let mut inputs = inputs()?;
                inputs[1] = self.replicate(&inputs[1])?;
                if plan.op == Op::WritePass {
                    inputs[0] = self.with_all_passes(executor, &inputs[0])?;
                }
                self.run_node(plan, inputs)?
            }
            (Op::Kernel(kernel), _) => return self.kernel(executor, plan, kernel),
            _ => return Ok(None),
        }))
    }

    fn total(&self, count: usize) -> Result<usize> {
        Ok(self.mesh.all_gather(count)?.into_iter().sum())
    }

    fn agree(&self, outcome: Result<()>) -> Result<()> {
        self.mesh.agree(outcome)
    }

    fn replicate(&self, part: &Relation) -> Result<Relation> {
        self.send(part, Destination::Everywhere)
    }

    fn shard(&self, part: &Relation, column: usize) -> Result<Relation> {
        self.send(part, Destination::OwnerOf(column))
    }

    fn own_share(&self, whole: &Batch, reduction: &Reduction) -> Batch {
        whole.take(&self.rows_by_node(whole, home_of(reduction))[self.mesh.index])
    }
}

/// Where the rows of one group meet.
fn home_of(reduction: &Reduction) -> Destination {
    if reduction.keys == 0 { Destination::First } else { Destination::OwnerOf(0) }
}

impl Node<'_> {
    pub(super) fn select(&self, executor: &mut Executor, plan: &Plan, select: &Select) -> Result<Relation> {
        match self.join_inputs(executor, plan, select)? {
            Some(inputs) => self.run_node(plan, inputs),
            None => Ok(Relation::empty(&plan.schema)),
        }
    }

    fn reduce(&self, executor: &mut Executor, plan: &Plan, reduction: &Reduction) -> Result<Relation> {
        let mut fragment = Fragment::default();
        let rows = self.inline(executor, &plan.inputs[0], plan, &mut fragment)?;
        let combined = self.run(&fragment, &plan.with_inputs(vec![rows.clone()]));
        // Overflow is judged on the total, so one worker's share of a sum may not raise it.
        let may_overflow =
            |(fold, column): (&Fold, usize)| *fold == Fold::Sum && !plan.schema[column].is_float();
        let combined = if reduction.placed_folds().any(may_overflow) {
            self.attempt(combined)?
        } else {
            Some(combined?)
        };
        let is_combined = combined.is_some();
        let part = combined.map_or_else(|| self.run(&fragment, &rows), Ok)?;
        let (kept, arrived) = self.swap(&part, home_of(reduction))?;
        if is_combined && arrived.rows == 0 {
            return Ok(kept);
        }
        self.finish_reduction(plan, reduction, kept, arrived)
    }

    /// Brings together the rows of each group, from parts that are already combined.
    pub(super) fn merge_groups(
        &self,
        plan: &Plan,
        reduction: &Reduction,
        part: &Relation,
    ) -> Result<Relation> {
        let (kept, arrived) = self.swap(part, home_of(reduction))?;
        self.finish_reduction(plan, reduction, kept, arrived)
    }

    fn finish_reduction(
        &self,
        plan: &Plan,
        reduction: &Reduction,
        kept: Relation,
        arrived: Batch,
    ) -> Result<Relation> {
        let mut fragment = Fragment::default();
        let rows = Plan::union(plan.schema.clone(), vec![fragment.scan(kept), fragment.scan(arrived.into())]);
        self.run(&fragment, &rows.reduce(reduction.clone()).with_origin(plan.origin.clone()))
    }

    /// Puts into the fragment the joins that only `user` reads, so that their rows are never held.
    fn inline(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        user: &Plan,
        fragment: &mut Fragment,
    ) -> Result<Plan> {
        let is_private = executor.can_stream(plan, user) && !self.on_client.contains_key(plan);
        Ok(match &plan.op {
            Op::Union if is_private => {
                let parts = plan.inputs.iter().map(|part| self.inline(executor, part, user, fragment));
                plan.with_inputs(parts.collect::<Result<_>>()?)
            }
            Op::Select(select) if is_private => match self.join_inputs(executor, plan, select)? {
                Some(inputs) => {
                    plan.with_inputs(inputs.into_iter().map(|rows| fragment.scan(rows)).collect())
                }
                None => fragment.scan(Relation::empty(&plan.schema)),
            },
            _ => fragment.scan(executor.evaluate(plan)?),
        })
    }

    /// Adds the passes that have no row here, so that all workers discard the same ones.
    fn with_all_passes(&self, executor: &Executor, part: &Relation) -> Result<Relation> {
        let mut passes = exec::passes(part, executor.limits())?;
        let numbers: Vec<i32> = passes.kept.iter().map(|(number, _)| *number).collect();
        for number in self.mesh.all_gather(numbers)?.concat() {
            if passes.kept.iter().all(|(kept, _)| *kept != number) {
                passes.kept.push((number, Relation::empty(&part.schema()[1..])));
            }
        }
        Ok(Relation::new(Shape::Passes(passes), part.schema().to_vec()))
    }

    fn ask_client(&self, node: usize, plan: &Plan, inputs: &[Relation]) -> Result<Relation> {
        // The client answers only once it has heard from every worker.
        let inputs = self.mesh.agree(self.pack(inputs))?;
        self.control.send(&Reply::Evaluate { node, inputs })?;
        let part: Option<PackedTable> = decode(&self.control.receive()?)?;
        let part = part.ok_or_else(|| Error::data("an operator failed on the client"))?;
        PackedTable::join(vec![part], &plan.schema, self.ranges())
    }
}
