//! Counts each edge's support: its triangles, which is how many neighbours its ends share.
//!
//! An edge is counted at its higher end, so no two threads add to one count. A triangle is thus met twice:
//! from its highest vertex, for two of its edges, and from the middle one.

use std::ops::Range;

use super::groups::Groups;
use super::marks::Marks;
use super::oriented::Oriented;
use super::run_tasks;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::kernel::intersect::{EdgeSupport, Matches};
use crate::kernel::simd::vectorize;
use crate::limits::Limits;
use crate::storage::Graph;

const VERTICES_PER_TASK: usize = 64;

struct ThreadState {
    marks: Marks,
    /// For each lower neighbour of the current vertex, the triangles on the edge to it.
    triangles: Vec<u32>,
    groups: Groups,
}

pub(super) fn count(cpu: &Cpu, graph: &Graph, support: EdgeSupport, limits: &Limits) -> Result<Matches> {
    let (csr, ranks, vertices) = (graph.outgoing.csr.get()?, graph.ids.ranks(), graph.vertices());
    let oriented = Oriented::new(csr);
    let new_state = || ThreadState {
        marks: Marks::new(vertices),
        triangles: bytemuck::zeroed_vec(vertices),
        groups: Groups::new(2, limits),
    };
    let work = |state: &mut ThreadState, task: Range<usize>| {
        for vertex in task.map(|vertex| vertex as u32) {
            let (neighbors, own) = (csr.row(vertex as usize), oriented.number(vertex));
            state.count_at(cpu, &oriented, own, neighbors);
            for &other in neighbors.iter().filter(|&&other| oriented.number(other) < own) {
                let triangles = std::mem::take(&mut state.triangles[oriented.number(other) as usize]);
                let mut ends = [vertex, other];
                ends.sort_unstable_by_key(|&end| ranks[end as usize]);
                for (key, count) in support.rows(ends, triangles.into()) {
                    state.groups.push(key.into_iter(), count)?;
                }
            }
        }
        Ok(0)
    };
    let (states, _) =
        run_tasks(&cpu.monitor, "counting triangles", (vertices, VERTICES_PER_TASK), new_state, work)?;
    Groups::gather(2, &Vec::from_iter(states.into_iter().map(|state| state.groups)))
}

impl ThreadState {
    fn count_at(&mut self, cpu: &Cpu, graph: &Oriented, own: u32, neighbors: &[u32]) {
        let Self { marks, triangles, .. } = self;
        let lower = graph.row(own as usize);
        let Some(&highest) = lower.last() else { return };
        vectorize!(cpu.simd, || {
            marks.fill(lower);
            for other in neighbors.iter().map(|&other| graph.number(other)).filter(|&other| other != own) {
                let (mut row, mut shared) = (graph.row(other as usize), 0);
                if other > own {
                    row = &row[..row.partition_point(|&third| third <= highest)];
                }
                marks.for_each_in(cpu.simd, row, |third| {
                    triangles[third as usize] += 1;
                    shared += 1;
                });
                if other < own {
                    triangles[other as usize] += shared;
                }
            }
            marks.empty(lower);
        });
    }
}
