//! The closures that follow paths, however they are spelled.

use super::{Closure, Link, Matrix};

/// One relation that holds its `seeds`, and grows by an edge `before` or `after` one of its pairs.
pub(crate) struct Paths {
    pub seeds: Vec<Link>,
    pub before: Vec<Link>,
    pub after: Vec<Link>,
    /// It also joins its own pairs end to end.
    pub is_transitive: bool,
}

impl Closure {
    pub fn as_paths(&self) -> Option<Paths> {
        const ITSELF: Link = Link { matrix: Matrix::Derived(0), transposed: false };
        let [chains] = &self.relations[..] else { return None };
        let (mut seeds, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
        let (mut is_transitive, mut is_symmetric) = (false, false);
        for chain in chains {
            match chain.links[..] {
                _ if chain.distinct_ends => return None,
                [ITSELF] => {}
                [ITSELF, ITSELF] => is_transitive = true,
                [link] if link == ITSELF.reversed() => is_symmetric = true,
                [seed] => seeds.push(seed),
                [step @ Link { matrix: Matrix::Given(_), .. }, ITSELF] => before.push(step),
                [ITSELF, step @ Link { matrix: Matrix::Given(_), .. }] => after.push(step),
                _ => return None,
            }
        }
        if is_symmetric {
            // Only transitivity lets a path turn round at any of its vertices.
            is_transitive.then_some(())?;
            seeds.extend(seeds.clone().into_iter().map(Link::reversed));
        }
        Some(Paths { seeds, before, after, is_transitive })
    }
}

impl Paths {
    /// Whether the relation is the transitive closure of its seeds.
    pub fn closes_seeds(&self) -> bool {
        let Self { seeds, before, after, is_transitive } = self;
        let within = |part: &[Link], whole: &[Link]| part.iter().all(|link| whole.contains(link));
        within(before, seeds)
            && within(after, seeds)
            && (*is_transitive || within(seeds, before) || within(seeds, after))
    }

    /// Whether pairs grow at one end alone.
    pub fn is_one_sided(&self) -> bool {
        !self.is_transitive && (self.before.is_empty() || self.after.is_empty())
    }
}

impl Link {
    pub fn reversed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }
}
