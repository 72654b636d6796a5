//! Breadth-first search. A small level is a list that the frontier pushes to; a large one is a
//! bitmap, pushed or pulled.

mod pull;
mod push;
mod rungs;
mod search;

use std::sync::atomic::{AtomicU32, AtomicU64};

use pull::{Lists, Part, Puller};
use push::{Found, Pusher};
use rayon::prelude::*;
use rungs::Rungs;
use search::Search;

use super::arrays::{SharedBitmap, filled, parent_array, unshared};
use super::crew::{Crew, with_crew};
use super::judge::judged;
use super::team::Team;
use super::way::{Failures, Way};
use crate::cpu::{Cpu, edge_batch, presence};
use crate::error::Result;
use crate::kernel::propagate::{Direction, Job, Ladder, Progress, Propagation};
use crate::kernel::{Offer, Vertices};
use crate::storage::Bitmap;

/// The words of a bitmap that a task takes at once.
const WORDS_PER_TASK: usize = 64;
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
        let search = Search {
            job,
            outgoing: Way::all(job, edge_batch::Direction::Push)?,
            sources: job.edges.present_sources()?,
            open: SharedBitmap::from_words(vertices, admitted),
            open_bytes: Vec::new(),
            marks: array(rungs.is_some()),
            parents: array(job.propagate.parent.is_some()),
            value: false.into(),
            mark: rungs.as_ref().map_or(0, Rungs::mark),
            failures: Failures::new(job),
        };
        let mut barred: Vec<u64> = (0..vertices.div_ceil(64)).map(|index| !admitted(index)).collect();
        let seeds = job.seeds.rows()?.0.listed();
        for &seed in seeds.iter() {
            barred[seed as usize / 64] &= !(1 << (seed % 64));
            search.open.insert(seed);
            search.claim(seed);
            search.adopt(seed, seed);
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
            is_settled: false,
        })
    }

    fn next_step(&self) -> Step {
        let Direction { pull_edge_share, push_vertex_share } = self.direction;
        let vertices = self.search.job.edges.graph.vertices() as u64;
        let lanes = self.team.size();
        if self.edges < vertices / push_vertex_share {
            Step::PushToLists
        } else if self.edges > self.unexplored.saturating_sub(self.edges) / pull_edge_share
            && Way::can_pull(self.search.job)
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
        self.unexplored = self.unexplored.saturating_sub(self.edges);
        if let Some(rungs) = &mut self.rungs {
            self.search.value = rungs.value().clone();
            if rungs.climb().is_none() {
                self.search.failures.note_overflow();
                self.is_settled = true;
            }
            self.search.mark = rungs.mark();
        }
        Ok(!self.is_settled)
    }

    fn push_to_lists(&mut self, crew: &mut Crew) {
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

    fn push_to_bitmap(&mut self) {
        with_crew(|crew| self.team.round(crew, self.edges, &Pusher { search: &self.search, flags: true }));
        let flagged: Vec<Vec<u64>> =
            self.team.parts().map(|(_, found)| std::mem::take(&mut found.flagged)).collect();
        let mut found = vec![0; self.barred.len()];
        found.par_chunks_mut(WORDS_PER_TASK).enumerate().with_min_len(16).for_each(|(task, found)| {
            for flagged in flagged.iter().filter_map(|flagged| flagged.get(task * WORDS_PER_TASK..)) {
                found.iter_mut().zip(flagged).for_each(|(found, flagged)| *found |= flagged);
            }
        });
        self.settle(found);
    }

    fn pull(&mut self) -> Result<()> {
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
        let open: Vec<u64> = self.search.open.0.iter_mut().map(|word| *word.get_mut()).collect();
        let (mut found, mut isolated) = (vec![0; open.len()], open.clone());
        for way in &Way::all(self.search.job, edge_batch::Direction::Pull)? {
            let first_neighbors = way.side.first_neighbors.get()?;
            let puller = Puller {
                search: &self.search,
                way,
                first_neighbors,
                frontier: bytemuck::cast_slice(&frontier),
            };
            let tasks = (
                open.par_chunks(WORDS_PER_TASK),
                found.par_chunks_mut(WORDS_PER_TASK),
                isolated.par_chunks_mut(WORDS_PER_TASK),
            );
            tasks.into_par_iter().enumerate().with_max_len(16).for_each_init(
                || Lists::new(self.cpu.simd),
                |lists, (task, (open, found, isolated))| {
                    let part = &mut Part { first_vertex: task * WORDS_PER_TASK * 64, open, found, isolated };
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
    fn settle(&mut self, mut found: Vec<u64>) {
        const WORDS: usize = 1 << 10;
        let Search { open, marks, mark, outgoing, job, .. } = &mut self.search;
        let (simd, mark, vertices) = (self.cpu.simd, *mark, job.edges.graph.vertices());
        let mut marks = marks.chunks_mut(WORDS * 64);
        let tasks = open.0.chunks_mut(WORDS).zip(found.chunks_mut(WORDS));
        let tasks: Vec<_> =
            tasks.map(|(open, found)| (open, found, marks.next().unwrap_or_default())).collect();
        let edges = tasks.into_par_iter().enumerate().map(|(task, (open, found, marks))| {
            simd.run(
                #[inline(always)]
                || {
                    close(open, found, marks, mark);
                    let words = (task * WORDS..).zip(&*found).filter(|(_, word)| **word != 0);
                    words.map(|(index, &word)| edges_of_word(outgoing, index, word, vertices)).sum::<u64>()
                },
            )
        });
        self.edges = edges.sum();
        self.is_settled = found.iter().all(|&word| word == 0);
        self.bitmap = Some(found);
    }

    fn list_frontier(&mut self) {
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

/// Takes the vertices of a word to have equal degrees, as the stored order nearly makes them.
#[inline(always)]
fn edges_of_word(ways: &[Way], index: usize, word: u64, vertices: usize) -> u64 {
    let edges =
        |way: &Way| way.csr.rows.offset(vertices.min(index * 64 + 64)) - way.csr.rows.offset(index * 64);
    (ways.iter().map(edges).sum::<usize>() as u64 * u64::from(word.count_ones())).div_ceil(64)
}

impl Propagation for Levels<'_> {
    fn advance(&mut self, mut rounds: u64) -> Result<Progress> {
        while rounds > 0 && !self.is_settled {
            let step = self.next_step();
            if step != Step::PushToLists {
                self.small_levels = 0;
                self.search.pack_open_to_bits();
            } else if self.small_levels >= LONG_RUN && self.search.open_bytes.is_empty() {
                self.search.spread_open_to_bytes();
            }
            if step != Step::Pull {
                self.list_frontier();
            }
            if step == Step::PushToLists {
                with_crew(|crew| {
                    while rounds > 0 && !self.is_settled && self.next_step() == step && self.begin_level()? {
                        self.push_to_lists(crew);
                        rounds -= 1;
                    }
                    Result::<()>::Ok(())
                })?;
            } else if self.begin_level()? {
                if step == Step::Pull {
                    self.pull()?
                } else {
                    self.push_to_bitmap()
                }
                rounds -= 1;
            }
        }
        Ok(if self.is_settled { Progress::Settled } else { Progress::Pending })
    }

    fn improves_in_a_cycle(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn finish(mut self: Box<Self>) -> Offer<Vertices> {
        self.search.pack_open_to_bits();
        let Self { cpu, search: Search { job, open, marks, parents, failures, .. }, rungs, barred, .. } =
            *self;
        let ids = job.edges.graph.ids.clone();
        let reached =
            open.0.into_iter().zip(barred).map(|(open, barred)| !(open.into_inner() | barred)).collect();
        let values = rungs.map(|rungs| rungs.column(cpu.simd, unshared(marks)).into());
        let parents = job.propagate.parent.map(|_| parent_array(parents, &ids));
        let columns = values.into_iter().chain(parents).collect();
        judged(
            cpu,
            job,
            &failures,
            Vertices { present: presence::of(Bitmap { words: reached }, ids.len()), ids, columns },
        )
        .map(Some)
    }
}
