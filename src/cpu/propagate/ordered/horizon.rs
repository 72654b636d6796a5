//! Leaves out the edges that are too heavy to matter.
//!
//! In a graph of small diameter, nearly every vertex soon holds a fair value. The horizon is a key
//! that all but a few have matched. An offer beyond it can help only those few, so rounds skip such
//! edges by their weight alone, and the few pull along all their edges afterwards.

use super::super::coding::Coding;
use super::super::values::Values;
use super::super::way::Way;
use crate::kernel::propagate::{Bounds, Interval};

const SAMPLES: usize = 512;
/// With fewer samples than this left, little work is left to save.
const FEWEST_SAMPLES: usize = 24;
/// The share of the samples that must be reached before there is a horizon.
const QUORUM: f64 = 0.6;
/// The share of the reached samples that lie within the horizon.
const WITHIN: f64 = 0.95;
/// How often the range of weights is halved to find a window.
const HALVINGS: usize = 12;

#[derive(Default)]
pub(super) struct Horizon {
    /// It only ever comes nearer, until it is lifted.
    pub key: Option<u64>,
    /// The targets of evenly spaced edges, so a vertex counts as much as it would cost to pull.
    samples: Option<Vec<u32>>,
}

impl Horizon {
    pub fn draw_nearer(&mut self, ways: &[Way], values: &Values) {
        let samples = self.samples.get_or_insert_with(|| {
            let targets = ways.iter().map(|way| &way.csr.neighbors);
            targets.flat_map(|targets| targets.iter().step_by(targets.len() / SAMPLES + 1)).copied().collect()
        });
        let keys = samples.iter().map(|&vertex| values.key(vertex));
        let mut keys: Vec<u64> = keys.filter(|&key| key != values.coding.worst()).collect();
        if keys.len() >= FEWEST_SAMPLES && keys.len() as f64 >= QUORUM * samples.len() as f64 {
            let place = (WITHIN * keys.len() as f64) as usize;
            let key = *keys.select_nth_unstable(place).1;
            self.key = Some(self.key.map_or(key, |old| old.min(key)));
        }
    }

    /// Forgets the vertices within the horizon, so that a next one lies among the others.
    pub fn lift(&mut self, values: &Values) {
        if let (Some(key), Some(samples)) = (self.key.take(), &mut self.samples) {
            samples.retain(|&vertex| values.key(vertex) > key);
        }
    }
}

/// What edges can offer from vertices whose keys are no better than `from`.
#[derive(Clone, Copy)]
pub(super) struct Prospect {
    pub from: u64,
    /// Offers from here on are left out.
    pub limit: Option<u64>,
    /// No offer is better than this.
    pub floor: u64,
    pub window: Window,
}

/// The weights of the edges that may be worth trying.
#[derive(Clone, Copy)]
pub(super) enum Window {
    Closed,
    Within(Interval),
    Open,
}

impl Prospect {
    /// For a term that is not monotone.
    pub const UNKNOWN: Self = Self { from: 0, limit: None, floor: 0, window: Window::Open };

    pub fn new(from: u64, limit: Option<u64>, weights: Interval, bounds: &Bounds, coding: &Coding) -> Self {
        let state = coding.interval(from);
        let floor = |low: f64, high: f64| {
            let floor = bounds.offers(state, Interval { low, high }).map(|offers| coding.floor(offers));
            floor.filter(|&floor| limit.is_none_or(|limit| floor < limit))
        };
        let Interval { low, high } = weights;
        let Some(best) = floor(low, high) else {
            return Self { from, limit, floor: 0, window: Window::Closed };
        };
        let mut window = Window::Open;
        if limit.is_some() && low < high && weights.is_finite() {
            let trimmed = Interval {
                low: trim(low, high, |cut| floor(low, cut).is_none()),
                high: trim(high, low, |cut| floor(cut, high).is_none()),
            };
            window = if trimmed == weights { Window::Open } else { Window::Within(trimmed) };
        }
        Self { from, limit, floor: best, window }
    }
}

/// Moves an end of a range toward the `other`, as far as what it passes `is_useless`.
fn trim(mut end: f64, mut other: f64, is_useless: impl Fn(f64) -> bool) -> f64 {
    if is_useless(end) {
        for _ in 0..HALVINGS {
            let cut = end.midpoint(other);
            *(if is_useless(cut) { &mut end } else { &mut other }) = cut;
        }
    }
    end
}
