//! The queued vertices, and the mapping from keys to buckets.

use super::super::codec::{KeyCodec, Kind};
use super::bound::Pruning;
use super::bucket_queue::BucketQueue;
use crate::kernel::propagate::{Buckets, Interval, Method, Scale};

/// A frontier is sorted into this many runs of vertices, if it has a few entries for each.
const RUNS: usize = 1 << 10;
pub(super) const FEWEST_TO_SORT: usize = 4 * RUNS;

/// A vertex that was queued for some key. It is stale once the vertex has a better one.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub vertex: u32,
    /// A hash of the key, to detect staleness. A collision only processes the vertex twice.
    tag: u32,
}

impl Entry {
    #[inline(always)]
    pub fn new(vertex: u32, key: u64) -> Self {
        Self { vertex, tag: (key ^ key >> 32) as u32 }
    }

    #[inline(always)]
    pub fn is_for(self, key: u64) -> bool {
        self.tag == Self::new(self.vertex, key).tag
    }
}

/// What a thread keeps between rounds.
#[derive(Default)]
pub(super) struct Queue {
    pub buckets: BucketQueue<Entry>,
    pub spare: Vec<Entry>,
    pub pruning: Option<Pruning>,
    pub batch: Batch,
}

/// Buffers for a batch of edges, one for each column.
#[derive(Default)]
pub(super) struct Batch {
    pub neighbors: Vec<u32>,
    pub keys: Vec<u64>,
    /// A selection vector of the edges that may improve their targets.
    pub selected: Vec<u32>,
}

/// Brings a large frontier nearly into the stored order, so that its rows are read in one sweep.
pub(super) fn sort_roughly(frontier: &mut Vec<Entry>, vertices: usize) {
    if frontier.len() < FEWEST_TO_SORT {
        return;
    }
    let shift = vertices.div_ceil(RUNS).next_power_of_two().ilog2();
    let run = |entry: &Entry| (entry.vertex >> shift) as usize % RUNS;
    let mut places = [0; RUNS];
    frontier.iter().for_each(|entry| places[run(entry)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut sorted = vec![Entry::default(); frontier.len()];
    for entry in &*frontier {
        sorted[places[run(entry)]] = *entry;
        places[run(entry)] += 1;
    }
    *frontier = sorted;
}

/// Gives better keys lower bucket numbers.
pub(super) struct Bucketing {
    codec: KeyCodec,
    /// Buckets for each unit of the scale: negative under a maximum, and zero for a single bucket.
    density: f64,
    scale: Scale,
    /// The same in units of 2^-32, if keys are whole sums.
    whole_density: Option<u64>,
}

impl Bucketing {
    pub fn new(method: &Method, codec: KeyCodec) -> Self {
        let (density, scale) = match *method {
            Method::Buckets(Buckets { width, scale, .. }) => (width.recip(), scale),
            _ => (0.0, Scale::Linear),
        };
        let whole_density = (codec.kind == Kind::Whole).then_some((density * (1u64 << 32) as f64) as u64);
        Self { whole_density, density: if codec.is_flipped() { -density } else { density }, scale, codec }
    }

    #[inline(always)]
    pub fn bucket(&self, key: u64) -> u64 {
        /// A float's bits rise by this much each time that it doubles.
        const OCTAVE: f64 = (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
        if let Some(density) = self.whole_density {
            return (key * density) >> 32;
        }
        let value = self.codec.approximate(key);
        let position = match self.scale {
            Scale::Linear => value,
            Scale::Logarithmic => (value.abs().to_bits() as i64 - 1f64.to_bits() as i64) as f64 / OCTAVE,
        };
        ((position * self.density) as i64 ^ i64::MIN) as u64
    }

    /// About the last key that is no later than `bucket`.
    pub fn last_key(&self, bucket: u64) -> u64 {
        let mut key = self.codec.floor(Interval { low: f64::MIN, high: f64::MAX });
        let is_within = |key: u64| {
            let value = self.codec.approximate(key);
            // Products are never negative, so those keys lie before or after all buckets.
            let is_negative = self.scale == Scale::Logarithmic && value < 0.0;
            let is_early = if is_negative { !self.codec.is_flipped() } else { self.bucket(key) <= bucket };
            value.is_finite() && is_early
        };
        for stride in (0..u64::BITS).rev().map(|bit| 1 << bit) {
            let further = key.checked_add(stride).filter(|&further| further < self.codec.worst());
            key = further.filter(|&further| is_within(further)).unwrap_or(key);
        }
        key
    }
}
