//! Finds a level by having each open vertex look for a neighbour in the frontier.

use super::super::arrays::{compact, mask};
use super::super::picks::{Pick, Picker, Row};
use super::super::way::Way;
use super::Search;
use crate::kernel::simd::Simd;
use crate::storage::Bitmap;

/// The first neighbour of an empty row.
const NO_NEIGHBOR: u32 = u32::MAX;
/// A word with more open vertices than this has all its first neighbours tested at once.
const FEW_OPEN: u32 = 12;
/// The neighbours that a vertex tries in one pass,
const PROBES: usize = 4;
/// and the passes before the rest of its row is searched.
const PASSES: usize = 3;
/// Rows whose neighbours are on their way from memory.
const AHEAD: usize = 32;

/// The words of the bitmaps that one task owns.
pub(super) struct Part<'a> {
    pub first_vertex: usize,
    pub open: &'a [u64],
    pub found: &'a mut [u64],
    /// The open vertices that have no edge on any way so far.
    pub isolated: &'a mut [u64],
}

pub(super) struct Puller<'a> {
    pub search: &'a Search<'a>,
    pub way: &'a Way<'a>,
    pub first_neighbors: &'a [u32],
    pub frontier: &'a [u64],
}

/// Room for a task's lists.
pub(super) struct Lists {
    picker: Picker,
    vertices: Vec<u32>,
    rows: Vec<Row>,
    hits: Vec<Pick>,
}

impl Lists {
    pub fn new(simd: Simd) -> Self {
        Self { picker: Picker::new(simd), vertices: Vec::new(), rows: Vec::new(), hits: Vec::new() }
    }
}

impl Puller<'_> {
    pub fn pull(&self, simd: Simd, part: &mut Part, lists: &mut Lists) {
        simd.run(
            #[inline(always)]
            || {
                self.try_first_neighbors(part, &mut lists.vertices);
                let tried = usize::from(!self.search.is_filtered());
                lists.rows.clear();
                lists.rows.extend(lists.vertices.iter().map(|&vertex| {
                    let row = self.way.row(vertex, 0);
                    Row { start: row.start + tried, ..row }
                }));
                let mut rows = compact(&mut lists.rows, |row| row.start < row.end);
                for _ in 0..PASSES {
                    self.probe(rows, &mut lists.hits);
                    rows = self.take_hits(rows, &lists.hits, part);
                }
                self.search_rest(rows, part, &mut lists.picker, &mut lists.hits);
            },
        );
    }

    #[inline(always)]
    fn is_in_frontier(&self, vertex: u32) -> bool {
        self.frontier[vertex as usize / 64] >> (vertex % 64) & 1 == 1
    }

    /// Lists the vertices that must read their rows. With hubs numbered first, few are left.
    #[inline(always)]
    fn try_first_neighbors(&self, part: &mut Part, left: &mut Vec<u32>) {
        left.clear();
        let last = (self.first_neighbors.len() - 1) as u32;
        let is_hit = |neighbor: u32| self.is_in_frontier(neighbor.min(last));
        for (index, firsts) in
            self.first_neighbors[part.first_vertex..].chunks(64).take(part.open.len()).enumerate()
        {
            let open = part.open[index] & !part.found[index];
            if open == 0 {
                continue;
            }
            let (mut hits, mut empty) = (0, 0);
            match <&[u32; 64]>::try_from(firsts) {
                Ok(firsts) if open.count_ones() > FEW_OPEN => {
                    empty = mask(firsts.map(|neighbor| neighbor == NO_NEIGHBOR));
                    if empty != u64::MAX {
                        hits =
                            firsts.iter().rfold(0, |hits, &neighbor| hits << 1 | u64::from(is_hit(neighbor)));
                    }
                }
                _ => Bitmap::ones(open).for_each(|bit| {
                    hits |= u64::from(is_hit(firsts[bit as usize])) << bit;
                    empty |= u64::from(firsts[bit as usize] == NO_NEIGHBOR) << bit;
                }),
            }
            hits &= if self.search.is_filtered() { 0 } else { open & !empty };
            part.found[index] |= hits;
            part.isolated[index] &= empty;
            let vertex = |bit: u32| (part.first_vertex + index * 64) as u32 + bit;
            if !self.search.parents.is_empty() {
                Bitmap::ones(hits).for_each(|bit| self.search.adopt(vertex(bit), firsts[bit as usize]));
            }
            left.extend(Bitmap::ones(open & !hits & !empty).map(vertex));
        }
    }

    /// Moves each row past its next few entries, or past the first of them in the frontier.
    #[inline(always)]
    fn probe(&self, rows: &mut [Row], hits: &mut Vec<Pick>) {
        let neighbors = &self.way.csr.neighbors[..];
        rows.iter().take(AHEAD).for_each(|row| self.way.expect_entry(row.start));
        hits.resize(rows.len(), Pick::default());
        let mut count = 0;
        for index in 0..rows.len() {
            if let Some(later) = rows.get(index + AHEAD) {
                self.way.expect_entry(later.start);
                self.way.expect_entry(later.start + PROBES - 1);
            }
            let row = &mut rows[index];
            let is_hit = |probe: usize| self.is_in_frontier(neighbors[(row.start + probe).min(row.end - 1)]);
            let misses = (0..PROBES)
                .rfold(1, |bits, probe| bits << 1 | u32::from(is_hit(probe)))
                .trailing_zeros() as usize;
            hits[count] = Pick::new(index, row.start + misses);
            count += usize::from(misses < PROBES);
            row.start += PROBES.min(misses + 1);
        }
        hits.truncate(count);
    }

    /// Records the hits that pass the filter, and keeps the rows that must look further.
    #[inline(always)]
    fn take_hits<'r>(&self, rows: &'r mut [Row], hits: &[Pick], part: &mut Part) -> &'r mut [Row] {
        self.search.passing(self.way, rows, hits, |source, target| self.record(source, target, part));
        compact(rows, |row| (row.start < row.end) & !part.has_found(row.vertex))
    }

    #[inline(always)]
    fn search_rest(&self, rows: &[Row], part: &mut Part, picker: &mut Picker, hits: &mut Vec<Pick>) {
        let neighbors = &self.way.csr.neighbors[..];
        if !self.search.is_filtered() {
            for row in rows {
                if let Some(&source) =
                    neighbors[row.entries()].iter().find(|&&source| self.is_in_frontier(source))
                {
                    self.record(source, row.vertex, part);
                }
            }
            return;
        }
        hits.clear();
        picker.all(rows, &mut |picks| {
            let is_hit = |pick: Pick| {
                self.is_in_frontier(neighbors[pick.entry()]) & !part.has_found(rows[pick.row()].vertex)
            };
            let hits = compact(picks, is_hit);
            self.search.passing(self.way, rows, hits, |source, target| self.record(source, target, part));
        });
    }

    #[inline(always)]
    fn record(&self, source: u32, target: u32, part: &mut Part) {
        part.found[(target as usize - part.first_vertex) / 64] |= 1 << (target % 64);
        self.search.adopt(target, source);
    }
}

impl Part<'_> {
    #[inline(always)]
    fn has_found(&self, vertex: u32) -> bool {
        self.found[(vertex as usize - self.first_vertex) / 64] >> (vertex % 64) & 1 == 1
    }
}
