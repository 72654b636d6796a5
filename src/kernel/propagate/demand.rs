//! What lets a search stop early: the rows that are read, and steps that never improve a value.
//!
//! A *cost* is a value as a double, negated under a maximum, so that less is always better.

use super::chain::Chain;
use super::choose::adds_exactly;
use super::{Interval, Job, Method};
use crate::error::Result;
use crate::plan::Extreme;
use crate::storage::Type;

/// The rows of a search that must be there, and be final. Their ancestors then are too.
#[derive(Clone, Copy)]
pub(crate) struct Demand<'a> {
    pub vertices: &'a [u32],
    /// So must every row whose cost is at most this.
    pub limit: f64,
}

impl Demand<'_> {
    /// Whether a search may stop, if it has yet to find only costs from `least` on. Forgets final vertices.
    #[inline]
    pub fn is_met(&mut self, least: f64, is_final: impl Fn(u32) -> bool) -> bool {
        while let [first, rest @ ..] = self.vertices
            && is_final(*first)
        {
            self.vertices = rest;
        }
        self.vertices.is_empty() && least > self.limit
    }
}

/// What is known of the way that an edge changes a cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Steps {
    /// None improves it or fails, so a vertex is final once all the better ones have been taken.
    pub never_improve: bool,
    /// `None` unless each only adds to it.
    pub sums: Option<Sums>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sums {
    /// The least that an edge adds.
    pub least: f64,
    /// The size of a seed and of an edge's terms together, at most.
    magnitude: f64,
    /// The relative error that rounding can give a sum along a whole path.
    rounding: f64,
}

impl Sums {
    pub fn are_exact(self) -> bool {
        self.rounding == 0.0
    }

    /// How far apart two costs of this size can be, and yet come out equal further along a path.
    pub fn slack(self, cost: f64) -> f64 {
        self.rounding * (cost.abs() + self.magnitude)
    }
}

impl Job<'_> {
    /// Turns a value into its cost, and back.
    #[inline(always)]
    pub fn cost(&self, value: f64) -> f64 {
        if self.propagate.extreme == Extreme::Min { value } else { 0.0 - value }
    }

    pub fn steps(&self) -> Result<Steps> {
        let (graph, bounds) = (self.edges.graph, self.bounds);
        let is_ordered = matches!(self.method, Method::Levels(_) | Method::Buckets(_)) && !bounds.may_fail();
        let Some(value) = &self.propagate.term.value else {
            let sums = Some(Sums { least: 0.0, magnitude: 0.0, rounding: 0.0 });
            return Ok(Steps { never_improve: is_ordered, sums });
        };
        let chains = Chain::branches(value, bounds).filter(|_| !self.method.is_synchronous());
        let Some(chains) = chains else { return Ok(Steps::default()) };
        let seeds = self.seeds.describe(graph.vertices())?;
        let sums_of = |chain: &Chain| {
            let Interval { low, high } = chain.shift(bounds);
            let epsilon = if chain.types.contains(&Type::Float) { f32::EPSILON.into() } else { f64::EPSILON };
            let roundings = if adds_exactly(chain, &seeds, bounds, graph.vertices(), &graph.facts) {
                0
            } else {
                2 * chain.types.len() * graph.vertices()
            };
            let (least, magnitude) = (self.cost(low).min(self.cost(high)), chain.magnitude(bounds));
            let sums = Sums {
                least,
                magnitude: magnitude + seeds.range.magnitude(),
                rounding: roundings as f64 * epsilon,
            };
            (chain.only_shifts() && !chain.truncates && sums.magnitude.is_finite()).then_some(sums)
        };
        let widest = |a: Option<Sums>, b: Option<Sums>| {
            let (a, b) = a.zip(b)?;
            let (magnitude, rounding) = (a.magnitude.max(b.magnitude), a.rounding.max(b.rounding));
            Some(Sums { least: a.least.min(b.least), magnitude, rounding })
        };
        Ok(Steps { never_improve: is_ordered, sums: chains.iter().map(sums_of).reduce(widest).flatten() })
    }
}
