//! Union-find that leaves most edges unread, after Sutton, Ben-Nun and Barak's Afforest.
//!
//! Each vertex starts linked to its first neighbour, and a sample of edges joins those trees into the giant
//! component. Only the vertices outside that then need to read their edges.

#[cfg(feature = "cluster")]
mod exchange;
mod labels;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[cfg(feature = "cluster")]
pub(crate) use self::exchange::Groups;
use super::arrays::{compact, positions, shared};
use super::codec::KeyCodec;
use super::expand::{EdgeRef, Expander, Row};
use super::failures::Failures;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::cpu::forest::Forest;
use crate::cpu::parts::tabulate;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Exchange, Job, Progress, Propagation, Stop};
use crate::parallel;

const VERTICES_PER_CHUNK: usize = 1 << 10;
/// The chunks that a thread claims at once.
const CHUNKS_PER_TASK: usize = 16;
/// One chunk in this many links a few edges of each vertex, before the giant component is identified.
const SAMPLED_CHUNKS: usize = 64;
/// How many edges of a row are linked before its vertex is tested for being in the giant. It then grows.
const FIRST_EDGES: usize = 2;
const SAMPLES: usize = 256;
/// A tree is the giant component if it has one in this many of the samples.
const GIANT_SHARE: usize = 8;

pub(super) struct Components<'a> {
    cpu: &'a Cpu,
    job: Job<'a>,
    views: Vec<EdgeView<'a>>,
    /// Each edge is in the rows of both its ends.
    has_both_ends: bool,
    is_filtered: bool,
    parents: Vec<AtomicU32>,
    giant: Option<u32>,
    /// In the end, each vertex is here, or in the giant component, or both, or in a chunk with no edges.
    outsiders: Vec<Vec<u32>>,
    failures: Failures,
}

/// A thread's buffers, and the vertices that it has found outside the giant component.
struct Scratch {
    expander: Expander,
    outside: Vec<u32>,
    rows: Vec<Row>,
    outsiders: Vec<u32>,
}

impl<'a> Components<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let graph = job.edges.graph;
        let has_both_ends = EdgeView::can_pull(job);
        let views = if has_both_ends {
            EdgeView::all(job, Direction::Push)?
        } else {
            vec![EdgeView::new(&job.edges, Direction::Push)?]
        };
        let is_filtered = job.propagate.term.filter.is_some() || job.edges.present_sources()?.is_some();
        let own = |range: Range<usize>| range.start as u32..range.end as u32;
        let parents = if is_filtered {
            tabulate(cpu.simd, graph.vertices(), own)
        } else if job.own.is_some() && !graph.outgoing.first_neighbors.is_known() {
            // `first_neighbors` would have an entry for every mirror too.
            let csr = views[0].csr;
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
            views,
            has_both_ends,
            is_filtered,
            parents,
            giant: None,
            outsiders: Vec::new(),
            failures,
        })
    }

    fn forest(&self) -> Forest<'_> {
        Forest(&self.parents)
    }

    /// Runs `task` on every `stride`th chunk, and gives the outsiders. Threads take chunks in ascending
    /// order, so that a vertex's ancestors are mostly flattened before it.
    fn for_chunks(
        &self,
        stride: usize,
        task: &(dyn Fn(Range<usize>, &mut Scratch) + Sync),
    ) -> Result<Vec<Vec<u32>>> {
        let new_scratch = &|| Scratch {
            expander: Expander::new(self.cpu.simd),
            outside: vec![],
            rows: vec![],
            outsiders: vec![],
        };
        let run = VERTICES_PER_CHUNK * stride * CHUNKS_PER_TASK;
        let threads = parallel::with_state(self.parents.len(), run, new_scratch, &|scratch, run| {
            parallel::pieces(run, VERTICES_PER_CHUNK).step_by(stride).for_each(|chunk| task(chunk, scratch));
            self.cpu.monitor.check().and(self.failures.check())
        })?;
        Ok(threads.into_iter().map(|scratch| scratch.outsiders).collect())
    }

    fn link_rows(&self, view: &EdgeView, rows: &[Row], expander: &mut Expander, only_downward: bool) {
        let (forest, neighbors) = (self.forest(), &view.csr.neighbors[..]);
        let ends = move |edge: EdgeRef| (rows[edge.row()].vertex, neighbors[edge.entry()]);
        expander.all(rows, &mut |edges| {
            let edges = compact(edges, move |edge| {
                let (vertex, neighbor) = ends(edge);
                let neighbor = if only_downward { neighbor.min(vertex) } else { neighbor };
                forest.parent(vertex) != forest.parent(forest.parent(neighbor))
            });
            if !self.is_filtered {
                return edges.iter().map(|&edge| ends(edge)).for_each(|(a, b)| forest.link(a, b));
            }
            self.passing(view, rows, edges, |a, b| forest.link(a, b));
        });
    }

    /// Links each vertex to its first neighbour, if that edge passes the filter.
    fn link_first_filtered(&self, chunk: Range<usize>, scratch: &mut Scratch) {
        let (view, rows) = (&self.views[0], &mut scratch.rows);
        if view.has_no_edges(&chunk) {
            return;
        }
        let offsets = view.offsets();
        let first = |row: Row| Row { end: row.end.min(row.start + 1), ..row };
        rows.clear();
        rows.extend(chunk.map(|vertex| first(offsets.row(vertex as u32, 0))));
        view.prefetch_rows(rows);
        scratch.expander.all(rows, &mut |edges| {
            self.passing(view, rows, edges, |vertex, first| {
                self.parents[vertex as usize].store(first.min(vertex), Relaxed)
            });
        });
    }

    fn passing(&self, view: &EdgeView, rows: &[Row], edges: &[EdgeRef], take: impl Fn(u32, u32)) {
        // The filter does not read the state, so any will do.
        let states = |edges: &[EdgeRef]| KeyCodec::of(self.job).decode(edges.iter().map(|_| 0));
        self.failures
            .evaluate(view, rows, edges, &states, &mut |passed| passed.ends().for_each(|(a, b)| take(a, b)));
    }

    fn link_sample(&self, chunk: Range<usize>, scratch: &mut Scratch) {
        let (view, rows) = (&self.views[0], &mut scratch.rows);
        let tail = |row: Row| Row { start: row.end - row.len().min(FIRST_EDGES), ..row };
        rows.clear();
        rows.extend(chunk.map(|vertex| tail(view.offsets().row(vertex as u32, 0))));
        view.prefetch_rows(rows);
        self.link_rows(view, rows, &mut scratch.expander, false);
    }

    /// The root of the largest tree among the targets of evenly spaced edges, if it is large enough.
    fn find_giant(&self) -> Option<u32> {
        let mut roots: Vec<u32> =
            self.views[0].sample(SAMPLES).map(|vertex| self.forest().root(vertex)).collect();
        roots.sort_unstable();
        let largest = roots.chunk_by(|a, b| a == b).max_by_key(|tree| tree.len())?;
        (largest.len() * GIANT_SHARE >= roots.len()).then_some(largest[0])
    }

    fn link_outside(&self, giant: u32, chunk: Range<usize>, scratch: &mut Scratch) {
        if self.views.iter().all(|view| view.has_no_edges(&chunk)) {
            return;
        }
        let (forest, first) = (self.forest(), chunk.start as u32);
        let root = forest.root(giant);
        let outside = positions(chunk.len(), &mut scratch.outside, move |at| {
            forest.halve_path(first + at as u32) != root
        });
        outside.iter_mut().for_each(|at| *at += first);
        let outside = compact(outside, move |vertex| forest.root(vertex) != root);
        for view in &self.views {
            scratch.rows.clear();
            scratch.rows.extend(outside.iter().map(|&vertex| view.offsets().row(vertex, 0)));
            let (mut left, mut edges) = (&mut scratch.rows[..], FIRST_EDGES);
            while !left.is_empty() {
                let head = |row: &Row| Row { end: row.end.min(row.start + edges), ..*row };
                view.prefetch_rows(left);
                let heads = Vec::from_iter(left.iter().map(head));
                self.link_rows(view, &heads, &mut scratch.expander, false);
                left.iter_mut().for_each(|row| row.start += edges);
                let root = forest.root(giant);
                left = compact(left, move |row| row.start < row.end && forest.root(row.vertex) != root);
                edges *= 4;
            }
        }
        let root = forest.root(giant);
        scratch.outsiders.extend(outside.iter().filter(|&&vertex| forest.root(vertex) != root));
    }

    fn link_all(&self, chunk: Range<usize>, scratch: &mut Scratch) {
        let (view, forest, vertices) = (&self.views[0], self.forest(), chunk.start as u32..chunk.end as u32);
        vertices.clone().for_each(|vertex| _ = forest.halve_path(vertex));
        scratch.rows.clear();
        scratch.rows.extend(vertices.clone().map(|vertex| view.offsets().row(vertex, 0)));
        self.link_rows(view, &scratch.rows, &mut scratch.expander, self.job.backwards.is_none());
        scratch.outsiders.extend(vertices);
    }
}

impl Propagation for Components<'_> {
    fn advance(&mut self, _rounds: u64, _peers: Option<&dyn Exchange>) -> Result<Progress, Stop> {
        if self.is_filtered {
            self.for_chunks(1, &|chunk, scratch| self.link_first_filtered(chunk, scratch))?;
        }
        if self.has_both_ends {
            self.for_chunks(SAMPLED_CHUNKS, &|chunk, scratch| self.link_sample(chunk, scratch))?;
            self.giant = self.find_giant();
        }
        self.outsiders = self.for_chunks(1, &|chunk, scratch| match self.giant {
            Some(giant) => self.link_outside(giant, chunk, scratch),
            None => self.link_all(chunk, scratch),
        })?;
        // Labelling is quicker with a giant too.
        self.giant = self.giant.or_else(|| self.find_giant());
        Ok(Progress::Settled)
    }

    fn finish(mut self: Box<Self>) -> Result<Vertices, Stop> {
        let labelled = self.labelled()?;
        self.failures.check_result(self.cpu, self.job, labelled)
    }
}
