//! The collective operations of a cluster, in which each relation is only this machine's partition.

use super::Relation;
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Reduction, Select};

/// Runs a join on the rows that exchanges have brought here. It may be only the later steps of the join.
pub(crate) type LocalJoin<'a> = dyn FnMut(&Select, Vec<Relation>) -> Result<()> + 'a;

/// Given this machine's partitions of the inputs that change, exchanges rows so that each match is found on one machine.
pub(crate) type DistributedJoin<'a> = dyn Fn(Vec<Relation>, &mut LocalJoin) -> Result<()> + 'a;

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

    /// The rows of all partitions.
    fn replicate(&self, part: &Relation) -> Result<Relation>;

    /// New partitions, in which rows that agree on `column` are together.
    fn shard(&self, part: &Relation, column: usize) -> Result<Relation>;

    /// New partitions, of which the first has all the rows.
    fn gather(&self, part: &Relation) -> Result<Relation>;

    /// New partitions, in which the rows of a group are together, and always on the same machine.
    fn group(&self, part: &Relation, reduction: &Reduction) -> Result<Relation>;

    /// `fixed` has the inputs that never change, and so move only once. Repeats of a row may be lost.
    fn prepare_join<'a>(
        &'a self,
        select: &'a Select,
        fixed: Vec<Option<Relation>>,
    ) -> Box<DistributedJoin<'a>>;
}
