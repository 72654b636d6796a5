//! The five rules that a search's tree must meet, checked against the generator's own tuples.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use super::Tuples;

/// A vertex's place in a tree. The two are read together, so they share a cache line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub parent: u32,
    /// The level, for BFS.
    pub distance: f32,
}

impl Link {
    pub const UNREACHED: Self = Self { parent: u32::MAX, distance: -1.0 };

    fn is_reached(self) -> bool {
        self.parent != Self::UNREACHED.parent
    }
}

/// A rule of the specification, and how a vertex breaks it.
type Rule = &'static str;

const IS_TREE: Rule = "rule 1: its parents do not lead to the root";
const TREE_EDGES_ARE_TIGHT: Rule = "rule 2: its distance is not its parent's plus their edge's";
const NO_EDGE_IS_SHORTER: Rule = "rule 3: an edge gives it a shorter distance";
const SPANS_COMPONENT: Rule = "rule 4: it is in the root's component but not in the tree";
const TREE_EDGES_EXIST: Rule = "rule 5: no edge joins it to its parent";

/// What the tuples have shown of a vertex's edge to its parent.
const EXISTS: u8 = 1;
const IS_TIGHT: u8 = 2;

/// The tuples in the root's component, self loops aside, or else a broken rule and its vertex.
/// `links` is indexed by label. Unless `weighted`, every edge has length 1.
pub(super) fn validate(
    tuples: &Tuples,
    weighted: bool,
    root: usize,
    links: &[Link],
) -> Result<u64, (Rule, usize)> {
    check_is_tree(root, links).map_err(|vertex| (IS_TREE, vertex))?;
    if links[root].distance != 0.0 {
        return Err((TREE_EDGES_ARE_TIGHT, root));
    }
    let evidence: Vec<AtomicU8> = links.par_iter().map(|_| AtomicU8::new(0)).collect();
    let check_direction = |from: usize, to: usize, length: f32| {
        let candidate = links[from].distance + length;
        match links[to] {
            _ if !links[from].is_reached() => return Ok(()),
            link if !link.is_reached() => return Err((SPANS_COMPONENT, to)),
            link if link.distance > candidate => return Err((NO_EDGE_IS_SHORTER, to)),
            link if link.parent as usize == from => {
                evidence[to]
                    .fetch_or(if link.distance == candidate { EXISTS | IS_TIGHT } else { EXISTS }, Relaxed);
            }
            _ => {}
        }
        Ok(())
    };
    let check_tuple = |((&a, &b), &weight): ((&i64, &i64), &f32)| {
        let (a, b, length) = (a as usize, b as usize, if weighted { weight } else { 1.0 });
        check_direction(a, b, length)?;
        check_direction(b, a, length)?;
        Ok(u64::from(a != b && links[a].is_reached()))
    };
    let all = tuples.starts.par_iter().zip(&*tuples.ends).zip(&*tuples.weights);
    let edges = all
        .try_fold(|| 0, |edges, tuple| Ok(edges + check_tuple(tuple)?))
        .try_reduce(|| 0, |a, b| Ok(a + b))?;
    let unsupported = |vertex: usize| match evidence[vertex].load(Relaxed) {
        _ if vertex == root || !links[vertex].is_reached() => None,
        0 => Some((TREE_EDGES_EXIST, vertex)),
        EXISTS => Some((TREE_EDGES_ARE_TIGHT, vertex)),
        _ => None,
    };
    (0..links.len()).into_par_iter().find_map_first(unsupported).map_or(Ok(edges), Err)
}

/// Doubles the steps to each vertex's ancestor until all are the root, or no path can be longer.
fn check_is_tree(root: usize, links: &[Link]) -> Result<(), usize> {
    if links[root].parent as usize != root {
        return Err(root);
    }
    let mut ancestors: Vec<u32> = links.par_iter().map(|link| link.parent).collect();
    let mut steps = 1;
    loop {
        let is_astray = |(link, &ancestor): (&Link, &u32)| link.is_reached() && ancestor as usize != root;
        match links.par_iter().zip(&ancestors).position_any(is_astray) {
            None => return Ok(()),
            Some(vertex) if steps >= links.len() => return Err(vertex),
            Some(_) => steps *= 2,
        }
        let further = |&ancestor: &u32| ancestors.get(ancestor as usize).copied().unwrap_or(ancestor);
        ancestors = ancestors.par_iter().map(further).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The square 0, 1, 2, 3 with a repeat and a self loop, and apart from it 4 - 5.
    fn outcome(weighted: bool, tree: &[(u32, f32)]) -> Result<u64, Rule> {
        let tuples = Tuples {
            starts: vec![0, 1, 2, 3, 1, 2, 4].into(),
            ends: vec![1, 2, 3, 0, 0, 2, 5].into(),
            weights: vec![0.5, 0.25, 0.125, 0.75, 0.25, 0.5, 0.5].into(),
        };
        let mut links: Vec<Link> = tree.iter().map(|&(parent, distance)| Link { parent, distance }).collect();
        links.resize(6, Link::UNREACHED);
        validate(&tuples, weighted, 0, &links).map_err(|(rule, _)| rule)
    }

    #[test]
    fn right_trees_pass_and_count_their_tuples() {
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (3, 2.0), (0, 1.0)]), Ok(5));
        assert_eq!(outcome(true, &[(0, 0.0), (0, 0.25), (1, 0.5), (2, 0.625)]), Ok(5));
    }

    #[test]
    fn parents_must_lead_to_the_root() {
        assert_eq!(outcome(false, &[(0, 0.0), (2, 1.0), (1, 2.0), (0, 1.0)]), Err(IS_TREE));
        assert_eq!(outcome(false, &[(1, 0.0), (0, 1.0), (1, 2.0), (0, 1.0)]), Err(IS_TREE));
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (77, 2.0), (0, 1.0)]), Err(IS_TREE));
    }

    #[test]
    fn a_tree_edge_must_account_for_the_distance() {
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (1, 1.0), (0, 1.0)]), Err(TREE_EDGES_ARE_TIGHT));
        assert_eq!(outcome(true, &[(0, 0.0), (0, 0.25), (1, 0.5), (0, 0.625)]), Err(TREE_EDGES_ARE_TIGHT));
    }

    #[test]
    fn no_edge_may_be_a_short_cut() {
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (1, 2.0), (2, 3.0)]), Err(NO_EDGE_IS_SHORTER));
        assert_eq!(outcome(true, &[(0, 0.0), (0, 0.25), (1, 0.5), (0, 0.75)]), Err(NO_EDGE_IS_SHORTER));
    }

    #[test]
    fn the_tree_must_span_the_component() {
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (1, 2.0)]), Err(SPANS_COMPONENT));
    }

    #[test]
    fn a_parent_must_be_a_neighbour() {
        assert_eq!(outcome(false, &[(0, 0.0), (0, 1.0), (0, 1.0), (0, 1.0)]), Err(TREE_EDGES_EXIST));
    }
}
