//! The collective operations of a cluster, in which each relation is only this machine's partition.

use std::rc::Rc;

use super::{Destination, Partition, Relation, Routing};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Plan, Reduction, Select};

/// Runs a join on the rows that exchanges have brought here. It may be only the later steps of the join.
pub(crate) type LocalJoin<'a> = dyn FnMut(&Select, Vec<Relation>) -> Result<()> + 'a;

/// What the reader of a join makes of a row that comes more than once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    Counted,
    Ignored,
}

impl Repeats {
    pub fn under(reduction: &Reduction) -> Self {
        if reduction.is_idempotent() { Self::Ignored } else { Self::Counted }
    }
}

/// All machines make the same calls in the same order.
pub(crate) trait Peers: Routing {
    /// The sum over all machines of each count.
    fn totals(&self, counts: Vec<usize>) -> Result<Vec<usize>>;

    fn total(&self, count: usize) -> Result<usize> {
        Ok(self.totals(vec![count])?[0])
    }

    fn is_first(&self) -> bool;

    /// Whether a machine may hold all of a table with this many rows.
    fn is_small(&self, rows: usize) -> bool;

    /// The room that a machine gives to work that it tries alone.
    fn small_limits(&self) -> Limits;

    /// Fails everywhere if `outcome` is a failure anywhere.
    fn agree(&self, outcome: Result<()>) -> Result<()>;

    /// Sends each row to its destination, and gives those that are here afterwards.
    fn send(&self, part: &Relation, to: Destination) -> Result<Relation>;

    /// Where the rows of a node are held, or those of the variable `index` of a loop. All machines know
    /// that from the plan.
    fn place_of(&self, plan: &Plan, index: usize) -> Destination;

    /// Like [`send`](Self::send), for rows that are known to be at `from`, and so may need no exchange.
    fn relocate(&self, rows: &Relation, from: Destination, to: Destination) -> Result<Relation>;

    /// Whether a loop that has run some `passes` goes on, given this machine's rows of its condition.
    fn goes_on(&self, plan: &Plan, passes: u64, condition_rows: usize) -> Result<bool>;

    /// The same as [`send`](Self::send), with no exchange if the rows came before.
    fn fetch(&self, part: &Partition, to: Destination) -> Result<Relation>;

    /// Calls `local_join` so that, over all calls on all machines, each match is found once.
    fn join(
        &self,
        select: &Select,
        parts: &[Rc<Partition>],
        repeats: Repeats,
        local_join: &mut LocalJoin,
    ) -> Result<()>;
}

impl dyn Peers + '_ {
    /// [`agree`](Peers::agree), for an outcome with a value.
    pub fn agreed<T>(&self, outcome: Result<T>) -> Result<T> {
        self.agree(outcome.as_ref().map(drop).map_err(Clone::clone)).and(outcome)
    }
}
