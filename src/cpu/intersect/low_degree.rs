//! Triangles of a graph whose rows are all short, such as a road map.
//!
//! Orienting the graph would cost more than the count, and so would a mispredicted branch for each row. So
//! rows are read in place, a vector at a time, and vertices go in blocks: first all that have a second lower
//! neighbour, then all that have a third, so that loops have steady lengths.

use std::ops::Range;

use wide::u32x8;

use super::counts::{Adder, VertexCounts};
use super::run_tasks;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::parallel;
use crate::storage::{Csr, Graph, Segments};

const LANES: usize = 8;
const VERTICES_PER_BLOCK: usize = 1 << 10;
const VERTICES_PER_TASK: usize = 1 << 14;
/// The work on a row grows with the cube of its length.
const MOST_NEIGHBORS: u64 = 4 * LANES as u64;

pub(super) fn suits(graph: &Graph) -> bool {
    graph.facts.max_degree <= MOST_NEIGHBORS
        && graph.facts.entries <= ((graph.vertices() * LANES) as u64).min(u32::MAX.into())
}

/// Each triangle also adds one to `by_vertex` for each of its corners.
pub(super) fn count_triangles(cpu: &Cpu, csr: &Csr, by_vertex: Option<&VertexCounts>) -> Result<u64> {
    let offsets = match &csr.rows {
        Segments::Narrow(offsets) => offsets.clone(),
        Segments::Wide(offsets) => offsets.iter().map(|&offset| offset as u32).collect(),
    };
    let graph = LowDegree { offsets: &offsets, neighbors: &csr.neighbors };
    let work = |adder: &mut Option<Adder>, vertices: Range<usize>| {
        let (mut tops, mut total) = ([0; VERTICES_PER_BLOCK], 0);
        for block in parallel::pieces(vertices, VERTICES_PER_BLOCK) {
            total += vectorize!(cpu.simd, || match adder {
                Some(adder) => {
                    graph.triangles_under(block, &mut tops, |corner, count| adder.add(corner, count))
                }
                None => graph.triangles_under(block, &mut tops, |_, _| {}),
            });
        }
        Ok(total)
    };
    let tasks = (csr.rows.len(), VERTICES_PER_TASK);
    Ok(run_tasks(&cpu.monitor, "counting triangles", tasks, || by_vertex.map(VertexCounts::adder), work)?.1)
}

#[derive(Clone, Copy)]
struct LowDegree<'a> {
    offsets: &'a [u32],
    neighbors: &'a [u32],
}

impl LowDegree<'_> {
    /// The triangles whose highest corner is in `block`.
    #[inline(always)]
    fn triangles_under(
        self,
        block: Range<usize>,
        tops: &mut [u32; VERTICES_PER_BLOCK],
        mut credit: impl FnMut(u32, u64),
    ) -> u64 {
        let (mut count, mut total) = (0, 0);
        for (top, ends) in (block.start as u32..).zip(self.offsets[block.start..=block.end].windows(2)) {
            tops[count % VERTICES_PER_BLOCK] = top;
            count += usize::from(self.is_below(ends[0] as usize + 1..ends[1] as usize, top));
        }
        let mut place = 1;
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let top = tops[index % VERTICES_PER_BLOCK];
                let row = self.row(top);
                let middle = self.neighbors[row.start + place];
                let middle_row = self.row(middle);
                for &bottom in &self.neighbors[row.start..row.start + place] {
                    let closes = u64::from(self.holds(middle_row.clone(), bottom));
                    total += closes;
                    [top, middle, bottom].into_iter().for_each(|corner| credit(corner, closes));
                }
                tops[count % VERTICES_PER_BLOCK] = top;
                count += usize::from(self.is_below(row.start + place + 1..row.end, top));
            }
            place += 1;
        }
        total
    }

    #[inline(always)]
    fn row(self, vertex: u32) -> Range<usize> {
        let ends = &self.offsets[vertex as usize..vertex as usize + 2];
        ends[0] as usize..ends[1] as usize
    }

    /// Whether the range is not empty, and its first neighbour is below `vertex`.
    #[inline(always)]
    fn is_below(self, entries: Range<usize>, vertex: u32) -> bool {
        self.neighbors
            .get(entries.start)
            .is_some_and(|&first| (entries.start < entries.end) & (first < vertex))
    }

    #[inline(always)]
    fn holds(self, row: Range<usize>, vertex: u32) -> bool {
        let len = row.end - row.start;
        match self.neighbors.get(row.start..row.start + LANES).and_then(<[u32]>::first_chunk) {
            Some(&vector) if len <= LANES => {
                let equal = u32x8::from_array(vector).simd_eq(u32x8::splat(vertex)).to_bitmask();
                (equal.trailing_zeros() as usize) < len
            }
            _ => self.long_row_holds(row, vertex),
        }
    }

    #[cold]
    fn long_row_holds(self, row: Range<usize>, vertex: u32) -> bool {
        self.neighbors[row].contains(&vertex)
    }
}
