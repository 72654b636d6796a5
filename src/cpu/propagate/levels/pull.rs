//! The bottom-up step: each unvisited vertex looks for a neighbour in the frontier.

use super::super::arrays::{compact, mask};
use super::super::expand::{EdgeRef, Expander, Row};
use super::Search;
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::simd::{Simd, prefetch, vectorize};
use crate::storage::Bitmap;

/// The first neighbour of an empty row.
const NO_NEIGHBOR: u32 = u32::MAX;
/// A word with more unvisited vertices than this has all its first neighbours tested at once.
const FEW_UNVISITED: u32 = 12;
/// The neighbours that are tested without a branch between them.
const PROBES: usize = 8;
/// Under a filter, a vertex tries one edge at a time, this many times, and then all the rest together.
const ATTEMPTS: usize = 3;
/// How many rows ahead the neighbours are prefetched.
const AHEAD: usize = 32;

/// The words of the bitmaps that one task owns.
pub(super) struct Part<'a> {
    pub first_vertex: usize,
    pub unvisited: &'a [u64],
    pub found: &'a mut [u64],
    /// The unvisited vertices that have had no in-edge in any view so far.
    pub isolated: &'a mut [u64],
}

#[derive(Clone, Copy)]
pub(super) struct Puller<'a> {
    pub search: &'a Search<'a>,
    pub view: &'a EdgeView<'a>,
    pub first_neighbors: &'a [u32],
    /// A bitmap, in 32-bit words because vector units can gather those.
    pub frontier: &'a [u32],
}

impl Puller<'_> {
    pub fn pull(self, simd: Simd, part: &mut Part, (expander, left): &mut (Expander, Vec<u32>)) {
        vectorize!(simd, move || {
            self.try_first_neighbors(part, left);
            if self.search.is_filtered() {
                self.search_filtered(left, part, expander);
            } else {
                self.search_rows(left, part);
            }
        });
    }

    /// Its lowest bit tells whether the vertex is in the frontier.
    #[inline(always)]
    fn probe(self, vertex: u32) -> u32 {
        // Clamping handles `NO_NEIGHBOR`, and spares the loops a bounds check.
        let Some(last) = self.frontier.len().checked_sub(1) else { return 0 };
        self.frontier[(vertex / 32).min(last as u32) as usize] >> (vertex % 32)
    }

    /// Tests each vertex's first neighbour, and lists those that must read on. Hubs come first, so few must.
    #[inline(always)]
    fn try_first_neighbors(self, part: &mut Part, left: &mut Vec<u32>) {
        left.clear();
        let words = self.first_neighbors[part.first_vertex..].chunks(64).take(part.unvisited.len());
        let is_filtered = self.search.is_filtered();
        for (index, firsts) in words.enumerate() {
            let unvisited = part.unvisited[index] & !part.found[index];
            let (mut hits, mut empty) = (0, 0);
            match <&[u32; 64]>::try_from(firsts) {
                Ok(firsts) if unvisited.count_ones() > FEW_UNVISITED => {
                    empty = mask(firsts, |neighbor| neighbor == NO_NEIGHBOR);
                    if empty != u64::MAX && !is_filtered {
                        hits = mask(firsts, |neighbor| self.probe(neighbor) & 1 == 1);
                    }
                }
                _ => Bitmap::ones(unvisited).for_each(|bit| {
                    hits |= u64::from(self.probe(firsts[bit as usize]) & 1) << bit;
                    empty |= u64::from(firsts[bit as usize] == NO_NEIGHBOR) << bit;
                }),
            }
            hits &= if is_filtered { 0 } else { unvisited & !empty };
            part.found[index] |= hits;
            part.isolated[index] &= empty;
            let vertex = |bit: u32| (part.first_vertex + index * 64) as u32 + bit;
            if !self.search.parents.is_empty() {
                Bitmap::ones(hits).for_each(|bit| self.search.set_parent(vertex(bit), firsts[bit as usize]));
            }
            left.extend(Bitmap::ones(unvisited & !hits & !empty).map(vertex));
        }
    }

    /// Where the first block of `neighbors` starts that has one in the frontier.
    #[inline(always)]
    fn find_block(self, neighbors: &[u32]) -> Option<usize> {
        let (blocks, rest) = neighbors.as_chunks::<PROBES>();
        let has_hit =
            |block: &[u32; PROBES]| block.iter().fold(0, |hits, &vertex| hits | self.probe(vertex)) & 1 == 1;
        let in_rest = || rest.iter().any(|&vertex| self.probe(vertex) & 1 == 1).then_some(blocks.len());
        blocks.iter().position(has_hit).or_else(in_rest).map(|block| block * PROBES)
    }

    /// The position of the first of `neighbors` that is in the frontier.
    #[inline(always)]
    fn find(self, neighbors: &[u32]) -> Option<usize> {
        let start = self.find_block(neighbors)?;
        let block = neighbors[start..].iter().take(PROBES);
        Some(
            start
                + block.rfold(0, |hits, &vertex| hits << 1 | self.probe(vertex) & 1).trailing_zeros()
                    as usize,
        )
    }

    #[inline(always)]
    fn search_rows(self, vertices: &[u32], part: &mut Part) {
        let (rows, neighbors) = (self.view.offsets(), &self.view.csr.neighbors[..]);
        let wants_parents = !self.search.parents.is_empty();
        let prefetch = |&vertex: &u32| {
            let row = neighbors.as_ptr().wrapping_add(rows.row(vertex, 0).start);
            prefetch(row.wrapping_add(1));
            prefetch(row.wrapping_add(2 * PROBES));
        };
        vertices.iter().take(AHEAD).for_each(prefetch);
        for (index, &vertex) in vertices.iter().enumerate() {
            vertices.get(index + AHEAD).map(prefetch);
            let others = neighbors[rows.row(vertex, 0).entries()].get(1..).unwrap_or_default();
            if !wants_parents {
                if self.find_block(others).is_some() {
                    part.record(vertex);
                }
            } else if let Some(at) = self.find(others) {
                part.record(vertex);
                self.search.set_parent(vertex, others[at]);
            }
        }
    }

    #[inline(always)]
    fn search_filtered(self, vertices: &[u32], part: &mut Part, expander: &mut Expander) {
        let (offsets, neighbors) = (self.view.offsets(), &self.view.csr.neighbors[..]);
        let take = |rows: &[Row], hits: &[EdgeRef], part: &mut Part| {
            self.search.passing(self.view, rows, hits, |source, target| {
                part.record(target);
                self.search.set_parent(target, source);
            });
        };
        let mut rows: Vec<Row> = vertices.iter().map(|&vertex| offsets.row(vertex, 0)).collect();
        let (mut rows, mut hits) = (&mut rows[..], Vec::with_capacity(vertices.len()));
        for _ in 0..ATTEMPTS {
            hits.clear();
            for index in 0..rows.len() {
                self.view.prefetch_rows(rows.get(index + AHEAD..=index + AHEAD).unwrap_or_default());
                let row = &mut rows[index];
                let hit = self.find(&neighbors[row.entries()]).map(|at| row.start + at);
                hits.extend(hit.map(|entry| EdgeRef::new(index, entry)));
                row.start = hit.map_or(row.end, |entry| entry + 1);
            }
            take(rows, &hits, part);
            rows = compact(rows, |row| (row.start < row.end) & !part.has_found(row.vertex));
        }
        expander.all(rows, &mut |edges| {
            let is_unvisited = |edge: EdgeRef| !part.has_found(rows[edge.row()].vertex);
            let hits =
                compact(edges, |edge| (self.probe(neighbors[edge.entry()]) & 1 == 1) & is_unvisited(edge));
            take(rows, hits, part);
        });
    }
}

impl Part<'_> {
    #[inline(always)]
    fn record(&mut self, vertex: u32) {
        self.found[(vertex as usize - self.first_vertex) / 64] |= 1 << (vertex % 64);
    }

    #[inline(always)]
    fn has_found(&self, vertex: u32) -> bool {
        self.found[(vertex as usize - self.first_vertex) / 64] >> (vertex % 64) & 1 == 1
    }
}
