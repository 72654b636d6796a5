//! Triangles on a cluster, between a machine's own rows and a block of rows sent by another.

use std::ops::Range;

use super::marks::Marks;
use super::oriented::{HUB_DEGREE, Heads};
use super::run_tasks;
use super::simd::BitCount;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::intersect::Matches;
use crate::kernel::simd::{prefetch, vectorize};
use crate::storage::Graph;

const VERTICES_PER_TASK: usize = 1 << 8;

/// The triangles whose highest vertex has its row in `own`, and whose middle one has its row in `block`. The
/// rows of `block` hold only lower neighbours.
pub(super) fn count_triangles(cpu: &Cpu, own: &Graph, block: &Graph) -> Result<Matches> {
    let (own, block) = (own.outgoing.csr.get()?, block.outgoing.csr.get()?);
    let Some(last_entry) = block.neighbors.len().checked_sub(1) else { return Ok(Matches::Total(0)) };
    let (simd, vertices) = (cpu.simd, own.rows.len());
    let (first, end) = (block.rows.list_at(0), block.rows.list_at(last_entry) + 1);
    let last_hub = (first..end).rfind(|&vertex| block.rows.range(vertex).len() >= HUB_DEGREE / 2);
    let heads = Heads::new(last_hub.map_or(0, |hub| hub + 1), &|hub| block.row(hub));
    let work = |marks: &mut Marks, task: Range<usize>| {
        vectorize!(simd, || {
            let (mut in_heads, mut in_tails) = (BitCount::default(), 0);
            for vertex in task.start + first..task.end + first {
                let lower = below(own.row(vertex), vertex.min(end));
                let middles = &lower[below(lower, first).len()..];
                if middles.is_empty() {
                    continue;
                }
                for &middle in middles {
                    prefetch(block.row(middle as usize).as_ptr());
                }
                marks.fill(lower);
                for &middle in middles {
                    let (head, tail) = heads.split(middle as usize, block.row(middle as usize));
                    in_heads.add_common(simd, head, marks.lines());
                    in_tails += marks.count_in(simd, tail);
                }
                marks.empty(lower);
            }
            Ok(in_heads.total() + in_tails)
        })
    };
    let tasks = (vertices - first, VERTICES_PER_TASK);
    Ok(Matches::Total(run_tasks(&cpu.monitor, "counting triangles", tasks, || Marks::new(vertices), work)?.1))
}

#[inline(always)]
fn below(row: &[u32], vertex: usize) -> &[u32] {
    &row[..row.partition_point(|&other| (other as usize) < vertex)]
}
