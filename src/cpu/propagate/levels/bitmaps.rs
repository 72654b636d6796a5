//! The steps that produce the next frontier as a bitmap.

use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::super::arrays::WORDS_PER_TASK;
use super::super::expand::Expander;
use super::super::spin_pool::with_spin_pool;
use super::Levels;
use super::pull::{Part, Puller};
use super::push::Pusher;
use super::search::Search;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::simd::vectorize;
use crate::storage::Bitmap;

/// A pull takes this many words of the bitmap at a time, and a task has at most so many such parts.
const WORDS_PER_PULL: usize = 64;
const PULLS_PER_TASK: usize = 16;

impl Levels<'_> {
    pub(super) fn push_to_bitmap(&mut self) {
        self.bitmap_to_lists();
        let pusher = Pusher { search: &self.search, flags: true };
        with_spin_pool(|pool| self.frontier.round(pool, self.edges, &pusher));
        let flagged: Vec<Vec<u64>> =
            self.frontier.parts().map(|(_, found)| std::mem::take(&mut found.flagged)).collect();
        let mut found = vec![0; self.excluded.len()];
        found.par_chunks_mut(WORDS_PER_TASK).enumerate().for_each(|(task, found)| {
            for flagged in flagged.iter().filter_map(|flagged| flagged.get(task * WORDS_PER_TASK..)) {
                found.iter_mut().zip(flagged).for_each(|(found, flagged)| *found |= flagged);
            }
        });
        self.set_bitmap(found);
    }

    pub(super) fn pull(&mut self) -> Result<()> {
        let mut frontier = self.bitmap.take().unwrap_or_else(|| {
            let mut words = vec![0; self.excluded.len()];
            self.frontier
                .lists()
                .flatten()
                .for_each(|&vertex| words[vertex as usize / 64] |= 1 << (vertex % 64));
            words
        });
        if let Some(sources) = self.search.sources {
            frontier.iter_mut().zip(sources.words.iter()).for_each(|(word, sources)| *word &= sources);
        }
        let mut unvisited: Vec<u64> =
            self.search.unvisited.0.iter_mut().map(|word| *word.get_mut()).collect();
        if let Some(own) = self.search.job.own {
            unvisited.iter_mut().zip(own.words.iter()).for_each(|(word, own)| *word &= own);
        }
        let (mut found, mut isolated) = (vec![0; unvisited.len()], unvisited.clone());
        for view in &EdgeView::all(self.search.job, Direction::Pull)? {
            let first_neighbors = view.side.first_neighbors.get()?;
            let puller = Puller {
                search: &self.search,
                view,
                first_neighbors,
                frontier: bytemuck::cast_slice(&frontier),
            };
            let tasks = (
                unvisited.par_chunks(WORDS_PER_PULL),
                found.par_chunks_mut(WORDS_PER_PULL),
                isolated.par_chunks_mut(WORDS_PER_PULL),
            );
            tasks.into_par_iter().enumerate().with_max_len(PULLS_PER_TASK).for_each_init(
                || (Expander::new(self.cpu.simd), Vec::new()),
                |buffers, (task, (unvisited, found, isolated))| {
                    let part =
                        &mut Part { first_vertex: task * WORDS_PER_PULL * 64, unvisited, found, isolated };
                    puller.pull(self.cpu.simd, part, buffers);
                },
            );
        }
        // No edge leads to these, so later pulls need not look at them.
        for (index, (unvisited, excluded)) in
            self.search.unvisited.0.iter_mut().zip(&mut self.excluded).enumerate()
        {
            let isolated = isolated[index] & !found[index];
            *unvisited.get_mut() &= !isolated;
            *excluded |= isolated;
        }
        self.set_bitmap(found);
        Ok(())
    }

    /// Makes the unvisited vertices among `found` the frontier, and marks them as visited.
    pub(super) fn set_bitmap(&mut self, mut found: Vec<u64>) {
        let Search { unvisited, marks, mark, outgoing, job, .. } = &mut self.search;
        let (simd, mark, vertices) = (self.cpu.simd, *mark, job.edges.graph.vertices());
        let mut marks = marks.chunks_mut(WORDS_PER_TASK * 64);
        let tasks = unvisited.0.chunks_mut(WORDS_PER_TASK).zip(found.chunks_mut(WORDS_PER_TASK));
        let tasks: Vec<_> =
            tasks.map(|(unvisited, found)| (unvisited, found, marks.next().unwrap_or_default())).collect();
        let edges = tasks.into_par_iter().enumerate().map(|(task, (unvisited, found, marks))| {
            vectorize!(simd, || {
                visit(unvisited, found, marks, mark);
                edges_of_words(outgoing, task * WORDS_PER_TASK, found, vertices)
            })
        });
        self.edges = edges.sum();
        self.is_settled = found.iter().all(|&word| word == 0);
        self.bitmap = Some(found);
    }

    pub(super) fn bitmap_to_lists(&mut self) {
        let Some(words) = self.bitmap.take() else { return };
        let share = words.len().div_ceil(self.frontier.size());
        let lists: Vec<_> = self.frontier.parts().map(|(frontier, _)| frontier).collect();
        lists.into_par_iter().enumerate().for_each(|(thread, frontier)| {
            frontier.clear();
            for (index, &word) in words.iter().enumerate().skip(thread * share).take(share) {
                frontier.extend(Bitmap::ones(word).map(|bit| index as u32 * 64 + bit));
            }
        });
    }
}

#[inline(always)]
fn visit(unvisited: &mut [AtomicU64], found: &mut [u64], marks: &mut [AtomicU32], mark: u32) {
    for (unvisited, found) in unvisited.iter_mut().zip(&mut *found) {
        *found &= *unvisited.get_mut();
        *unvisited.get_mut() &= !*found;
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
pub(super) fn edges_of_words(views: &[EdgeView], first: usize, words: &[u64], vertices: usize) -> u64 {
    let words = (first..).zip(words).filter(|(_, word)| **word != 0);
    words.map(|(index, &word)| edges_of_word(views, index, word, vertices)).sum()
}

/// Assumes that the vertices of a word have equal degrees, which the stored order makes nearly true.
#[inline(always)]
fn edges_of_word(views: &[EdgeView], index: usize, word: u64, vertices: usize) -> u64 {
    let edges = |view: &EdgeView| {
        view.csr.rows.offset(vertices.min(index * 64 + 64)) - view.csr.rows.offset(index * 64)
    };
    (views.iter().map(edges).sum::<usize>() as u64 * u64::from(word.count_ones())).div_ceil(64)
}
