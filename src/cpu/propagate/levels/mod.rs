//! Direction-optimizing breadth-first search. A small level is pushed into lists. A large one is a bitmap,
//! pushed (top-down) or pulled (bottom-up).

mod bitmaps;
mod depths;
mod exchange;
mod pull;
mod push;
mod search;
mod serial;

use depths::DepthCounter;
use push::{Found, Pusher};
use search::Search;

use super::arrays::{SharedBitmap, filled, parent_array, unshared};
use super::failures::Failures;
use super::frontier::Frontier;
use super::spin_pool::{SpinPool, with_spin_pool};
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::cpu::{Cpu, presence};
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{
    Depths, Exchange, Job, PULL_EDGE_SHARE, PUSH_VERTEX_SHARE, Progress, Propagation, Stop,
};
use crate::storage::Bitmap;

/// With more threads than this, a bitmap for each would take too much memory.
const MOST_THREADS_WITH_FLAGS: usize = 128;

/// After this many small levels in a row, the graph is taken to have a large diameter.
const LONG_RUN: u64 = 24;

pub(super) struct Levels<'a> {
    cpu: &'a Cpu,
    search: Search<'a>,
    depths: Option<DepthCounter<'a>>,
    /// The vertices that can never be reached: absent from the target table, or without in-edges.
    excluded: Vec<u64>,
    frontier: Frontier<u32, Found>,
    /// The frontier as a bitmap. If this is `None`, it is in the lists of `frontier`.
    bitmap: Option<Vec<u64>>,
    /// Estimates: the edges of the frontier, and of the vertices that have not been in one.
    edges: u64,
    unexplored: u64,
    /// How many levels in a row have been lists.
    small_levels: u64,
    has_started: bool,
    is_settled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    PushToLists,
    PushToBitmap,
    Pull,
}

impl<'a> Levels<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>, depths: Option<&'a Depths>) -> Result<Self> {
        let (graph, vertices) = (job.edges.graph, job.edges.graph.vertices());
        let depths = depths.map(DepthCounter::new);
        let targets = job.edges.present_targets()?;
        let admitted = |index: usize| presence::word(targets, index, vertices);
        let array = |is_wanted: bool| filled(cpu.simd, if is_wanted { vertices } else { 0 }, 0);
        let mut search = Search {
            job,
            outgoing: EdgeView::all(job, Direction::Push)?,
            sources: job.edges.present_sources()?,
            unvisited: SharedBitmap::from_words(vertices, admitted),
            unvisited_bytes: Vec::new(),
            marks: array(depths.is_some())?,
            parents: array(job.propagate.parent.is_some())?,
            value: false.into(),
            mark: depths.as_ref().map_or(0, DepthCounter::mark),
            failures: Failures::new(job),
        };
        let mut excluded: Vec<u64> = (0..vertices.div_ceil(64)).map(|index| !admitted(index)).collect();
        let seeds = job.seeds.rows()?.0.listed();
        for &seed in seeds.iter() {
            excluded[seed as usize / 64] &= !(1 << (seed % 64));
            search.seed(seed);
        }
        let mut frontier = Frontier::new(cpu.simd, Found::default);
        frontier.parts().take(1).for_each(|(frontier, _)| frontier.extend_from_slice(&seeds));
        let edges = frontier.edges(&search.outgoing, job, |&vertex| vertex);
        let unexplored = graph.facts.entries * search.outgoing.len() as u64;
        Ok(Self {
            cpu,
            search,
            depths,
            excluded,
            frontier,
            bitmap: None,
            edges,
            unexplored,
            small_levels: 0,
            has_started: false,
            is_settled: false,
        })
    }

    /// Whether a level with this many edges is pushed to lists, on any number of threads.
    fn is_small(&self, edges: u64) -> bool {
        edges < self.search.job.vertices as u64 / PUSH_VERTEX_SHARE
    }

    fn next_step(&self) -> Step {
        let threads = self.frontier.size();
        if self.is_small(self.edges) {
            Step::PushToLists
        } else if self.edges > self.unexplored.saturating_sub(self.edges) / PULL_EDGE_SHARE
            && EdgeView::can_pull(self.search.job)
        {
            Step::Pull
        } else if self.edges >= (threads * self.excluded.len()) as u64 && threads <= MOST_THREADS_WITH_FLAGS {
            Step::PushToBitmap
        } else {
            Step::PushToLists
        }
    }

    /// Prepares the next level, and tells whether there is one.
    fn begin_level(&mut self) -> Result<bool> {
        self.cpu.monitor.check()?;
        self.search.failures.check()?;
        self.depths.iter().for_each(|depths| self.search.value = depths.value().clone());
        Ok(self.next_depth())
    }

    /// The part of `begin_level` that a search without a filter needs.
    #[inline(always)]
    fn next_depth(&mut self) -> bool {
        self.unexplored = self.unexplored.saturating_sub(self.edges);
        if let Some(depths) = &mut self.depths {
            if depths.next_depth().is_none() {
                self.search.failures.note_overflow();
                self.is_settled = true;
            }
            self.search.mark = depths.mark();
        }
        if let Some(mut demand) = self.search.job.demand {
            let (search, value) = (&mut self.search, self.depths.as_ref().and_then(|it| it.value().as_f64()));
            let is_met =
                demand.is_met(search.job.cost(value.unwrap_or(0.0)), |vertex| !search.is_unvisited(vertex));
            self.is_settled |= is_met && !search.failures.has_overflowed();
            search.job.demand = Some(demand);
        }
        !self.is_settled
    }

    fn set_list(&mut self, mut vertices: Vec<u32>) {
        self.frontier.parts().for_each(|(frontier, _)| *frontier = std::mem::take(&mut vertices));
    }

    fn push_to_lists(&mut self, pool: &mut SpinPool) {
        self.bitmap_to_lists();
        self.frontier.round(pool, self.edges, &Pusher { search: &self.search, flags: false });
        for (frontier, found) in self.frontier.parts() {
            frontier.clear();
            std::mem::swap(frontier, &mut found.listed);
        }
        self.edges = self.frontier.edges(&self.search.outgoing, self.search.job, |&vertex| vertex);
        self.small_levels += 1;
        self.is_settled = self.frontier.len() == 0;
    }
}

impl Propagation for Levels<'_> {
    fn advance(&mut self, mut rounds: u64, peers: Option<&dyn Exchange>) -> Result<Progress, Stop> {
        if let (Some(peers), false) = (peers, std::mem::replace(&mut self.has_started, true)) {
            self.exchange(peers, Step::Pull, false)?;
        }
        while rounds > 0 && !self.is_settled {
            let step = self.next_step();
            if step != Step::PushToLists {
                self.small_levels = 0;
                self.search.pack_to_bits();
            } else if self.small_levels >= LONG_RUN && self.search.unvisited_bytes.is_empty() {
                self.search.spread_to_bytes();
            }
            if step == Step::PushToLists {
                with_spin_pool(|pool| {
                    while rounds > 0 && !self.is_settled && self.next_step() == step {
                        let is_small = self.is_small(self.edges);
                        if self.is_serial() {
                            rounds -= self.run_serially(rounds);
                        } else if self.begin_level()? {
                            self.push_to_lists(pool);
                            peers.map_or(Ok(()), |peers| self.exchange(peers, step, is_small))?;
                            rounds -= 1;
                        }
                    }
                    Result::<()>::Ok(())
                })?;
            } else if self.begin_level()? {
                match step {
                    Step::Pull => self.pull()?,
                    _ => self.push_to_bitmap(),
                }
                peers.map_or(Ok(()), |peers| self.exchange(peers, step, false))?;
                rounds -= 1;
            }
        }
        Ok(if self.is_settled { Progress::Settled } else { Progress::Pending })
    }

    fn finish(mut self: Box<Self>) -> Result<Vertices, Stop> {
        self.search.pack_to_bits();
        let Self { cpu, search, depths, excluded, .. } = *self;
        let Search { job, unvisited, marks, parents, failures, .. } = search;
        let ids = job.edges.graph.ids.clone();
        let reached = unvisited
            .0
            .into_iter()
            .zip(excluded)
            .map(|(unvisited, excluded)| !(unvisited.into_inner() | excluded))
            .collect();
        let values =
            depths.map(|depths| depths.column(cpu.simd, unshared(marks))).transpose()?.map(Into::into);
        let parents = job.propagate.parent.map(|_| parent_array(parents, &ids));
        let columns = values.into_iter().chain(parents).collect();
        let present = presence::of(Bitmap { words: reached }, ids.len());
        failures.check_result(cpu, job, Vertices { ids, present, columns })
    }
}
