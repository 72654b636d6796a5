//! Union-find that leaves most edges unread, after Sutton, Ben-Nun and Barak's Afforest.
//!
//! Each vertex starts under its first neighbour, and a sample of edges joins those trees into a
//! giant one. An edge is then needed only by an end that lies outside the giant.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::arrays::{VERTICES_PER_TASK, compact, tabulate};
use super::coding::Coding;
use super::judge::judged;
use super::picks::{Pick, Picker, Row};
use super::values::Values;
use super::way::{Failures, Way};
use crate::cpu::Cpu;
use crate::cpu::edge_batch::Direction;
use crate::error::Result;
use crate::kernel::propagate::{Job, Progress, Propagation};
use crate::kernel::{Offer, Vertices};

const VERTICES_PER_TURN: usize = 1 << 10;
/// One turn in this many links a few edges of each vertex before the giant is sought.
const SAMPLED_TURNS: usize = 64;
/// The edges of a row that are linked before its vertex is looked up again. It then grows.
const FIRST_EDGES: usize = 2;
const VOTERS: usize = 256;
/// A tree is the giant if it has one in this many of the votes.
const GIANT_SHARE: usize = 8;

pub(super) struct Components<'a> {
    cpu: &'a Cpu,
    job: Job<'a>,
    ways: Vec<Way<'a>>,
    /// Each edge is in the rows of both its ends.
    has_both_ends: bool,
    is_filtered: bool,
    forest: Forest,
    failures: Failures,
}

/// Each vertex's parent, which has a lower number unless the vertex is a root.
struct Forest(Vec<AtomicU32>);

impl Forest {
    #[inline(always)]
    fn parent(&self, vertex: u32) -> u32 {
        self.0[vertex as usize].load(Relaxed)
    }

    /// Moves a vertex under its grandparent, and gives that.
    #[inline(always)]
    fn hoist(&self, vertex: u32) -> u32 {
        let parent = self.parent(vertex);
        let grandparent = self.parent(parent);
        // A root must not be written: another thread may be linking it.
        if grandparent != parent {
            self.0[vertex as usize].store(grandparent, Relaxed);
        }
        grandparent
    }

    #[inline(always)]
    fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let above = self.hoist(vertex);
            if self.parent(above) == above {
                return above;
            }
            vertex = above;
        }
    }

    #[inline(always)]
    fn link(&self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }
}

impl<'a> Components<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let graph = job.edges.graph;
        let has_both_ends = Way::can_pull(job);
        let ways = if has_both_ends {
            Way::all(job, Direction::Push)?
        } else {
            vec![Way::of(job, graph, Direction::Push)?]
        };
        let is_filtered = job.propagate.term.filter.is_some() || job.edges.present_sources()?.is_some();
        let parents = if is_filtered {
            tabulate(cpu.simd, graph.vertices(), |range| range.map(|vertex| AtomicU32::new(vertex as u32)))
        } else {
            let firsts = &graph.outgoing.first_neighbors.get()?[..];
            let parent = |(vertex, &first): (usize, &u32)| AtomicU32::new(first.min(vertex as u32));
            tabulate(cpu.simd, graph.vertices(), |range| range.clone().zip(&firsts[range]).map(parent))
        };
        Ok(Self {
            cpu,
            job,
            ways,
            has_both_ends,
            is_filtered,
            forest: Forest(parents),
            failures: Failures::new(job),
        })
    }

    /// Runs `task` on every `stride`th run of vertices. Threads take the runs in rising order, so
    /// that a vertex's ancestors are mostly flattened before it.
    fn for_turns(
        &self,
        stride: usize,
        task: impl Fn(Range<u32>, &mut Picker, &mut Vec<Row>) + Sync,
    ) -> Result<()> {
        let (vertices, taken) = (self.forest.0.len(), AtomicUsize::new(0));
        let run = VERTICES_PER_TURN * stride * 16;
        (0..rayon::current_num_threads().min(vertices.div_ceil(run))).into_par_iter().try_for_each(|_| {
            let (mut picker, mut rows) = (Picker::new(self.cpu.simd), Vec::new());
            for start in
                std::iter::repeat_with(|| taken.fetch_add(run, Relaxed)).take_while(|&start| start < vertices)
            {
                self.cpu.monitor.check()?;
                for first in (start..vertices.min(start + run)).step_by(VERTICES_PER_TURN * stride) {
                    task(
                        first as u32..vertices.min(first + VERTICES_PER_TURN) as u32,
                        &mut picker,
                        &mut rows,
                    );
                }
            }
            self.failures.check()
        })
    }

    fn link_rows(&self, way: &Way, rows: &[Row], picker: &mut Picker, only_downward: bool) {
        let (forest, neighbors) = (&self.forest, &way.csr.neighbors[..]);
        let ends = |pick: Pick| (rows[pick.row()].vertex, neighbors[pick.entry()]);
        picker.all(rows, &mut |picks| {
            let picks = compact(picks, |pick| {
                let (vertex, neighbor) = ends(pick);
                let neighbor = if only_downward { neighbor.min(vertex) } else { neighbor };
                forest.parent(vertex) != forest.parent(neighbor)
            });
            if !self.is_filtered {
                return picks.iter().map(|&pick| ends(pick)).for_each(|(a, b)| forest.link(a, b));
            }
            let coding = Coding::of(self.job);
            let states = |picks: &[Pick]| coding.decode(picks.iter().map(|_| 0));
            way.offer(rows, picks, &states, &self.failures, &mut |passed| {
                passed.sources.iter().zip(&passed.targets).for_each(|(&a, &b)| forest.link(a, b));
            });
        });
    }

    /// The root of the largest tree among the targets of evenly spaced edges, if it stands out.
    fn giant(&self) -> Option<u32> {
        let targets = &self.ways[0].csr.neighbors;
        let voters = targets.iter().step_by(targets.len() / VOTERS + 1);
        let mut roots: Vec<u32> = voters.map(|&voter| self.forest.root(voter)).collect();
        roots.sort_unstable();
        let largest = roots.chunk_by(|a, b| a == b).max_by_key(|votes| votes.len())?;
        (largest.len() * GIANT_SHARE >= roots.len()).then_some(largest[0])
    }

    fn link_sample(&self) -> Result<()> {
        let way = &self.ways[0];
        self.for_turns(if self.is_filtered { 1 } else { SAMPLED_TURNS }, |vertices, picker, rows| {
            let tail = |row: Row| Row { start: row.end - row.len().min(FIRST_EDGES), ..row };
            rows.clear();
            rows.extend(vertices.map(|vertex| tail(way.row(vertex, 0))));
            self.link_rows(way, rows, picker, false);
        })
    }

    fn link_outside(&self, giant: u32) -> Result<()> {
        let forest = &self.forest;
        self.for_turns(1, |vertices, picker, rows| {
            let mut outside = [0; VERTICES_PER_TURN];
            let outside = &mut outside[..vertices.len()];
            outside.iter_mut().zip(vertices).for_each(|(slot, vertex)| *slot = vertex);
            let root = forest.root(giant);
            let outside = compact(outside, |vertex| forest.parent(forest.parent(vertex)) != root);
            for way in &self.ways {
                rows.clear();
                rows.extend(outside.iter().map(|&vertex| way.row(vertex, 0)));
                let mut left = &mut rows[..];
                for edges in std::iter::successors(Some(FIRST_EDGES), |edges| Some(edges * 4)) {
                    let root = forest.root(giant);
                    left = compact(left, |row| row.start < row.end && forest.root(row.vertex) != root);
                    if left.is_empty() {
                        break;
                    }
                    let heads: Vec<Row> =
                        left.iter().map(|row| Row { end: row.end.min(row.start + edges), ..*row }).collect();
                    self.link_rows(way, &heads, picker, false);
                    left.iter_mut().for_each(|row| row.start += edges);
                }
            }
        })
    }

    fn link_all(&self) -> Result<()> {
        let way = &self.ways[0];
        self.for_turns(1, |vertices, picker, rows| {
            rows.clear();
            rows.extend(vertices.map(|vertex| {
                self.forest.hoist(vertex);
                way.row(vertex, 0)
            }));
            self.link_rows(way, rows, picker, self.job.backwards.is_none());
        })
    }
}

impl Propagation for Components<'_> {
    fn advance(&mut self, _rounds: u64) -> Result<Progress> {
        if self.has_both_ends {
            self.link_sample()?;
            if let Some(giant) = self.giant() {
                return self.link_outside(giant).map(|()| Progress::Settled);
            }
        }
        self.link_all().map(|()| Progress::Settled)
    }

    fn improves_in_a_cycle(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn finish(self: Box<Self>) -> Offer<Vertices> {
        let (forest, simd) = (&self.forest, self.cpu.simd);
        let values = Values::new(simd, Coding::of(self.job), None);
        values.sow(self.job.seeds, |_, _| {})?;
        self.for_turns(1, |vertices, _, _| {
            for vertex in vertices {
                let root = forest.root(vertex);
                forest.0[vertex as usize].store(root, Relaxed);
                if values.key(vertex) <= values.key(root) && values.is_reached(vertex) {
                    values.offer(root, values.key(vertex), vertex);
                }
            }
        })?;
        (0..forest.0.len() as u32).into_par_iter().with_min_len(VERTICES_PER_TASK).for_each(|vertex| {
            let root = forest.root(vertex);
            if values.is_reached(root) {
                values.set(vertex, values.key(root));
            }
        });
        judged(self.cpu, self.job, &self.failures, values.into_vertices(simd)).map(Some)
    }
}
