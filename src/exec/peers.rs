//! The collective operations of a cluster, in which each relation is only this machine's partition.

use super::Relation;
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Reduction, Select};

/// Runs a join on the rows that exchanges have brought here. It may be only the later steps of the join.
pub(crate) type LocalJoin<'a> = dyn FnMut(&Select, Vec<Relation>) -> Result<()> + 'a;

/// Given this machine's partitions of the inputs that change, exchanges rows so that each match is found on one machine.
pub(crate) type DistributedJoin<'a> = dyn Fn(Vec<Relation>, &mut LocalJoin) -> Result<()> + 'a;

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub(crate) enum Destination {
    /// No exchange.
    Here,
    /// A shuffle by this column.
    OwnerOf(usize),
    /// A gather to the first worker.
    First,
    /// A broadcast.
    Everywhere,
}

impl Destination {
    /// The exchange that brings the rows of each group together, always on the same machine.
    pub fn of_groups(reduction: &Reduction) -> Self {
        if reduction.keys == 0 { Self::First } else { Self::OwnerOf(0) }
    }
}

/// All machines make the same calls in the same order.
pub(crate) trait Peers {
    /// The sum of all machines' counts.
    fn total(&self, count: usize) -> Result<usize>;

    fn is_first(&self) -> bool;

    /// Whether a machine may hold all of a table with this many rows.
    fn is_small(&self, rows: usize) -> bool;

    /// The room that a machine gives to work that it tries alone.
    fn small_limits(&self) -> Limits;

    /// Fails everywhere if `outcome` is a failure anywhere.
    fn agree(&self, outcome: Result<()>) -> Result<()>;

    /// Sends each row to its destination, and gives those that are here afterwards.
    fn send(&self, part: &Relation, to: Destination) -> Result<Relation>;

    /// `fixed` has the inputs that never change, and so move only once. Repeats of a row may be lost.
    fn prepare_join<'a>(
        &'a self,
        select: &'a Select,
        fixed: Vec<Option<Relation>>,
    ) -> Box<DistributedJoin<'a>>;
}
