//! Each operator, over the parts of its inputs.

use std::rc::Rc;

use super::join::Repeats;
use super::{Destination, Node, Partition};
use crate::attempt::{Attempt, decline};
use crate::cluster::failure;
use crate::cluster::wire::{PackedTable, Reply, decode};
use crate::error::{Error, Result};
use crate::exec::{self, Context, Distributed, LocalJoin, Peers, Record, Relation, Shape, SharedOut};
use crate::kernel::{Ran, Vertices};
use crate::limits::Limits;
use crate::plan::{Kernel, Measure, Op, Plan, Reduction, Region, Select, Window};
use crate::storage::Batch;

/// What work on small tables may take for each of their rows, before it counts as large.
const BYTES_PER_SMALL_ROW: u64 = 256;

impl Distributed for Node<'_> {
    fn evaluate(&self, context: &mut dyn Context, plan: &Plan) -> Attempt<Relation> {
        if let Some(&node) = self.on_client.get(plan) {
            return Ok(self.ask_client(node, plan, &context.evaluate_all(&plan.inputs)?)?);
        }
        let place = self.place_of(plan, 0);
        if let Some(shard) = self.held_matrix(plan)? {
            return Ok(Relation::new(Shape::Graph(shard.outgoing), plan.schema.clone()));
        }
        Ok(match (&plan.op, self.graph) {
            (Op::Nodes, Some(graph)) => {
                Relation::vertices(Vertices::all(graph.ids().clone()), plan.schema.clone())
            }
            (Op::Select(select), _) => match self.colocated_inputs(context, plan, select)? {
                Some(inputs) => self.run_node(plan, inputs)?,
                None => self.collect(plan, select, &self.parts(context, plan)?, Repeats::Counted)?,
            },
            (Op::Reduce(reduction), _) => self.reduce(context, plan, reduction)?,
            (Op::Check { .. }, _) => {
                self.run_node(plan, vec![context.evaluate_at(&plan.inputs[0], place)?])?
            }
            (Op::Window(window), _) => self.window(context, plan, window)?,
            (Op::ReadPass, _) => {
                let table = context.evaluate_at(&plan.inputs[0], self.place_of(&plan.inputs[0], 0))?;
                let number = context.evaluate_at(&plan.inputs[1], Destination::Everywhere)?;
                self.run_node(plan, vec![table, number])?
            }
            (Op::WritePass, _) => self.write_pass(context, plan, place)?,
            _ => return decline("the workers hold no graph"),
        })
    }

    fn kernel(&self, context: &mut dyn Context, plan: &Plan, kernel: &Kernel) -> Attempt<Ran<Relation>> {
        self.run_kernel(context, plan, kernel)
    }

    fn region(&self, context: &mut dyn Context, region: &Region) -> Attempt<SharedOut> {
        self.share_out(context, region)
    }

    fn combine(
        &self,
        context: &mut dyn Context,
        rows: &Plan,
        user: &Plan,
        reduction: &Reduction,
    ) -> Result<Relation> {
        let like = rows.reduce(reduction.clone()).with_origin(rows.origin.clone());
        self.combine_input(context, &like, user, reduction).map(|(part, _)| part)
    }

    fn swap_records(&self, records: Vec<Record>) -> Vec<Record> {
        self.records.replace(records)
    }
}

impl Peers for Node<'_> {
    fn totals(&self, counts: Vec<usize>) -> Result<Vec<usize>> {
        Node::totals(self, counts)
    }

    fn is_first(&self) -> bool {
        self.mesh.index == 0
    }

    fn is_small(&self, rows: usize) -> bool {
        rows <= self.small_rows()
    }

    fn small_limits(&self) -> Limits {
        let bytes =
            (self.small_rows() as u64 * BYTES_PER_SMALL_ROW).min(self.local.memory.unwrap_or(u64::MAX));
        Limits::new(self.local.monitor.clone(), Some(bytes))
    }

    fn agree(&self, outcome: Result<()>) -> Result<()> {
        self.mesh.agree(outcome)
    }

    fn send(&self, part: &Relation, to: Destination) -> Result<Relation> {
        match to {
            Destination::Here => Ok(part.clone()),
            Destination::Everywhere => self.broadcast(part),
            _ => match self.shuffle(part, to)? {
                (kept, arrived) if arrived.rows == 0 => Ok(kept),
                (kept, arrived) => Ok(Batch::concat(part.schema(), &[kept.batch()?, arrived])?.into()),
            },
        }
    }

    fn place_of(&self, plan: &Plan, index: usize) -> Destination {
        self.partitionings.place_of(plan, index)
    }

    fn relocate(&self, rows: &Relation, from: Destination, to: Destination) -> Result<Relation> {
        self.relocated(rows, from, to)
    }

    fn goes_on(&self, plan: &Plan, passes: u64, condition_rows: usize) -> Result<bool> {
        if self.place_of(plan, 0) != Destination::Everywhere {
            return Ok(self.total(condition_rows)? > 0);
        }
        // Every pass takes a round, or a failure elsewhere might never be heard of. So does the end, in case
        // the machines' mathematical libraries round differently.
        let own = (passes, condition_rows > 0);
        if (!own.1 || (passes > 0 && self.mesh.rounds() == self.rounds_at_last_pass.get()))
            && self.mesh.all_gather(own)?.iter().any(|theirs| *theirs != own)
        {
            return Err(failure("the workers disagree on when a loop ends"));
        }
        self.rounds_at_last_pass.set(self.mesh.rounds());
        Ok(own.1)
    }

    fn fetch(&self, part: &Partition, to: Destination) -> Result<Relation> {
        Node::fetch(self, part, to)
    }

    fn join(
        &self,
        select: &Select,
        parts: &[Rc<Partition>],
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()> {
        self.run_join(select, parts, repeats, local_join)
    }
}

impl Node<'_> {
    /// The others need no exchange, or make their own, as a fixpoint does.
    pub(super) fn distributes(&self, plan: &Plan) -> bool {
        let is_local = matches!(plan.op, Op::Scan { .. } | Op::Union | Op::Variable { .. } | Op::Output(_));
        self.on_client.contains_key(plan) || !(is_local || plan.op.binds().is_some())
    }

    fn window(&self, context: &mut dyn Context, plan: &Plan, window: &Window) -> Result<Relation> {
        let mut part = context.evaluate(&plan.inputs[0])?;
        if matches!(self.place_of(&plan.inputs[0], 0), Destination::OwnerOf(column) if column < window.segment)
        {
            return self.run_node(plan, vec![part]);
        }
        if let Measure::Position { limit: Some(_) } = window.measure {
            // A row that is past the limit here is past it among all rows too.
            let mut leading = self.run_node(plan, vec![part])?.batch()?;
            leading.columns.pop();
            part = leading.into();
        }
        let to = if window.segment == 0 { Destination::First } else { Destination::OwnerOf(0) };
        self.run_node(plan, vec![self.send(&part, to)?])
    }

    fn write_pass(&self, context: &mut dyn Context, plan: &Plan, place: Destination) -> Result<Relation> {
        let mut table = context.evaluate_at(&plan.inputs[0], place)?;
        let number = context.evaluate_at(&plan.inputs[1], Destination::Everywhere)?;
        let within_pass = match place {
            Destination::OwnerOf(column) => Destination::OwnerOf(column - 1),
            _ => place,
        };
        let rows = context.evaluate_at(&plan.inputs[2], within_pass)?;
        if !self.partitionings.has_common_passes(&plan.inputs[0]) {
            table = self.with_all_passes(context, &table)?;
        }
        self.run_node(plan, vec![table, number, rows])
    }

    /// Adds the passes that have no row here, so that all workers discard the same ones.
    fn with_all_passes(&self, context: &dyn Context, part: &Relation) -> Result<Relation> {
        let mut passes = exec::passes(part, context.limits())?;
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
        PackedTable::gather(vec![part], &plan.schema, None)
    }
}
