//! How many buckets one round covers, where a single one is too little to share out.
//!
//! A road network has thousands of buckets of a few thousand edges, and threads would spend most of each round
//! waiting. So after its part of the frontier, a thread goes on through the next buckets of its own queue, in
//! order. It keeps to one stretch of the search's front, so only at the ends of that is a vertex taken too early.

use super::super::frontier::ROWS_PER_CHUNK;
use crate::kernel::propagate::{Job, Method};

/// For each thread: enough to outweigh the wait at the end of a round.
const EDGES_PER_THREAD: u64 = 1 << 12;
/// With more, the threads' shares drift apart before they are stolen from.
const MOST_BUCKETS: u64 = 16;
/// Every search starts with a few thin buckets, and most then grow too fast to look ahead.
const THIN_ROUNDS_BEFORE: u32 = 32;
/// A thread leaves a bucket to the next round if its own part may have more edges.
const MOST_EDGES_ALONE: u64 = 4 * EDGES_PER_THREAD;

pub(super) struct LookAhead {
    /// Zero if every round takes one bucket.
    wanted_edges: u64,
    most_entries: usize,
    thin_rounds: u32,
}

/// How far a thread may go on its own.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    pub last_bucket: u64,
    /// In its own part of a bucket.
    pub most_entries: usize,
}

impl LookAhead {
    pub fn new(job: Job, threads: usize) -> Self {
        let most_entries = (MOST_EDGES_ALONE / job.edges.graph.facts.max_degree.max(1)) as usize;
        // A cluster must exchange between buckets, and a search that stops early would overshoot.
        let is_free = matches!(job.method, Method::Buckets(_)) && job.own.is_none() && job.demand.is_none();
        let helps = threads > 1 && most_entries >= ROWS_PER_CHUNK;
        let wanted_edges = if is_free && helps { threads as u64 * EDGES_PER_THREAD } else { 0 };
        Self { wanted_edges, most_entries, thin_rounds: 0 }
    }

    /// The buckets for a round whose first has about this many edges.
    pub fn buckets(&mut self, edges: u64) -> u64 {
        let buckets = (self.wanted_edges / edges.max(1)).clamp(1, MOST_BUCKETS);
        self.thin_rounds = if buckets > 1 { self.thin_rounds.saturating_add(1) } else { 0 };
        if self.thin_rounds > THIN_ROUNDS_BEFORE { buckets } else { 1 }
    }

    /// `None` for a round of one bucket. It ends at `limit` at the latest.
    pub fn horizon(&self, first: u64, buckets: u64, limit: Option<u64>) -> Option<Horizon> {
        let last_bucket = first.saturating_add(buckets - 1).min(limit.unwrap_or(u64::MAX));
        (last_bucket > first).then_some(Horizon { last_bucket, most_entries: self.most_entries })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_of_thin_buckets_takes_few_rounds() {
        let rounds = |threads: u64, edges: u64| {
            let mut look_ahead =
                LookAhead { wanted_edges: threads * EDGES_PER_THREAD, most_entries: 1, thin_rounds: 0 };
            let next = |&bucket: &u64| Some(bucket + look_ahead.buckets(edges)).filter(|&next| next < 3000);
            std::iter::successors(Some(0), next).count()
        };
        assert!(rounds(16, 4000) < 250);
        assert_eq!(rounds(16, 100_000), 3000);
    }
}
