//! Patterns whose answer follows from counting cliques.
//!
//! In a symmetric relation, every assignment of a clique's vertices to the variables satisfies the
//! edges. The constraints on ids then admit the same number of assignments for every clique,
//! so the cliques themselves may be found in any order.

use std::sync::Arc;

use super::{is_complete, pairs};
use crate::plan::{Constraint, Intersect};
use crate::storage::Graph;

/// Orders are counted over subsets of the variables, so their number must stay small.
const LARGEST: usize = 12;

#[derive(Clone, Copy)]
pub(crate) struct Clique {
    pub size: usize,
    pub by_vertex: bool,
    /// The matches that one clique gives: in all, or to each of its vertices. Never zero.
    pub matches_each: u64,
}

/// A triangle grouped by two of its variables, which counts each edge's support.
#[derive(Clone, Copy)]
pub(crate) struct EdgeSupport {
    /// The matches that one triangle gives to an edge with its lesser id first, and with it last.
    matches_each: [u64; 2],
}

impl Clique {
    pub fn recognize(pattern: &Intersect, graphs: &[Graph]) -> Option<Self> {
        let (size, lesser) = (pattern.variables, order_of_clique(pattern, graphs)?);
        let (by_vertex, matches_each) = match pattern.group_by[..] {
            [] => (false, count_orders(&lesser, |_, _| true)),
            [key] => {
                let at = |place| count_orders(&lesser, |variable, at| (variable == key) == (at == place));
                // Otherwise a vertex's share depends on where its id falls in the clique.
                (1..size).all(|place| at(place) == at(0)).then(|| (true, at(0)))?
            }
            _ => return None,
        };
        (matches_each > 0).then_some(Self { size, by_vertex, matches_each })
    }
}

impl EdgeSupport {
    pub fn recognize(pattern: &Intersect, graphs: &[Graph]) -> Option<Self> {
        let (&[first, second], 3) = (&pattern.group_by[..], pattern.variables) else { return None };
        let lesser = order_of_clique(pattern, graphs)?;
        let matches = |low, high| {
            let with_places = |(a, b)| {
                count_orders(&lesser, |variable, at| {
                    (variable == low) == (at == a) && (variable == high) == (at == b)
                })
            };
            // Otherwise an edge's share depends on where the third id falls.
            pairs(3).all(|places| with_places(places) == with_places((0, 1))).then(|| with_places((0, 1)))
        };
        Some(Self { matches_each: [matches(first, second)?, matches(second, first)?] })
    }

    /// The keys and counts of an edge, given its ends in order of id.
    pub fn rows(self, [low, high]: [u32; 2], triangles: u64) -> impl Iterator<Item = ([u32; 2], u64)> {
        let counts = self.matches_each.map(|each| each * triangles);
        [[low, high], [high, low]].into_iter().zip(counts).filter(|&(_, count)| count > 0)
    }
}

/// The [`lesser_variables`] of a pattern whose matches are all cliques.
fn order_of_clique(pattern: &Intersect, graphs: &[Graph]) -> Option<Vec<usize>> {
    let (size, first) = (pattern.variables, graphs.first()?);
    let is_first = |side| Arc::ptr_eq(side, &first.outgoing);
    let is_clique = (3..=LARGEST).contains(&size)
        && graphs.iter().all(|graph| is_first(&graph.outgoing) && is_first(&graph.incoming))
        && is_complete(pattern)
        && pattern.edges.iter().all(|[source, target]| source != target)
        && (0..size).all(|variable| !pattern.constraints.contains(&Constraint::NotEqual(variable, variable)));
    if !is_clique {
        return None;
    }
    let lesser = lesser_variables(pattern);
    let differ = |(a, b): (usize, usize)| {
        (lesser[a] >> b | lesser[b] >> a) & 1 == 1
            || pattern.constraints.contains(&Constraint::NotEqual(a, b))
            || pattern.constraints.contains(&Constraint::NotEqual(b, a))
    };
    (!first.facts.self_loops || pairs(size).all(differ)).then_some(lesser)
}

/// For each variable, a bit for each variable that the constraints put below it, directly or not.
fn lesser_variables(pattern: &Intersect) -> Vec<usize> {
    let mut lesser = vec![0; pattern.variables];
    for _ in 0..pattern.variables {
        for constraint in &pattern.constraints {
            if let Constraint::Less(low, high) = *constraint {
                lesser[high] |= lesser[low] | 1 << low;
            }
        }
    }
    lesser
}

/// Counts the linear extensions of `lesser` in which each variable has a position that it may take.
fn count_orders(lesser: &[usize], may_take: impl Fn(usize, usize) -> bool) -> u64 {
    let mut orders = vec![0; 1 << lesser.len()];
    orders[0] = 1;
    for placed in 0..orders.len() {
        for (next, &needed) in lesser.iter().enumerate() {
            if placed >> next & 1 == 0
                && needed & !placed == 0
                && may_take(next, placed.count_ones() as usize)
            {
                orders[placed | 1 << next] += orders[placed];
            }
        }
    }
    orders[orders.len() - 1]
}
