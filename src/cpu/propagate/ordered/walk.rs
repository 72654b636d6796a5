//! Buckets of a few edges each, as on a long path, taken by a plain loop on one thread.

use super::super::picks::Pick;
use super::super::team::FEW_EDGES;
use super::Ordered;
use super::queue::Entry;
use super::relax::Relaxer;
use super::sums::add_weights;
use super::wheel::Wheel;
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::propagate::Method;

impl Ordered<'_> {
    /// Takes up to `most` buckets while they have few edges, and tells how many it took.
    pub(super) fn walk(&mut self, most: u64) -> u64 {
        let (relaxer, mut lanes) = (&self.relaxer, self.team.parts());
        let is_plain = matches!(relaxer.job.method, Method::Buckets(_))
            && (relaxer.is_plain_sum && relaxer.is_unfiltered)
            && (relaxer.horizon.is_none() && relaxer.job.own.is_none());
        let Some((frontier, queue)) = lanes.next().filter(|_| is_plain) else { return 0 };
        if lanes.any(|(_, other)| other.wheel.earliest().is_some()) {
            return 0;
        }
        let (wheel, mut taken, mut pushed, mut last) = (&mut queue.wheel, 0, 0, 0);
        while let Some(bucket) =
            wheel.earliest().filter(|&bucket| taken < most && wheel.load(bucket) <= FEW_EDGES)
        {
            wheel.advance(bucket, |&entry| relaxer.locate(entry));
            wheel.take_present(frontier);
            let edges: usize =
                frontier.iter().map(|entry| EdgeView::degree(&relaxer.ways, entry.vertex)).sum();
            if edges > FEW_EDGES {
                frontier.iter().for_each(|&entry| wheel.file(bucket, entry));
                break;
            }
            frontier.iter().for_each(|&entry| relaxer.relax_each_edge(entry, wheel));
            (taken, pushed, last) = (taken + 1, pushed + edges as u64, bucket);
        }
        if let Some(horizon) = self.horizon.as_mut().filter(|_| taken > 0) {
            horizon.pass(last, pushed);
        }
        taken
    }
}

impl Relaxer<'_> {
    #[inline(always)]
    fn relax_each_edge(&self, entry: Entry, wheel: &mut Wheel<Entry>) {
        let (values, key) = (&self.values, self.values.key(entry.vertex));
        for way in self.ways.iter().filter(|_| entry.is_for(key)) {
            for at in way.rows().row(entry.vertex, key).entries() {
                let (target, mut sum) = (way.csr.neighbors[at], [key]);
                add_weights(&values.coding, way.weights, &[Pick::new(0, at)], &mut sum);
                let [sum] = sum;
                if sum <= values.key(target)
                    && self.are_in_range([sum])
                    && values.offer(target, sum, entry.vertex)
                {
                    wheel.file(self.numbering.bucket(sum), Entry::new(target, sum));
                }
            }
        }
    }
}
