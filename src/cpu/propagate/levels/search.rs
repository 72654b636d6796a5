//! The state of a breadth-first search that all lanes share.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::super::arrays::{SharedBitmap, WORDS_PER_TASK, mask};
use super::super::failures::Failures;
use super::super::picks::{Pick, Row};
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::kernel::propagate::Job;
use crate::storage::{Bitmap, Column, Value};

pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub outgoing: Vec<EdgeView<'a>>,
    /// The vertices whose edges count, if not all.
    pub sources: Option<&'a Bitmap>,
    /// The vertices that may yet be reached.
    pub open: SharedBitmap,
    /// Takes the place of `open` during a long run of small levels, and is empty otherwise. A byte
    /// needs no atomic update: if two lanes both claim a vertex, it is merely visited twice.
    pub open_bytes: Vec<AtomicBool>,
    /// Each vertex's level, as [`Rungs`](super::rungs::Rungs) stores it. Empty without values.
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
    pub fn is_open(&self, vertex: u32) -> bool {
        self.open_bytes
            .get(vertex as usize)
            .map_or_else(|| self.open.contains(vertex), |open| open.load(Relaxed))
    }

    #[inline(always)]
    pub fn claim_byte(open: &AtomicBool) -> bool {
        let was_open = open.load(Relaxed);
        open.store(false, Relaxed);
        was_open
    }

    pub fn spread_open_to_bytes(&mut self) {
        let bytes = |word: &AtomicU64| {
            let word = word.load(Relaxed);
            std::array::from_fn::<_, 64, _>(|bit| AtomicBool::new(word >> bit & 1 == 1))
        };
        let words: Vec<_> = self.open.0.par_iter().with_min_len(WORDS_PER_TASK).map(bytes).collect();
        self.open_bytes = words.into_flattened();
    }

    pub fn pack_open_to_bits(&mut self) {
        let bytes: Vec<bool> =
            std::mem::take(&mut self.open_bytes).into_iter().map(AtomicBool::into_inner).collect();
        let words = self.open.0.par_iter_mut().zip(bytes.as_chunks().0).with_min_len(WORDS_PER_TASK);
        words.for_each(|(word, bytes)| *word.get_mut() = mask(bytes, std::convert::identity));
    }

    pub fn sow(&mut self, seed: u32) {
        self.open.remove_alone(seed);
        self.mark_if(true, seed);
        self.adopt(seed, seed);
    }

    #[inline(always)]
    fn mark_if(&self, is_claimed: bool, vertex: u32) -> bool {
        if is_claimed && let Some(mark) = self.marks.get(vertex as usize) {
            mark.store(self.mark, Relaxed);
        }
        is_claimed
    }

    /// Marks a vertex, unless it is no longer open.
    #[inline(always)]
    pub fn claim(&self, vertex: u32) -> bool {
        let is_claimed =
            self.open_bytes.get(vertex as usize).map_or_else(|| self.open.remove(vertex), Self::claim_byte);
        self.mark_if(is_claimed, vertex)
    }

    /// The same, while no other lane is at work.
    #[inline(always)]
    pub fn claim_alone(&self, vertex: u32) -> bool {
        let is_claimed = match self.open_bytes.get(vertex as usize) {
            Some(open) => Self::claim_byte(open),
            None => self.open.remove_alone(vertex),
        };
        self.mark_if(is_claimed, vertex)
    }

    /// Lanes may race here, as any parent in the frontier will do.
    #[inline(always)]
    pub fn adopt(&self, vertex: u32, parent: u32) {
        if let Some(slot) = self.parents.get(vertex as usize) {
            slot.store(parent, Relaxed);
        }
    }

    /// Gives the source and the target of each pick that passes the filter.
    #[inline(always)]
    pub fn passing(&self, way: &EdgeView, rows: &[Row], picks: &[Pick], mut take: impl FnMut(u32, u32)) {
        if self.is_filtered() {
            let states = |picks: &[Pick]| Column::repeat(&self.value, picks.len());
            return self.failures.evaluate(way, rows, picks, &states, &mut |passed| {
                passed.ends().for_each(|(source, target)| take(source, target));
            });
        }
        let neighbors = &way.csr.neighbors[..];
        for pick in picks {
            let (vertex, neighbor) = (rows[pick.row()].vertex, neighbors[pick.entry()]);
            if way.direction == Direction::Push { take(vertex, neighbor) } else { take(neighbor, vertex) }
        }
    }
}
