//! The closures that are plain reachability, however they are spelled.

use super::{Pairs, Sides, reversed};
use crate::plan::{Closure, Link, Matrix};

/// The pairs `(a, c)` where some `b` has `c` in its row of `seeds`, and `a` reaches `b` by no or
/// more edges of `steps`.
pub(crate) struct Reach {
    pub steps: Vec<usize>,
    pub seeds: Vec<usize>,
    /// These pairs are the transpose of the relation.
    transposed: bool,
}

impl Reach {
    pub(super) fn recognize(closure: &Closure, sides: &mut Sides) -> Option<Self> {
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
                [step @ Link { matrix: Matrix::Given(_), .. }, ITSELF] => before.push(step),
                [ITSELF, step @ Link { matrix: Matrix::Given(_), .. }] => after.push(step),
                _ => return None,
            }
        }
        if is_symmetric {
            // Only transitivity lets a path turn round at any of its vertices.
            is_transitive.then_some(())?;
            seeds.extend(seeds.clone().into_iter().map(reversed));
        }
        let within = |part: &[Link], whole: &[Link]| part.iter().all(|link| whole.contains(link));
        let steps_are_seeds = within(&before, &seeds) && within(&after, &seeds);
        let (steps, transposed) = if steps_are_seeds
            && (is_transitive || within(&seeds, &before) || within(&seeds, &after))
        {
            (seeds.clone(), false)
        } else if is_transitive || (!before.is_empty() && !after.is_empty()) || sides.has_few_seeds(closure) {
            return None;
        } else if after.is_empty() {
            (before, false)
        } else {
            (after, true)
        };
        let mut number = |link: Link| match link.matrix {
            Matrix::Given(matrix) => Some(sides.number(matrix, link.transposed != transposed)),
            Matrix::Derived(_) => None,
        };
        let [steps, seeds] = [steps, seeds].map(|links| links.into_iter().filter_map(&mut number).collect());
        Some(Self { steps, seeds, transposed })
    }

    pub(super) fn oriented(&self, [sources, targets]: Pairs) -> Pairs {
        if self.transposed { [targets, sources] } else { [sources, targets] }
    }
}
