//! The steps that leave a level as a bitmap.

use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::super::arrays::WORDS_PER_TASK;
use super::super::crew::with_crew;
use super::Levels;
use super::pull::{Lists, Part, Puller};
use super::push::Pusher;
use super::search::Search;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::storage::Bitmap;

/// The words whose open vertices pull together, and the most such parts in a task.
const WORDS_PER_PULL: usize = 64;
const PULLS_PER_TASK: usize = 16;

impl Levels<'_> {
    pub(super) fn push_to_bitmap(&mut self) {
        self.list_frontier();
        with_crew(|crew| self.team.round(crew, self.edges, &Pusher { search: &self.search, flags: true }));
        let flagged: Vec<Vec<u64>> =
            self.team.parts().map(|(_, found)| std::mem::take(&mut found.flagged)).collect();
        let mut found = vec![0; self.barred.len()];
        found.par_chunks_mut(WORDS_PER_TASK).enumerate().for_each(|(task, found)| {
            for flagged in flagged.iter().filter_map(|flagged| flagged.get(task * WORDS_PER_TASK..)) {
                found.iter_mut().zip(flagged).for_each(|(found, flagged)| *found |= flagged);
            }
        });
        self.settle(found);
    }

    pub(super) fn pull(&mut self) -> Result<()> {
        let mut frontier = self.bitmap.take().unwrap_or_else(|| {
            let mut words = vec![0; self.barred.len()];
            self.team
                .frontier()
                .flatten()
                .for_each(|&vertex| words[vertex as usize / 64] |= 1 << (vertex % 64));
            words
        });
        if let Some(sources) = self.search.sources {
            frontier.iter_mut().zip(sources.words.iter()).for_each(|(word, sources)| *word &= sources);
        }
        let mut open: Vec<u64> = self.search.open.0.iter_mut().map(|word| *word.get_mut()).collect();
        if let Some(own) = self.search.job.own {
            open.iter_mut().zip(own.words.iter()).for_each(|(word, own)| *word &= own);
        }
        let (mut found, mut isolated) = (vec![0; open.len()], open.clone());
        for way in &EdgeView::all(self.search.job, Direction::Pull)? {
            let first_neighbors = way.side.first_neighbors.get()?;
            let puller = Puller {
                search: &self.search,
                way,
                first_neighbors,
                frontier: bytemuck::cast_slice(&frontier),
            };
            let tasks = (
                open.par_chunks(WORDS_PER_PULL),
                found.par_chunks_mut(WORDS_PER_PULL),
                isolated.par_chunks_mut(WORDS_PER_PULL),
            );
            tasks.into_par_iter().enumerate().with_max_len(PULLS_PER_TASK).for_each_init(
                || Lists::new(self.cpu.simd),
                |lists, (task, (open, found, isolated))| {
                    let part = &mut Part { first_vertex: task * WORDS_PER_PULL * 64, open, found, isolated };
                    puller.pull(self.cpu.simd, part, lists);
                },
            );
        }
        // No edge leads to these, so later pulls need not look at them.
        for (index, (open, barred)) in self.search.open.0.iter_mut().zip(&mut self.barred).enumerate() {
            let isolated = isolated[index] & !found[index];
            *open.get_mut() &= !isolated;
            *barred |= isolated;
        }
        self.settle(found);
        Ok(())
    }

    /// Makes the open vertices among `found` the frontier.
    pub(super) fn settle(&mut self, mut found: Vec<u64>) {
        let Search { open, marks, mark, outgoing, job, .. } = &mut self.search;
        let (simd, mark, vertices) = (self.cpu.simd, *mark, job.edges.graph.vertices());
        let mut marks = marks.chunks_mut(WORDS_PER_TASK * 64);
        let tasks = open.0.chunks_mut(WORDS_PER_TASK).zip(found.chunks_mut(WORDS_PER_TASK));
        let tasks: Vec<_> =
            tasks.map(|(open, found)| (open, found, marks.next().unwrap_or_default())).collect();
        let edges = tasks.into_par_iter().enumerate().map(|(task, (open, found, marks))| {
            vectorize!(simd, || {
                close(open, found, marks, mark);
                edges_of_words(outgoing, task * WORDS_PER_TASK, found, vertices)
            })
        });
        self.edges = edges.sum();
        self.is_settled = found.iter().all(|&word| word == 0);
        self.bitmap = Some(found);
    }

    pub(super) fn list_frontier(&mut self) {
        let Some(words) = self.bitmap.take() else { return };
        let share = words.len().div_ceil(self.team.size());
        let lists: Vec<_> = self.team.parts().map(|(frontier, _)| frontier).collect();
        lists.into_par_iter().enumerate().for_each(|(lane, frontier)| {
            frontier.clear();
            for (index, &word) in words.iter().enumerate().skip(lane * share).take(share) {
                frontier.extend(Bitmap::ones(word).map(|bit| index as u32 * 64 + bit));
            }
        });
    }
}

#[inline(always)]
fn close(open: &mut [AtomicU64], found: &mut [u64], marks: &mut [AtomicU32], mark: u32) {
    for (open, found) in open.iter_mut().zip(&mut *found) {
        *found &= *open.get_mut();
        *open.get_mut() &= !*found;
    }
    for (marks, &found) in marks.chunks_mut(64).zip(&*found).filter(|(_, found)| **found != 0) {
        for (marks, half) in marks.chunks_mut(32).zip([found as u32, (found >> 32) as u32]) {
            for (slot, bit) in marks.iter_mut().zip(0..32) {
                *slot.get_mut() = if half >> bit & 1 == 1 { mark } else { *slot.get_mut() };
            }
        }
    }
}

/// About how many edges leave the vertices in the words of a bitmap from `first` on.
#[inline(always)]
pub(super) fn edges_of_words(ways: &[EdgeView], first: usize, words: &[u64], vertices: usize) -> u64 {
    let words = (first..).zip(words).filter(|(_, word)| **word != 0);
    words.map(|(index, &word)| edges_of_word(ways, index, word, vertices)).sum()
}

/// Takes the vertices of a word to have equal degrees, as the stored order nearly makes them.
#[inline(always)]
fn edges_of_word(ways: &[EdgeView], index: usize, word: u64, vertices: usize) -> u64 {
    let edges =
        |way: &EdgeView| way.csr.rows.offset(vertices.min(index * 64 + 64)) - way.csr.rows.offset(index * 64);
    (ways.iter().map(edges).sum::<usize>() as u64 * u64::from(word.count_ones())).div_ceil(64)
}
