//! The frontier, and how the threads of a [`SpinPool`] share its edges.
//!
//! A thread starts on the vertices that it found itself, whose surroundings are in its cache, and then steals
//! from the others' lists. Long rows are set aside and shared out in pieces.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::expand::{Expander, Row};
use super::spin_pool::SpinPool;
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::propagate::Job;
use crate::kernel::simd::Simd;
use crate::parallel::{lock, unlocked};

/// The vertices that a thread takes at once.
pub(super) const ROWS_PER_CHUNK: usize = 256;
/// The most edges of one row that a thread takes at once.
const LONGEST_ROW: usize = 1 << 13;
/// Handing fewer edges than this to another thread takes longer than processing them.
const EDGES_PER_THREAD: u64 = 512;

/// Up to this many edges, a serial loop is quicker than setting up a batch.
pub(super) const FEW_EDGES: usize = 32;

/// If no degree is more than this many times the mean, the mean estimates a frontier's edges.
const EVEN_DEGREES: u64 = 4;
/// Otherwise this many of its vertices are sampled.
const DEGREE_SAMPLES: u64 = 32;

/// Aligned to avoid false sharing.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

/// What one thread works with: the method's own `state`, and buffers for a chunk.
pub(super) struct ThreadState<S> {
    pub state: S,
    expander: Expander,
    rows: Vec<Row>,
    /// Pieces of long rows, each with the index of its [`EdgeView`].
    pieces: Vec<(usize, Row)>,
}

/// How a method pushes from a frontier of `Item`s.
pub(super) trait Push: Sync {
    type Item: Sync;
    type State: Send;

    fn views(&self) -> usize;

    /// Appends the rows of `items` in the [`EdgeView`] with this index.
    fn rows(&self, view: usize, items: &[Self::Item], rows: &mut Vec<Row>);

    fn push(&self, view: usize, rows: &[Row], expander: &mut Expander, state: &mut Self::State);

    /// Bucket fusion: before the round ends, a thread may go on to the items that it has just queued.
    fn fuse_buckets(&self, _thread: &mut ThreadState<Self::State>) {}
}

pub(super) struct Frontier<T, S> {
    /// A list of items from each thread, and how many of them have been claimed.
    lists: Vec<Padded<(Vec<T>, AtomicUsize)>>,
    threads: Vec<Padded<Mutex<ThreadState<S>>>>,
}

impl<T: Send + Sync, S: Send> Frontier<T, S> {
    pub fn new(simd: Simd, state: impl Fn() -> S) -> Self {
        let thread = |_| ThreadState {
            state: state(),
            expander: Expander::new(simd),
            rows: Vec::new(),
            pieces: Vec::new(),
        };
        let threads = 0..rayon::current_num_threads();
        Self {
            lists: threads.clone().map(|_| Padded::default()).collect(),
            threads: threads.map(thread).map(Mutex::new).map(Padded).collect(),
        }
    }

    pub fn size(&self) -> usize {
        self.threads.len()
    }

    /// Each thread's part of the frontier, and its state.
    pub fn parts(&mut self) -> impl Iterator<Item = (&mut Vec<T>, &mut S)> {
        let states = self.threads.iter_mut().map(|thread| &mut unlocked(&mut thread.0).state);
        self.lists.iter_mut().map(|list| &mut list.0.0).zip(states)
    }

    pub fn lists(&self) -> impl Iterator<Item = &[T]> {
        self.lists.iter().map(|list| &list.0.0[..])
    }

    pub fn len(&self) -> usize {
        self.lists().map(<[T]>::len).sum()
    }

    /// About how many edges the frontier has.
    pub fn edges(&self, views: &[EdgeView], job: Job, vertex: impl Fn(&T) -> u32) -> u64 {
        let len = self.len() as u64;
        let (facts, mean_degree) = (&job.edges.graph.facts, EdgeView::mean_degree(views, job));
        if facts.symmetric && facts.max_degree <= EVEN_DEGREES * mean_degree {
            return len * mean_degree;
        }
        let stride = len.div_ceil(DEGREE_SAMPLES).max(1);
        let samples =
            self.lists().flat_map(|items| items.iter().skip(stride as usize / 2).step_by(stride as usize));
        samples.map(|item| EdgeView::degree(views, vertex(item)) as u64).sum::<u64>() * stride
    }

    /// Runs `task` on each thread's part of the frontier, with its expander and its state.
    pub fn each(
        &mut self,
        pool: &mut SpinPool,
        in_parallel: bool,
        task: impl Fn(&mut Vec<T>, &mut Expander, &mut S) + Sync,
    ) {
        let threads = self.threads.iter_mut().map(|thread| unlocked(&mut thread.0));
        let parts = self.lists.iter_mut().map(|list| &mut list.0.0).zip(threads);
        if !in_parallel {
            return parts.for_each(|(list, thread)| task(list, &mut thread.expander, &mut thread.state));
        }
        let parts: Vec<_> = parts.map(Mutex::new).collect();
        pool.run(parts.len(), &|own| {
            let (list, thread) = &mut *lock(&parts[own]);
            task(list, &mut thread.expander, &mut thread.state);
        });
    }

    /// Pushes along all the frontier's edges, of which there are about `edges`.
    pub fn round(&mut self, pool: &mut SpinPool, edges: u64, method: &impl Push<Item = T, State = S>) {
        let threads = (edges / EDGES_PER_THREAD).clamp(1, self.size() as u64) as usize;
        let chunk = (self.len() / (4 * threads)).clamp(1, ROWS_PER_CHUNK);
        let chunk = if threads == 1 { ROWS_PER_CHUNK } else { chunk };
        self.lists.iter_mut().for_each(|list| *list.0.1.get_mut() = 0);
        pool.run(threads, &|own| {
            let thread = &mut *lock(&self.threads[own].0);
            let (earlier, later) = self.lists.split_at(own);
            for Padded((items, taken)) in later.iter().chain(earlier) {
                while let Some(items) = take(items, taken, chunk) {
                    thread.push(items, method);
                }
            }
            method.fuse_buckets(thread);
        });

        let mut pieces = Vec::new();
        self.threads[..threads]
            .iter_mut()
            .for_each(|thread| pieces.append(&mut unlocked(&mut thread.0).pieces));
        if !pieces.is_empty() {
            let taken = AtomicUsize::new(0);
            pool.run(pieces.len().min(self.size()), &|own| {
                let thread = &mut *lock(&self.threads[own].0);
                while let Some(&[(view, piece)]) = take(&pieces, &taken, 1) {
                    method.push(view, &[piece], &mut thread.expander, &mut thread.state);
                }
            });
        }
    }
}

impl<S> ThreadState<S> {
    pub fn push<T>(&mut self, items: &[T], method: &impl Push<Item = T, State = S>) {
        for view in 0..method.views() {
            self.rows.clear();
            method.rows(view, items, &mut self.rows);
            for row in self.rows.iter_mut().filter(|row| row.len() > LONGEST_ROW) {
                let piece = |start| (view, Row { start, end: row.end.min(start + LONGEST_ROW), ..*row });
                self.pieces.extend(row.entries().step_by(LONGEST_ROW).map(piece));
                row.end = row.start;
            }
            method.push(view, &self.rows, &mut self.expander, &mut self.state);
        }
    }
}

fn take<'a, T>(items: &'a [T], taken: &AtomicUsize, count: usize) -> Option<&'a [T]> {
    // Loading first keeps a finished list's counter shared in every thread's cache.
    if taken.load(Relaxed) >= items.len() {
        return None;
    }
    let start = taken.fetch_add(count, Relaxed);
    (start < items.len()).then(|| &items[start..items.len().min(start + count)])
}
