//! The closures that are plain reachability, however they are spelled.

use super::{Pairs, Sides};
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
        let paths = closure.as_paths()?;
        let (steps, transposed) = if paths.closes_seeds() {
            (paths.seeds.clone(), false)
        } else if !paths.is_one_sided() || sides.has_few_seeds(closure) {
            return None;
        } else if paths.after.is_empty() {
            (paths.before, false)
        } else {
            (paths.after, true)
        };
        let mut number = |link: Link| match link.matrix {
            Matrix::Given(matrix) => Some(sides.number(matrix, link.transposed != transposed)),
            Matrix::Derived(_) => None,
        };
        let [steps, seeds] =
            [steps, paths.seeds].map(|links| links.into_iter().filter_map(&mut number).collect());
        Some(Self { steps, seeds, transposed })
    }

    pub(super) fn oriented(&self, [sources, targets]: Pairs) -> Pairs {
        if self.transposed { [targets, sources] } else { [sources, targets] }
    }
}
