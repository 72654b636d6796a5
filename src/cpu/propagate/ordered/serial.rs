//! Buckets of a few edges each, as on a long path, taken by a plain loop on one thread.

use super::super::expand::EdgeRef;
use super::super::frontier::FEW_EDGES;
use super::Ordered;
use super::bucket_queue::BucketQueue;
use super::queue::Entry;
use super::relax::Relaxer;
use super::sums::add_weights;
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::propagate::Method;

impl Ordered<'_> {
    /// Takes up to `most` buckets while they have few edges, and tells how many it took.
    pub(super) fn run_serially(&mut self, most: u64) -> u64 {
        let (relaxer, mut threads) = (&self.relaxer, self.frontier.parts());
        let is_plain = matches!(relaxer.job.method, Method::Buckets(_))
            && (relaxer.is_plain_sum && relaxer.is_unfiltered)
            && (relaxer.bound.is_none() && relaxer.job.own.is_none());
        let Some((frontier, queue)) = threads.next().filter(|_| is_plain) else { return 0 };
        if threads.any(|(_, other)| other.buckets.earliest().is_some()) {
            return 0;
        }
        let (buckets, mut taken, mut pushed, mut last) = (&mut queue.buckets, 0, 0, 0);
        while let Some(bucket) =
            buckets.earliest().filter(|&bucket| taken < most && buckets.load(bucket) <= FEW_EDGES)
        {
            buckets.advance(bucket, |&entry| relaxer.locate(entry));
            buckets.take_present(frontier);
            let edges: usize =
                frontier.iter().map(|entry| EdgeView::degree(&relaxer.views, entry.vertex)).sum();
            if edges > FEW_EDGES {
                frontier.iter().for_each(|&entry| buckets.insert(bucket, entry));
                break;
            }
            frontier.iter().for_each(|&entry| relaxer.relax_each_edge(entry, buckets));
            (taken, pushed, last) = (taken + 1, pushed + edges as u64, bucket);
        }
        if let Some(bound) = self.bound.as_mut().filter(|_| taken > 0) {
            // These rounds count towards the growth rate, but are too small to set a bound.
            bound.forecast(last, pushed);
        }
        taken
    }
}

impl Relaxer<'_> {
    #[inline(always)]
    fn relax_each_edge(&self, entry: Entry, buckets: &mut BucketQueue<Entry>) {
        let (values, key) = (&self.values, self.values.key(entry.vertex));
        for view in self.views.iter().filter(|_| entry.is_for(key)) {
            for at in view.offsets().row(entry.vertex, key).entries() {
                let (target, mut sum) = (view.csr.neighbors[at], [key]);
                add_weights(&values.codec, view.weights, &[EdgeRef::new(0, at)], &mut sum);
                let [sum] = sum;
                if sum <= values.key(target)
                    && self.are_in_range([sum])
                    && values.relax(target, sum, entry.vertex)
                {
                    buckets.insert(self.bucketing.bucket(sum), Entry::new(target, sum));
                }
            }
        }
    }
}
