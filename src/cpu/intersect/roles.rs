//! Counts the matches of [`Roles`]. A triangle's corners are taken in falling order of number.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use super::counts::{Adder, VertexCounts};
use super::marks::Marks;
use super::oriented::Oriented;
use super::share_out;
use crate::attempt::{Attempt, require};
use crate::cpu::Cpu;
use crate::kernel::intersect::{Matches, Roles, Trait};
use crate::kernel::simd::{Simd, vectorize};

const ACTIVITY: &str = "counting triangles";

struct Worker<'a> {
    marks: Marks,
    /// For each lower neighbour of the vertex in hand, the namings that allow it as the third corner.
    as_third: Vec<u8>,
    adder: Option<Adder<'a>>,
}

/// Declines if the cover lacks an edge of another relation.
pub(super) fn count(cpu: &Cpu, roles: &Roles) -> Attempt<Matches> {
    let graph = Oriented::new(roles.cover.outgoing.csr.get()?);
    let traits = traits_of_edges(cpu, &graph, roles)?;
    let by_vertex = roles.credited.map(|_| VertexCounts::new(graph.vertices()));
    let new_worker = || Worker {
        marks: Marks::new(graph.vertices()),
        as_third: vec![0; graph.vertices()],
        adder: by_vertex.as_ref().map(VertexCounts::adder),
    };
    let work = |worker: &mut Worker, tops: Range<usize>| {
        vectorize!(cpu.simd, || {
            let mut total = 0;
            for top in tops {
                total += worker.count_under(cpu.simd, &graph, roles, &traits, top);
            }
            Ok(total)
        })
    };
    let total = share_out(&cpu.monitor, ACTIVITY, graph.tasks(), new_worker, work)?.1;
    Ok(graph.matches(total, by_vertex))
}

impl Worker<'_> {
    #[inline(always)]
    fn count_under(&mut self, simd: Simd, graph: &Oriented, roles: &Roles, traits: &[u8], top: usize) -> u64 {
        let Self { marks, as_third, adder } = self;
        let (row, own_traits) = (graph.row(top), &traits[graph.entries(top)]);
        if row.len() < 2 {
            return 0;
        }
        let [of_top, of_middle, of_bottom] = roles.credited.unwrap_or([u8::MAX, 0, 0]);
        let among = |namings: u8, credited: u8| u64::from((namings & credited).count_ones());
        marks.fill(row);
        for (&member, &bits) in row.iter().zip(own_traits) {
            as_third[member as usize] = roles.allowed[1][bits as usize];
        }
        let mut for_top = 0;
        for ((&middle, &bits), below) in row.iter().zip(own_traits).zip(graph.rows_below(top)) {
            let (as_second, mut for_middle) = (roles.allowed[0][bits as usize], 0);
            if as_second == 0 {
                continue;
            }
            let (bottoms, their_traits) = (graph.row(middle as usize), &traits[below.entries]);
            marks.for_each_place_in(
                simd,
                bottoms,
                #[inline(always)]
                |place| {
                    let closing = roles.allowed[2][their_traits[place] as usize];
                    let namings = as_second & as_third[bottoms[place] as usize] & closing;
                    for_top += among(namings, of_top);
                    for_middle += among(namings, of_middle);
                    if let Some(adder) = adder {
                        adder.add(bottoms[place], among(namings, of_bottom));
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

/// A bit for each trait, in step with the entries of `graph`.
fn traits_of_edges(cpu: &Cpu, graph: &Oriented, roles: &Roles) -> Attempt<Vec<u8>> {
    let entries = (0..graph.vertices()).last().map_or(0, |last| graph.entries(last).end);
    let traits: Vec<AtomicU8> = (0..entries).map(|_| AtomicU8::new(0)).collect();
    for (bit, wanted) in roles.traits.iter().enumerate() {
        let (side, ranks) = match wanted {
            Trait::InRow(side) => (side.csr.get()?, None),
            Trait::IdFalls => (roles.cover.outgoing.csr.get()?, Some(roles.cover.ids.ranks())),
        };
        let work = |(): &mut (), vertices: Range<usize>| {
            let mut uncovered = 0;
            for stored in vertices {
                let own = graph.number(stored as u32) as usize;
                let (row, traits) = (graph.row(own), &traits[graph.entries(own)]);
                let has_it = |&&other: &&u32| ranks.is_none_or(|ranks| ranks[other as usize] < ranks[stored]);
                let others = side.row(stored).iter().filter(has_it).map(|&other| graph.number(other));
                for other in others.filter(|&other| (other as usize) < own) {
                    // No other thread has this row, so the two steps need not be one.
                    match row.binary_search(&other).map(|place| &traits[place]) {
                        Ok(bits) => bits.store(bits.load(Ordering::Relaxed) | 1 << bit, Ordering::Relaxed),
                        Err(_) => uncovered += 1,
                    }
                }
            }
            Ok(uncovered)
        };
        let (_, uncovered) = share_out(&cpu.monitor, ACTIVITY, graph.tasks(), || (), work)?;
        require(uncovered == 0, "no relation of the triangle holds all the others")?;
    }
    Ok(traits.into_iter().map(AtomicU8::into_inner).collect())
}
