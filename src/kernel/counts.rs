//! A count of each vertex's sources that a loop keeps up, by following only the edges of those that came or went.

use std::any::Any;

use super::{Array, Done, Kernels, Ran, Vertices};
use crate::attempt::{Attempt, require};
use crate::limits::Limits;
use crate::storage::Graph;

/// What a back end keeps from one pass to the next, for one graph. It starts afresh if it finds another's.
pub(crate) type Kept = Option<Box<dyn Any>>;

pub(crate) struct Recount<'a> {
    pub graph: &'a Graph,
    pub skips_loops: bool,
    /// The vertices whose edges count now.
    pub sources: &'a Vertices,
    pub limits: &'a Limits,
}

/// A back end's part in [`Kernels::recount`].
pub(crate) trait CountSteps {
    fn recount(&self, job: &Recount, kept: &mut Kept) -> Attempt<Array>;
}

impl Kernels {
    /// An `int` for every vertex. Declines where a product would be quicker.
    pub fn recount(&self, job: &Recount, kept: &mut Kept) -> Attempt<Ran<Array>> {
        require(job.graph.facts.max_degree <= i32::MAX as u64, "a count may overflow")?;
        self.try_each(&mut |backend| Ok(Done { value: backend.recount(job, kept)?, method: "" }))
    }
}
