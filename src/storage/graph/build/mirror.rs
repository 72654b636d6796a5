//! Tests whether each edge has its reverse, in one pass and with no memory.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::quality::RandomState;

use super::{EdgeBlock, Keying};

/// The hashes of the edges that ascend, less those of the edges that descend. It is 0 if each edge is
/// matched by its reverse. The hash is keyed at random, so any other input gives 0 with a chance near 2^-64.
#[derive(Default)]
pub(in crate::storage::graph) struct Balance {
    hasher: RandomState,
    difference: AtomicU64,
}

impl Balance {
    pub fn add(&self, EdgeBlock { sources, targets, weights }: &EdgeBlock) {
        let mut keys = Vec::new();
        Keying::of(weights.kind()).encode(weights, sources.len(), &mut keys);
        let signed = |((&a, &b), weight): ((&u32, &u32), u64)| {
            let hash = self.hasher.hash_one((u64::from(a.min(b)) << 32 | u64::from(a.max(b)), weight));
            hash.wrapping_mul(a.cmp(&b) as u64)
        };
        let edges = sources.iter().zip(&**targets).zip(keys);
        self.difference.fetch_add(edges.map(signed).fold(0, u64::wrapping_add), Relaxed);
    }

    pub fn is_zero(&self) -> bool {
        self.difference.load(Relaxed) == 0
    }
}
