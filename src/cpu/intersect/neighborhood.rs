//! The subgraph induced by one vertex's lower neighbours, as a small bit matrix.
//!
//! It holds every clique whose highest vertex that is. Intersecting two of the matrix's rows takes an
//! instruction or two, however far apart the vertices are in the graph.

use super::marks::Marks;
use super::oriented::Oriented;
use super::simd::{BitCount, Line, extract};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::storage::Bitmap;

/// Its members, the lower neighbours, are numbered by their position in the vertex's row.
pub(super) struct Neighborhood<'a> {
    cpu: &'a Cpu,
    graph: &'a Oriented,
    marks: Marks,
    /// The words of `marks` that have members, ascending.
    words: Vec<Word>,
    /// The place of the first member in each of those words, by index.
    first_places: Vec<u32>,
    /// Each member's neighbours among the members before it, `stride` lines apart.
    matrix: Vec<Line>,
    members: usize,
    stride: usize,
}

struct Word {
    index: u32,
    first_place: u32,
    bits: u64,
}

impl<'a> Neighborhood<'a> {
    pub fn new(cpu: &'a Cpu, graph: &'a Oriented) -> Self {
        let marks = Marks::new(graph.vertices());
        let first_places = vec![0; marks.words().len()];
        Self { cpu, graph, marks, words: Vec::new(), first_places, matrix: Vec::new(), members: 0, stride: 0 }
    }

    /// Moves to `vertex`, and tells whether any two of its members are neighbours.
    pub fn load(&mut self, vertex: usize) -> bool {
        vectorize!(self.cpu.simd, || {
            let members = self.graph.row(vertex);
            self.marks.fill(members);
            self.index_words(members);
            // A spare word lets bits be written across a word boundary without a test.
            (self.members, self.stride) = (members.len(), (members.len() + 64).div_ceil(Line::BITS));
            self.matrix.clear();
            self.matrix.resize(self.members * self.stride, Line::default());
            let has_edges = self.fill_matrix(vertex);
            self.marks.empty(members);
            has_edges
        })
    }

    #[inline(always)]
    fn index_words(&mut self, members: &[u32]) {
        self.words.clear();
        let mut place = 0;
        for group in members.chunk_by(|a, b| a / 64 == b / 64) {
            let index = group[0] / 64;
            self.words.push(Word { index, first_place: place, bits: self.marks.words()[index as usize] });
            self.first_places[index as usize] = place;
            place += group.len() as u32;
        }
    }

    #[inline(always)]
    fn fill_matrix(&mut self, vertex: usize) -> bool {
        let (simd, marked) = (self.cpu.simd, self.marks.words());
        let mut any = 0;
        for (lines, row) in self.matrix.chunks_exact_mut(self.stride).zip(self.graph.rows_below(vertex)) {
            let local: &mut [u64] = bytemuck::cast_slice_mut(lines);
            let head = Line::words(row.head);
            for word in &self.words {
                let Some(&in_head) = head.get(word.index as usize) else { break };
                let packed = extract(simd, in_head, word.bits);
                let (at, shift) = (word.first_place as usize / 64, word.first_place % 64);
                local[at] |= packed << shift;
                local[at + 1] = packed >> 1 >> (63 - shift);
                any |= packed;
            }
            self.marks.for_each_in(simd, row.tail, |member| {
                let index = member as usize / 64;
                let place =
                    self.first_places[index] + (marked[index] & ((1 << (member % 64)) - 1)).count_ones();
                local[place as usize / 64] |= 1 << (place % 64);
                any = 1;
            });
        }
        any != 0
    }

    /// The cliques of `size` members, at least two. Each adds one to `by_member` for each of them.
    pub fn count_cliques(&self, size: usize, by_member: Option<&mut [u64]>) -> Result<u64> {
        let mut sets = vec![Line::default(); self.stride * (size - 1)];
        let (all_members, scratch) = sets.split_at_mut(self.stride);
        let words: &mut [u64] = bytemuck::cast_slice_mut(all_members);
        words[..self.members / 64].fill(u64::MAX);
        words[self.members / 64] = (1 << (self.members % 64)) - 1;
        self.cliques_among(all_members, size, scratch, by_member)
    }

    fn cliques_among(
        &self,
        candidates: &[Line],
        size: usize,
        scratch: &mut [Line],
        mut by_member: Option<&mut [u64]>,
    ) -> Result<u64> {
        if size == 2 {
            return Ok(vectorize!(self.cpu.simd, || match by_member {
                Some(by_member) => self.credit_edges_among(candidates, by_member),
                None => self.count_edges_among(candidates),
            }));
        }
        self.cpu.monitor.check()?;
        let (common, scratch) = scratch.split_at_mut(self.stride);
        let mut total = 0;
        for member in places(candidates).skip(size - 1) {
            let row = self.row(member);
            for (common, (left, right)) in common.iter_mut().zip(row.iter().zip(candidates)) {
                common.0 = std::array::from_fn(|lane| left.0[lane] & right.0[lane]);
            }
            let found =
                self.cliques_among(&common[..row.len()], size - 1, scratch, by_member.as_deref_mut())?;
            if let Some(by_member) = &mut by_member {
                by_member[member] += found;
            }
            total += found;
        }
        Ok(total)
    }

    #[inline(always)]
    fn count_edges_among(&self, candidates: &[Line]) -> u64 {
        let mut edges = BitCount::default();
        for (index, &word) in Line::words(candidates).iter().enumerate() {
            for bit in Bitmap::ones(word) {
                edges.add_common(self.cpu.simd, self.row(index * 64 + bit as usize), candidates);
            }
        }
        edges.total()
    }

    #[inline(always)]
    fn credit_edges_among(&self, candidates: &[Line], by_member: &mut [u64]) -> u64 {
        let mut total = 0;
        for member in places(candidates) {
            let mut edges = 0;
            let row = &Line::words(self.row(member))[..=member / 64];
            for (index, (row, candidates)) in row.iter().zip(Line::words(candidates)).enumerate() {
                edges += u64::from((row & candidates).count_ones());
                Bitmap::ones(row & candidates).for_each(|bit| by_member[index * 64 + bit as usize] += 1);
            }
            by_member[member] += edges;
            total += edges;
        }
        total
    }

    /// A member's row, without the trailing cache lines that must be zero.
    #[inline(always)]
    fn row(&self, member: usize) -> &[Line] {
        &self.matrix[member * self.stride..][..=member / Line::BITS]
    }
}

#[inline(always)]
fn places(lines: &[Line]) -> impl Iterator<Item = usize> {
    let words = Line::words(lines).iter().enumerate();
    words.flat_map(|(index, &word)| Bitmap::ones(word).map(move |bit| index * 64 + bit as usize))
}
