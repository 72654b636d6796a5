//! The state of a breadth-first search that all threads share.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::super::arrays::{SharedBitmap, WORDS_PER_TASK, mask};
use super::super::expand::{EdgeRef, Row};
use super::super::failures::Failures;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::kernel::propagate::Job;
use crate::storage::{Bitmap, Column, Value};

pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub outgoing: Vec<EdgeView<'a>>,
    /// The vertices whose edges count, if not all.
    pub sources: Option<&'a Bitmap>,
    /// The vertices that are not yet visited, and can be.
    pub unvisited: SharedBitmap,
    /// Replaces `unvisited` during a long run of small levels, and is empty otherwise. A byte needs no atomic
    /// update: if two threads both claim a vertex, it is merely visited twice.
    pub unvisited_bytes: Vec<AtomicBool>,
    /// Each vertex's level, as [`DepthCounter`](super::depths::DepthCounter) stores it. Empty without values.
    pub marks: Vec<AtomicU32>,
    /// Empty unless wanted.
    pub parents: Vec<AtomicU32>,
    /// The frontier's value.
    pub value: Value,
    /// The mark of the level that is being found.
    pub mark: u32,
    pub failures: Failures,
}

impl Search<'_> {
    #[inline(always)]
    pub fn is_filtered(&self) -> bool {
        self.job.propagate.term.filter.is_some()
    }

    #[inline(always)]
    pub fn is_unvisited(&self, vertex: u32) -> bool {
        self.unvisited_bytes
            .get(vertex as usize)
            .map_or_else(|| self.unvisited.contains(vertex), |unvisited| unvisited.load(Relaxed))
    }

    #[inline(always)]
    pub fn claim_byte(unvisited: &AtomicBool) -> bool {
        let was_unvisited = unvisited.load(Relaxed);
        unvisited.store(false, Relaxed);
        was_unvisited
    }

    pub fn spread_to_bytes(&mut self) {
        let bytes = |word: &AtomicU64| {
            let word = word.load(Relaxed);
            std::array::from_fn::<_, 64, _>(|bit| AtomicBool::new(word >> bit & 1 == 1))
        };
        let words: Vec<_> = self.unvisited.0.par_iter().with_min_len(WORDS_PER_TASK).map(bytes).collect();
        self.unvisited_bytes = words.into_flattened();
    }

    pub fn pack_to_bits(&mut self) {
        let bytes: Vec<bool> =
            std::mem::take(&mut self.unvisited_bytes).into_iter().map(AtomicBool::into_inner).collect();
        let words = self.unvisited.0.par_iter_mut().zip(bytes.as_chunks().0).with_min_len(WORDS_PER_TASK);
        words.for_each(|(word, bytes)| *word.get_mut() = mask(bytes, std::convert::identity));
    }

    pub fn seed(&mut self, seed: u32) {
        self.unvisited.remove_alone(seed);
        self.mark_if(true, seed);
        self.set_parent(seed, seed);
    }

    #[inline(always)]
    fn mark_if(&self, is_claimed: bool, vertex: u32) -> bool {
        if is_claimed && let Some(mark) = self.marks.get(vertex as usize) {
            mark.store(self.mark, Relaxed);
        }
        is_claimed
    }

    /// Visits a vertex, and tells whether this call was the first to.
    #[inline(always)]
    pub fn claim(&self, vertex: u32) -> bool {
        let is_claimed = self
            .unvisited_bytes
            .get(vertex as usize)
            .map_or_else(|| self.unvisited.remove(vertex), Self::claim_byte);
        self.mark_if(is_claimed, vertex)
    }

    /// As `claim`, while no other thread is at work.
    #[inline(always)]
    pub fn claim_alone(&self, vertex: u32) -> bool {
        let is_claimed = match self.unvisited_bytes.get(vertex as usize) {
            Some(unvisited) => Self::claim_byte(unvisited),
            None => self.unvisited.remove_alone(vertex),
        };
        self.mark_if(is_claimed, vertex)
    }

    /// Threads may race here, as any parent in the frontier will do.
    #[inline(always)]
    pub fn set_parent(&self, vertex: u32, parent: u32) {
        if let Some(slot) = self.parents.get(vertex as usize) {
            slot.store(parent, Relaxed);
        }
    }

    /// Gives the source and the target of each edge that passes the filter.
    #[inline(always)]
    pub fn passing(&self, view: &EdgeView, rows: &[Row], edges: &[EdgeRef], mut take: impl FnMut(u32, u32)) {
        if self.is_filtered() {
            let states = |edges: &[EdgeRef]| Column::repeat(&self.value, edges.len());
            return self.failures.evaluate(view, rows, edges, &states, &mut |passed| {
                passed.ends().for_each(|(source, target)| take(source, target));
            });
        }
        let neighbors = &view.csr.neighbors[..];
        for edge in edges {
            let (vertex, neighbor) = (rows[edge.row()].vertex, neighbors[edge.entry()]);
            if view.direction == Direction::Push { take(vertex, neighbor) } else { take(neighbor, vertex) }
        }
    }
}
