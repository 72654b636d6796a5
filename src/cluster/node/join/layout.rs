//! Layouts: some inputs of a join stay or are shuffled by one variable, and the others come to them.

use super::Join;
use super::lookup::Lookup;
use super::sizes::Sizes;
use super::sketch::Sketches;
use crate::exec::Destination::{self, Everywhere, Here, OwnerOf};

/// A lookup may bring a worker this many shares, as its size is only estimated.
const MOST_SHARES: f64 = 2.0;

/// Where each input goes.
pub(super) struct Layout(Vec<Destination>);

/// What becomes of one input of a join.
#[derive(Clone, Copy)]
pub(super) enum Route {
    To(Destination),
    Lookup(Lookup),
    /// It is broadcast in so many blocks, of which a worker holds one at a time.
    Blocks(usize),
}

impl Route {
    pub fn blocks(self) -> Option<usize> {
        if let Self::Blocks(blocks) = self { Some(blocks) } else { None }
    }
}

impl Layout {
    /// There is at least one.
    pub fn all(join: Join) -> Vec<Self> {
        let inputs = 0..join.parts.len();
        let stays =
            |atom| Self(inputs.clone().map(|input| if input == atom { Here } else { Everywhere }).collect());
        let shuffled = |variable| {
            Self(
                inputs
                    .clone()
                    .map(|input| join.column_of(input, variable).map_or(Everywhere, OwnerOf))
                    .collect(),
            )
        };
        match join.select.atoms.len() {
            0 => vec![Self(vec![Everywhere; inputs.len()])],
            atoms => (0..atoms).map(stays).chain(join.shared_variables().into_iter().map(shuffled)).collect(),
        }
    }

    /// If all that comes to the others is broadcast whole.
    pub fn cost(&self, sizes: &Sizes) -> f64 {
        self.0.iter().enumerate().map(|(input, &to)| sizes.cost(input, to)).sum()
    }

    /// The inputs that would be broadcast, and are too large for that.
    pub fn oversized(&self, sizes: &Sizes) -> Vec<usize> {
        (0..self.0.len()).filter(|&input| self.0[input] == Everywhere && sizes.is_large(input)).collect()
    }

    pub fn plain_routes(&self, sizes: &Sizes) -> Vec<Route> {
        self.0.iter().enumerate().map(|(input, &to)| Route::To(sizes.unless_idle(input, to))).collect()
    }

    /// The cost and the routes, with each oversized input looked up or else streamed. `None` if a negated one
    /// would come in several blocks, as no block shows that a row is absent.
    pub fn bounded_routes(&self, sizes: &Sizes, sketches: &Sketches) -> Option<(f64, Vec<Route>)> {
        let (mut routes, oversized) = (self.plain_routes(sizes), self.oversized(sizes));
        let others = (0..routes.len()).filter(|input| !oversized.contains(input));
        let (mut cost, mut repeats) =
            (others.map(|input| sizes.cost(input, self.0[input])).sum::<f64>(), 1.0);
        for &input in oversized.iter().rev() {
            if let Some((own_cost, lookup)) = self.cheapest_lookup(input, sizes, sketches) {
                (cost, routes[input]) = (cost + own_cost, Route::Lookup(lookup));
                continue;
            }
            let blocks = sizes.rows[input].div_ceil(sizes.share());
            if blocks > 1 && input >= sizes.join.select.atoms.len() {
                return None;
            }
            (cost, routes[input]) = (cost + repeats * sizes.broadcast(input), Route::Blocks(blocks));
            repeats *= blocks as f64;
        }
        Some((cost, routes))
    }

    /// Of those that bring a worker about a share at most, and have fewer keys than a broadcast has rows.
    fn cheapest_lookup(&self, input: usize, sizes: &Sizes, sketches: &Sketches) -> Option<(f64, Lookup)> {
        let (join, nodes) = (sizes.join, sizes.nodes as f64);
        let copies = sizes.rows[input] as f64 * nodes;
        let through = |(atom, key, variable): (usize, usize, usize)| {
            let column = join.column_of(input, variable)?;
            let (asking, asked) = (sketches.of(atom, key), sketches.of(input, column));
            let replies = asking.matches(asked).min(copies);
            let fits =
                replies <= MOST_SHARES * nodes * sizes.share() as f64 && asking.least_distinct() <= copies;
            let values = sizes.values(input, replies) + copies.min(sizes.rows[atom] as f64);
            let cost = sizes.cost(input, OwnerOf(column)) + values * (nodes - 1.0) / nodes;
            let table_at = sizes.unless_idle(input, OwnerOf(column));
            let atom_at = sizes.unless_idle(atom, self.0[atom]);
            fits.then_some((cost, Lookup { atom, atom_at, key, table_at, column }))
        };
        let is_anchor = |atom: usize| atom < join.select.atoms.len() && self.0[atom] != Everywhere;
        let lookups = join.keys().into_iter().filter(|&(atom, ..)| is_anchor(atom)).filter_map(through);
        lookups.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
