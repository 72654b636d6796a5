//! Joins the machines' forests in three exchanges, however long the paths.

use super::super::arrays::{shared, unshared};
use super::{Components, VERTICES_PER_TURN};
use crate::error::Result;
use crate::kernel::propagate::{CommonRoots, Merge};

impl Components<'_> {
    pub(super) fn share_forest(&mut self, merge: &dyn Merge) -> Result<CommonRoots> {
        self.with_parents(|parents| CommonRoots::splice(merge, parents))
    }

    /// An edge may be skipped at both its ends only if their owners mean the same giant.
    pub(super) fn share_giant(&mut self, merge: &dyn Merge) -> Result<()> {
        let least = merge.poll(self.giant.map_or(u64::MAX, u64::from))?.into_iter().min();
        self.giant = least.filter(|&giant| giant < self.parents.len() as u64).map(|giant| giant as u32);
        Ok(())
    }

    /// Leaves every machine with the whole partition, as any member may have a component's best seed.
    pub(super) fn share_links(&mut self, merge: &dyn Merge, roots: CommonRoots) -> Result<()> {
        for [a, b] in self.with_parents(|parents| roots.swap_links(merge, parents))? {
            self.forest().link(a, b);
        }
        let giant = self.giant.map(|giant| self.forest().root(giant));
        let (linked_turns, strays) = self.with_parents(|parents| {
            let linked_turns = flatten(parents);
            let turns = parents.chunks(VERTICES_PER_TURN).zip((0..).step_by(VERTICES_PER_TURN));
            let strays =
                turns.zip(&linked_turns).filter(|(_, is_linked)| **is_linked).map(|((roots, first), _)| {
                    (first..)
                        .zip(roots)
                        .filter(|&(_, &root)| Some(root) != giant)
                        .map(|(vertex, _)| vertex)
                        .collect()
                });
            let strays = strays.collect();
            (linked_turns, strays)
        });
        (self.linked_turns, self.strays) = (Some(linked_turns), strays);
        Ok(())
    }

    fn with_parents<R>(&mut self, work: impl FnOnce(&mut [u32]) -> R) -> R {
        let mut parents = unshared(std::mem::take(&mut self.parents));
        let outcome = work(&mut parents);
        self.parents = shared(parents);
        outcome
    }
}

/// Puts each vertex under its root, and tells which turns have a vertex that is not alone.
fn flatten(parents: &mut [u32]) -> Vec<bool> {
    let mut linked_turns = vec![false; parents.len().div_ceil(VERTICES_PER_TURN)];
    for vertex in 0..parents.len() {
        let root = parents[parents[vertex] as usize] as usize;
        parents[vertex] = root as u32;
        if root != vertex {
            linked_turns[vertex / VERTICES_PER_TURN] = true;
            linked_turns[root / VERTICES_PER_TURN] = true;
        }
    }
    linked_turns
}
