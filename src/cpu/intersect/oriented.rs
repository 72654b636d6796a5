//! The degree orientation of a symmetric graph: each edge is kept once, at its end of lesser degree.
//!
//! No row is then much longer than the square root of the number of edges. Hubs have the lowest numbers, so a
//! row is dense at its start. That part, its head, is also held as a bitmap.

use std::ops::Range;

use rayon::prelude::*;

use super::counts::VertexCounts;
use super::simd::Line;
use crate::cpu::parts;
use crate::kernel::intersect::Matches;
use crate::kernel::simd::prefetch;
use crate::parallel;
use crate::storage::{Csr, zeroed_vec};

const LISTS_PER_TASK: usize = 1 << 10;
/// A line of a bitmap costs about as much to intersect as this many listed vertices.
const VERTICES_PER_LINE: usize = 6;
/// Vertices of lesser degree gain nothing from a bitmap, and little from being put in order.
pub(super) const HUB_DEGREE: usize = 64;
/// The stored order is kept if no degree is more than this many times an earlier one.
const TOLERATED_RISE: usize = 4;
/// How many entries ahead a row is prefetched. Its offset is prefetched twice as far ahead.
const LOOKAHEAD: usize = 24;
/// The hardware prefetcher follows a longer head by itself.
const HEAD_LINES_FETCHED: usize = 4;
/// The vertices in the widest vector.
const LANES: usize = 16;

pub(super) struct Oriented {
    /// Each vertex's neighbours of lower number, ascending.
    lower: Lists<u32>,
    heads: Heads,
    /// Each stored vertex's number in this graph, if the vertices were renumbered.
    numbers: Option<Vec<u32>>,
}

/// For each hub, the head of its row as a bitmap, and how many neighbours that covers.
pub(super) struct Heads {
    lines: Lists<Line>,
    sizes: Vec<u32>,
}

/// A row as a bitmap of its first neighbours, and a list of the rest.
pub(super) struct SplitRow<'a> {
    pub head: &'a [Line],
    pub tail: &'a [u32],
    /// Where the whole row lies among all the entries.
    pub entries: Range<usize>,
}

impl Oriented {
    pub fn new(csr: &Csr) -> Self {
        let vertices = csr.rows.len();
        let (lower, numbers) = if degrees_fall(csr) {
            let length = |vertex| csr.row(vertex).partition_point(|&other| (other as usize) < vertex);
            let fill = |vertex, row: &mut [u32]| row.copy_from_slice(&csr.row(vertex)[..row.len()]);
            (Lists::build(vertices, length, fill), None)
        } else {
            let (lower, numbers) = renumbered_by_degree(csr);
            (lower, Some(numbers))
        };
        let hubs = each(vertices).filter(|&vertex| csr.rows.range(vertex).len() >= HUB_DEGREE).count();
        Self { heads: Heads::new(hubs, &|hub| lower.get(hub)), lower, numbers }
    }

    pub fn vertices(&self) -> usize {
        self.lower.offsets.len() - 1
    }

    /// The number of vertices, and how many make a task. Hubs come first and cost most, so tasks are small.
    pub fn tasks(&self) -> (usize, usize) {
        (self.vertices(), (self.vertices() >> 14).max(64))
    }

    #[inline(always)]
    pub fn entries(&self, vertex: usize) -> Range<usize> {
        self.lower.offsets[vertex]..self.lower.offsets[vertex + 1]
    }

    #[inline(always)]
    pub fn row(&self, vertex: usize) -> &[u32] {
        self.lower.get(vertex)
    }

    /// The rows of `vertex`'s neighbours, in order. Later ones are prefetched meanwhile, as in a large graph
    /// each is a cache miss.
    #[inline(always)]
    pub fn rows_below(&self, vertex: usize) -> impl Iterator<Item = SplitRow<'_>> {
        let (offsets, items) = (&self.lower.offsets[..], &self.lower.items[..]);
        self.entries(vertex).map(
            #[inline(always)]
            move |entry| {
                if let Some(&far) = items.get(entry + 2 * LOOKAHEAD) {
                    prefetch(offsets.as_ptr().wrapping_add(far as usize));
                    let near = self.split_row(items[entry + LOOKAHEAD] as usize);
                    (0..near.head.len().min(HEAD_LINES_FETCHED))
                        .for_each(|line| prefetch(near.head.as_ptr().wrapping_add(line)));
                    // A masked load waits for the whole vector, even for lanes past the row's end.
                    let last_lane = if near.tail.len() > LANES { 2 * LANES - 1 } else { LANES - 1 };
                    for lane in [0, LANES - 1, last_lane] {
                        prefetch(near.tail.as_ptr().wrapping_add(lane));
                    }
                }
                self.split_row(items[entry] as usize)
            },
        )
    }

    #[inline(always)]
    fn split_row(&self, vertex: usize) -> SplitRow<'_> {
        let (head, tail) = self.heads.split(vertex, self.row(vertex));
        SplitRow { head, tail, entries: self.entries(vertex) }
    }

    /// A stored vertex's number in this graph.
    #[inline(always)]
    pub fn number(&self, stored: u32) -> u32 {
        self.numbers.as_ref().map_or(stored, |numbers| numbers[stored as usize])
    }

    /// The counts by stored vertex if there are any, and otherwise the total.
    pub fn matches(&self, total: u64, by_vertex: Option<VertexCounts>) -> Matches {
        let Some(counts) = by_vertex.map(VertexCounts::finish) else { return Matches::Total(total) };
        Matches::ByVertex(match &self.numbers {
            Some(numbers) => each(numbers.len()).map(|stored| counts[numbers[stored] as usize]).collect(),
            None => counts,
        })
    }
}

impl Heads {
    /// The heads of the first `hubs` rows.
    pub fn new<'a>(hubs: usize, row: &(dyn Fn(usize) -> &'a [u32] + Sync)) -> Self {
        let sizes: Vec<u32> = each(hubs).map(|hub| best_head(row(hub)) as u32).collect();
        let members = |hub: usize| &row(hub)[..sizes[hub] as usize];
        let length = |hub| members(hub).last().map_or(0, |&last| lines_through(last));
        let lines = Lists::build(hubs, length, |hub, head: &mut [Line]| {
            let words: &mut [u64] = bytemuck::cast_slice_mut(head);
            members(hub).iter().for_each(|&member| words[member as usize / 64] |= 1 << (member % 64));
        });
        Self { lines, sizes }
    }

    /// The head of a vertex's row, and the rest of it.
    #[inline(always)]
    pub fn split<'a>(&'a self, vertex: usize, row: &'a [u32]) -> (&'a [Line], &'a [u32]) {
        match self.sizes.get(vertex) {
            Some(&size) => (self.lines.get(vertex), &row[size as usize..]),
            None => (&[], row),
        }
    }
}

fn each(count: usize) -> impl IndexedParallelIterator<Item = usize> {
    (0..count).into_par_iter().with_min_len(LISTS_PER_TASK)
}

fn lines_through(vertex: u32) -> usize {
    vertex as usize / Line::BITS + 1
}

/// The length of the row's prefix that saves the most work as a bitmap.
fn best_head(row: &[u32]) -> usize {
    let saving = |(index, &last): (usize, &u32)| {
        Some(((index + 1).checked_sub(lines_through(last) * VERTICES_PER_LINE)?, index + 1))
    };
    row.iter().enumerate().filter_map(saving).max().map_or(0, |(_, size)| size)
}

/// Whether the stored order is near enough to falling degree.
fn degrees_fall(csr: &Csr) -> bool {
    // For a run of vertices: the least degree, the greatest, and whether they roughly descend.
    let runs =
        each(csr.rows.len()).map(|vertex| csr.rows.range(vertex).len()).map(|degree| (degree, degree, true));
    let (_, _, falls) = runs.reduce(
        || (usize::MAX, 0, true),
        |before, after| {
            let tolerated = before.0.saturating_mul(TOLERATED_RISE).saturating_add(HUB_DEGREE);
            (before.0.min(after.0), before.1.max(after.1), before.2 & after.2 & (after.1 <= tolerated))
        },
    );
    falls
}

fn renumbered_by_degree(csr: &Csr) -> (Lists<u32>, Vec<u32>) {
    let vertices = csr.rows.len();
    let paired = |high: u32, low: usize| u64::from(high) << 32 | low as u64;
    let sorted_lows = |mut pairs: Vec<u64>| -> Vec<u32> {
        pairs.par_sort_unstable();
        each(vertices).map(|at| pairs[at] as u32).collect()
    };
    let stored = sorted_lows(each(vertices).map(|at| paired(!(csr.row(at).len() as u32), at)).collect());
    let numbers = sorted_lows(each(vertices).map(|at| paired(stored[at], at)).collect());
    let below = |vertex: usize| {
        let neighbors = csr.row(stored[vertex] as usize).iter().map(|&other| numbers[other as usize]);
        neighbors.filter(move |&other| (other as usize) < vertex)
    };
    let fill = |vertex, row: &mut [u32]| {
        row.iter_mut().zip(below(vertex)).for_each(|(entry, other)| *entry = other);
        row.sort_unstable();
    };
    (Lists::build(vertices, |vertex| below(vertex).count(), fill), numbers)
}

/// Lists that lie one after another.
struct Lists<T> {
    offsets: Vec<usize>,
    items: Vec<T>,
}

impl<T: bytemuck::Zeroable + Send> Lists<T> {
    /// `fill` gets each list, zeroed.
    fn build(
        count: usize,
        length: impl Fn(usize) -> usize + Sync,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Self {
        let mut offsets: Vec<usize> = zeroed_vec(count + 1);
        let measure = |(task, ends): (usize, &mut [usize])| {
            (task * LISTS_PER_TASK..).zip(ends).fold(0, |start, (list, end)| {
                *end = start + length(list);
                *end
            })
        };
        let sizes: Vec<usize> = parallel::map(offsets[1..].chunks_mut(LISTS_PER_TASK).enumerate(), measure);
        let bases = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
        let tasks = offsets[1..].chunks_mut(LISTS_PER_TASK).zip(bases).enumerate();
        let items =
            parts::concat(sizes.iter().copied().zip(tasks).collect(), |(task, (ends, base)), share| {
                let mut start = 0;
                for (list, end) in (task * LISTS_PER_TASK..).zip(ends) {
                    fill(list, &mut share[start..*end]);
                    start = std::mem::replace(end, base + *end);
                }
            });
        Self { offsets, items }
    }

    #[inline(always)]
    fn get(&self, list: usize) -> &[T] {
        &self.items[self.offsets[list]..self.offsets[list + 1]]
    }
}
