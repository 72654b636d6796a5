//! The top-down step: finds the next level from the frontier's out-edges.

use std::sync::atomic::Ordering::Relaxed;

use super::super::arrays::compact;
use super::super::expand::{Expander, Row};
use super::super::frontier::Push;
use super::Search;
use crate::cpu::edge_batch::EdgeView;

/// The next level, as far as one thread has found it.
#[derive(Default)]
pub(super) struct Found {
    pub listed: Vec<u32>,
    /// A private bitmap, used instead for a large level to avoid contention. It may include visited vertices.
    pub flagged: Vec<u64>,
}

pub(super) struct Pusher<'a> {
    pub search: &'a Search<'a>,
    pub flags: bool,
}

impl Pusher<'_> {
    /// Follows an edge whose target was unvisited a moment ago.
    #[inline(always)]
    fn reach(&self, source: u32, target: u32, found: &mut Found) {
        if self.flags {
            found.flagged[target as usize / 64] |= 1 << (target % 64);
        } else if self.search.claim(target) {
            found.listed.push(target);
        } else {
            return;
        }
        self.search.set_parent(target, source);
    }

    fn flag_targets(view: &EdgeView, rows: &[Row], flagged: &mut [u64]) {
        /// How many rows ahead the later neighbours are prefetched.
        const AHEAD: usize = 8;
        const NEIGHBORS_PER_LINE: usize = 16;
        let neighbors = &view.csr.neighbors[..];
        for (index, row) in rows.iter().enumerate() {
            if let Some(later) = rows.get(index + AHEAD) {
                view.prefetch_entries(
                    [1, 2].map(|line| later.end.min(later.start + line * NEIGHBORS_PER_LINE)),
                );
            }
            for &target in &neighbors[row.entries()] {
                flagged[target as usize / 64] |= 1 << (target % 64);
            }
        }
    }

    /// The inner loop for a graph of large diameter, without a filter.
    fn list_targets(&self, view: &EdgeView, rows: &[Row], expander: &mut Expander, listed: &mut Vec<u32>) {
        let Search { unvisited_bytes, marks, parents, mark, .. } = self.search;
        let (unvisited, marks, parents, mark) = (&unvisited_bytes[..], &marks[..], &parents[..], *mark);
        let (offsets, neighbors) = (view.offsets(), &view.csr.neighbors[..]);
        expander.all(rows, &mut |edges| {
            let claimed =
                compact(edges, move |edge| Search::claim_byte(&unvisited[neighbors[edge.entry()] as usize]));
            listed.extend(claimed.iter().map(move |edge| {
                let target = neighbors[edge.entry()];
                offsets.prefetch(target);
                marks.get(target as usize).inspect(|slot| slot.store(mark, Relaxed));
                parents.get(target as usize).inspect(|slot| slot.store(rows[edge.row()].vertex, Relaxed));
                target
            }));
        });
    }
}

impl Push for Pusher<'_> {
    type Item = u32;
    type State = Found;

    fn views(&self) -> usize {
        self.search.outgoing.len()
    }

    fn rows(&self, view: usize, vertices: &[u32], rows: &mut Vec<Row>) {
        let view = &self.search.outgoing[view];
        let offsets = view.offsets();
        rows.extend(vertices.iter().map(move |&vertex| offsets.row(vertex, 0)));
        if let Some(sources) = self.search.sources {
            rows.retain(|row| sources.contains(row.vertex as usize));
        }
        view.prefetch_rows(rows);
    }

    fn push(&self, view: usize, rows: &[Row], expander: &mut Expander, found: &mut Found) {
        let search = self.search;
        let view = &search.outgoing[view];
        if self.flags {
            found.flagged.resize(search.unvisited.0.len(), 0);
        }
        if !search.is_filtered() && search.parents.is_empty() && self.flags {
            return Self::flag_targets(view, rows, &mut found.flagged);
        }
        if !search.is_filtered() && !search.unvisited_bytes.is_empty() {
            return self.list_targets(view, rows, expander, &mut found.listed);
        }
        let neighbors = &view.csr.neighbors[..];
        expander.all(rows, &mut |edges| {
            let edges = compact(edges, |edge| search.is_unvisited(neighbors[edge.entry()]));
            search.passing(view, rows, edges, |source, target| self.reach(source, target, found));
        });
    }
}
