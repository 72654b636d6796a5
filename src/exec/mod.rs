//! Runs a plan, on the kernels where they apply and on vector operators everywhere else.

mod accumulate;
mod binding;
mod coding;
mod compensated;
mod cycles;
mod executor;
mod fixpoint;
mod growing;
mod keys;
mod memo;
mod one_row;
mod partition;
mod passes;
mod peers;
mod random;
pub(crate) mod reduce;
mod relation;
mod runs;
mod segmented;
mod select;
pub(crate) mod sort;
mod source;
mod specialized;
mod stats;
mod tasks;
#[cfg(test)]
mod tests;
mod window;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use executor::Executor;
pub(crate) use peers::{Company, Peers, SpreadJoin};
pub(crate) use relation::{Relation, Shape};
pub(crate) use segmented::Segmented;
pub use stats::{OperatorStats, Traffic};
#[cfg(feature = "cluster")]
pub(crate) use {passes::passes, peers::Meet, relation::Passes, stats::Stats};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Kernels;
use crate::kernel::eval;
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::plan::{Expr, Origin, Plan};
use crate::storage::{Batch, Graph, Value};

/// Everything that a plan reads, and what it may use.
#[derive(Default)]
pub(crate) struct Environment {
    pub graph: Option<Graph>,
    pub tables: HashMap<Arc<str>, Relation>,
    /// If the run is a pass of a loop of the caller's, the tables that stay the same.
    pub lasting: Vec<Arc<str>>,
    pub parameters: HashMap<Arc<str>, Value>,
    /// Without kernels, the vector operators run everything.
    pub kernels: Option<Kernels>,
    pub monitor: Monitor,
    /// In bytes, beyond the graph and the tables. By default, what the machine has free.
    pub memory: Option<u64>,
}

impl Environment {
    pub fn limits(&self) -> Limits {
        Limits::new(self.monitor.clone(), self.memory)
    }
}

/// What a run gives, and what the nodes of a cluster sent one another for it.
#[derive(Default)]
pub(crate) struct Outcome {
    pub relations: Vec<Relation>,
    pub operators: Vec<OperatorStats>,
    pub traffic: Traffic,
}

impl From<(Vec<Relation>, Vec<OperatorStats>)> for Outcome {
    fn from((relations, operators): (Vec<Relation>, Vec<OperatorStats>)) -> Self {
        Self { relations, operators, traffic: Traffic::default() }
    }
}

/// The value of each of `roots`, and where the time went.
pub(crate) fn execute(
    roots: &[Plan],
    environment: &Environment,
) -> Result<(Vec<Relation>, Vec<OperatorStats>)> {
    execute_with(roots, environment, Company::default())
}

/// The same, or in `company` this machine's part of it.
pub(crate) fn execute_with(
    roots: &[Plan],
    environment: &Environment,
    company: Company,
) -> Result<(Vec<Relation>, Vec<OperatorStats>)> {
    let mut executor = Executor::new(roots, environment, company);
    let relations = roots.iter().map(|root| executor.evaluate(root)).collect::<Result<_>>()?;
    Ok((relations, executor.into_stats()))
}

/// Says which table a failure belongs to, unless an operator further in has.
fn blame(origin: &Option<Origin>) -> impl Fn(Error) -> Error {
    move |error| match origin {
        Some(Origin { table, span, .. }) if error.kind() != ErrorKind::Cancelled => {
            span.iter().fold(error.in_table(table), Error::at)
        }
        _ => error,
    }
}

/// Runs one level of a recursion whose depth a program chooses, on a new stack if need be.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    const ROOM_FOR_A_LEVEL: usize = 512 << 10;
    stacker::maybe_grow(ROOM_FOR_A_LEVEL, 16 * ROOM_FOR_A_LEVEL, level)
}

/// The work of an [`Op::Check`](crate::plan::Op::Check), on one batch.
fn check(condition: &Expr, message: &str, batch: &Batch) -> Result<()> {
    let passed = eval::matching(condition, &batch.columns, batch.rows)?;
    match (0..batch.rows).find(|&row| passed.get(row) != Some(&(row as u32))) {
        None => Ok(()),
        Some(row) => {
            let values: Vec<String> = batch.row(row).iter().map(Value::to_string).collect();
            Err(Error::evaluation(format!("{message}, in the row ({})", values.join(", "))))
        }
    }
}
