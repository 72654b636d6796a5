//! Edges as a list of blocks, which is how a cluster's workers send them to one another.

use super::spool::PendingBlock;
use super::{Census, GraphBuilder};
use crate::error::Result;
use crate::storage::Column;
use crate::storage::graph::dictionary::inverse;
use crate::storage::graph::profile::Profile;

/// The edges that were added to a builder, repeats included.
pub(crate) struct EdgeList {
    /// The id that each number in the blocks stands for.
    pub ids: Column,
    /// Each frees its memory or disk when it is read.
    pub blocks: Vec<PendingBlock<'static>>,
    pub len: u64,
    pub profile: Profile,
    /// Some thousands of the edges, evenly spaced.
    pub sample: Vec<(u32, u32)>,
}

impl GraphBuilder {
    /// Gives the edges back, unsorted.
    pub fn into_list(self) -> Result<EdgeList> {
        self.census.iter().try_for_each(|census: &Census| Err(self.too_many_vertices(census)))?;
        let (sorted, by_rank) = self.interner.finish();
        Ok(EdgeList {
            ids: sorted.take(&inverse(&by_rank)),
            blocks: self.spool.into_blocks(&std::convert::identity),
            len: self.edges,
            profile: self.profile,
            sample: self.sample,
        })
    }

    /// For some of a larger graph's edges: stores and sums their weights in the type that suits all of its.
    pub fn expect_weights(&mut self, profile: Profile) {
        self.profile = self.profile.merge(profile);
    }
}
