//! The kernels, over a matrix of which each worker has the rows of its own vertices.
//!
//! Every function here declines on all workers alike. A kernel with no form here runs its fallback.

mod blocks;
mod exchange;
mod intersect;
mod matrix;
mod product;
mod propagate;

use super::{Destination, Node};
use crate::attempt::{Attempt, OrDecline, decline, require};
use crate::exec::kernels::Operands;
use crate::exec::{Context, Relation};
use crate::kernel::Ran;
use crate::plan::{Kernel, Plan, Role};
use crate::storage::Graph;

impl Node<'_> {
    pub(super) fn run_kernel(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        kernel: &Kernel,
    ) -> Attempt<Ran<Relation>> {
        let ranges = self.ranges().or_decline("the workers hold no graph")?;
        match kernel {
            Kernel::Spmv(_) => self.product(context, plan, kernel),
            Kernel::Propagate(_) => self.propagate(context, plan, kernel, ranges),
            Kernel::Intersect(pattern) => self.intersect(context, plan, pattern, ranges),
            _ => decline("this kernel does not run on a cluster"),
        }
    }

    /// Moves each table of a kernel to where `destination` wants it, for a run on this worker's `matrices`.
    fn operands<'a, 'c: 'a>(
        &'a self,
        context: &mut dyn Context<'c>,
        plan: &'a Plan,
        matrices: Vec<Graph>,
        destination: fn(Role) -> Destination,
    ) -> Attempt<Operands<'a>> {
        let operands = Operands::bind(context, plan, matrices, &mut |context, role, table| {
            let mut rows = context.evaluate(table);
            // A failure of work that was hoisted into the table makes every worker decline.
            if role != Role::Seeds
                && table.as_select().is_some()
                && !self.invariants.borrow().contains_key(table)
            {
                rows = self.mesh.agree(rows);
            }
            let part = self.part_of(rows?, context, table, plan)?;
            if destination(role) == Destination::Everywhere && role == Role::Seeds {
                let seeds = self.totals(vec![part.rows.len()?])?[0];
                require(seeds <= 2 * self.small_rows(), "it has more seeds than a worker may hold")?;
            }
            Ok(self.fetch(&part, destination(role))?)
        })?;
        Ok(Operands { environment: self.local, ..operands })
    }
}
