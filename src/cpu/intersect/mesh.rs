//! Triangles of a graph whose rows are all short, such as a road map.
//!
//! Deriving anything would cost more than the count, and so would a mispredicted branch for each
//! row. So rows are read in place, each as one vector.

use std::ops::Range;

use wide::u32x8;

use super::counts::{Adder, VertexCounts};
use super::share_out;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::storage::{Csr, Graph};

const LANES: usize = 8;
const VERTICES_PER_BLOCK: usize = 1 << 10;
const VERTICES_PER_TASK: usize = 1 << 14;
/// The work on a row grows with the cube of its length.
const MOST_NEIGHBORS: u64 = 4 * LANES as u64;

pub(super) fn suits(graph: &Graph) -> bool {
    graph.facts.max_degree <= MOST_NEIGHBORS && graph.facts.entries <= (graph.vertices() * LANES) as u64
}

/// Each triangle also adds one to `by_vertex` for each of its corners.
pub(super) fn count_triangles(cpu: &Cpu, csr: &Csr, by_vertex: Option<&VertexCounts>) -> Result<u64> {
    let new_worker = || (by_vertex.map(VertexCounts::adder), 0);
    let work = |(adder, total): &mut (Option<Adder>, u64), vertices: Range<usize>| {
        let mut tops = [0; VERTICES_PER_BLOCK];
        for start in vertices.clone().step_by(VERTICES_PER_BLOCK) {
            let tops = possible_tops(csr, start..vertices.end.min(start + VERTICES_PER_BLOCK), &mut tops);
            *total += cpu.simd.run(
                #[inline(always)]
                || triangles_under(csr, tops, adder),
            );
        }
        Ok(())
    };
    let tasks = (csr.rows.len(), VERTICES_PER_TASK);
    let workers = share_out(&cpu.monitor, "counting triangles", tasks, new_worker, work)?;
    Ok(workers.iter().map(|(_, total)| total).sum())
}

/// The vertices that have two neighbours of lower number.
fn possible_tops<'a>(
    csr: &Csr,
    vertices: Range<usize>,
    tops: &'a mut [u32; VERTICES_PER_BLOCK],
) -> &'a [u32] {
    let (neighbors, mut count) = (&*csr.neighbors, 0);
    for vertex in vertices {
        let row = csr.rows.range(vertex);
        let second = neighbors.get(row.start + 1).map_or(usize::MAX, |&second| second as usize);
        tops[count % VERTICES_PER_BLOCK] = vertex as u32;
        count += usize::from((row.start + 1 < row.end) & (second < vertex));
    }
    &tops[..count]
}

#[inline(always)]
fn triangles_under(csr: &Csr, tops: &[u32], adder: &mut Option<Adder>) -> u64 {
    let (neighbors, mut total) = (&*csr.neighbors, 0);
    for &top in tops {
        let row = csr.rows.range(top as usize);
        let lower =
            &neighbors[row.start..][..count_where(neighbors, row, |other| other.simd_lt(u32x8::splat(top)))];
        for (place, &middle) in lower.iter().enumerate().skip(1) {
            let row = csr.rows.range(middle as usize);
            for &bottom in &lower[..place] {
                let closes = count_where(neighbors, row.clone(), |other| other.simd_eq(u32x8::splat(bottom)));
                total += closes as u64;
                if let Some(adder) = adder {
                    [top, middle, bottom].into_iter().for_each(|corner| adder.add(corner, closes as u64));
                }
            }
        }
    }
    total
}

/// How many of `neighbors[row]` pass a test of whole vectors.
#[inline(always)]
fn count_where(neighbors: &[u32], mut row: Range<usize>, test: impl Fn(u32x8) -> u32x8) -> usize {
    let mut count = 0;
    loop {
        let rest = &neighbors[row.start..];
        let vector = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let passed = test(u32x8::from_array(vector)).to_bitmask();
        if row.len() <= LANES {
            return count + (passed & ((1 << row.len()) - 1)).count_ones() as usize;
        }
        count += passed.count_ones() as usize;
        row.start += LANES;
    }
}

#[cold]
fn padded(last: &[u32]) -> [u32; LANES] {
    std::array::from_fn(|lane| last.get(lane).copied().unwrap_or(0))
}
