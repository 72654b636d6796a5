//! Buckets and frontiers: rounds over a queue of the vertices that have a new value to pass on.
//!
//! With buckets this is Meyer and Sanders's Δ-stepping. A frontier is a single bucket, which
//! makes it Bellman and Ford's method. The order only saves work: a vertex that improves after
//! its turn is queued again.

mod cycles;
mod horizon;
mod merge;
mod pull;
mod queue;
mod relax;
mod span;
mod sums;
mod turns;
mod walk;
mod wheel;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use horizon::Horizon;
use pull::VERTICES_PER_PULL;
use queue::{Entry, FEWEST_TO_SORT, Queue, sort_roughly};
use relax::Relaxer;
use span::Span;

use super::coding::Coding;
use super::crew::{Crew, with_crew};
use super::parents::Parents;
use super::team::Team;
use super::values::Values;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Among, Cycles, Gain, Job, Merge, Method, Progress, Propagation, Stop};
use crate::parallel::{Tasks, lock};

pub(super) struct Ordered<'a> {
    cpu: &'a Cpu,
    relaxer: Relaxer<'a>,
    team: Team<Entry, Queue>,
    /// `None` if the method has no order, or pulling is too dear.
    horizon: Option<Horizon>,
    /// The edges still to push before vertices are given turns.
    patience: Option<u64>,
    span: Span,
}

impl<'a> Ordered<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let seeks_cycles =
            matches!(job.method, Method::Frontier { cycles: Cycles::Diverge | Cycles::MayRound, .. });
        let parents = Parents::new(cpu.simd, job.edges.graph.vertices(), job.propagate.parent, seeks_cycles)?;
        let values = Values::new(cpu.simd, Coding::of(job), parents)?;
        let relaxer = Relaxer::new(job, EdgeView::all(job, Direction::Push)?, values)?;
        let mut team = Team::new(cpu.simd, Queue::default);
        let queues: Vec<_> = team.parts().map(|(_, queue)| Mutex::new(queue)).collect();
        relaxer.values.sow(job.seeds, |vertices, keys| {
            let queue = &mut lock(&queues[rayon::current_thread_index().unwrap_or(0) % queues.len()]);
            for (&vertex, &key) in
                vertices.iter().zip(keys).filter(|(vertex, _)| !relaxer.is_foreign(**vertex))
            {
                queue.wheel.file(relaxer.numbering.bucket(key), Entry::new(vertex, key));
            }
        })?;
        // A pull needs every neighbour's latest key. Machines share only narrow sums, and no parents for ties.
        let values = &relaxer.values;
        let knows_keys =
            job.own.is_none() || relaxer.is_plain_sum && !values.coding.is_wide() && !values.ties_matter();
        let horizon = match job.method {
            Method::Buckets(buckets) if EdgeView::can_pull(job) && knows_keys => {
                Some(Horizon::new(buckets, job.edges.graph, &relaxer.ways))
            }
            _ => None,
        };
        Ok(Self { cpu, relaxer, team, horizon, patience: turns::patience(job), span: Span::default() })
    }

    /// Makes the next bucket the frontier, if there is one, and gives its number.
    fn take_bucket(&mut self, crew: &mut Crew, merge: Option<&dyn Merge>) -> Result<Option<u64>> {
        loop {
            let next = self.team.parts().filter_map(|(_, queue)| queue.wheel.earliest()).min();
            let next = merge.map_or(Ok(next), |merge| self.merge(merge, next, crew))?;
            if let Some(horizon) = self.relaxer.horizon
                && next.is_none_or(|next| next > self.relaxer.numbering.bucket(horizon))
            {
                merge.map_or(Ok(()), |merge| self.learn_keys(merge))?;
                self.pull_beyond(horizon, crew)?;
                continue;
            }
            let Some(next) = next else { return Ok(None) };
            if merge.is_some() && self.join_buckets(next) {
                continue;
            }
            let relaxer = &self.relaxer;
            let vertices = relaxer.job.edges.graph.vertices();
            let is_large = self.team.parts().any(|(_, queue)| queue.wheel.load(next) >= FEWEST_TO_SORT);
            self.team.each(crew, is_large, |frontier, _, queue| {
                queue.wheel.advance(next, |&entry| relaxer.locate(entry));
                queue.wheel.take_present(frontier);
                sort_roughly(frontier, vertices);
                relaxer.take_snapshot(frontier);
            });
            if self.team.frontier_len() > 0 || merge.is_some() {
                return Ok(Some(next));
            }
        }
    }

    fn push_bucket(&mut self, bucket: u64, crew: &mut Crew) -> Result<()> {
        let graph = self.relaxer.job.edges.graph;
        let edges = self.team.frontier_edges(&self.relaxer.ways, graph, |entry| entry.vertex);
        if let Some(horizon) = &mut self.horizon {
            horizon.update(bucket, edges, &self.relaxer);
            self.relaxer.horizon = horizon.key;
        }
        self.team.round(crew, edges, &self.relaxer);
        self.span.unreported_edges = edges;
        self.patience = self.patience.map(|left| left.saturating_sub(edges));
        self.patience.take_if(|left| *left == 0).map_or(Ok(()), |_| self.assign_turns())
    }

    /// Makes up for the offers that the horizon left out, and lifts it.
    fn pull_beyond(&mut self, horizon: u64, crew: &mut Crew) -> Result<()> {
        self.relaxer.horizon = None;
        let (relaxer, values) = (&self.relaxer, &self.relaxer.values);
        self.horizon.iter_mut().for_each(|horizon| horizon.lift(values));
        let vertices = relaxer.job.edges.graph.vertices();
        for way in &EdgeView::all(relaxer.job, Direction::Pull)? {
            let tasks = Tasks::new(vertices, VERTICES_PER_PULL);
            self.team.each(crew, true, |_, picker, queue| {
                tasks.claims().for_each(|task| relaxer.pull(way, task, horizon, picker, queue));
            });
        }
        Ok(())
    }
}

impl Propagation for Ordered<'_> {
    fn advance(&mut self, mut rounds: u64, merge: Option<&dyn Merge>) -> Result<Progress, Stop> {
        with_crew(|crew| {
            while rounds > 0 {
                rounds -= 1 + self.walk(rounds - 1);
                let bucket = self.take_bucket(crew, merge)?;
                if let Some(bucket) = bucket {
                    self.push_bucket(bucket, crew)?;
                }
                self.cpu.monitor.check()?;
                self.relaxer.failures.check()?;
                if self.relaxer.out_of_range.load(Relaxed) {
                    return Err(Stop::OutOfRange);
                }
                if bucket.is_none() {
                    return Ok(Progress::Settled);
                }
            }
            Ok(Progress::Pending)
        })
    }

    fn find_cycle(&mut self, among: Among, merge: Option<&dyn Merge>) -> Result<Option<Gain>> {
        Ok(self.cycle(among, merge)?.map(|edges| self.relaxer.gain(&edges)))
    }

    fn finish(self: Box<Self>) -> Result<Vertices, Stop> {
        let Self { cpu, relaxer: Relaxer { job, values, failures, .. }, team, .. } = *self;
        drop(team);
        failures.check_result(cpu, job, values.into_vertices(cpu.simd)?)
    }
}
