//! Joins the machines' forests in three exchanges, however long the paths.

use super::super::arrays::{shared, unshared};
use super::{Components, VERTICES_PER_CHUNK};
use crate::error::Result;
use crate::kernel::propagate::{CommonRoots, Merge};

impl Components<'_> {
    pub(super) fn share_forest(&mut self, merge: &dyn Merge) -> Result<CommonRoots> {
        self.with_parents(|parents| CommonRoots::splice(merge, parents))
    }

    /// An edge may be skipped at both its ends only if their owners agree on the giant component.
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
        let (linked_chunks, outsiders) = self.with_parents(|parents| {
            let linked_chunks = flatten(parents);
            let chunks = parents.chunks(VERTICES_PER_CHUNK).zip((0..).step_by(VERTICES_PER_CHUNK));
            let outsiders =
                chunks.zip(&linked_chunks).filter(|(_, is_linked)| **is_linked).map(|((roots, first), _)| {
                    (first..)
                        .zip(roots)
                        .filter(|&(_, &root)| Some(root) != giant)
                        .map(|(vertex, _)| vertex)
                        .collect()
                });
            let outsiders = outsiders.collect();
            (linked_chunks, outsiders)
        });
        (self.linked_chunks, self.outsiders) = (Some(linked_chunks), outsiders);
        Ok(())
    }

    fn with_parents<R>(&mut self, work: impl FnOnce(&mut [u32]) -> R) -> R {
        let mut parents = unshared(std::mem::take(&mut self.parents));
        let outcome = work(&mut parents);
        self.parents = shared(parents);
        outcome
    }
}

/// Points each vertex at its root, and tells which chunks have a vertex that is not a singleton.
fn flatten(parents: &mut [u32]) -> Vec<bool> {
    let mut linked_chunks = vec![false; parents.len().div_ceil(VERTICES_PER_CHUNK)];
    for vertex in 0..parents.len() {
        let root = parents[parents[vertex] as usize] as usize;
        parents[vertex] = root as u32;
        if root != vertex {
            linked_chunks[vertex / VERTICES_PER_CHUNK] = true;
            linked_chunks[root / VERTICES_PER_CHUNK] = true;
        }
    }
    linked_chunks
}
