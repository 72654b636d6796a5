//! A count for each vertex, which many threads add to.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::storage::large_vec;

/// The lowest vertices are the hubs. Each thread counts those privately, to avoid contention.
const PRIVATE_VERTICES: usize = 1 << 15;

pub(super) struct VertexCounts(Vec<AtomicU64>);

/// One thread's access to the counts. Its private counts are flushed when it is dropped.
pub(super) struct Adder<'a> {
    shared: &'a [AtomicU64],
    private: Vec<u64>,
}

impl VertexCounts {
    pub fn new(vertices: usize) -> Self {
        let mut counts = large_vec(vertices);
        counts.par_extend(
            (0..vertices).into_par_iter().with_min_len(PRIVATE_VERTICES).map(|_| AtomicU64::new(0)),
        );
        Self(counts)
    }

    pub fn adder(&self) -> Adder<'_> {
        Adder { shared: &self.0, private: vec![0; self.0.len().min(PRIVATE_VERTICES)] }
    }

    pub fn finish(self) -> Vec<u64> {
        // This reuses the allocation, and compiles to nothing.
        self.0.into_iter().map(AtomicU64::into_inner).collect()
    }
}

impl Adder<'_> {
    #[inline(always)]
    pub fn add(&mut self, vertex: u32, amount: u64) {
        if let Some(count) = self.private.get_mut(vertex as usize) {
            *count += amount;
        } else if amount > 0 {
            self.shared[vertex as usize].fetch_add(amount, Ordering::Relaxed);
        }
    }
}

impl Drop for Adder<'_> {
    fn drop(&mut self) {
        for (shared, &amount) in self.shared.iter().zip(&self.private).filter(|(_, amount)| **amount > 0) {
            shared.fetch_add(amount, Ordering::Relaxed);
        }
    }
}
