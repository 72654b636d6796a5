//! Union-find that leaves most edges unread, after Sutton, Ben-Nun and Barak's Afforest.
//!
//! Each vertex starts under its first neighbour, and a sample of edges joins those trees into a
//! giant one. An edge is then needed only by an end that lies outside the giant.

mod labels;
mod merge;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::arrays::{compact, positions, shared, tabulate};
use super::coding::Coding;
use super::failures::Failures;
use super::picks::{Pick, Picker, Row};
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::cpu::forest::Forest;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Job, Merge, Progress, Propagation, Stop};
use crate::parallel;

const VERTICES_PER_TURN: usize = 1 << 10;
/// The turns that a thread takes at once.
const TURNS_PER_RUN: usize = 16;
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
    ways: Vec<EdgeView<'a>>,
    /// Each edge is in the rows of both its ends.
    has_both_ends: bool,
    is_filtered: bool,
    parents: Vec<AtomicU32>,
    giant: Option<u32>,
    strays: Vec<Vec<u32>>,
    /// On a cluster, whether each turn has a vertex that is not alone. The rows here cannot tell.
    linked_turns: Option<Vec<bool>>,
    failures: Failures,
}

/// Each vertex is in the giant, or listed as a stray, or both, or alone in a blank turn.
struct Partition<'a> {
    giant: Option<u32>,
    strays: Vec<Vec<u32>>,
    /// Whether no vertex of a turn has an edge.
    is_blank: &'a (dyn Fn(&Range<usize>) -> bool + Sync),
}

/// A thread's room, and the strays that it has met.
struct Worker {
    picker: Picker,
    outside: Vec<u32>,
    rows: Vec<Row>,
    strays: Vec<u32>,
}

impl<'a> Components<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let graph = job.edges.graph;
        let has_both_ends = EdgeView::can_pull(job);
        let ways = if has_both_ends {
            EdgeView::all(job, Direction::Push)?
        } else {
            vec![EdgeView::new(&job.edges, Direction::Push)?]
        };
        let is_filtered = job.propagate.term.filter.is_some() || job.edges.present_sources()?.is_some();
        let own = |range: Range<usize>| range.start as u32..range.end as u32;
        let parents = if is_filtered {
            tabulate(cpu.simd, graph.vertices(), own)
        } else if job.own.is_some() && !graph.outgoing.first_neighbors.is_known() {
            // That array would have an entry for every other machine's vertex too.
            let csr = ways[0].csr;
            let parent =
                |vertex: u32| csr.row(vertex as usize).first().map_or(vertex, |&first| first.min(vertex));
            tabulate(cpu.simd, graph.vertices(), |range| own(range).map(parent))
        } else {
            let firsts = &graph.outgoing.first_neighbors.get()?[..];
            let parent = |(vertex, &first): (u32, &u32)| first.min(vertex);
            tabulate(cpu.simd, graph.vertices(), |range| own(range.clone()).zip(&firsts[range]).map(parent))
        };
        let (parents, failures) = (shared(parents?), Failures::new(job));
        Ok(Self {
            cpu,
            job,
            ways,
            has_both_ends,
            is_filtered,
            parents,
            giant: None,
            strays: Vec::new(),
            linked_turns: None,
            failures,
        })
    }

    fn forest(&self) -> Forest<'_> {
        Forest(&self.parents)
    }

    /// Runs `task` on every `stride`th turn, and gives the strays. Threads take turns in rising
    /// order, so that a vertex's ancestors are mostly flattened before it.
    fn for_turns(
        &self,
        stride: usize,
        task: &(dyn Fn(Range<usize>, &mut Worker) + Sync),
    ) -> Result<Vec<Vec<u32>>> {
        let new_worker =
            &|| Worker { picker: Picker::new(self.cpu.simd), outside: vec![], rows: vec![], strays: vec![] };
        let run = VERTICES_PER_TURN * stride * TURNS_PER_RUN;
        let workers = parallel::with_state(self.parents.len(), run, new_worker, &|worker, run| {
            parallel::pieces(run, VERTICES_PER_TURN).step_by(stride).for_each(|turn| task(turn, worker));
            self.cpu.monitor.check().and(self.failures.check())
        })?;
        Ok(workers.into_iter().map(|worker| worker.strays).collect())
    }

    fn link_rows(&self, way: &EdgeView, rows: &[Row], picker: &mut Picker, only_downward: bool) {
        let (forest, neighbors) = (self.forest(), &way.csr.neighbors[..]);
        let ends = move |pick: Pick| (rows[pick.row()].vertex, neighbors[pick.entry()]);
        picker.all(rows, &mut |picks| {
            let picks = compact(picks, move |pick| {
                let (vertex, neighbor) = ends(pick);
                let neighbor = if only_downward { neighbor.min(vertex) } else { neighbor };
                forest.parent(vertex) != forest.parent(forest.parent(neighbor))
            });
            if !self.is_filtered {
                return picks.iter().map(|&pick| ends(pick)).for_each(|(a, b)| forest.link(a, b));
            }
            self.passing(way, rows, picks, |a, b| forest.link(a, b));
        });
    }

    /// Puts each vertex under its first neighbour, if that edge passes the filter.
    fn plant_filtered(&self, turn: Range<usize>, worker: &mut Worker) {
        let (way, rows) = (&self.ways[0], &mut worker.rows);
        if way.is_blank(&turn) {
            return;
        }
        let rows_of = way.rows();
        let first = |row: Row| Row { end: row.end.min(row.start + 1), ..row };
        rows.clear();
        rows.extend(turn.map(|vertex| first(rows_of.row(vertex as u32, 0))));
        way.expect_rows(rows);
        worker.picker.all(rows, &mut |picks| {
            self.passing(way, rows, picks, |vertex, first| {
                self.parents[vertex as usize].store(first.min(vertex), Relaxed)
            });
        });
    }

    fn passing(&self, way: &EdgeView, rows: &[Row], picks: &[Pick], take: impl Fn(u32, u32)) {
        // The filter does not read the state, so any will do.
        let states = |picks: &[Pick]| Coding::of(self.job).decode(picks.iter().map(|_| 0));
        self.failures
            .evaluate(way, rows, picks, &states, &mut |passed| passed.ends().for_each(|(a, b)| take(a, b)));
    }

    fn link_sample(&self, turn: Range<usize>, worker: &mut Worker) {
        let (way, rows) = (&self.ways[0], &mut worker.rows);
        let tail = |row: Row| Row { start: row.end - row.len().min(FIRST_EDGES), ..row };
        rows.clear();
        rows.extend(turn.map(|vertex| tail(way.rows().row(vertex as u32, 0))));
        way.expect_rows(rows);
        self.link_rows(way, rows, &mut worker.picker, false);
    }

    /// The root of the largest tree among the targets of evenly spaced edges, if it stands out.
    fn elect_giant(&self) -> Option<u32> {
        let mut roots: Vec<u32> =
            self.ways[0].sample(VOTERS).map(|voter| self.forest().root(voter)).collect();
        roots.sort_unstable();
        let largest = roots.chunk_by(|a, b| a == b).max_by_key(|votes| votes.len())?;
        (largest.len() * GIANT_SHARE >= roots.len()).then_some(largest[0])
    }

    fn link_outside(&self, giant: u32, turn: Range<usize>, worker: &mut Worker) {
        if self.ways.iter().all(|way| way.is_blank(&turn)) {
            return;
        }
        let (forest, first) = (self.forest(), turn.start as u32);
        let root = forest.root(giant);
        let outside =
            positions(turn.len(), &mut worker.outside, move |at| forest.hoist(first + at as u32) != root);
        outside.iter_mut().for_each(|at| *at += first);
        let outside = compact(outside, move |vertex| forest.root(vertex) != root);
        for way in &self.ways {
            worker.rows.clear();
            worker.rows.extend(outside.iter().map(|&vertex| way.rows().row(vertex, 0)));
            let (mut left, mut edges) = (&mut worker.rows[..], FIRST_EDGES);
            while !left.is_empty() {
                let head = |row: &Row| Row { end: row.end.min(row.start + edges), ..*row };
                way.expect_rows(left);
                self.link_rows(way, &left.iter().map(head).collect::<Vec<_>>(), &mut worker.picker, false);
                left.iter_mut().for_each(|row| row.start += edges);
                let root = forest.root(giant);
                left = compact(left, move |row| row.start < row.end && forest.root(row.vertex) != root);
                edges *= 4;
            }
        }
        let root = forest.root(giant);
        worker.strays.extend(outside.iter().filter(|&&vertex| forest.root(vertex) != root));
    }

    fn link_all(&self, turn: Range<usize>, worker: &mut Worker) {
        let (way, forest, vertices) = (&self.ways[0], self.forest(), turn.start as u32..turn.end as u32);
        vertices.clone().for_each(|vertex| _ = forest.hoist(vertex));
        worker.rows.clear();
        worker.rows.extend(vertices.clone().map(|vertex| way.rows().row(vertex, 0)));
        self.link_rows(way, &worker.rows, &mut worker.picker, self.job.backwards.is_none());
        worker.strays.extend(vertices);
    }
}

impl Propagation for Components<'_> {
    fn advance(&mut self, _rounds: u64, merge: Option<&dyn Merge>) -> Result<Progress, Stop> {
        if self.is_filtered {
            self.for_turns(1, &|turn, worker| self.plant_filtered(turn, worker))?;
        }
        let roots = merge.map(|merge| self.share_forest(merge)).transpose()?;
        if self.has_both_ends {
            self.for_turns(SAMPLED_TURNS, &|turn, worker| self.link_sample(turn, worker))?;
            self.giant = self.elect_giant();
        }
        merge.map_or(Ok(()), |merge| self.share_giant(merge))?;
        self.strays = self.for_turns(1, &|turn, worker| match self.giant {
            Some(giant) => self.link_outside(giant, turn, worker),
            None => self.link_all(turn, worker),
        })?;
        // Labelling is quicker with a giant too.
        self.giant = self.giant.or_else(|| self.elect_giant());
        if let Some((merge, roots)) = merge.zip(roots) {
            self.share_links(merge, roots)?;
        }
        Ok(Progress::Settled)
    }

    fn finish(self: Box<Self>) -> Result<Vertices, Stop> {
        let Self { cpu, job, ways, has_both_ends, parents, giant, strays, linked_turns, failures, .. } =
            *self;
        let is_blank = &|turn: &Range<usize>| match &linked_turns {
            Some(linked) => !linked[turn.start / VERTICES_PER_TURN],
            None => has_both_ends && ways.iter().all(|way| way.is_blank(turn)),
        };
        let labelled = labels::labelled(cpu.simd, job, parents, &Partition { giant, strays, is_blank })?;
        failures.check_result(cpu, job, labelled)
    }
}
