//! On a cluster, sends each queued vertex to its owner just before its bucket is processed.
//!
//! Another machine's vertex waits in the queue like any other. So it is sent about once, with the best value
//! that this machine has for it, and one exchange a round also agrees on the next bucket.

use std::sync::atomic::Ordering::Relaxed;

use super::super::spin_pool::SpinPool;
use super::super::values::Keys;
use super::Ordered;
use super::queue::{FEWEST_TO_SORT, Queue};
use super::relax::Relaxer;
use crate::cpu::parts::tabulate;
use crate::error::{Error, Result};
use crate::kernel::propagate::{Exchange, Message, Status};
use crate::parallel::Tasks;

const MESSAGES_PER_TASK: usize = 1 << 10;

impl Ordered<'_> {
    /// Gives the earliest bucket of any machine, all of whose vertices are then with their owners.
    pub(super) fn exchange(
        &mut self,
        peers: &dyn Exchange,
        next: Option<u64>,
        pool: &mut SpinPool,
    ) -> Result<Option<u64>> {
        let mut messages = Vec::new();
        self.frontier.parts().for_each(|(_, queue)| self.relaxer.collect_messages(queue, &mut messages));
        let edges = std::mem::take(&mut self.span.unreported_edges);
        let (messages, nearest) =
            peers.send_to_owners(messages, Status { bucket: next, bound: self.relaxer.bound, edges })?;
        self.span.count(nearest.edges);
        self.relaxer.bound = nearest.bound;
        self.bound.iter_mut().for_each(|bound| bound.key = nearest.bound);
        let tasks = Tasks::new(messages.len(), MESSAGES_PER_TASK);
        self.frontier.each(pool, messages.len() >= FEWEST_TO_SORT, |_, _, queue| {
            tasks.claims().for_each(|task| self.relaxer.apply_messages(&messages[task], queue));
        });
        Ok(nearest.bucket)
    }

    /// Tells whether it has combined several buckets from `next` on, which then need another exchange.
    pub(super) fn join_buckets(&mut self, next: u64) -> bool {
        let relaxer = &self.relaxer;
        let limit = relaxer.bound.map_or(u64::MAX, |bound| relaxer.bucketing.bucket(bound));
        let Some(last) = self.span.start(next, limit) else { return false };
        self.frontier
            .parts()
            .for_each(|(_, queue)| queue.buckets.gather(last, |&entry| relaxer.locate(entry)));
        true
    }

    /// Brings the mirrors up to date for a pull. A better key that has yet to be
    /// sent to its owner stays.
    pub(super) fn gather_keys(&self, peers: &dyn Exchange) -> Result<()> {
        let Keys::Narrow(keys) = self.relaxer.values.keys() else {
            return Err(Error::internal("wide keys were shared"));
        };
        let known =
            tabulate(self.cpu.simd, keys.len(), |range| keys[range].iter().map(|key| key.load(Relaxed)))?;
        let owners = peers.owners_entries(&known)?;
        keys.iter()
            .zip(&*owners)
            .for_each(|(key, &theirs)| key.store(key.load(Relaxed).min(theirs), Relaxed));
        Ok(())
    }
}

impl Relaxer<'_> {
    #[inline(always)]
    pub fn is_foreign(&self, vertex: u32) -> bool {
        self.job.own.is_some_and(|own| !own.contains(vertex as usize))
    }

    /// Whether `source` has just won a tie for another machine's vertex, whose owner must hear of it.
    #[inline(always)]
    pub fn is_foreign_tie(&self, target: u32, source: u32) -> bool {
        self.is_foreign(target) && self.values.ties_matter() && self.parent(target) == source
    }

    fn parent(&self, vertex: u32) -> u32 {
        self.values.parents.as_ref().map_or(0, |parents| parents.chosen[vertex as usize].load(Relaxed))
    }

    fn collect_messages(&self, queue: &mut Queue, messages: &mut Vec<Message>) {
        let (foreign, keys) =
            (queue.buckets.extract_earliest(|entry| self.is_foreign(entry.vertex)), self.values.keys());
        for entries in foreign.chunks(MESSAGES_PER_TASK) {
            entries.iter().for_each(|entry| keys.prefetch(entry.vertex));
            let targets = entries.iter().filter(|&&entry| self.is_current(entry)).map(|entry| entry.vertex);
            messages.extend(targets.map(|target| Message {
                key: keys.get(target),
                target,
                source: self.parent(target),
            }));
        }
    }

    fn apply_messages(&self, messages: &[Message], queue: &mut Queue) {
        let (targets, keys): (Vec<u32>, Vec<u64>) =
            messages.iter().map(|message| (message.target, message.key)).unzip();
        let mut all: Vec<u32> = (0..messages.len() as u32).collect();
        self.improve(&mut all, &targets, &keys, |at| messages[at].source, &mut queue.buckets);
    }
}
