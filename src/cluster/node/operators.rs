//! Each operator, over the parts of its inputs.

use super::join::Repeats;
use super::reduce::home_of;
use super::{Destination, Node, Part};
use crate::cluster::wire::{PackedTable, Reply, decode};
use crate::error::{Error, Result};
use crate::exec::{self, Executor, Peers, Relation, Shape, SpreadJoin};
use crate::kernel::Vertices;
use crate::limits::Limits;
use crate::plan::{Measure, Op, Plan, Reduction, Select, Window};

/// What work on small tables may take for each of their rows, before it counts as large.
const BYTES_PER_SMALL_ROW: u64 = 256;

impl Peers for Node<'_> {
    fn evaluate(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
        let mut inputs =
            || plan.inputs.iter().map(|input| executor.evaluate(input)).collect::<Result<Vec<_>>>();
        if let Some(&node) = self.on_client.get(plan) {
            return self.ask_client(node, plan, &inputs()?).map(Some);
        }
        if let Some(shard) = self.held_matrix(plan)? {
            return Ok(Some(Relation::new(Shape::Graph(shard.outgoing.graph), plan.schema.clone())));
        }
        Ok(Some(match (&plan.op, self.ranges()) {
            (Op::Nodes, Some(ranges)) => {
                let own =
                    Vertices { present: ranges.own.clone().into(), ..Vertices::all(ranges.ids.clone()) };
                Relation::vertices(own, plan.schema.clone())
            }
            (Op::Select(select), _) => self.select(executor, plan, select)?,
            (Op::Reduce(reduction), _) => self.reduce(executor, plan, reduction)?,
            (Op::Check { .. }, _) => self.run_node(plan, inputs()?)?,
            (Op::Window(window), _) => self.window(plan, window, inputs()?.remove(0))?,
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

    fn combine(
        &self,
        executor: &mut Executor,
        rows: &Plan,
        user: &Plan,
        reduction: &Reduction,
    ) -> Result<Relation> {
        let like = rows.reduce(reduction.clone()).with_origin(rows.origin.clone());
        self.combine_input(executor, &like, user, reduction).map(|(part, _)| part)
    }

    fn total(&self, count: usize) -> Result<usize> {
        Ok(self.totals(vec![count])?[0])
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

    fn replicate(&self, part: &Relation) -> Result<Relation> {
        self.send(part, Destination::Everywhere)
    }

    fn shard(&self, part: &Relation, column: usize) -> Result<Relation> {
        self.send(part, Destination::OwnerOf(column))
    }

    fn gather(&self, part: &Relation) -> Result<Relation> {
        self.send(part, Destination::First)
    }

    fn group(&self, part: &Relation, reduction: &Reduction) -> Result<Relation> {
        self.send(part, home_of(reduction))
    }

    fn prepare_join<'a>(&'a self, select: &'a Select, fixed: Vec<Option<Relation>>) -> Box<SpreadJoin<'a>> {
        let fixed: Vec<_> = fixed.into_iter().map(|rows| rows.map(|rows| Part::new(rows, true))).collect();
        Box::new(move |changing, meet| {
            let mut changing = changing.into_iter().map(|rows| Part::new(rows, false));
            let parts: Vec<_> =
                fixed.iter().filter_map(|part| part.clone().or_else(|| changing.next())).collect();
            self.join(select, &parts, Repeats::Ignored, meet)
        })
    }
}

impl Node<'_> {
    fn window(&self, plan: &Plan, window: &Window, mut part: Relation) -> Result<Relation> {
        if let Measure::Position { limit: Some(_) } = window.measure {
            // A row that is past the limit here is past it among all rows too.
            let mut leading = self.run_node(plan, vec![part])?.batch()?;
            leading.columns.pop();
            part = leading.into();
        }
        let to = if window.segment == 0 { Destination::First } else { Destination::OwnerOf(0) };
        self.run_node(plan, vec![self.send(&part, to)?])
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
