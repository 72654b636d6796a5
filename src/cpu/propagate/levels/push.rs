//! Finds a level from the frontier's own edges.

use std::sync::atomic::Ordering::Relaxed;

use super::super::arrays::compact;
use super::super::picks::{Picker, Row};
use super::super::team::Push;
use super::super::way::Way;
use super::Search;
use crate::kernel::simd::prefetch;

/// The next level, as far as one lane has found it.
#[derive(Default)]
pub(super) struct Found {
    pub listed: Vec<u32>,
    /// Used instead by a large level, which lanes would otherwise fight over. It may include
    /// vertices that are not open.
    pub flagged: Vec<u64>,
    targets: Vec<u32>,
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

    fn flag_targets(way: &Way, rows: &[Row], flagged: &mut [u64]) {
        /// Rows whose neighbours are on their way from memory.
        const AHEAD: usize = 8;
        for (index, row) in rows.iter().enumerate() {
            if let Some(later) = rows.get(index + AHEAD) {
                way.expect_entry(later.start + 16);
                way.expect_entry(later.end.saturating_sub(1));
            }
            for &target in &way.csr.neighbors[row.entries()] {
                flagged[target as usize / 64] |= 1 << (target % 64);
            }
        }
    }

    fn list_targets(&self, way: &Way, rows: &[Row], picker: &mut Picker, found: &mut Found) {
        let (search, neighbors) = (self.search, &way.csr.neighbors[..]);
        picker.all(rows, &mut |picks| {
            found.targets.clear();
            found.targets.extend(picks.iter().map(|pick| neighbors[pick.entry()]));
            let open = compact(&mut found.targets, |target| search.open.contains(target));
            let claimed = compact(open, |target| search.open.remove(target));
            for &target in &*claimed {
                way.expect(target);
                if let Some(mark) = search.marks.get(target as usize) {
                    prefetch(mark);
                }
            }
            found.listed.extend_from_slice(claimed);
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
        rows.extend(vertices.iter().map(|&vertex| {
            let row = way.row(vertex, 0);
            way.expect_entry(row.start);
            row
        }));
        if let Some(sources) = self.search.sources {
            rows.retain(|row| sources.contains(row.vertex as usize));
        }
    }

    fn push(&self, way: usize, rows: &[Row], picker: &mut Picker, found: &mut Found) {
        let search = self.search;
        let way = &search.outgoing[way];
        if self.flags {
            found.flagged.resize(search.open.0.len(), 0);
        }
        if !search.is_filtered() && search.parents.is_empty() {
            if self.flags {
                return Self::flag_targets(way, rows, &mut found.flagged);
            }
            let first = found.listed.len();
            self.list_targets(way, rows, picker, found);
            if !search.marks.is_empty() {
                found.listed[first..]
                    .iter()
                    .for_each(|&target| search.marks[target as usize].store(search.mark, Relaxed));
            }
            return;
        }
        let neighbors = &way.csr.neighbors[..];
        picker.all(rows, &mut |picks| {
            let picks = compact(picks, |pick| search.open.contains(neighbors[pick.entry()]));
            search.passing(way, rows, picks, |vertex, neighbor| self.reach(vertex, neighbor, found));
        });
    }
}
