//! The state of a breadth-first search that all lanes share.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::super::arrays::SharedBitmap;
use super::super::picks::{Pick, Row};
use super::super::way::{Failures, Way};
use crate::cpu::edge_batch::Direction;
use crate::kernel::propagate::Job;
use crate::storage::{Bitmap, Column, Value};

pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub outgoing: Vec<Way<'a>>,
    /// The vertices whose edges count, if not all.
    pub sources: Option<&'a Bitmap>,
    /// The vertices that may yet be reached.
    pub open: SharedBitmap,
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

    /// Marks a vertex, unless it is no longer open.
    #[inline(always)]
    pub fn claim(&self, vertex: u32) -> bool {
        let is_claimed = self.open.remove(vertex);
        if is_claimed && let Some(mark) = self.marks.get(vertex as usize) {
            mark.store(self.mark, Relaxed);
        }
        is_claimed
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
    pub fn passing(&self, way: &Way, rows: &[Row], picks: &[Pick], mut take: impl FnMut(u32, u32)) {
        if self.is_filtered() {
            let states = |picks: &[Pick]| Column::repeat(&self.value, picks.len());
            return way.offer(rows, picks, &states, &self.failures, &mut |passed| {
                passed
                    .sources
                    .iter()
                    .zip(&passed.targets)
                    .for_each(|(&source, &target)| take(source, target));
            });
        }
        let neighbors = &way.csr.neighbors[..];
        for pick in picks {
            let (vertex, neighbor) = (rows[pick.row()].vertex, neighbors[pick.entry()]);
            if way.direction == Direction::Push { take(vertex, neighbor) } else { take(neighbor, vertex) }
        }
    }
}
