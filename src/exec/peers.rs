//! What the executor asks of a cluster, when each relation is only this machine's part.

use super::{Executor, Relation};
use crate::error::Result;
use crate::plan::{Plan, Reduction};
use crate::storage::Batch;

/// All machines make the same calls in the same order.
pub(crate) trait Peers {
    /// This machine's part of a node's rows. `None` leaves the node to the executor.
    fn evaluate(&self, executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>>;

    /// The sum of all machines' counts.
    fn total(&self, count: usize) -> Result<usize>;

    /// Fails everywhere if `outcome` is a failure anywhere.
    fn agree(&self, outcome: Result<()>) -> Result<()>;

    /// The rows of all parts.
    fn replicate(&self, part: &Relation) -> Result<Relation>;

    /// New parts, in which rows that agree on `column` are together.
    fn shard(&self, part: &Relation, column: usize) -> Result<Relation>;

    /// This machine's part of reduced rows that all machines have.
    fn own_share(&self, whole: &Batch, reduction: &Reduction) -> Batch;
}
