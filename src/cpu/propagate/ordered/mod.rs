//! Buckets and frontiers: rounds over a queue of the vertices that have a new value to pass on.
//!
//! With buckets this is Meyer and Sanders's Δ-stepping. A frontier is a single bucket, which
//! makes it Bellman and Ford's method. The order only saves work: a vertex that improves after
//! its turn is queued again.

mod horizon;
mod relax;
mod wheel;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use horizon::Horizon;
use relax::{Entry, Queue, Relaxer};

use super::coding::Coding;
use super::crew::{Crew, with_crew};
use super::judge::judged;
use super::parents::Parents;
use super::picks::Row;
use super::team::{ROWS_PER_TURN, Team, lock};
use super::values::Values;
use super::way::Way;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::Direction;
use crate::error::Result;
use crate::kernel::propagate::{Job, Method, Progress, Propagation};
use crate::kernel::{Offer, Vertices};

/// A round with less than one in this many of the edges is too small to move the horizon.
const HORIZON_EDGE_SHARE: u64 = 2048;
const FEWEST_EDGES_FOR_A_HORIZON: u64 = 1024;
/// The vertices that a lane looks through at once for those beyond the horizon.
const VERTICES_PER_PULL: usize = 1 << 12;

pub(super) struct Ordered<'a> {
    cpu: &'a Cpu,
    relaxer: Relaxer<'a>,
    team: Team<Entry, Queue>,
    /// `None` if the method has no order, or pulling is too dear.
    horizon: Option<Horizon>,
}

impl<'a> Ordered<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let seeks_cycles = matches!(job.method, Method::Frontier { cycles_diverge: true, .. });
        let parents = Parents::new(cpu.simd, job.edges.graph.vertices(), job.propagate.parent, seeks_cycles);
        let values = Values::new(cpu.simd, Coding::of(job), parents);
        let relaxer = Relaxer::new(job, Way::all(job, Direction::Push)?, values)?;
        let mut team = Team::new(cpu.simd, Queue::new);
        let queues: Vec<_> = team.parts().map(|(_, queue)| Mutex::new(queue)).collect();
        relaxer.values.sow(job.seeds, |vertices, keys| {
            let queue = &mut lock(&queues[rayon::current_thread_index().unwrap_or(0) % queues.len()]);
            for (&vertex, &key) in vertices.iter().zip(keys) {
                queue.wheel.file(relaxer.bucket(key), Entry { vertex, key });
            }
        })?;
        let horizon = (matches!(job.method, Method::Buckets(_)) && Way::can_pull(job)).then(Horizon::default);
        Ok(Self { cpu, relaxer, team, horizon })
    }

    /// Makes the next bucket the frontier, or says that there is none.
    fn take_bucket(&mut self, crew: &mut Crew) -> Result<bool> {
        loop {
            let next = self.team.parts().filter_map(|(_, queue)| queue.wheel.earliest()).min();
            if let Some(horizon) = self.relaxer.horizon
                && next.is_none_or(|next| next > self.relaxer.bucket(horizon))
            {
                self.pull_beyond(horizon, crew)?;
                continue;
            }
            let Some(next) = next else { return Ok(false) };
            let relaxer = &self.relaxer;
            let is_synchronous = relaxer.is_synchronous();
            let to_visit = |queue: &Queue| {
                queue.wheel.to_spread(next) + usize::from(is_synchronous) * queue.wheel.present().len()
            };
            let to_visit = self.team.parts().map(|(_, queue)| to_visit(queue)).sum();
            self.team.each(crew, to_visit, |frontier, queue| {
                queue
                    .wheel
                    .advance(next, |&entry| relaxer.is_current(entry).then(|| relaxer.bucket(entry.key)));
                queue.wheel.take_present(frontier);
                if is_synchronous {
                    // Later, an entry could be stale because of this very round.
                    frontier.retain(|&entry| relaxer.is_current(entry));
                }
            });
            if self.team.frontier_len() > 0 {
                return Ok(true);
            }
        }
    }

    fn push_bucket(&mut self, crew: &mut Crew) {
        let graph = self.relaxer.job.edges.graph;
        let entries = graph.facts.entries * self.relaxer.ways.len() as u64;
        let edges = self.team.frontier_edges(&self.relaxer.ways, graph, |entry| entry.vertex);
        if let Some(horizon) = &mut self.horizon
            && edges >= FEWEST_EDGES_FOR_A_HORIZON.max(entries / HORIZON_EDGE_SHARE)
        {
            horizon.draw_nearer(&self.relaxer.ways, &self.relaxer.values);
            self.relaxer.horizon = horizon.key;
        }
        self.team.round(crew, edges, &self.relaxer);
    }

    /// Makes up for the offers that the horizon left out, and lifts it.
    fn pull_beyond(&mut self, horizon: u64, crew: &mut Crew) -> Result<()> {
        self.relaxer.horizon = None;
        let (relaxer, values) = (&self.relaxer, &self.relaxer.values);
        self.horizon.iter_mut().for_each(|horizon| horizon.lift(values));
        let vertices = relaxer.job.edges.graph.vertices();
        for way in &Way::all(relaxer.job, Direction::Pull)? {
            let taken = AtomicUsize::new(0);
            self.team.together(crew, |picker, queue| {
                let mut rows = vec![Row::default(); VERTICES_PER_PULL];
                let turns = std::iter::repeat_with(|| taken.fetch_add(VERTICES_PER_PULL, Relaxed));
                for first in turns.take_while(|&first| first < vertices) {
                    let mut beyond = 0;
                    for vertex in first as u32..vertices.min(first + VERTICES_PER_PULL) as u32 {
                        let row = way.row(vertex, values.key(vertex));
                        rows[beyond] = row;
                        beyond += usize::from((row.key > horizon) & (row.len() > 0));
                    }
                    rows[..beyond]
                        .chunks(ROWS_PER_TURN)
                        .for_each(|rows| relaxer.pull(way, rows, picker, queue));
                }
            });
        }
        Ok(())
    }
}

impl Propagation for Ordered<'_> {
    fn advance(&mut self, rounds: u64) -> Result<Progress> {
        with_crew(|crew| {
            for _ in 0..rounds {
                let is_pending = self.take_bucket(crew)?;
                if is_pending {
                    self.push_bucket(crew);
                }
                self.cpu.monitor.check()?;
                self.relaxer.failures.check()?;
                if self.relaxer.out_of_range.load(Relaxed) {
                    return Ok(Progress::OutOfRange);
                }
                if !is_pending {
                    return Ok(Progress::Settled);
                }
            }
            Ok(Progress::Pending)
        })
    }

    fn improves_in_a_cycle(&mut self) -> Result<bool> {
        let relaxer = &self.relaxer;
        let entries = self.team.parts().flat_map(|(_, queue)| queue.wheel.present());
        let pending: Vec<u32> =
            entries.filter(|&&entry| relaxer.is_current(entry)).map(|entry| entry.vertex).collect();
        Ok(relaxer.values.parents.iter().any(|parents| parents.any_descends_from_itself(&pending)))
    }

    fn finish(self: Box<Self>) -> Offer<Vertices> {
        let Self { cpu, relaxer: Relaxer { job, values, failures, .. }, team, .. } = *self;
        drop(team);
        judged(cpu, job, &failures, values.into_vertices(cpu.simd)).map(Some)
    }
}
