//! The kernels, over a matrix of which each worker has the rows of its own vertices.
//!
//! Every function here may answer `None`, on all workers alike, and the general plan then runs.

mod blocks;
mod intersect;
mod matrix;
mod merge;
mod product;
mod propagate;

use std::time::Instant;

use super::{Destination, Node};
use crate::error::{Error, Result};
use crate::exec::{Executor, Relation};
use crate::plan::{Kernel, Plan};

impl Node<'_> {
    pub(super) fn kernel(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        kernel: &Kernel,
    ) -> Result<Option<Relation>> {
        let (Some(ranges), Some(kernels)) = (self.ranges(), &self.local.kernels) else { return Ok(None) };
        match kernel {
            Kernel::Spmv(_) => self.spmv(executor, plan),
            Kernel::Tally(_) => self.tally(executor, plan),
            Kernel::Propagate(_) => self.propagate(executor, plan, ranges),
            Kernel::Intersect(pattern) => self.intersect(executor, plan, pattern, kernels, ranges),
            // Its general form is a recursion like any other.
            Kernel::Closure(_) | Kernel::PropagateEach(..) => Ok(None),
        }
    }

    /// The table at one end of a kernel's edges. What was hoisted into it may fail for a vertex that
    /// no edge reaches, but a failure of the tables that it reads is the program's.
    fn end_table(
        &self,
        executor: &mut Executor,
        table: &Plan,
        to: Destination,
        user: &Plan,
    ) -> Result<Option<Relation>> {
        let lasting = self.lasting.borrow().get(table).cloned();
        let part = match (lasting, table.as_select()) {
            (Some(part), _) => part,
            (None, None) => self.part(executor, table, user)?,
            (None, Some(select)) => {
                table.inputs.iter().try_for_each(|input| executor.evaluate(input).map(drop))?;
                let Some(rows) = self.attempt(self.select(executor, table, select))? else { return Ok(None) };
                self.part_of(rows, executor, table, user)?
            }
        };
        self.fetch(&part, to).map(Some)
    }

    fn record(&self, plan: &Plan, work: &str, backend: &'static str, rows: usize, started: Instant) {
        let table = plan.origin.as_ref().map(|origin| format!(" {}", origin.table)).unwrap_or_default();
        self.stats.borrow_mut().record(
            format!("{work}{table}"),
            backend,
            rows,
            started.elapsed().as_secs_f64(),
        );
    }
}

/// Makes an [`attempt`](Node::attempt) fall back.
fn misfit() -> Error {
    Error::evaluation("the data does not fit the kernel")
}
