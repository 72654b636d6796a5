//! Offers values along edges, and queues the vertices that they improve.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::super::arrays::compact;
use super::super::failures::Failures;
use super::super::picks::{Pick, Picker, Row};
use super::super::team::{Lane, Push, ROWS_PER_TURN};
use super::super::values::{Keys, Values};
use super::super::way::Contributions;
use super::horizon::{Prospect, Window};
use super::queue::{Batch, Entry, Numbering, Queue};
use super::sums::{add_weights, is_plain_sum};
use super::wheel::Wheel;
use crate::cpu::edge_batch::EdgeView;
use crate::error::Result;
use crate::kernel::propagate::{Buckets, Interval, Job, Method};
use crate::storage::zeroed_vec;

/// A lane goes on alone with its part of a bucket while that is no larger than this,
const LONGEST_SEQUEL: usize = 512;
/// and at most this many times in a round.
const SEQUELS: u32 = 64;

/// All that the lanes share.
pub(super) struct Relaxer<'a> {
    pub job: Job<'a>,
    pub ways: Vec<EdgeView<'a>>,
    pub values: Values,
    /// For synchronous rounds, the frontier's keys as the round began. Otherwise empty.
    snapshot: Vec<AtomicU64>,
    pub numbering: Numbering,
    /// For a frontier that has been put in order, how many buckets each vertex is after the first.
    pub turns: Option<Vec<u32>>,
    pub failures: Failures,
    pub horizon: Option<u64>,
    pub out_of_range: AtomicBool,
    /// Keys from here on are out of range, if they are whole sums.
    pub ceiling: Option<u64>,
    pub is_plain_sum: bool,
    /// Every edge counts.
    pub is_unfiltered: bool,
}

impl<'a> Relaxer<'a> {
    pub fn new(job: Job<'a>, ways: Vec<EdgeView<'a>>, values: Values) -> Result<Self> {
        let ceiling = match job.method {
            Method::Buckets(Buckets { whole_sums: Some(sums), .. }) => Some(sums.limit.into()),
            _ => None,
        };
        let tables = [job.edges.present_sources()?, job.edges.present_targets()?];
        let snapshots = if job.method.is_synchronous() { job.edges.graph.vertices() } else { 0 };
        Ok(Self {
            snapshot: zeroed_vec(snapshots).into_iter().map(AtomicU64::new).collect(),
            numbering: Numbering::new(job.method, values.coding.clone()),
            is_plain_sum: is_plain_sum(job, &values.coding),
            is_unfiltered: job.propagate.term.filter.is_none() && tables.iter().all(Option::is_none),
            failures: Failures::new(job),
            turns: None,
            horizon: None,
            out_of_range: false.into(),
            ceiling,
            job,
            ways,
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
        self.numbering.bucket(key) + self.turns.as_ref().map_or(0, |turns| turns[vertex as usize].into())
    }

    /// The bucket of an entry, unless it is stale.
    #[inline(always)]
    pub fn locate(&self, entry: Entry) -> Option<u64> {
        let key = self.values.key(entry.vertex);
        entry.is_for(key).then(|| self.bucket(entry.vertex, key))
    }

    /// Offers from here on are left to a pull.
    fn limit(&self) -> Option<u64> {
        self.horizon.map(|key| key + u64::from(self.values.ties_matter()))
    }

    fn prospect(&self, rows: &[Row], queue: &mut Queue) -> Prospect {
        let limit = self.limit();
        if self.job.method.is_synchronous() || self.is_plain_sum && limit.is_none() {
            return Prospect::UNKNOWN;
        }
        let from = rows.iter().map(|row| row.key).min().unwrap_or(0);
        // Finding a window is slow, so an old one serves for the rest of its bucket.
        let serves = |old: &Prospect| {
            let bucket = |key| self.numbering.bucket(key);
            limit.is_some() && old.limit == limit && old.from <= from && bucket(old.from) == bucket(from)
        };
        let weights = Interval::of_weights(&self.job.edges.graph.facts);
        let new = || Prospect::new(from, limit, weights, self.job.bounds, &self.values.coding);
        *queue.prospect.insert(queue.prospect.filter(serves).unwrap_or_else(new))
    }

    /// Fills in the picks' neighbours, and starts loading their keys.
    pub fn read_neighbors(&self, way: &EdgeView, picks: &[Pick], read: &mut Vec<u32>) {
        let (neighbors, keys) = (&way.csr.neighbors[..], self.values.keys());
        read.clear();
        read.extend(
            picks.iter().map(move |pick| neighbors[pick.entry()]).inspect(move |&vertex| keys.expect(vertex)),
        );
    }

    fn relax(&self, way: &EdgeView, rows: &[Row], picks: &mut [Pick], floor: u64, queue: &mut Queue) {
        let Batch { neighbors, keys: sums, hopeful } = &mut queue.batch;
        let (coding, keys) = (&self.values.coding, self.values.keys());
        let margin = u64::from(!self.values.ties_matter());
        self.read_neighbors(way, picks, neighbors);
        let targets = &neighbors[..];
        let hopeful = if self.is_plain_sum {
            sums.clear();
            sums.extend(picks.iter().map(|pick| rows[pick.row()].key));
            add_weights(coding, way.weights, picks, sums);
            let horizon = self.horizon.unwrap_or(u64::MAX);
            keys.positions(targets, sums, hopeful, move |key, sum| sum + margin <= key.min(horizon))
        } else {
            // A floor of 0 is unknown, or hides offers that are too good to fit.
            let worth = if floor == 0 { 0 } else { floor.saturating_add(margin).min(coding.worst()) };
            keys.positions(targets, picks, hopeful, move |key, _| key >= worth)
        };
        if self.is_plain_sum && self.is_unfiltered {
            let source = |at: usize| rows[picks[at].row()].vertex;
            return self.improve(hopeful, targets, sums, source, &mut queue.wheel);
        }
        hopeful.iter().enumerate().for_each(|(kept, &at)| picks[kept] = picks[at as usize]);
        if !self.are_in_range(hopeful.iter().map(|&at| sums[at as usize])) {
            return;
        }
        let states = |picks: &[Pick]| coding.decode(picks.iter().map(|pick| rows[pick.row()].key));
        self.failures.evaluate(way, rows, &picks[..hopeful.len()], &states, &mut |offers| {
            self.accept(offers, &mut queue.wheel)
        });
    }

    pub fn accept(&self, offers: Contributions, wheel: &mut Wheel<Entry>) {
        let Contributions { mut passed, sources, targets, values } = offers;
        let offered = match self.values.coding.encode(values.as_ref(), targets.len()) {
            Ok(offered) => offered,
            Err(error) => return self.failures.abort(error),
        };
        let last = self.limit().map_or(u64::MAX, |limit| limit.saturating_sub(1));
        let (keys, offered, targets) = (self.values.keys(), &offered[..], &targets[..]);
        let hopeful =
            compact(&mut passed, move |at| offered[at as usize] <= keys.get(targets[at as usize]).min(last));
        self.improve(hopeful, targets, offered, |at| sources[at], wheel);
    }

    #[inline(always)]
    pub fn are_in_range(&self, keys: impl IntoIterator<Item = u64>) -> bool {
        let fit = self.ceiling.is_none_or(|ceiling| keys.into_iter().all(|key| key < ceiling));
        if !fit {
            self.out_of_range.store(true, Relaxed);
        }
        fit
    }

    /// Makes the `chosen` offers. All are made before any is queued, as an atomic update must wait
    /// for earlier stores.
    #[inline(always)]
    pub fn improve(
        &self,
        chosen: &mut [u32],
        targets: &[u32],
        keys: &[u64],
        source: impl Fn(usize) -> u32,
        wheel: &mut Wheel<Entry>,
    ) {
        if !self.are_in_range(chosen.iter().map(|&at| keys[at as usize])) {
            return;
        }
        let held = self.values.keys();
        chosen.iter().for_each(move |&at| held.expect_change(targets[at as usize]));
        let improved = if self.is_plain_sum && self.values.parents.is_none() {
            compact(chosen, move |at| held.lower(targets[at as usize], keys[at as usize]))
        } else {
            if let Some(parents) = &self.values.parents {
                chosen.iter().for_each(|&at| parents.expect(targets[at as usize]));
            }
            compact(chosen, |at| {
                let (target, key, source) = (targets[at as usize], keys[at as usize], source(at as usize));
                self.values.offer(target, key, source)
                    || self.is_foreign_tie(target, source) && key == held.get(target)
            })
        };
        for &mut at in improved {
            let (vertex, key) = (targets[at as usize], keys[at as usize]);
            wheel.file(self.bucket(vertex, key), Entry::new(vertex, key));
        }
    }
}

impl Push for Relaxer<'_> {
    type Item = Entry;
    type State = Queue;

    fn ways(&self) -> usize {
        self.ways.len()
    }

    fn rows(&self, way: usize, entries: &[Entry], rows: &mut Vec<Row>) {
        let keys =
            if self.job.method.is_synchronous() { Keys::Wide(&self.snapshot) } else { self.values.keys() };
        let rows_of = self.ways[way].rows();
        for entry in entries {
            keys.expect(entry.vertex);
            rows_of.expect(entry.vertex);
        }
        rows.resize(entries.len(), Row::default());
        let (room, mut kept) = (&mut rows[..], 0);
        for &entry in entries {
            let key = keys.get(entry.vertex);
            room[kept] = rows_of.row(entry.vertex, key);
            kept += usize::from(entry.is_for(key));
        }
        rows.truncate(kept);
    }

    fn push(&self, way: usize, rows: &[Row], picker: &mut Picker, queue: &mut Queue) {
        let (way, Prospect { floor, window, .. }) = (&self.ways[way], self.prospect(rows, queue));
        match window {
            Window::Closed => {}
            Window::Within(window) => picker.within(rows, way.weights, window, &mut |picks| {
                way.expect_entries(picks.iter().map(|pick| pick.entry()));
                self.relax(way, rows, picks, floor, queue);
            }),
            Window::Open => {
                way.expect_rows(rows);
                picker.all(rows, &mut |picks| self.relax(way, rows, picks, floor, queue));
            }
        }
    }

    fn sequels(&self, lane: &mut Lane<Queue>) {
        let Method::Buckets(_) = self.job.method else { return };
        let mut entries = std::mem::take(&mut lane.state.spare);
        for _ in 0..SEQUELS {
            let wheel = &mut lane.state.wheel;
            if wheel.present().len() > LONGEST_SEQUEL
                || wheel.present().iter().all(|entry| self.is_foreign(entry.vertex))
            {
                break;
            }
            wheel.take_present(&mut entries);
            // Other machines' vertices must wait for the merge.
            if self.job.own.is_some() {
                entries
                    .extract_if(.., |entry| self.is_foreign(entry.vertex))
                    .for_each(|entry| wheel.file(0, entry));
            }
            entries.chunks(ROWS_PER_TURN).for_each(|entries| lane.push(entries, self));
        }
        lane.state.spare = entries;
    }
}
