//! The closures that are plain reachability, however they are spelled.

use std::sync::Arc;

use super::{Pairs, reversed, side_of};
use crate::plan::{Closure, Link, Matrix};
use crate::storage::{Graph, Side};

/// Up to this many seeds are cheaper to search from than all components are to find.
const FEW_SEEDS: u64 = 16;

/// The pairs `(a, c)` where some `b` has `c` in its row of `seeds`, and `a` reaches `b` by no or
/// more edges of `steps`.
pub(crate) struct Reach {
    pub vertices: usize,
    pub steps: Vec<Arc<Side>>,
    pub seeds: Vec<Arc<Side>>,
    /// These pairs are the transpose of the relation.
    transposed: bool,
}

impl Reach {
    pub(super) fn recognize(closure: &Closure, given: &[Graph]) -> Option<Self> {
        const ITSELF: Link = Link { matrix: Matrix::Derived(0), transposed: false };
        let [chains] = &closure.relations[..] else { return None };
        let (mut seeds, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let (mut is_transitive, mut is_symmetric) = (false, false);
        for chain in chains {
            match chain.links[..] {
                _ if chain.distinct_ends => return None,
                [ITSELF] => {}
                [ITSELF, ITSELF] => is_transitive = true,
                [link] if link == reversed(ITSELF) => is_symmetric = true,
                [seed] => seeds.push(seed),
                [step, ITSELF] => before.push(step),
                [ITSELF, step] => after.push(step),
                _ => return None,
            }
        }
        if is_symmetric {
            // Without transitivity, only the paths that turn round once or not at all are found.
            is_transitive.then_some(())?;
            seeds.extend(seeds.clone().into_iter().map(reversed));
        }
        let graph =
            |link: &Link| if let Matrix::Given(index) = link.matrix { given.get(index) } else { None };
        let within = |part: &[Link], whole: &[Link]| part.iter().all(|link| whole.contains(link));
        let steps_are_seeds = within(&before, &seeds) && within(&after, &seeds);
        let (steps, transposed) = if steps_are_seeds
            && (is_transitive || within(&seeds, &before) || within(&seeds, &after))
        {
            (seeds.clone(), false)
        } else if is_transitive || (!before.is_empty() && !after.is_empty()) {
            return None;
        } else if seeds.iter().filter_map(graph).map(|seed| seed.facts.entries).sum::<u64>() <= FEW_SEEDS {
            return None;
        } else if after.is_empty() {
            (before, false)
        } else {
            (after, true)
        };
        let side = |link: Link| Some(side_of(graph(&link)?, if transposed { reversed(link) } else { link }));
        let sides = |links: Vec<Link>| links.into_iter().map(side).collect::<Option<_>>();
        Some(Self {
            vertices: given.first()?.vertices(),
            steps: sides(steps)?,
            seeds: sides(seeds)?,
            transposed,
        })
    }

    pub(super) fn oriented(&self, [sources, targets]: Pairs) -> Pairs {
        if self.transposed { [targets, sources] } else { [sources, targets] }
    }
}
