//! The operators of a cluster, as one worker's executor calls them.

use super::{Context, Peers, Record, Relation};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::kernel::Ran;
use crate::plan::{Kernel, Plan, Reduction, Region};

/// What a worker has of a region that it has run for its own keys.
pub(crate) struct SharedOut {
    /// For each member that is an output.
    pub outputs: Vec<Relation>,
    /// Of its members, and of the joins that its producer reads.
    pub records: Vec<(Plan, Record)>,
}

/// Each relation is this worker's partition. All workers make the same calls, and decline together.
pub(crate) trait Distributed: Peers {
    fn evaluate(&self, context: &mut dyn Context, plan: &Plan) -> Attempt<Relation>;

    fn kernel(&self, context: &mut dyn Context, plan: &Plan, kernel: &Kernel) -> Attempt<Ran<Relation>>;

    fn region(&self, context: &mut dyn Context, region: &Region) -> Attempt<SharedOut>;

    /// The partial aggregate of this worker's `rows`, with the joins that only `user` reads pipelined
    /// into it. A group may still be on several workers.
    fn combine(
        &self,
        context: &mut dyn Context,
        rows: &Plan,
        user: &Plan,
        reduction: &Reduction,
    ) -> Result<Relation>;

    /// Takes the records of the local work done so far, and leaves `records` in their place.
    fn swap_records(&self, records: Vec<Record>) -> Vec<Record>;
}
