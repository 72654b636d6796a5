//! The source whose edge gave each vertex its value.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::arrays::filled;
use super::spin_pool::pause;
use crate::error::Result;
use crate::kernel::propagate::{Exchange, Job};
use crate::kernel::simd::{Simd, prefetch_to_write};
use crate::plan::Parent;

/// No vertex has this number.
const NONE: u32 = u32::MAX;
/// A spin lock: it stands in for a parent while a thread changes that together with the key.
const LOCKED: u32 = u32::MAX - 1;

pub(super) struct Parents {
    /// How the result's parents are chosen, if it has any.
    pub rule: Option<Parent>,
    /// The parents of the result. Without a rule they only serve as locks.
    pub chosen: Vec<AtomicU32>,
    /// The source that last strictly improved each vertex, for finding cycles. `chosen` would show false
    /// ones, as it includes ties, and a seed is its own parent.
    improvers: Option<Vec<AtomicU32>>,
}

impl Parents {
    /// `None` if nothing needs them.
    pub fn new(simd: Simd, job: Job) -> Result<Option<Self>> {
        let (vertices, rule) = (job.edges.graph.vertices(), job.propagate.parent);
        let seeks_cycles = job.method.seeks_cycles();
        if rule.is_none() && !seeks_cycles {
            return Ok(None);
        }
        let improvers = seeks_cycles.then(|| filled(simd, vertices, NONE)).transpose()?;
        Ok(Some(Self { rule, chosen: filled(simd, vertices, 0)?, improvers }))
    }

    /// Starts loading a vertex's parent.
    #[inline(always)]
    pub fn prefetch(&self, vertex: u32) {
        prefetch_to_write(self.chosen.as_ptr().wrapping_add(vertex as usize));
    }

    /// Runs `relax` with `target` locked, updates the parent, and tells whether the key improved. `relax`
    /// returns how the candidate key compared with the old one.
    #[inline(always)]
    pub fn update_locked(
        &self,
        target: u32,
        source: u32,
        ranks: &[u32],
        relax: impl FnOnce() -> std::cmp::Ordering,
    ) -> bool {
        let slot = &self.chosen[target as usize];
        let mut polls = 0;
        let parent = loop {
            match slot.swap(LOCKED, Acquire) {
                LOCKED => polls = pause(polls),
                parent => break parent,
            }
        };
        let outcome = relax();
        if outcome.is_lt()
            && let Some(improvers) = &self.improvers
        {
            improvers[target as usize].store(source, Relaxed);
        }
        let wins_tie = || self.rule == Some(Parent::Least) && ranks[source as usize] < ranks[parent as usize];
        slot.store(if outcome.is_lt() || outcome.is_eq() && wins_tie() { source } else { parent }, Release);
        outcome.is_lt()
    }

    /// The edges of a cycle of improvers on which one of `vertices` lies.
    pub fn cycle_through(&self, vertices: &[u32]) -> Option<Vec<[u32; 2]>> {
        let improvers = self.improvers.as_ref()?;
        cycle_through(vertices, improvers.len(), |vertex| improvers[vertex as usize].load(Relaxed))
    }

    /// The same among all machines' improvers, since a cycle may cross any number of them. An end that this
    /// machine lacks is no vertex.
    pub fn shared_cycle_through(
        &self,
        vertices: &[u32],
        peers: &dyn Exchange,
    ) -> Result<Option<Vec<[u32; 2]>>> {
        let Some(improvers) = &self.improvers else { return Ok(None) };
        let links = peers.own().members().into_iter().map(|it| [it, improvers[it as usize].load(Relaxed)]);
        let links =
            peers.numbers(Vec::from_iter(links.filter(|[_, improver]| *improver != NONE)).as_flattened());
        let (links, starts) = (peers.all_pairs(links.as_chunks().0.to_vec())?, peers.numbers(vertices));
        let last = links.as_flattened().iter().chain(&starts).max();
        let mut all = vec![NONE; last.map_or(0, |&last| last as usize + 1)];
        links.into_iter().for_each(|[vertex, improver]| all[vertex as usize] = improver);
        let cycle = cycle_through(&starts, all.len(), |vertex| all[vertex as usize]);
        let local = |edge: [u32; 2]| edge.map(|number| peers.vertex(number).unwrap_or(NONE));
        Ok(cycle.map(|edges| edges.into_iter().map(local).collect()))
    }
}

/// It visits each ancestor of the `starts` once.
fn cycle_through(starts: &[u32], vertices: usize, improver: impl Fn(u32) -> u32) -> Option<Vec<[u32; 2]>> {
    // The start of the walk that visited each vertex.
    let mut walks = vec![NONE; vertices];
    let mut on_cycle = vec![false; vertices];
    for &start in starts {
        let mut vertex = start;
        while vertex != NONE && walks[vertex as usize] == NONE {
            walks[vertex as usize] = start;
            vertex = improver(vertex);
        }
        while vertex != NONE && walks[vertex as usize] == start && !on_cycle[vertex as usize] {
            on_cycle[vertex as usize] = true;
            vertex = improver(vertex);
        }
    }
    let first = *starts.iter().find(|&&vertex| on_cycle[vertex as usize])?;
    let ancestors =
        std::iter::successors(Some(first), |&vertex| Some(improver(vertex)).filter(|&next| next != first));
    Some(ancestors.map(|vertex| [improver(vertex), vertex]).collect())
}
