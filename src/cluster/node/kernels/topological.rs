//! A small triangular solve, which the first worker runs alone. A large one is left to its recursion's waves.

use crate::attempt::{Attempt, require, speculate};
use crate::cluster::node::{Destination, Fragment, Node};
use crate::error::Result;
use crate::exec::{Context, Event, Peers, Relation};
use crate::kernel::Ran;
use crate::plan::Plan;

impl Node<'_> {
    pub(super) fn topological(&self, context: &mut dyn Context, plan: &Plan) -> Attempt<Ran<Relation>> {
        let parts = plan.operands().map(|(_, table)| self.speculative_input(context, table));
        let parts = parts.collect::<Attempt<Vec<_>>>()?;
        let rows = self.total(parts.iter().map(Relation::len).sum::<Result<_>>()?)?;
        require(self.is_small(rows), "its tables are too large for one node")?;
        let nothing = Relation::empty(&plan.schema);
        let operands = parts.iter().map(|part| self.send(part, Destination::First));
        let inputs = [Ok(nothing.clone())].into_iter().chain(operands).collect::<Result<Vec<_>>>()?;
        let solved = if self.is_first() { self.without_fallback(plan, inputs) } else { Ok(nothing) };
        Ok(Ran { method: "on the first node", ..Ran::on_cpu(speculate(self.agree_on(solved))?) })
    }

    /// Declines where the kernel does, as the first of its `inputs` only stands in for its fallback.
    fn without_fallback(&self, plan: &Plan, inputs: Vec<Relation>) -> Attempt<Relation> {
        let mut records = Vec::new();
        let rows = Fragment::new(plan.op.clone(), plan, inputs).run(self.local, &mut records)?;
        match records.pop().map(|record| record.event) {
            Some(Event::Declined(reason)) => Err(reason.into()),
            _ => Ok(rows),
        }
    }
}
