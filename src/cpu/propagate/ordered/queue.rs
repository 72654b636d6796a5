//! The vertices that wait for their turn.

use super::super::coding::{Coding, Kind};
use super::horizon::Prospect;
use super::wheel::Wheel;
use crate::kernel::propagate::{Buckets, Method, Scale};

/// A frontier is sorted into this many runs of vertices, if it has a few entries for each.
const RUNS: usize = 1 << 10;
pub(super) const FEWEST_TO_SORT: usize = 4 * RUNS;

/// A vertex, and the key that it was queued for. It is stale once the vertex has a better one.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(super) struct Entry {
    pub vertex: u32,
    pub key: u64,
}

/// What a lane keeps between rounds.
#[derive(Default)]
pub(super) struct Queue {
    pub wheel: Wheel<Entry>,
    /// How often the lane has gone on alone in this round.
    pub sequels: u32,
    pub spare: Vec<Entry>,
    pub prospect: Option<Prospect>,
    pub batch: Batch,
}

/// Room for a batch of edges, a column at a time.
#[derive(Default)]
pub(super) struct Batch {
    pub neighbors: Vec<u32>,
    pub keys: Vec<u64>,
    /// The positions of the edges that may improve their targets.
    pub hopeful: Vec<u32>,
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
pub(super) struct Numbering {
    coding: Coding,
    /// Buckets for each unit of the scale, negative under a maximum. A frontier has one bucket.
    density: f64,
    scale: Scale,
    /// The same in units of 2^-32, if keys are whole sums.
    whole_density: Option<u64>,
}

impl Numbering {
    pub fn new(method: &Method, coding: Coding) -> Self {
        let (density, scale) = match *method {
            Method::Buckets(Buckets { width, scale, .. }) => (width.recip(), scale),
            _ => (0.0, Scale::Linear),
        };
        let whole_density = (coding.kind == Kind::Whole).then_some((density * (1u64 << 32) as f64) as u64);
        Self { whole_density, density: if coding.is_flipped() { -density } else { density }, scale, coding }
    }

    #[inline(always)]
    pub fn bucket(&self, key: u64) -> u64 {
        /// A float's bits rise by this much each time that it doubles.
        const OCTAVE: f64 = (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
        if let Some(density) = self.whole_density {
            return (key * density) >> 32;
        }
        let value = self.coding.approximate(key);
        let position = match self.scale {
            Scale::Linear => value,
            Scale::Logarithmic => (value.abs().to_bits() as i64 - 1f64.to_bits() as i64) as f64 / OCTAVE,
        };
        ((position * self.density) as i64 ^ i64::MIN) as u64
    }

    /// The last key from `key` on that is no later than `bucket`.
    pub fn last_key(&self, mut key: u64, bucket: u64) -> u64 {
        let is_within = |key: u64| {
            let value = self.coding.approximate(key);
            let is_on_scale = value.is_finite() && (self.scale == Scale::Linear || value > 0.0);
            key < self.coding.worst() && is_on_scale && self.bucket(key) <= bucket
        };
        for stride in (0..u64::BITS).rev().map(|bit| 1 << bit) {
            key = key.checked_add(stride).filter(|&further| is_within(further)).unwrap_or(key);
        }
        key
    }
}
