//! Joins the machines' forests in three exchanges, however long the paths.

use std::ops::Range;

use super::super::arrays::{shared, unshared};
use super::{Components, VERTICES_PER_CHUNK};
use crate::error::Result;
use crate::kernel::propagate::{CommonRoots, Exchange};
use crate::parallel;

impl Components<'_> {
    /// An edge may be skipped at both its ends only if their owners agree on the giant component.
    pub(super) fn share_giant(&mut self, peers: &dyn Exchange) -> Result<()> {
        let least = peers.all_gather(self.giant.map_or(u64::MAX, u64::from))?.into_iter().min();
        self.giant = least.filter(|&giant| giant < self.parents.len() as u64).map(|giant| giant as u32);
        Ok(())
    }

    /// Leaves every machine with the whole partition, as any member may have a component's best seed.
    pub(super) fn share_links(&mut self, peers: &dyn Exchange, roots: CommonRoots) -> Result<()> {
        for [a, b] in self.with_parents(|parents| roots.exchange_links(peers, parents))? {
            self.forest().link(a, b);
        }
        let giant = self.giant.map(|giant| self.forest().root(giant));
        let linked_chunks = self.with_parents(flatten);
        let chunks = parallel::pieces(0..self.parents.len(), VERTICES_PER_CHUNK).zip(&linked_chunks);
        let is_outside = |&vertex: &u32| Some(self.forest().parent(vertex)) != giant;
        let outsiders =
            |chunk: Range<usize>| (chunk.start as u32..chunk.end as u32).filter(is_outside).collect();
        self.outsiders =
            chunks.filter(|(_, is_linked)| **is_linked).map(|(chunk, _)| outsiders(chunk)).collect();
        self.linked_chunks = Some(linked_chunks);
        Ok(())
    }

    pub(super) fn with_parents<R>(&mut self, work: impl FnOnce(&mut [u32]) -> R) -> R {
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
