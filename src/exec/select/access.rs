//! The ways to find an atom's matches, and what each costs.

use super::bounds::{self, Bound};
use super::index::Keys;
use super::query::Query;
use super::{Input, estimate};
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Expr, Step};

/// Sorting a row, and searching for one end of a span, in rows passed through a stage.
const SORTING_COST: f64 = 24.0;
const SEARCHING_COST: f64 = 24.0;

/// How one join would go.
pub(super) struct Access {
    /// With none, every row that has the keys is a match.
    pub bounds: Vec<Bound>,
    pub fan_out: f64,
    pub cost: f64,
}

/// A join that the planner is considering.
pub(super) struct Candidate<'a> {
    pub query: &'a Query,
    pub atom: usize,
    pub input: Input<'a>,
    pub keys: &'a Keys,
    /// The rows that come to it, the variables that they have, and the steps that are still to run.
    pub probes: f64,
    pub known: &'a [bool],
    pub steps: &'a [usize],
}

impl Candidate<'_> {
    pub fn cheapest(&self, limits: &Limits) -> Result<Access> {
        let fan_out = estimate::fan_out(self.input, self.keys, limits)?;
        let fixed = self.probes + estimate::indexing_cost(self.input, self.keys)?;
        // A product goes through its second table again and again, so the wider should be first.
        let width = if self.keys.is_empty() && self.probes > 1.0 { estimate::width(self.input) } else { 1.0 };
        let plain = Access { bounds: Vec::new(), fan_out, cost: fixed + self.probes * fan_out * width };
        if fan_out <= SEARCHING_COST {
            return Ok(plain);
        }
        let bounds = self.bounds();
        let fan_out = bounds::rows_within(&bounds, fan_out);
        let searches = SEARCHING_COST * bounds.len() as f64;
        let cost = fixed + SORTING_COST * estimate::rows(self.input)? + self.probes * (searches + fan_out);
        Ok(if !bounds.is_empty() && cost < plain.cost { Access { bounds, fan_out, cost } } else { plain })
    }

    /// Those of a key that is bounded at both ends come first.
    fn bounds(&self) -> Vec<Bound> {
        let atom = &self.query.atoms[self.atom];
        let conditions = self.steps.iter().filter_map(|&step| match &self.query.steps[step].step {
            Step::Filter(condition) => Some(self.query.spelled_out(condition, self.known)),
            _ => None,
        });
        let is_at_hand =
            |expr: &Expr| expr.variables().iter().all(|own| self.known[*own] || atom.contains(own));
        let conditions = bounds::chained(conditions.collect(), is_at_hand).into_iter().filter(is_at_hand);
        let mut found = Vec::from_iter(conditions.flat_map(|it| bounds::implied_by(&it, atom, self.known)));
        found.retain(|bound| !self.keys.contains(&bound.endpoint.key));
        let closes = |a: &Bound, b: &Bound| {
            a.endpoint.key == b.endpoint.key && a.endpoint.is_upper != b.endpoint.is_upper
        };
        if let Some(band) = found.iter().position(|a| found.iter().any(|b| closes(a, b))) {
            found.swap(0, band);
        }
        found
    }
}
