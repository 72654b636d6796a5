//! Runs nodes on the kernels: those that the optimizer recognised, and any select or reduction
//! whose inputs turn out to be vertex arrays or a matrix.
//!
//! Every function here may answer `None`, and the vector operators then run the node.

mod closure;
mod dense;
mod edge_operands;
mod intersect;
mod matrix;
mod propagate;
mod propagate_each;
mod sparse;
mod spmv;
mod tally;
mod vertex_contest;
mod vertex_query;
mod vertex_reduce;
mod vertex_table;

use std::time::Instant;

pub(super) use self::vertex_reduce::merges_as_arrays;
use super::{Executor, Relation};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Kernels, Ran, Vertices};
use crate::plan::{Kernel, Op, Plan};
use crate::storage::{Batch, Value};

pub(super) fn try_evaluate(executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
    match &plan.op {
        Op::Select(_) => match matrix::view(executor, plan)? {
            None => vertex_query::select(executor, plan, None),
            view => Ok(view),
        },
        Op::Reduce(reduction) => match matrix::distinct(executor, plan, reduction)? {
            None => match vertex_reduce::reduce(executor, plan, reduction, None)? {
                None => dense::reduce(executor, plan, reduction),
                arrays => Ok(arrays),
            },
            view => Ok(view),
        },
        Op::Kernel(Kernel::Propagate(kernel)) => propagate::run(executor, plan, kernel),
        Op::Kernel(Kernel::PropagateEach(kernel, origin)) => {
            propagate_each::run(executor, plan, kernel, *origin)
        }
        Op::Kernel(Kernel::Spmv(kernel)) => spmv::run(executor, plan, kernel),
        Op::Kernel(Kernel::Tally(kernel)) => tally::run(executor, plan, kernel),
        Op::Kernel(Kernel::Closure(kernel)) => closure::run(executor, plan, kernel),
        Op::Kernel(Kernel::Intersect(kernel)) => intersect::run(executor, plan, kernel),
        _ => Ok(None),
    }
}

/// Calls a kernel for `plan`, and records it as `kernel`, its method, and its table.
fn call<T: Rows>(
    executor: &mut Executor,
    plan: &Plan,
    kernel: &str,
    run: impl FnOnce(&Kernels) -> Result<Ran<T>>,
) -> Result<T> {
    let start = Instant::now();
    let kernels =
        executor.environment().kernels.as_ref().ok_or_else(|| Error::internal("kernels are off"))?;
    let Ran { value, method, backend, .. } = run(kernels)?;
    let seconds = start.elapsed().as_secs_f64();
    let table = plan.origin.as_ref().map(|origin| format!(" {}", origin.table)).unwrap_or_default();
    executor.record(format!("{kernel} ({method}){table}"), backend, value.rows(), seconds);
    Ok(value)
}

/// For work that is done ahead of its guards, or in another order than written. Whether its
/// failure is the program's is left to the vector operators.
fn unless_it_fails<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Evaluation => Ok(None),
        other => other.map(Some),
    }
}

/// The size of a kernel's result, for statistics.
trait Rows {
    fn rows(&self) -> usize;
}

impl Rows for Batch {
    fn rows(&self) -> usize {
        self.rows
    }
}

/// A table that is still on a device counts as full, since a read-back would cost a round trip.
impl Rows for Vertices {
    fn rows(&self) -> usize {
        self.count_if_on_host().unwrap_or(self.ids.len())
    }
}

/// The values of one row.
impl Rows for Vec<Value> {
    fn rows(&self) -> usize {
        1
    }
}

impl<T: Rows> Rows for Option<T> {
    fn rows(&self) -> usize {
        self.as_ref().map_or(0, T::rows)
    }
}
