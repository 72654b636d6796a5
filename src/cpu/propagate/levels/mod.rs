//! Breadth-first search. A small level is a list that the frontier pushes to; a large one is a
//! bitmap, pushed or pulled.

mod bitmaps;
mod merge;
mod pull;
mod push;
mod rungs;
mod search;
mod walk;

use push::{Found, Pusher};
use rungs::Rungs;
use search::Search;

use super::arrays::{SharedBitmap, filled, parent_array, unshared};
use super::crew::{Crew, with_crew};
use super::failures::Failures;
use super::team::Team;
use crate::cpu::edge_batch::EdgeView;
use crate::cpu::{Cpu, edge_batch, presence};
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Direction, Job, Ladder, Merge, Progress, Propagation, Stop};
use crate::storage::Bitmap;

/// With more lanes than this, a bitmap for each would take too much memory.
const MOST_LANES_WITH_FLAGS: usize = 128;

/// After this many small levels in a row, the graph is taken for a mesh.
const LONG_RUN: u64 = 24;

pub(super) struct Levels<'a> {
    cpu: &'a Cpu,
    direction: Direction,
    search: Search<'a>,
    rungs: Option<Rungs<'a>>,
    /// The vertices that are neither open nor reached.
    barred: Vec<u64>,
    team: Team<u32, Found>,
    /// The frontier, unless the team has it in lists.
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
    pub fn start(
        cpu: &'a Cpu,
        job: Job<'a>,
        ladder: Option<&'a Ladder>,
        direction: Direction,
    ) -> Result<Self> {
        let (graph, vertices) = (job.edges.graph, job.edges.graph.vertices());
        let rungs = ladder.map(Rungs::new);
        let targets = job.edges.present_targets()?;
        let admitted = |index: usize| presence::word(targets, index, vertices);
        let array = |is_wanted: bool| filled(cpu.simd, if is_wanted { vertices } else { 0 }, 0);
        let mut search = Search {
            job,
            outgoing: EdgeView::all(job, edge_batch::Direction::Push)?,
            sources: job.edges.present_sources()?,
            open: SharedBitmap::from_words(vertices, admitted),
            open_bytes: Vec::new(),
            marks: array(rungs.is_some())?,
            parents: array(job.propagate.parent.is_some())?,
            value: false.into(),
            mark: rungs.as_ref().map_or(0, Rungs::mark),
            failures: Failures::new(job),
        };
        let mut barred: Vec<u64> = (0..vertices.div_ceil(64)).map(|index| !admitted(index)).collect();
        let seeds = job.seeds.rows()?.0.listed();
        for &seed in seeds.iter() {
            barred[seed as usize / 64] &= !(1 << (seed % 64));
            search.sow(seed);
        }
        let mut team = Team::new(cpu.simd, Found::default);
        team.parts().take(1).for_each(|(frontier, _)| frontier.extend_from_slice(&seeds));
        let edges = team.frontier_edges(&search.outgoing, graph, |&vertex| vertex);
        let unexplored = graph.facts.entries * search.outgoing.len() as u64;
        Ok(Self {
            cpu,
            direction,
            search,
            rungs,
            barred,
            team,
            bitmap: None,
            edges,
            unexplored,
            small_levels: 0,
            has_started: false,
            is_settled: false,
        })
    }

    /// Whether a level with this many edges is pushed to lists whatever the threads.
    fn is_small(&self, edges: u64) -> bool {
        edges < self.search.job.edges.graph.vertices() as u64 / self.direction.push_vertex_share
    }

    fn next_step(&self) -> Step {
        let lanes = self.team.size();
        if self.is_small(self.edges) {
            Step::PushToLists
        } else if self.edges > self.unexplored.saturating_sub(self.edges) / self.direction.pull_edge_share
            && EdgeView::can_pull(self.search.job)
        {
            Step::Pull
        } else if self.edges >= (lanes * self.barred.len()) as u64 && lanes <= MOST_LANES_WITH_FLAGS {
            Step::PushToBitmap
        } else {
            Step::PushToLists
        }
    }

    /// Readies the next level, or says that there is none.
    fn begin_level(&mut self) -> Result<bool> {
        self.cpu.monitor.check()?;
        self.search.failures.check()?;
        self.rungs.iter().for_each(|rungs| self.search.value = rungs.value().clone());
        Ok(self.climb())
    }

    /// The part of that which a search without a filter needs.
    #[inline(always)]
    fn climb(&mut self) -> bool {
        self.unexplored = self.unexplored.saturating_sub(self.edges);
        if let Some(rungs) = &mut self.rungs {
            if rungs.climb().is_none() {
                self.search.failures.note_overflow();
                self.is_settled = true;
            }
            self.search.mark = rungs.mark();
        }
        !self.is_settled
    }

    fn set_frontier(&mut self, mut vertices: Vec<u32>) {
        self.team.parts().for_each(|(frontier, _)| *frontier = std::mem::take(&mut vertices));
    }

    fn push_to_lists(&mut self, crew: &mut Crew) {
        self.list_frontier();
        self.team.round(crew, self.edges, &Pusher { search: &self.search, flags: false });
        for (frontier, found) in self.team.parts() {
            frontier.clear();
            std::mem::swap(frontier, &mut found.listed);
        }
        self.edges =
            self.team.frontier_edges(&self.search.outgoing, self.search.job.edges.graph, |&vertex| vertex);
        self.small_levels += 1;
        self.is_settled = self.team.frontier_len() == 0;
    }
}

impl Propagation for Levels<'_> {
    fn advance(&mut self, mut rounds: u64, merge: Option<&dyn Merge>) -> Result<Progress, Stop> {
        if let (Some(merge), false) = (merge, std::mem::replace(&mut self.has_started, true)) {
            self.edges = merge::total(merge, self.edges)?;
        }
        while rounds > 0 && !self.is_settled {
            let step = self.next_step();
            if step != Step::PushToLists {
                self.small_levels = 0;
                self.search.pack_open_to_bits();
            } else if self.small_levels >= LONG_RUN && self.search.open_bytes.is_empty() {
                self.search.spread_open_to_bytes();
            }
            if step == Step::PushToLists {
                with_crew(|crew| {
                    while rounds > 0 && !self.is_settled && self.next_step() == step {
                        let is_small = self.is_small(self.edges);
                        if self.can_walk() {
                            rounds -= self.walk(rounds);
                        } else if self.begin_level()? {
                            self.push_to_lists(crew);
                            merge.map_or(Ok(()), |merge| self.merge(merge, step, is_small))?;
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
                merge.map_or(Ok(()), |merge| self.merge(merge, step, false))?;
                rounds -= 1;
            }
        }
        Ok(if self.is_settled { Progress::Settled } else { Progress::Pending })
    }

    fn finish(mut self: Box<Self>) -> Result<Vertices, Stop> {
        self.search.pack_open_to_bits();
        let Self { cpu, search: Search { job, open, marks, parents, failures, .. }, rungs, barred, .. } =
            *self;
        let ids = job.edges.graph.ids.clone();
        let reached =
            open.0.into_iter().zip(barred).map(|(open, barred)| !(open.into_inner() | barred)).collect();
        let values = rungs.map(|rungs| rungs.column(cpu.simd, unshared(marks))).transpose()?.map(Into::into);
        let parents = job.propagate.parent.map(|_| parent_array(parents, &ids));
        let columns = values.into_iter().chain(parents).collect();
        let present = presence::of(Bitmap { words: reached }, ids.len());
        failures.check_result(cpu, job, Vertices { ids, present, columns })
    }
}
