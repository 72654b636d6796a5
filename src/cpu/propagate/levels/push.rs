//! Finds a level from the frontier's own edges.

use std::sync::atomic::Ordering::Relaxed;

use super::super::arrays::compact;
use super::super::picks::{Picker, Row};
use super::super::team::Push;
use super::Search;
use crate::cpu::edge_batch::EdgeView;

/// The next level, as far as one lane has found it.
#[derive(Default)]
pub(super) struct Found {
    pub listed: Vec<u32>,
    /// Used instead by a large level, which lanes would otherwise fight over. It may include
    /// vertices that are not open.
    pub flagged: Vec<u64>,
}

pub(super) struct Pusher<'a> {
    pub search: &'a Search<'a>,
    pub flags: bool,
}

impl Pusher<'_> {
    /// Takes an edge whose target was open a moment ago.
    #[inline(always)]
    fn reach(&self, source: u32, target: u32, found: &mut Found) {
        if self.flags {
            found.flagged[target as usize / 64] |= 1 << (target % 64);
        } else if self.search.claim(target) {
            found.listed.push(target);
        } else {
            return;
        }
        self.search.adopt(target, source);
    }

    fn flag_targets(way: &EdgeView, rows: &[Row], flagged: &mut [u64]) {
        /// Rows whose later neighbours are on their way from memory.
        const AHEAD: usize = 8;
        const NEIGHBORS_PER_LINE: usize = 16;
        let neighbors = &way.csr.neighbors[..];
        for (index, row) in rows.iter().enumerate() {
            if let Some(later) = rows.get(index + AHEAD) {
                way.expect_entries([1, 2].map(|line| later.end.min(later.start + line * NEIGHBORS_PER_LINE)));
            }
            for &target in &neighbors[row.entries()] {
                flagged[target as usize / 64] |= 1 << (target % 64);
            }
        }
    }

    /// The loop of a long search without a filter.
    fn list_targets(&self, way: &EdgeView, rows: &[Row], picker: &mut Picker, listed: &mut Vec<u32>) {
        let Search { open_bytes, marks, parents, mark, .. } = self.search;
        let (open, marks, parents, mark) = (&open_bytes[..], &marks[..], &parents[..], *mark);
        let (rows_of, neighbors) = (way.rows(), &way.csr.neighbors[..]);
        picker.all(rows, &mut |picks| {
            let claimed =
                compact(picks, move |pick| Search::claim_byte(&open[neighbors[pick.entry()] as usize]));
            listed.extend(claimed.iter().map(move |pick| {
                let target = neighbors[pick.entry()];
                rows_of.expect(target);
                marks.get(target as usize).inspect(|slot| slot.store(mark, Relaxed));
                parents.get(target as usize).inspect(|slot| slot.store(rows[pick.row()].vertex, Relaxed));
                target
            }));
        });
    }
}

impl Push for Pusher<'_> {
    type Item = u32;
    type State = Found;

    fn ways(&self) -> usize {
        self.search.outgoing.len()
    }

    fn rows(&self, way: usize, vertices: &[u32], rows: &mut Vec<Row>) {
        let way = &self.search.outgoing[way];
        let rows_of = way.rows();
        rows.extend(vertices.iter().map(move |&vertex| rows_of.row(vertex, 0)));
        if let Some(sources) = self.search.sources {
            rows.retain(|row| sources.contains(row.vertex as usize));
        }
        way.expect_rows(rows);
    }

    fn push(&self, way: usize, rows: &[Row], picker: &mut Picker, found: &mut Found) {
        let search = self.search;
        let way = &search.outgoing[way];
        if self.flags {
            found.flagged.resize(search.open.0.len(), 0);
        }
        if !search.is_filtered() && search.parents.is_empty() && self.flags {
            return Self::flag_targets(way, rows, &mut found.flagged);
        }
        if !search.is_filtered() && !search.open_bytes.is_empty() {
            return self.list_targets(way, rows, picker, &mut found.listed);
        }
        let neighbors = &way.csr.neighbors[..];
        picker.all(rows, &mut |picks| {
            let picks = compact(picks, |pick| search.is_open(neighbors[pick.entry()]));
            search.passing(way, rows, picks, |source, target| self.reach(source, target, found));
        });
    }
}
