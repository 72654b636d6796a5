//! Breadth-first searches from many sources, which give only the number of vertices at each depth.

use super::{Done, Kernels, Ran};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::limits::Limits;
use crate::storage::Graph;

/// The method by which one pass over an edge serves all the searches that reach it at the same depth.
pub(crate) const TOGETHER: &str = "a bit for each source";

/// The vertices at each depth of each search.
pub(crate) type Sizes = Vec<Vec<u32>>;

#[derive(Clone, Copy)]
pub(crate) struct Searches<'a> {
    pub graph: &'a Graph,
    /// For each search, some distinct vertices.
    pub seeds: &'a [&'a [u32]],
    /// The most that a search has: at least one.
    pub levels: usize,
    pub limits: &'a Limits,
}

/// A back end's part in [`Kernels::level_sizes`].
pub(crate) trait LevelSteps {
    fn level_sizes(&self, job: &Searches) -> Attempt<Done<Sizes>>;
}

impl Kernels {
    /// The searches that one thread, or a GPU, runs together.
    pub const SEARCHES_AT_ONCE: usize = 256;

    pub fn level_sizes(
        &self,
        graph: &Graph,
        seeds: &[&[u32]],
        levels: usize,
        limits: &Limits,
    ) -> Result<Ran<Sizes>> {
        self.dispatch(&|backend| backend.level_sizes(&Searches { graph, seeds, levels, limits }))
    }
}
