//! Offers values along edges, and queues the vertices that they improve.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::super::arrays::compact;
use super::super::picks::{Pick, Picker, Row};
use super::super::team::Push;
use super::super::values::{Keys, Values};
use super::super::way::{Failures, Way};
use super::horizon::{Prospect, Window};
use super::wheel::Wheel;
use crate::cpu::edge_batch::Contributions;
use crate::kernel::propagate::{Buckets, Interval, Job, Method, Scale};
use crate::kernel::simd::prefetch;
use crate::storage::Weights;

/// A lane goes on alone with its part of a bucket while that is no larger than this,
const LONGEST_SEQUEL: usize = 512;
/// and at most this many times in a round.
const SEQUELS: u32 = 64;

/// A vertex, and the key that it was queued for. It is stale once the vertex has a better one.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Entry {
    pub vertex: u32,
    pub key: u64,
}

/// What a lane keeps between rounds.
pub(super) struct Queue {
    pub wheel: Wheel<Entry>,
    pub sequels: u32,
    spare: Vec<Entry>,
    prospect: Option<Prospect>,
    offers: Vec<Offer>,
}

#[derive(Clone, Copy, Default)]
struct Offer {
    target: u32,
    sum: u32,
    pick: Pick,
}

impl Queue {
    pub fn new() -> Self {
        Self { wheel: Wheel::new(), sequels: 0, spare: Vec::new(), prospect: None, offers: Vec::new() }
    }
}

/// All that the lanes share.
pub(super) struct Relaxer<'a> {
    pub job: Job<'a>,
    pub ways: Vec<Way<'a>>,
    pub values: Values,
    pub failures: Failures,
    pub horizon: Option<u64>,
    pub out_of_range: AtomicBool,
    /// Buckets for each unit of the scale, negative under a maximum. A frontier has only one.
    density: f64,
    scale: Scale,
    /// The greatest whole sum, if keys are such sums.
    greatest_sum: Option<u32>,
    /// Every edge counts.
    is_unfiltered: bool,
}

impl<'a> Relaxer<'a> {
    pub fn new(job: Job<'a>, ways: Vec<Way<'a>>, values: Values) -> crate::Result<Self> {
        let (width, scale, whole_sums) = match *job.method {
            Method::Buckets(Buckets { width, scale, whole_sums }) => (width, scale, whole_sums),
            _ => (f64::INFINITY, Scale::Linear, None),
        };
        let tables = [job.edges.present_sources()?, job.edges.present_targets()?];
        Ok(Self {
            density: if values.coding.is_flipped() { -width.recip() } else { width.recip() },
            scale,
            greatest_sum: whole_sums.map(|sums| sums.limit),
            is_unfiltered: job.propagate.term.filter.is_none() && tables.iter().all(Option::is_none),
            failures: Failures::new(job),
            horizon: None,
            out_of_range: false.into(),
            job,
            ways,
            values,
        })
    }

    pub fn is_synchronous(&self) -> bool {
        matches!(self.job.method, Method::Frontier { synchronous: true, .. })
    }

    #[inline(always)]
    pub fn bucket(&self, key: u64) -> u64 {
        /// A float's bits rise by this much each time that it doubles.
        const OCTAVE: f64 = (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
        let value = self.values.coding.approximate(key);
        let position = match self.scale {
            Scale::Linear => value,
            Scale::Logarithmic => (value.to_bits() as i64 - 1f64.to_bits() as i64) as f64 / OCTAVE,
        };
        ((position * self.density) as i64 ^ i64::MIN) as u64
    }

    #[inline(always)]
    pub fn is_current(&self, entry: Entry) -> bool {
        self.values.key(entry.vertex) == { entry.key }
    }

    /// Makes the offers of the edges into `rows`, from every source that has a value.
    pub fn pull(&self, way: &Way, rows: &[Row], picker: &mut Picker, queue: &mut Queue) {
        let (neighbors, values) = (&way.csr.neighbors[..], &self.values);
        let ties = u64::from(values.ties_matter());
        picker.all(rows, &mut |picks| {
            picks.iter().for_each(|pick| values.expect(neighbors[pick.entry()]));
            let key = |pick: Pick| values.key(neighbors[pick.entry()]);
            let picks = match self.sums(way) {
                Some(sums) => compact(picks, |pick| {
                    key(pick) + u64::from(sums.weight(pick.entry())) < rows[pick.row()].key + ties
                }),
                None => picks,
            };
            let picks = compact(picks, |pick| values.is_reached(neighbors[pick.entry()]));
            let states = |picks: &[Pick]| values.coding.decode(picks.iter().copied().map(key));
            way.offer(rows, picks, &states, &self.failures, &mut |offers| {
                self.accept(offers, None, &mut queue.wheel)
            });
        });
    }

    fn sums<'w>(&'w self, way: &Way<'w>) -> Option<Sums<'w>> {
        self.greatest_sum.map(|_| Sums(way.weights))
    }

    fn prospect(&self, rows: &[Row], queue: &mut Queue) -> Prospect {
        if self.is_synchronous() {
            return Prospect::UNKNOWN;
        }
        let from = rows.iter().map(|row| row.key).min().unwrap_or(0);
        let limit = self.horizon.map(|key| key + u64::from(self.values.ties_matter()));
        if self.greatest_sum.is_some() && self.is_unfiltered {
            let window = limit.map_or(Window::Open, |limit| match limit.checked_sub(from + 1) {
                Some(heaviest) => Window::Within(Interval { low: 0.0, high: heaviest as f64 }),
                None => Window::Closed,
            });
            return Prospect { from, limit, floor: from, window };
        }
        // Finding a window is slow, so an old one serves for the rest of its bucket.
        let serves = |old: &Prospect| {
            limit.is_some()
                && old.limit == limit
                && old.from <= from
                && self.bucket(old.from) == self.bucket(from)
        };
        let weights = Interval::of_weights(&self.job.edges.graph.facts);
        let new = || Prospect::new(from, limit, weights, self.job.bounds, &self.values.coding);
        *queue.prospect.insert(queue.prospect.filter(serves).unwrap_or_else(new))
    }

    /// The fused loop for shortest paths. It leaves the offers that improve their targets.
    #[inline(always)]
    fn add_up<'o>(
        &self,
        way: &Way,
        rows: &[Row],
        picks: &[Pick],
        weight: impl Fn(usize) -> u32,
        offers: &'o mut Vec<Offer>,
    ) -> &'o mut [Offer] {
        let Keys::Narrow(keys) = &self.values.keys else { return &mut [] };
        let (keys, neighbors) = (&keys[..], &way.csr.neighbors[..]);
        offers.clear();
        offers.extend(picks.iter().map(|&pick| {
            let target = neighbors[pick.entry()];
            prefetch(keys.as_ptr().wrapping_add(target as usize));
            Offer { target, sum: rows[pick.row()].key as u32 + weight(pick.entry()), pick }
        }));
        let ties = u32::from(self.values.ties_matter());
        let horizon = self.horizon.map_or(u32::MAX, |key| key as u32);
        compact(offers, |offer| {
            offer.sum + 1 - ties <= keys[offer.target as usize].load(Relaxed).min(horizon)
        })
    }

    fn relax(&self, way: &Way, rows: &[Row], mut picks: &mut [Pick], prospect: Prospect, queue: &mut Queue) {
        let (neighbors, values) = (&way.csr.neighbors[..], &self.values);
        if let Some(greatest) = self.greatest_sum {
            let offers = &mut queue.offers;
            let offers = match way.weights {
                Weights::U8(weights) => self.add_up(way, rows, picks, |entry| weights[entry].into(), offers),
                Weights::U16(weights) => self.add_up(way, rows, picks, |entry| weights[entry].into(), offers),
                other => self.add_up(way, rows, picks, |entry| Sums(other).weight(entry), offers),
            };
            if offers.iter().any(|offer| offer.sum > greatest) {
                return self.out_of_range.store(true, Relaxed);
            }
            if self.is_unfiltered {
                offers.iter().for_each(|offer| values.expect_offer(offer.target));
                for offer in offers {
                    self.improve(
                        offer.target,
                        offer.sum.into(),
                        rows[offer.pick.row()].vertex,
                        &mut queue.wheel,
                    );
                }
                return;
            }
            picks = &mut picks[..offers.len()];
            picks.iter_mut().zip(offers).for_each(|(pick, offer)| *pick = offer.pick);
        } else if !self.is_synchronous() {
            picks.iter().for_each(|pick| values.expect(neighbors[pick.entry()]));
            let worth =
                prospect.floor.saturating_add((!values.ties_matter()).into()).min(values.coding.worst());
            picks = compact(picks, |pick| values.key(neighbors[pick.entry()]) >= worth);
        }
        let states = |picks: &[Pick]| values.coding.decode(picks.iter().map(|pick| rows[pick.row()].key));
        way.offer(rows, picks, &states, &self.failures, &mut |offers| {
            self.accept(offers, prospect.limit, &mut queue.wheel)
        });
    }

    fn accept(&self, offers: Contributions, limit: Option<u64>, wheel: &mut Wheel<Entry>) {
        let Contributions { sources, targets, values } = offers;
        let keys = match self.values.coding.encode(values.as_ref(), targets.len()) {
            Ok(keys) => keys,
            Err(error) => return self.failures.abort(error),
        };
        if self.greatest_sum.is_some_and(|greatest| keys.iter().any(|&key| key >= greatest.into())) {
            return self.out_of_range.store(true, Relaxed);
        }
        let last = limit.map_or(u64::MAX, |limit| limit.saturating_sub(1));
        let mut hopeful: Vec<usize> = (0..keys.len()).collect();
        for &mut at in compact(&mut hopeful, |at| keys[at] <= self.values.key(targets[at]).min(last)) {
            self.improve(targets[at], keys[at], sources[at], wheel);
        }
    }

    #[inline(always)]
    fn improve(&self, vertex: u32, key: u64, source: u32, wheel: &mut Wheel<Entry>) {
        if self.values.offer(vertex, key, source) {
            wheel.file(self.bucket(key), Entry { vertex, key });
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
        let way = &self.ways[way];
        for entry in entries {
            self.values.expect(entry.vertex);
            way.expect(entry.vertex);
        }
        let is_synchronous = self.is_synchronous();
        rows.resize(entries.len(), Row::default());
        let mut kept = 0;
        for &entry in entries {
            rows[kept] = way.row(entry.vertex, entry.key);
            kept += usize::from(is_synchronous | self.is_current(entry));
        }
        rows.truncate(kept);
    }

    fn push(&self, way: usize, rows: &[Row], picker: &mut Picker, queue: &mut Queue) {
        let (way, prospect) = (&self.ways[way], self.prospect(rows, queue));
        let relax = &mut |picks: &mut [Pick]| self.relax(way, rows, picks, prospect, queue);
        match prospect.window {
            Window::Closed => {}
            Window::Within(window) => picker.within(rows, way.weights, window, relax),
            Window::Open => {
                rows.iter().for_each(|row| way.expect_entry(row.start));
                picker.all(rows, relax);
            }
        }
    }

    fn sequel(&self, queue: &mut Queue) -> Option<Vec<Entry>> {
        let is_worthwhile = (1..=LONGEST_SEQUEL).contains(&queue.wheel.present().len());
        if !is_worthwhile || queue.sequels == SEQUELS || !matches!(self.job.method, Method::Buckets(_)) {
            queue.sequels = 0;
            return None;
        }
        queue.sequels += 1;
        queue.wheel.take_present(&mut queue.spare);
        Some(std::mem::take(&mut queue.spare))
    }

    fn recycle(&self, entries: Vec<Entry>, queue: &mut Queue) {
        queue.spare = entries;
    }
}

/// Weights that are known to be whole and to fit.
#[derive(Clone, Copy)]
struct Sums<'a>(&'a Weights);

impl Sums<'_> {
    #[inline(always)]
    fn weight(self, entry: usize) -> u32 {
        match self.0 {
            Weights::Unit => 1,
            Weights::U8(weights) => weights[entry].into(),
            Weights::U16(weights) => weights[entry].into(),
            Weights::I32(weights) => weights[entry] as u32,
            Weights::I64(weights) => weights[entry] as u32,
            Weights::F32(weights) => weights[entry] as u32,
            Weights::F64(weights) => weights[entry] as u32,
        }
    }
}
