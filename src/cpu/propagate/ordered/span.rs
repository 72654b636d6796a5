//! How many consecutive buckets, a span, the machines of a cluster process as one.
//!
//! Each bucket costs an exchange, however little it holds. So after a run of thin buckets the span grows
//! until it has work to pay for one. All machines see the same figures, and so decide alike.

/// A span with fewer edges than this takes less time than its exchange.
const THIN_EDGES: u64 = 1 << 11;
const CROWDED_EDGES: u64 = 8 * THIN_EDGES;
/// Every search starts with a few thin buckets.
const THIN_SPANS_BEFORE_GROWTH: u32 = 8;

#[derive(Default)]
pub(super) struct Span {
    /// The edges that this machine has relaxed and not yet reported to the others.
    pub unreported_edges: u64,
    /// The edges that all machines have relaxed in the present span.
    edges: u64,
    last_bucket: u64,
    /// How many buckets a span has beyond its first.
    extra: u64,
    thin_spans: u32,
}

impl Span {
    pub fn count(&mut self, edges: u64) {
        self.edges = self.edges.saturating_add(edges);
    }

    /// If `next` starts a new span of several buckets, the last of them, which is at most `limit`.
    pub fn start(&mut self, next: u64, limit: u64) -> Option<u64> {
        if next <= self.last_bucket {
            return None;
        }
        let edges = std::mem::take(&mut self.edges);
        self.thin_spans = if edges < THIN_EDGES { self.thin_spans.saturating_add(1) } else { 0 };
        if self.thin_spans > THIN_SPANS_BEFORE_GROWTH {
            self.extra = self.extra.saturating_add(self.extra / 2 + 1);
        } else if edges > CROWDED_EDGES {
            self.extra /= edges / THIN_EDGES;
        }
        self.last_bucket = next.saturating_add(self.extra).min(limit);
        (self.last_bucket > next).then_some(self.last_bucket)
    }
}
