//! Triangles over several relations, of which a symmetric one holds all the others.
//!
//! Each triangle of that one is found once, in any order. A few bits on each of its edges tell what
//! the other relations and the ids make of the edge, and so which of the six ways to name the
//! corners are matches.

use std::sync::Arc;

use super::{is_complete, pairs};
use crate::plan::{Constraint, Intersect};
use crate::storage::{Graph, Side};

/// The variables of a triangle's first, second and third corner.
const NAMINGS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// An edge's traits fit a byte.
const MOST_TRAITS: usize = 8;

/// Something that may hold of an edge, seen from its earlier corner.
#[derive(Clone)]
pub(crate) enum Trait {
    /// The other end is in its row of this side.
    InRow(Arc<Side>),
    /// The other end has the lesser id.
    IdFalls,
}

pub(crate) struct Roles {
    /// Whether it does hold all the other relations' edges shows only as the traits are found.
    pub cover: Graph,
    pub traits: Vec<Trait>,
    /// For the edges between corners (0, 1), (0, 2) and (1, 2): by a bit for each trait, a bit for
    /// each naming that the edge allows.
    pub allowed: [[u8; 1 << MOST_TRAITS]; 3],
    /// If matches are counted by a variable, the namings that give it to each corner.
    pub credited: Option<[u8; 3]>,
}

/// That a naming in which `earlier` comes before `later` needs their edge to have a trait, or to lack it.
struct Demand {
    earlier: usize,
    later: usize,
    bit: usize,
    is_set: bool,
}

impl Roles {
    pub(super) fn recognize(pattern: &Intersect, graphs: &[Graph]) -> Option<Self> {
        let symmetric = graphs.iter().filter(|graph| Arc::ptr_eq(&graph.outgoing, &graph.incoming));
        let cover = symmetric.max_by_key(|graph| graph.facts.entries)?.clone();
        let fits = pattern.variables == 3
            && pattern.group_by.len() <= 1
            && is_complete(pattern)
            && graphs.iter().all(|graph| graph.facts.entries <= cover.facts.entries)
            && has_distinct_corners(pattern, graphs);
        let (traits, demands) = fits.then(|| demands(pattern, graphs, &cover))?;
        (traits.len() <= MOST_TRAITS).then_some(())?;
        let allowed = [(0, 1), (0, 2), (1, 2)].map(|(first, second)| {
            let mut allowed = [0; 1 << MOST_TRAITS];
            for (bits, allowed) in allowed.iter_mut().enumerate().take(1 << traits.len()) {
                *allowed = namings(|naming| {
                    let on_edge =
                        |demand: &&Demand| [demand.earlier, demand.later] == [naming[first], naming[second]];
                    demands
                        .iter()
                        .filter(on_edge)
                        .all(|demand| (bits >> demand.bit & 1 == 1) == demand.is_set)
                });
            }
            allowed
        });
        let credited = |&key: &usize| [0, 1, 2].map(|corner| namings(|naming| naming[corner] == key));
        Some(Self { cover, traits, allowed, credited: pattern.group_by.first().map(credited) })
    }
}

fn namings(passes: impl Fn([usize; 3]) -> bool) -> u8 {
    NAMINGS.into_iter().enumerate().map(|(bit, naming)| u8::from(passes(naming)) << bit).sum()
}

/// Whether the pattern ties no variable to itself, and no match can give two of them one vertex.
fn has_distinct_corners(pattern: &Intersect, graphs: &[Graph]) -> bool {
    let constrained =
        pattern.constraints.iter().map(|&(Constraint::Less(a, b) | Constraint::NotEqual(a, b))| [a, b]);
    let loopless = pattern.edges.iter().zip(graphs).filter(|(_, graph)| !graph.facts.self_loops);
    let apart: Vec<[usize; 2]> = constrained.chain(loopless.map(|(&edge, _)| edge)).collect();
    apart.iter().chain(&pattern.edges).all(|[a, b]| a != b)
        && pairs(3).all(|(a, b)| apart.contains(&[a, b]) || apart.contains(&[b, a]))
}

fn demands(pattern: &Intersect, graphs: &[Graph], cover: &Graph) -> (Vec<Trait>, Vec<Demand>) {
    let (mut sides, mut demands) = (Vec::new(), Vec::new());
    for (&[source, target], graph) in pattern.edges.iter().zip(graphs) {
        for (earlier, later, side) in [(source, target, &graph.outgoing), (target, source, &graph.incoming)] {
            if !Arc::ptr_eq(side, &cover.outgoing) {
                demands.push(Demand { earlier, later, bit: side.number_among(&mut sides), is_set: true });
            }
        }
    }
    let (bit, on_rows) = (sides.len(), demands.len());
    for constraint in &pattern.constraints {
        if let Constraint::Less(low, high) = *constraint {
            demands.push(Demand { earlier: high, later: low, bit, is_set: true });
            demands.push(Demand { earlier: low, later: high, bit, is_set: false });
        }
    }
    let on_ids = (demands.len() > on_rows).then_some(Trait::IdFalls);
    (sides.into_iter().map(Trait::InRow).chain(on_ids).collect(), demands)
}
