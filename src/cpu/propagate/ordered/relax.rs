//! Relaxes edges, and queues the vertices that they improve.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::super::arrays::compact;
use super::super::expand::{EdgeRef, Expander, Row};
use super::super::failures::Failures;
use super::super::frontier::{Push, ROWS_PER_CHUNK, ThreadState};
use super::super::values::{Keys, Values};
use super::super::view::Contributions;
use super::bound::{Pruning, Window};
use super::bucket_queue::BucketQueue;
use super::look_ahead::Horizon;
use super::queue::{Batch, Bucketing, Entry, Queue};
use super::sums::{add_weights, is_plain_sum};
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Buckets, Interval, Job, Method};
use crate::storage::zeroed_vec;

/// Bucket fusion: a thread goes on with its own part of a bucket while that is no larger than this,
const LONGEST_FUSED: usize = 512;
/// and at most this many times in a round.
const MOST_FUSIONS: u32 = 64;
/// The same for a round of several buckets.
const MOST_FUSIONS_AHEAD: u32 = 4 * MOST_FUSIONS;

/// The state that all threads share.
pub(super) struct Relaxer<'a> {
    pub job: Job<'a>,
    pub views: Vec<EdgeView<'a>>,
    pub values: Values,
    /// For synchronous rounds, the frontier's keys as the round began. Otherwise empty.
    snapshot: Vec<AtomicU64>,
    pub bucketing: Bucketing,
    /// Once the frontier is in topological order, the bucket of each vertex.
    pub topological_ranks: Option<Vec<u32>>,
    pub failures: Failures,
    pub bound: Option<u64>,
    /// Set for a round that covers several buckets.
    pub horizon: Option<Horizon>,
    pub out_of_range: AtomicBool,
    /// Keys from here on are out of range, if they are whole sums.
    pub ceiling: Option<u64>,
    pub is_plain_sum: bool,
    /// Every edge counts.
    pub is_unfiltered: bool,
}

impl<'a> Relaxer<'a> {
    pub fn new(job: Job<'a>, views: Vec<EdgeView<'a>>, values: Values) -> Result<Self> {
        let ceiling = match job.method {
            Method::Buckets(Buckets { whole_sums: Some(sums), .. }) => Some(sums.limit.into()),
            _ => None,
        };
        let tables = [job.edges.present_sources()?, job.edges.present_targets()?];
        let snapshots = if job.method.is_synchronous() { job.edges.graph.vertices() } else { 0 };
        Ok(Self {
            snapshot: zeroed_vec(snapshots).into_iter().map(AtomicU64::new).collect(),
            bucketing: Bucketing::new(job.method, values.codec.clone()),
            is_plain_sum: is_plain_sum(job, &values.codec),
            is_unfiltered: job.propagate.term.filter.is_none() && tables.iter().all(Option::is_none),
            failures: Failures::new(job),
            topological_ranks: None,
            bound: None,
            horizon: None,
            out_of_range: false.into(),
            ceiling,
            job,
            views,
            values,
        })
    }

    /// Keeps the keys that a synchronous round reads, which the round itself may change.
    pub fn take_snapshot(&self, frontier: &[Entry]) {
        if self.job.method.is_synchronous() {
            frontier.iter().for_each(|entry| {
                self.snapshot[entry.vertex as usize].store(self.values.key(entry.vertex), Relaxed)
            });
        }
    }

    #[inline(always)]
    pub fn is_current(&self, entry: Entry) -> bool {
        entry.is_for(self.values.key(entry.vertex))
    }

    #[inline(always)]
    pub fn bucket(&self, vertex: u32, key: u64) -> u64 {
        self.bucketing.bucket(key)
            + self
                .topological_ranks
                .as_ref()
                .map_or(0, |topological_ranks| topological_ranks[vertex as usize].into())
    }

    /// The bucket of an entry, unless it is stale.
    #[inline(always)]
    pub fn locate(&self, entry: Entry) -> Option<u64> {
        let key = self.values.key(entry.vertex);
        entry.is_for(key).then(|| self.bucket(entry.vertex, key))
    }

    /// Candidate keys from here on are left to the later pull.
    fn limit(&self) -> Option<u64> {
        self.bound.map(|key| key + u64::from(self.values.ties_matter()))
    }

    fn pruning(&self, rows: &[Row], queue: &mut Queue) -> Pruning {
        let limit = self.limit();
        if self.job.method.is_synchronous() || self.is_plain_sum && limit.is_none() {
            return Pruning::UNKNOWN;
        }
        let from = rows.iter().map(|row| row.key).min().unwrap_or(0);
        // Finding a window of weights is slow, so one is reused for the rest of its bucket.
        let serves = |old: &Pruning| {
            let bucket = |key| self.bucketing.bucket(key);
            limit.is_some() && old.limit == limit && old.from <= from && bucket(old.from) == bucket(from)
        };
        let weights = Interval::of_weights(&self.job.edges.graph.facts);
        let new = || Pruning::new(from, limit, weights, self.job.bounds, &self.values.codec);
        *queue.pruning.insert(queue.pruning.filter(serves).unwrap_or_else(new))
    }

    /// Fills in the edges' neighbours, and starts loading their keys.
    pub fn read_neighbors(&self, view: &EdgeView, edges: &[EdgeRef], read: &mut Vec<u32>) {
        let (neighbors, keys) = (&view.csr.neighbors[..], self.values.keys());
        read.clear();
        read.extend(
            edges
                .iter()
                .map(move |edge| neighbors[edge.entry()])
                .inspect(move |&vertex| keys.prefetch(vertex)),
        );
    }

    fn relax(&self, view: &EdgeView, rows: &[Row], edges: &mut [EdgeRef], floor: u64, queue: &mut Queue) {
        let Batch { neighbors, keys: sums, selected } = &mut queue.batch;
        let (codec, keys) = (&self.values.codec, self.values.keys());
        let margin = u64::from(!self.values.ties_matter());
        self.read_neighbors(view, edges, neighbors);
        let targets = &neighbors[..];
        let selected = if self.is_plain_sum {
            sums.clear();
            sums.extend(edges.iter().map(|edge| rows[edge.row()].key));
            add_weights(codec, view.weights, edges, sums);
            let bound = self.bound.unwrap_or(u64::MAX);
            keys.positions(targets, sums, selected, move |key, sum| sum + margin <= key.min(bound))
        } else if !self.job.method.is_synchronous()
            && let Some(values) = view.stored_values(edges.iter().map(|edge| edge.entry()))
            && let Ok(candidates) = codec.encode(Some(&values), edges.len())
        {
            // Few edges would improve their target, and only those need their filter tested.
            keys.positions(targets, &candidates, selected, |key, candidate| candidate <= key)
        } else {
            // A floor of 0 is unknown, or hides candidates that overflow for the better.
            let threshold = if floor == 0 { 0 } else { floor.saturating_add(margin).min(codec.worst()) };
            keys.positions(targets, edges, selected, move |key, _| key >= threshold)
        };
        if self.is_plain_sum && self.is_unfiltered {
            let source = |at: usize| rows[edges[at].row()].vertex;
            return self.improve(selected, targets, sums, source, &mut queue.buckets);
        }
        selected.iter().enumerate().for_each(|(kept, &at)| edges[kept] = edges[at as usize]);
        if !self.are_in_range(selected.iter().map(|&at| sums[at as usize])) {
            return;
        }
        let states = |edges: &[EdgeRef]| codec.decode(edges.iter().map(|edge| rows[edge.row()].key));
        self.failures.evaluate(view, rows, &edges[..selected.len()], &states, &mut |contributions| {
            self.accept(contributions, &mut queue.buckets)
        });
    }

    pub fn accept(&self, contributions: Contributions, buckets: &mut BucketQueue<Entry>) {
        let Contributions { mut passed, sources, targets, values } = contributions;
        let candidates = match self.values.codec.encode(values.as_ref(), targets.len()) {
            Ok(candidates) => candidates,
            Err(error) => return self.failures.abort(error),
        };
        let last = self.limit().map_or(u64::MAX, |limit| limit.saturating_sub(1));
        let (keys, candidates, targets) = (self.values.keys(), &candidates[..], &targets[..]);
        let selected = compact(&mut passed, move |at| {
            candidates[at as usize] <= keys.get(targets[at as usize]).min(last)
        });
        self.improve(selected, targets, candidates, |at| sources[at], buckets);
    }

    #[inline(always)]
    pub fn are_in_range(&self, keys: impl IntoIterator<Item = u64>) -> bool {
        let fit = self.ceiling.is_none_or(|ceiling| keys.into_iter().all(|key| key < ceiling));
        if !fit {
            self.out_of_range.store(true, Relaxed);
        }
        fit
    }

    /// Relaxes the `chosen` edges. All are relaxed before any target is queued, as an atomic update must wait
    /// for earlier stores.
    #[inline(always)]
    pub fn improve(
        &self,
        chosen: &mut [u32],
        targets: &[u32],
        keys: &[u64],
        source: impl Fn(usize) -> u32,
        buckets: &mut BucketQueue<Entry>,
    ) {
        if !self.are_in_range(chosen.iter().map(|&at| keys[at as usize])) {
            return;
        }
        let held = self.values.keys();
        chosen.iter().for_each(move |&at| held.prefetch_to_write(targets[at as usize]));
        let improved = if self.is_plain_sum && self.values.parents.is_none() {
            compact(chosen, move |at| held.lower(targets[at as usize], keys[at as usize]))
        } else {
            if let Some(parents) = &self.values.parents {
                chosen.iter().for_each(|&at| parents.prefetch(targets[at as usize]));
            }
            compact(chosen, |at| {
                let (target, key, source) = (targets[at as usize], keys[at as usize], source(at as usize));
                self.values.relax(target, key, source)
                    || self.is_foreign_tie(target, source) && key == held.get(target)
            })
        };
        for &mut at in improved {
            let (vertex, key) = (targets[at as usize], keys[at as usize]);
            buckets.insert(self.bucket(vertex, key), Entry::new(vertex, key));
        }
    }
}

impl Push for Relaxer<'_> {
    type Item = Entry;
    type State = Queue;

    fn views(&self) -> usize {
        self.views.len()
    }

    fn rows(&self, view: usize, entries: &[Entry], rows: &mut Vec<Row>) {
        let keys =
            if self.job.method.is_synchronous() { Keys::Wide(&self.snapshot) } else { self.values.keys() };
        let offsets = self.views[view].offsets();
        for entry in entries {
            keys.prefetch(entry.vertex);
            offsets.prefetch(entry.vertex);
        }
        rows.resize(entries.len(), Row::default());
        let (buffer, mut kept) = (&mut rows[..], 0);
        for &entry in entries {
            let key = keys.get(entry.vertex);
            buffer[kept] = offsets.row(entry.vertex, key);
            kept += usize::from(entry.is_for(key));
        }
        rows.truncate(kept);
    }

    fn push(&self, view: usize, rows: &[Row], expander: &mut Expander, queue: &mut Queue) {
        let (view, Pruning { floor, window, .. }) = (&self.views[view], self.pruning(rows, queue));
        match window {
            Window::Closed => {}
            Window::Within(window) => expander.within(rows, view.weights, window, &mut |edges| {
                view.prefetch_entries(edges.iter().map(|edge| edge.entry()));
                self.relax(view, rows, edges, floor, queue);
            }),
            Window::Open => {
                view.prefetch_rows(rows);
                view.prefetch_columns(rows.iter().map(|row| row.start..row.end));
                expander.all(rows, &mut |edges| self.relax(view, rows, edges, floor, queue));
            }
        }
    }

    fn fuse_buckets(&self, thread: &mut ThreadState<Queue>) {
        let Method::Buckets(_) = self.job.method else { return };
        let mut entries = std::mem::take(&mut thread.state.spare);
        if let Some(Horizon { last_bucket, most_entries }) = self.horizon {
            for _ in 0..MOST_FUSIONS_AHEAD {
                if !thread.state.buckets.take_earliest(last_bucket, most_entries, &mut entries) {
                    break;
                }
                entries.chunks(ROWS_PER_CHUNK).for_each(|entries| thread.push(entries, self));
            }
        }
        for _ in 0..MOST_FUSIONS {
            let buckets = &mut thread.state.buckets;
            if buckets.present().len() > LONGEST_FUSED
                || buckets.present().iter().all(|entry| self.is_foreign(entry.vertex))
            {
                break;
            }
            buckets.take_present(&mut entries);
            // Other machines' vertices must wait for the exchange.
            if self.job.own.is_some() {
                entries
                    .extract_if(.., |entry| self.is_foreign(entry.vertex))
                    .for_each(|entry| buckets.insert(0, entry));
            }
            entries.chunks(ROWS_PER_CHUNK).for_each(|entries| thread.push(entries, self));
        }
        thread.state.spare = entries;
    }
}
