//! Rounds over a queue of the vertices whose values have changed.
//!
//! With buckets this is Meyer and Sanders's delta-stepping, and with a single bucket it is Bellman-Ford. The
//! order only saves work: a vertex that improves after it was processed is queued again.

mod bound;
mod bucket_queue;
mod cycles;
mod exchange;
mod look_ahead;
mod pull;
mod queue;
mod relax;
mod serial;
mod span;
mod sums;
mod topological;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use bound::DistanceBound;
use look_ahead::LookAhead;
use pull::VERTICES_PER_PULL;
use queue::{Entry, FEWEST_TO_SORT, Queue, sort_roughly};
use relax::Relaxer;
use span::Span;

use super::codec::KeyCodec;
use super::frontier::Frontier;
use super::parents::Parents;
use super::spin_pool::{SpinPool, with_spin_pool};
use super::values::Values;
use crate::cpu::Cpu;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Among, Exchange, Gain, Job, Method, Progress, Propagation, Stop};
use crate::parallel::{Tasks, lock};

pub(super) struct Ordered<'a> {
    cpu: &'a Cpu,
    relaxer: Relaxer<'a>,
    frontier: Frontier<Entry, Queue>,
    /// `None` if the method has no order, or pulling would need a transpose.
    bound: Option<DistanceBound>,
    /// The edges still to relax before the frontier is put in topological order.
    edges_before_ordering: Option<u64>,
    span: Span,
    look_ahead: LookAhead,
}

impl<'a> Ordered<'a> {
    pub fn start(cpu: &'a Cpu, job: Job<'a>) -> Result<Self> {
        let values = Values::new(cpu.simd, KeyCodec::of(job), Parents::new(cpu.simd, job)?)?;
        let relaxer = Relaxer::new(job, EdgeView::all(job, Direction::Push)?, values)?;
        let mut frontier = Frontier::new(cpu.simd, Queue::default);
        let queues: Vec<_> = frontier.parts().map(|(_, queue)| Mutex::new(queue)).collect();
        relaxer.values.seed(job.seeds, |vertices, keys| {
            let queue = &mut lock(&queues[rayon::current_thread_index().unwrap_or(0) % queues.len()]);
            for (&vertex, &key) in
                vertices.iter().zip(keys).filter(|(vertex, _)| !relaxer.is_foreign(**vertex))
            {
                queue.buckets.insert(relaxer.bucketing.bucket(key), Entry::new(vertex, key));
            }
        })?;
        // A pull needs every neighbour's latest key. Machines share only narrow sums, and no parents for ties.
        let values = &relaxer.values;
        let knows_keys =
            job.own.is_none() || relaxer.is_plain_sum && !values.codec.is_wide() && !values.ties_matter();
        let bound = match job.method {
            Method::Buckets(buckets) if EdgeView::can_pull(job) && knows_keys => {
                Some(DistanceBound::new(buckets, job, &relaxer.views))
            }
            _ => None,
        };
        Ok(Self {
            cpu,
            relaxer,
            frontier,
            bound,
            edges_before_ordering: topological::edges_before_ordering(job),
            span: Span::default(),
            look_ahead: LookAhead::new(job, rayon::current_num_threads()),
        })
    }

    /// Makes the next bucket the frontier, if there is one, and gives its number.
    fn take_bucket(&mut self, pool: &mut SpinPool, peers: Option<&dyn Exchange>) -> Result<Option<u64>> {
        loop {
            let next = self.frontier.parts().filter_map(|(_, queue)| queue.buckets.earliest()).min();
            let next = peers.map_or(Ok(next), |peers| self.exchange(peers, next, pool))?;
            if let Some(bound) = self.relaxer.bound
                && next.is_none_or(|next| next > self.relaxer.bucketing.bucket(bound))
            {
                peers.map_or(Ok(()), |peers| self.gather_keys(peers))?;
                self.pull_beyond(bound, pool)?;
                continue;
            }
            let Some(next) = next else { return Ok(None) };
            if peers.is_some() && self.join_buckets(next) {
                continue;
            }
            let relaxer = &self.relaxer;
            let vertices = relaxer.job.edges.graph.vertices();
            let is_large = self.frontier.parts().any(|(_, queue)| queue.buckets.load(next) >= FEWEST_TO_SORT);
            self.frontier.each(pool, is_large, |frontier, _, queue| {
                queue.buckets.advance(next, |&entry| relaxer.locate(entry));
                queue.buckets.take_present(frontier);
                sort_roughly(frontier, vertices);
                relaxer.take_snapshot(frontier);
            });
            if self.frontier.len() > 0 || peers.is_some() {
                return Ok(Some(next));
            }
        }
    }

    /// Whether all the rows that are read are better than any that the frontier, or a pruned edge, can lead to.
    fn meets_demand(&mut self) -> bool {
        let Relaxer { job, values, bound, failures, .. } = &mut self.relaxer;
        let Some(mut demand) = job.demand.filter(|_| !failures.has_overflowed()) else { return false };
        let frontier = self.frontier.lists().flatten().map(|entry| values.key(entry.vertex));
        let Some(least) = frontier.chain(*bound).min() else { return false };
        let is_met =
            demand.is_met(job.cost(values.codec.approximate(least)), |vertex| values.key(vertex) < least);
        job.demand = Some(demand);
        is_met
    }

    fn push_bucket(&mut self, bucket: u64, pool: &mut SpinPool) -> Result<()> {
        let edges = self.frontier.edges(&self.relaxer.views, self.relaxer.job, |entry| entry.vertex);
        let buckets = self.look_ahead.buckets(edges);
        let edges = edges * buckets;
        if let Some(bound) = &mut self.bound {
            bound.update(bucket, edges, &self.relaxer);
            self.relaxer.bound = bound.key;
        }
        let limit = self.relaxer.bound.map(|bound| self.relaxer.bucketing.bucket(bound));
        self.relaxer.horizon = self.look_ahead.horizon(bucket, buckets, limit);
        self.frontier.round(pool, edges, &self.relaxer);
        self.span.unreported_edges = edges;
        self.edges_before_ordering = self.edges_before_ordering.map(|left| left.saturating_sub(edges));
        self.edges_before_ordering.take_if(|left| *left == 0).map_or(Ok(()), |_| self.order_by_components())
    }

    /// Makes up for the relaxations that the bound pruned, and lifts it.
    fn pull_beyond(&mut self, bound: u64, pool: &mut SpinPool) -> Result<()> {
        self.relaxer.bound = None;
        let (relaxer, values) = (&self.relaxer, &self.relaxer.values);
        self.bound.iter_mut().for_each(|bound| bound.lift(values));
        let vertices = relaxer.job.edges.graph.vertices();
        for view in &EdgeView::all(relaxer.job, Direction::Pull)? {
            let tasks = Tasks::new(vertices, VERTICES_PER_PULL);
            self.frontier.each(pool, true, |_, expander, queue| {
                tasks.claims().for_each(|task| relaxer.pull(view, task, bound, expander, queue));
            });
        }
        Ok(())
    }
}

impl Propagation for Ordered<'_> {
    fn advance(&mut self, mut rounds: u64, peers: Option<&dyn Exchange>) -> Result<Progress, Stop> {
        with_spin_pool(|pool| {
            while rounds > 0 {
                rounds -= 1 + self.run_serially(rounds - 1);
                let bucket = self.take_bucket(pool, peers)?.filter(|_| !self.meets_demand());
                if let Some(bucket) = bucket {
                    self.push_bucket(bucket, pool)?;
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

    fn find_cycle(&mut self, among: Among, peers: Option<&dyn Exchange>) -> Result<Option<Gain>> {
        let queued = self.frontier.parts().flat_map(|(_, queue)| queue.buckets.present());
        self.relaxer.find_cycle(among, queued, peers)
    }

    fn finish(self: Box<Self>) -> Result<Vertices, Stop> {
        let Self { cpu, relaxer: Relaxer { job, values, failures, .. }, frontier, .. } = *self;
        drop(frontier);
        failures.check_result(cpu, job, values.into_vertices(cpu.simd)?)
    }
}
