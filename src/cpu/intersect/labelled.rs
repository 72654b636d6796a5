//! Counts the matches of [`LabelledTriangles`]. A triangle's corners are taken in descending order.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use super::counts::{Adder, VertexCounts};
use super::marks::Marks;
use super::oriented::Oriented;
use super::run_tasks;
use crate::attempt::{Attempt, require};
use crate::cpu::Cpu;
use crate::kernel::intersect::{Label, LabelledTriangles, Matches};
use crate::kernel::simd::{Simd, vectorize};

const ACTIVITY: &str = "counting triangles";

struct ThreadState<'a> {
    marks: Marks,
    /// For each lower neighbour of the current vertex, the assignments that allow it as the third corner.
    as_third: Vec<u8>,
    adder: Option<Adder<'a>>,
}

/// Declines if the cover lacks an edge of another relation.
pub(super) fn count(cpu: &Cpu, pattern: &LabelledTriangles) -> Attempt<Matches> {
    let graph = Oriented::new(pattern.cover.outgoing.csr.get()?);
    let labels = labels_of_edges(cpu, &graph, pattern)?;
    let by_vertex = pattern.credited.map(|_| VertexCounts::new(graph.vertices()));
    let new_state = || ThreadState {
        marks: Marks::new(graph.vertices()),
        as_third: vec![0; graph.vertices()],
        adder: by_vertex.as_ref().map(VertexCounts::adder),
    };
    let work = |state: &mut ThreadState, tops: Range<usize>| {
        vectorize!(cpu.simd, || {
            let mut total = 0;
            for top in tops {
                total += state.count_under(cpu.simd, &graph, pattern, &labels, top);
            }
            Ok(total)
        })
    };
    let total = run_tasks(&cpu.monitor, ACTIVITY, graph.tasks(), new_state, work)?.1;
    Ok(graph.matches(total, by_vertex))
}

impl ThreadState<'_> {
    #[inline(always)]
    fn count_under(
        &mut self,
        simd: Simd,
        graph: &Oriented,
        pattern: &LabelledTriangles,
        labels: &[u8],
        top: usize,
    ) -> u64 {
        let Self { marks, as_third, adder } = self;
        let (row, own_labels) = (graph.row(top), &labels[graph.entries(top)]);
        if row.len() < 2 {
            return 0;
        }
        let [of_top, of_middle, of_bottom] = pattern.credited.unwrap_or([u8::MAX, 0, 0]);
        let among = |assignments: u8, credited: u8| u64::from((assignments & credited).count_ones());
        marks.fill(row);
        for (&member, &bits) in row.iter().zip(own_labels) {
            as_third[member as usize] = pattern.allowed[1][bits as usize];
        }
        let mut for_top = 0;
        for ((&middle, &bits), below) in row.iter().zip(own_labels).zip(graph.rows_below(top)) {
            let (as_second, mut for_middle) = (pattern.allowed[0][bits as usize], 0);
            if as_second == 0 {
                continue;
            }
            let (bottoms, their_labels) = (graph.row(middle as usize), &labels[below.entries]);
            marks.for_each_place_in(
                simd,
                bottoms,
                #[inline(always)]
                |place| {
                    let closing = pattern.allowed[2][their_labels[place] as usize];
                    let assignments = as_second & as_third[bottoms[place] as usize] & closing;
                    for_top += among(assignments, of_top);
                    for_middle += among(assignments, of_middle);
                    if let Some(adder) = adder {
                        adder.add(bottoms[place], among(assignments, of_bottom));
                    }
                },
            );
            if let Some(adder) = adder {
                adder.add(middle, for_middle);
            }
        }
        marks.empty(row);
        adder.iter_mut().for_each(|adder| adder.add(top as u32, for_top));
        for_top
    }
}

/// A bit for each label, for each entry of `graph`.
fn labels_of_edges(cpu: &Cpu, graph: &Oriented, pattern: &LabelledTriangles) -> Attempt<Vec<u8>> {
    let entries = (0..graph.vertices()).last().map_or(0, |last| graph.entries(last).end);
    let labels: Vec<AtomicU8> = (0..entries).map(|_| AtomicU8::new(0)).collect();
    for (bit, wanted) in pattern.labels.iter().enumerate() {
        let (side, ranks) = match wanted {
            Label::InRow(side) => (side.csr.get()?, None),
            Label::IdFalls => (pattern.cover.outgoing.csr.get()?, Some(pattern.cover.ids.ranks())),
        };
        let work = |(): &mut (), vertices: Range<usize>| {
            let mut uncovered = 0;
            for stored in vertices {
                let own = graph.number(stored as u32) as usize;
                let (row, labels) = (graph.row(own), &labels[graph.entries(own)]);
                let has_it = |&&other: &&u32| ranks.is_none_or(|ranks| ranks[other as usize] < ranks[stored]);
                let others = side.row(stored).iter().filter(has_it).map(|&other| graph.number(other));
                for other in others.filter(|&other| (other as usize) < own) {
                    // No other thread has this row, so the update need not be atomic.
                    match row.binary_search(&other).map(|place| &labels[place]) {
                        Ok(bits) => bits.store(bits.load(Ordering::Relaxed) | 1 << bit, Ordering::Relaxed),
                        Err(_) => uncovered += 1,
                    }
                }
            }
            Ok(uncovered)
        };
        let (_, uncovered) = run_tasks(&cpu.monitor, ACTIVITY, graph.tasks(), || (), work)?;
        require(uncovered == 0, "no relation of the triangle holds all the others")?;
    }
    Ok(labels.into_iter().map(AtomicU8::into_inner).collect())
}
