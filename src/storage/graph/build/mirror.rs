//! Notices an undirected graph whose input lists each edge from both its ends.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::quality::RandomState;

use super::{EdgeBlock, PendingBlock, Tally};

/// The hashes of the edges that ascend, less those of the edges that descend. It is 0 if each edge
/// is matched by its reverse, and otherwise with a chance near 2^-64.
#[derive(Default)]
pub(super) struct Balance {
    hasher: RandomState,
    difference: AtomicU64,
}

impl Balance {
    /// The same block, which is weighed by the thread that takes it.
    pub fn watch<'a>(&'a self, block: PendingBlock<'a>) -> PendingBlock<'a> {
        Box::new(move || block().inspect(|block| self.add(block)))
    }

    fn add(&self, EdgeBlock { sources, targets, .. }: &EdgeBlock) {
        let signed = |(&a, &b): (&u32, &u32)| {
            let hash = self.hasher.hash_one(u64::from(a.min(b)) << 32 | u64::from(a.max(b)));
            hash.wrapping_mul(a.cmp(&b) as u64)
        };
        self.difference
            .fetch_add(sources.iter().zip(&**targets).map(signed).fold(0, u64::wrapping_add), Relaxed);
    }

    /// Whether each edge came just once in each direction. The self loops may all have come once, or twice.
    pub fn is_mirrored(&self, Tally { pairs, loops, merged, merged_loops }: Tally) -> bool {
        self.difference.load(Relaxed) == 0
            && pairs > loops
            && merged - merged_loops == pairs - loops
            && (merged_loops == 0 || merged_loops == loops)
    }
}
