//! Chooses how to bring the rows of each match together, by the values that each way would send.

use super::Join;
use super::cut::Cut;
use super::hypercube::Hypercube;
use super::layout::{Layout, Route};
use crate::cluster::node::Node;
use crate::error::{Error, Result};

pub(super) enum Strategy {
    /// One for each input.
    Routes(Vec<Route>),
    Hypercube(Hypercube),
    Cut(Cut),
}

impl Node<'_> {
    /// It takes a round, and another if the cheapest layout would broadcast a large input.
    pub(super) fn choose_strategy(&self, join: Join) -> Result<Strategy> {
        let (sizes, layouts) = (&self.measure_join(join)?, Layout::all(join));
        let no_strategy = || Error::internal("a join has no strategy");
        let plain =
            cheapest(layouts.iter().map(|layout| (layout.cost(sizes), layout))).ok_or_else(no_strategy)?;
        let oversized = plain.oversized(sizes);
        if oversized.is_empty() {
            return Ok(Strategy::Routes(plain.plain_routes(sizes)));
        }
        let is_repeated = oversized.iter().any(|&input| join.parts[input].is_invariant);
        if let Some(cut) =
            Cut::after_a_filter(sizes).or_else(|| Cut::after_a_change(sizes).filter(|_| is_repeated))
        {
            return Ok(Strategy::Cut(cut));
        }
        let sketches = &self.sketch_keys(sizes)?;
        let routes = layouts.iter().filter_map(|layout| layout.bounded_routes(sizes, sketches));
        let strategies = routes
            .map(|(cost, routes)| (cost, Strategy::Routes(routes)))
            .chain(Cut::cheapest(sizes, sketches).map(|(cost, cut)| (cost, Strategy::Cut(cut))))
            .chain(Hypercube::cheapest(sizes).map(|(cost, cube)| (cost, Strategy::Hypercube(cube))));
        cheapest(strategies)
            .or_else(|| Cut::before_a_negation(sizes).map(Strategy::Cut))
            .ok_or_else(no_strategy)
    }
}

/// The first wins a tie.
fn cheapest<T>(priced: impl Iterator<Item = (f64, T)>) -> Option<T> {
    priced.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
}
