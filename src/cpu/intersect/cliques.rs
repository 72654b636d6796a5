//! Finds each clique once, from its vertex of highest number in an [`Oriented`] graph.

use std::ops::Range;

use super::counts::{Adder, VertexCounts};
use super::marks::Marks;
use super::neighborhood::Neighborhood;
use super::oriented::Oriented;
use super::run_tasks;
use super::simd::BitCount;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::simd::vectorize;

const ACTIVITY: &str = "counting cliques";

pub(super) fn count_triangles(cpu: &Cpu, graph: &Oriented) -> Result<u64> {
    let simd = cpu.simd;
    let work = |marks: &mut Marks, vertices: Range<usize>| {
        vectorize!(simd, || {
            let (mut in_heads, mut in_tails) = (BitCount::default(), 0);
            for vertex in vertices {
                marks.fill(graph.row(vertex));
                for row in graph.rows_below(vertex) {
                    in_heads.add_common(simd, row.head, marks.lines());
                    in_tails += marks.count_in(simd, row.tail);
                }
                marks.empty(graph.row(vertex));
            }
            Ok(in_heads.total() + in_tails)
        })
    };
    Ok(run_tasks(&cpu.monitor, ACTIVITY, graph.tasks(), || Marks::new(graph.vertices()), work)?.1)
}

/// Counts cliques of any size. Each also adds one to `by_vertex` for each of its vertices.
pub(super) fn count(
    cpu: &Cpu,
    graph: &Oriented,
    size: usize,
    by_vertex: Option<&VertexCounts>,
) -> Result<u64> {
    let new_state = || (Neighborhood::new(cpu, graph), by_vertex.map(VertexCounts::adder));
    let work = |(neighborhood, adder): &mut (Neighborhood, Option<Adder>), vertices: Range<usize>| {
        let mut total = 0;
        for vertex in vertices.filter(|&vertex| graph.row(vertex).len() + 1 >= size) {
            if !neighborhood.load(vertex) {
                continue;
            }
            let mut by_member = adder.is_some().then(|| vec![0; graph.row(vertex).len()]);
            let found = neighborhood.count_cliques(size - 1, by_member.as_deref_mut())?;
            total += found;
            if let (Some(adder), Some(by_member)) = (adder.as_mut(), by_member) {
                adder.add(vertex as u32, found);
                graph.row(vertex).iter().zip(by_member).for_each(|(&member, count)| adder.add(member, count));
            }
        }
        Ok(total)
    };
    Ok(run_tasks(&cpu.monitor, ACTIVITY, graph.tasks(), new_state, work)?.1)
}
