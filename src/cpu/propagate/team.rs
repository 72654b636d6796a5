//! Shares a frontier's rows out among the lanes of a [`Crew`].
//!
//! A lane starts on the vertices that it found itself, whose surroundings are in its cache, and
//! then helps with the others'. Long rows are set aside and shared out in pieces.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::crew::Crew;
use super::picks::{Picker, Row};
use crate::cpu::edge_batch::EdgeView;
use crate::kernel::simd::Simd;
use crate::parallel::{lock, unlocked};
use crate::storage::Graph;

/// The vertices that a lane takes at once.
pub(super) const ROWS_PER_TURN: usize = 256;
/// The most edges of one row that a lane takes at once.
const LONGEST_ROW: usize = 1 << 13;
/// Fewer edges than this are done sooner than they are handed to another lane.
const EDGES_PER_LANE: u64 = 512;

/// Up to this many edges are followed one by one sooner than a batch is set up for them.
pub(super) const FEW_EDGES: usize = 32;

/// If no degree is more than this many times the mean, the mean will do for any vertex.
const EVEN_DEGREES: u64 = 4;
/// Otherwise this many vertices stand for a frontier.
const DEGREE_SAMPLES: u64 = 32;

/// Alone on its cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

/// What one lane works with: the method's own `state`, and room for a turn.
pub(super) struct Lane<S> {
    pub state: S,
    picker: Picker,
    rows: Vec<Row>,
    /// Pieces of long rows, each with the number of its way.
    pieces: Vec<(usize, Row)>,
}

/// How a method pushes from a frontier of `Item`s.
pub(super) trait Push: Sync {
    type Item: Sync;
    type State: Send;

    fn ways(&self) -> usize;

    /// Appends the rows that `items` have on a way.
    fn rows(&self, way: usize, items: &[Self::Item], rows: &mut Vec<Row>);

    fn push(&self, way: usize, rows: &[Row], picker: &mut Picker, state: &mut Self::State);

    /// Lets a lane go on alone before the round ends, by passing more items to `push`.
    fn sequels(&self, _lane: &mut Lane<Self::State>) {}
}

pub(super) struct Team<T, S> {
    /// The frontier: a list from each lane, and how much of it has been taken.
    lists: Vec<Padded<(Vec<T>, AtomicUsize)>>,
    lanes: Vec<Padded<Mutex<Lane<S>>>>,
}

impl<T: Send + Sync, S: Send> Team<T, S> {
    pub fn new(simd: Simd, state: impl Fn() -> S) -> Self {
        let lane =
            |_| Lane { state: state(), picker: Picker::new(simd), rows: Vec::new(), pieces: Vec::new() };
        let lanes = 0..rayon::current_num_threads();
        Self {
            lists: lanes.clone().map(|_| Padded::default()).collect(),
            lanes: lanes.map(lane).map(Mutex::new).map(Padded).collect(),
        }
    }

    pub fn size(&self) -> usize {
        self.lanes.len()
    }

    /// Each lane's part of the frontier, and its state.
    pub fn parts(&mut self) -> impl Iterator<Item = (&mut Vec<T>, &mut S)> {
        let states = self.lanes.iter_mut().map(|lane| &mut unlocked(&mut lane.0).state);
        self.lists.iter_mut().map(|list| &mut list.0.0).zip(states)
    }

    pub fn frontier(&self) -> impl Iterator<Item = &[T]> {
        self.lists.iter().map(|list| &list.0.0[..])
    }

    pub fn frontier_len(&self) -> usize {
        self.frontier().map(<[T]>::len).sum()
    }

    /// About how many edges the frontier has.
    pub fn frontier_edges(&self, ways: &[EdgeView], graph: &Graph, vertex: impl Fn(&T) -> u32) -> u64 {
        let len = self.frontier_len() as u64;
        let mean_degree = EdgeView::mean_degree(ways, graph);
        if graph.facts.symmetric && graph.facts.max_degree <= EVEN_DEGREES * mean_degree {
            return len * mean_degree;
        }
        let stride = len.div_ceil(DEGREE_SAMPLES).max(1);
        let samples =
            self.frontier().flat_map(|items| items.iter().skip(stride as usize / 2).step_by(stride as usize));
        samples.map(|item| EdgeView::degree(ways, vertex(item)) as u64).sum::<u64>() * stride
    }

    /// Runs `task` on each lane's part of the frontier, with its picker and its state.
    pub fn each(
        &mut self,
        crew: &mut Crew,
        in_parallel: bool,
        task: impl Fn(&mut Vec<T>, &mut Picker, &mut S) + Sync,
    ) {
        let lanes = self.lanes.iter_mut().map(|lane| unlocked(&mut lane.0));
        let parts = self.lists.iter_mut().map(|list| &mut list.0.0).zip(lanes);
        if !in_parallel {
            return parts.for_each(|(list, lane)| task(list, &mut lane.picker, &mut lane.state));
        }
        let parts: Vec<_> = parts.map(Mutex::new).collect();
        crew.run(parts.len(), &|own| {
            let (list, lane) = &mut *lock(&parts[own]);
            task(list, &mut lane.picker, &mut lane.state);
        });
    }

    /// Pushes from the whole frontier, which has about `edges` edges.
    pub fn round(&mut self, crew: &mut Crew, edges: u64, method: &impl Push<Item = T, State = S>) {
        let lanes = (edges / EDGES_PER_LANE).clamp(1, self.size() as u64) as usize;
        let turn = (self.frontier_len() / (4 * lanes)).clamp(1, ROWS_PER_TURN);
        let turn = if lanes == 1 { ROWS_PER_TURN } else { turn };
        self.lists.iter_mut().for_each(|list| *list.0.1.get_mut() = 0);
        crew.run(lanes, &|own| {
            let lane = &mut *lock(&self.lanes[own].0);
            let (earlier, later) = self.lists.split_at(own);
            for Padded((items, taken)) in later.iter().chain(earlier) {
                while let Some(items) = take(items, taken, turn) {
                    lane.push(items, method);
                }
            }
            method.sequels(lane);
        });

        let mut pieces = Vec::new();
        self.lanes[..lanes].iter_mut().for_each(|lane| pieces.append(&mut unlocked(&mut lane.0).pieces));
        if !pieces.is_empty() {
            let taken = AtomicUsize::new(0);
            crew.run(pieces.len().min(self.size()), &|own| {
                let lane = &mut *lock(&self.lanes[own].0);
                while let Some(&[(way, piece)]) = take(&pieces, &taken, 1) {
                    method.push(way, &[piece], &mut lane.picker, &mut lane.state);
                }
            });
        }
    }
}

impl<S> Lane<S> {
    pub fn push<T>(&mut self, items: &[T], method: &impl Push<Item = T, State = S>) {
        for way in 0..method.ways() {
            self.rows.clear();
            method.rows(way, items, &mut self.rows);
            for row in self.rows.iter_mut().filter(|row| row.len() > LONGEST_ROW) {
                let piece = |start| (way, Row { start, end: row.end.min(start + LONGEST_ROW), ..*row });
                self.pieces.extend(row.entries().step_by(LONGEST_ROW).map(piece));
                row.end = row.start;
            }
            method.push(way, &self.rows, &mut self.picker, &mut self.state);
        }
    }
}

fn take<'a, T>(items: &'a [T], taken: &AtomicUsize, count: usize) -> Option<&'a [T]> {
    // Looking first leaves a finished list's counter in every lane's cache.
    if taken.load(Relaxed) >= items.len() {
        return None;
    }
    let start = taken.fetch_add(count, Relaxed);
    (start < items.len()).then(|| &items[start..items.len().min(start + count)])
}
