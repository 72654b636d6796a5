//! Prunes the edges that are too heavy to matter.
//!
//! In a graph of small diameter, nearly every vertex soon holds a fair value. The distance bound is a key
//! that all but a few vertices have matched. A relaxation beyond it can help only those few, so rounds skip
//! such edges by their weight alone, and the few pull along all their edges afterwards.

use super::super::codec::KeyCodec;
use super::super::values::Values;
use super::relax::Relaxer;
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::propagate::{Bounds, Buckets, Interval, Job};

const SAMPLES: usize = 512;
/// With fewer samples than this left, little work is left to save.
const FEWEST_SAMPLES: usize = 24;
/// The share of the samples that must lie within a bound.
const WITHIN: f64 = 0.95;
/// The samples are read at most this many times in a search.
const READINGS: u64 = 256;
/// The growth rate is measured between the two moments when one in so many of the edges has been relaxed.
const GROWTH_BETWEEN: [u64; 2] = [4096, 128];
/// A search grows explosively if it grows e-fold within this many strides.
const EXPLOSIVE: f64 = 4.0;
/// The strides that a search takes from its peak until it has all but a few vertices.
const TAIL: f64 = 2.5;
/// The bisection steps that find each end of a [`Window`].
const HALVINGS: usize = 12;

pub(super) struct DistanceBound {
    /// The bound. It only ever tightens, until it is lifted.
    pub key: Option<u64>,
    /// The targets of evenly spaced edges, so a vertex is weighted by what it would cost to pull.
    samples: Option<Vec<u32>>,
    /// The number of buckets within which an average vertex has one edge.
    stride: f64,
    /// The number of edges on this machine.
    edges: u64,
    pushed: u64,
    /// The bucket and the edges pushed at the first moment of [`GROWTH_BETWEEN`].
    early: Option<(u64, u64)>,
}

impl DistanceBound {
    pub fn new(buckets: &Buckets, job: Job, views: &[EdgeView]) -> Self {
        let degree = job.edges.graph.facts.entries as f64 * views.len() as f64 / job.vertices as f64;
        let stride = 2.0 * buckets.step / buckets.width / degree;
        let edges = views.iter().map(|view| view.csr.neighbors.len() as u64).sum();
        Self { key: None, samples: None, stride, edges, pushed: 0, early: None }
    }

    /// Tightens the bound if it can, before a round in `bucket` over about `edges` edges.
    pub fn update(&mut self, bucket: u64, edges: u64, relaxer: &Relaxer) {
        let forecast = self.forecast(bucket, edges).map(|bucket| relaxer.bucketing.last_key(bucket));
        let period = (self.edges / READINGS).max(SAMPLES as u64);
        let is_due = self.pushed % period < edges;
        let sampled = if is_due { self.sample(&relaxer.views, &relaxer.values) } else { None };
        // Unreached vertices must stay beyond the bound.
        let nearest = [self.key, forecast, sampled].into_iter().flatten().min();
        self.key = nearest.filter(|&key| key != relaxer.values.codec.worst());
    }

    /// Extrapolates explosive growth to the bucket that will have reached nearly all vertices. Answers once.
    pub fn forecast(&mut self, bucket: u64, edges: u64) -> Option<u64> {
        let [first, second] = GROWTH_BETWEEN.map(|share| self.edges / share);
        let before = self.pushed;
        self.pushed += edges;
        if self.pushed <= first || before > second {
            return None;
        }
        let (early_bucket, early_edges) = *self.early.get_or_insert((bucket, self.pushed));
        let folds = |from: u64, to: u64| (to as f64 / from as f64).ln().max(1.0);
        let per_fold = bucket.saturating_sub(early_bucket) as f64 / folds(early_edges, self.pushed);
        let ahead = per_fold * folds(self.pushed, self.edges) + TAIL * per_fold.max(self.stride);
        (self.pushed > second && per_fold <= EXPLOSIVE * self.stride)
            .then(|| bucket.saturating_add(ahead as u64))
    }

    fn sample(&mut self, views: &[EdgeView], values: &Values) -> Option<u64> {
        let samples =
            self.samples.get_or_insert_with(|| views.iter().flat_map(|view| view.sample(SAMPLES)).collect());
        let mut keys: Vec<u64> = samples.iter().map(|&vertex| values.key(vertex)).collect();
        let place = (WITHIN * keys.len() as f64) as usize;
        (keys.len() >= FEWEST_SAMPLES).then(|| *keys.select_nth_unstable(place).1)
    }

    /// Removes the bound. It drops the samples within it, so that the next bound lies among the others.
    pub fn lift(&mut self, values: &Values) {
        if let (Some(key), Some(samples)) = (self.key.take(), &mut self.samples) {
            samples.retain(|&vertex| values.key(vertex) > key);
        }
    }
}

/// Which edges are worth relaxing from vertices whose keys are no better than `from`.
#[derive(Clone, Copy)]
pub(super) struct Pruning {
    pub from: u64,
    /// Candidate keys from here on are pruned.
    pub limit: Option<u64>,
    /// No candidate key is better than this.
    pub floor: u64,
    pub window: Window,
}

/// The weights of the edges that may be worth relaxing.
#[derive(Clone, Copy)]
pub(super) enum Window {
    Closed,
    Within(Interval),
    Open,
}

impl Pruning {
    /// Prunes nothing.
    pub const UNKNOWN: Self = Self { from: 0, limit: None, floor: 0, window: Window::Open };

    pub fn new(from: u64, limit: Option<u64>, weights: Interval, bounds: &Bounds, codec: &KeyCodec) -> Self {
        let state = codec.interval(from);
        let floor = |low: f64, high: f64| {
            let floor = bounds.candidates(state, Interval { low, high }).map(|range| codec.floor(range));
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

/// Bisects towards `other` for the furthest cut such that all weights from `end` to it are useless.
fn trim(mut end: f64, mut other: f64, is_useless: impl Fn(f64) -> bool) -> f64 {
    if is_useless(end) {
        for _ in 0..HALVINGS {
            let cut = end.midpoint(other);
            *(if is_useless(cut) { &mut end } else { &mut other }) = cut;
        }
    }
    end
}
