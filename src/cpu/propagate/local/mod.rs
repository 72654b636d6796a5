//! A search that stays near its seeds, and whose cost follows the vertices that it touches.
//!
//! It gives up once it has done about the work that vertex arrays take to set up, or meets anything unusual.
//! The methods on arrays then start afresh, and they alone raise errors.

mod ball;

use ball::{Ball, Label};

use super::codec::{costs, values};
use super::expand::Expander;
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::propagate::{Demand, Domain, Job, Seeds, Sums};
use crate::kernel::{Done, Kernels, Ran, coded};
use crate::monitor::Monitor;
use crate::plan::{EdgeInput, Parent};
use crate::storage::{Batch, Type};

/// A search may relax an edge for every so many vertices.
const VERTICES_PER_EDGE: usize = 16;
/// One from both ends stands to save more, so it may also relax one in this many of the edges.
const EDGE_SHARE: usize = 32;
/// With a demand, this many are allowed on any graph.
const LEAST_BUDGET: usize = 256;

struct Search<'a> {
    job: Job<'a>,
    forward: Ball<'a>,
    /// The work that it may do, in edges.
    budget: usize,
    /// A cost larger than this may not be exact, or may not fit its type.
    room: f64,
    expander: Expander,
    found: Vec<(u32, f64)>,
    monitor: &'a Monitor,
}

impl Kernels {
    /// Just the rows that the job's demand names, and their ancestors. With no demand, a filter on the value
    /// may still keep the whole search small. `None` if it does not apply, or gives up.
    pub fn propagate_locally(&self, job: Job) -> Result<Option<Ran<Batch>>> {
        let graph = job.edges.graph;
        let reads_state = job.edges.term.filter.iter().any(|it| job.bounds.is_read_by(it, EdgeInput::State));
        let Seeds::Listed { vertices, values } = job.seeds else { return Ok(None) };
        let least_budget = if job.demand.is_some() { LEAST_BUDGET } else { 0 };
        let mut budget = least_budget.max(graph.vertices() / VERTICES_PER_EDGE);
        let is_bounded = job.demand.is_some() || reads_state && job.own.is_none();
        if !is_bounded || vertices.len() > budget || matches!(job.domain, Domain::Ids(_)) {
            return Ok(None);
        }
        let steps = job.steps()?;
        if !steps.never_improve {
            return Ok(None);
        }
        let demand = job.demand.unwrap_or(Demand { vertices: &[], limit: f64::INFINITY });
        let has_one_target = demand.vertices.len() == 1 && demand.limit == f64::NEG_INFINITY;
        let sums = steps.sums.filter(|_| has_one_target && !reads_state && EdgeView::can_pull(job));
        budget += sums.map_or(0, |_| graph.facts.entries as usize / EDGE_SHARE);
        let room = match job.domain.ty() {
            Some(Type::Int) => i32::MAX.into(),
            Some(Type::Long) => (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64,
            _ => f64::MAX / 4.0,
        };
        let (forward, expander) =
            (Ball::new(job, Direction::Push, sums.is_some())?, Expander::new(self.simd));
        let mut search =
            Search { job, forward, budget, room, expander, found: Vec::new(), monitor: &self.monitor };
        let seeds = values.as_ref().map_or_else(|| vec![0.0; vertices.len()], |values| costs(job, values));
        for (&vertex, &cost) in vertices.iter().zip(&seeds) {
            search.forward.offer(vertex, cost, vertex, f64::INFINITY);
        }
        let method = match sums {
            _ if !seeds.iter().all(|cost| cost.abs() <= room) => None,
            Some(sums) => {
                let backward = Ball::new(job, Direction::Pull, true)?;
                search.meet(backward, demand, sums).and(Some("bidirectional Dijkstra"))
            }
            None => search.grow(demand, |_, _| true).and(Some("Dijkstra")),
        };
        let rows = |method| {
            self.on_host("the search stays near its seeds", || {
                Ok(Done { value: search.rows(demand), method })
            })
        };
        method.map(rows).transpose()
    }
}

/// Each method gives `None` if the search gives up.
impl<'a> Search<'a> {
    /// Lists the next edges of one side in `found`, unless `work` would overrun the budget. Gives their vertex.
    fn expand(&mut self, backward: Option<&mut Ball<'a>>, work: usize) -> Option<u32> {
        (work <= self.budget && self.monitor.check().is_ok()).then_some(())?;
        let vertex =
            backward.unwrap_or(&mut self.forward).expand(&mut self.expander, &mut self.found).ok()?;
        self.found.iter().all(|(_, cost)| cost.abs() <= self.room).then_some(vertex)
    }

    /// Searches forwards, among the vertices and costs that `admits` accepts, until the demand is met.
    fn grow(&mut self, mut demand: Demand, admits: impl Fn(u32, f64) -> bool) -> Option<()> {
        let ties_matter = self.job.propagate.parent == Some(Parent::Least);
        let horizon = if demand.vertices.is_empty() { demand.limit } else { f64::INFINITY };
        loop {
            let (due, work) = self.forward.next();
            let is_final = |label: &Label| label.cost < due || label.cost == due && !ties_matter;
            if due == f64::INFINITY || demand.is_met(due, |it| self.forward.label(it).is_some_and(is_final)) {
                return Some(());
            }
            let source = self.expand(None, self.forward.work + work)?;
            for &(vertex, cost) in
                self.found.iter().filter(|found| found.1 <= horizon && admits(found.0, found.1))
            {
                self.forward.offer(vertex, cost, source, horizon);
            }
        }
    }

    /// Searches from the seeds and back from the one target, until no path can be shorter than one that is known.
    fn meet(&mut self, mut backward: Ball<'a>, demand: Demand, sums: Sums) -> Option<()> {
        let target = demand.vertices[0];
        backward.offer(target, 0.0, target, f64::INFINITY);
        let best_seed = self.forward.labels.iter().map(|seed| seed.cost).fold(f64::INFINITY, f64::min);
        let (mut length, mut middle) =
            (self.forward.label(target).map_or(f64::INFINITY, |it| it.cost), target);
        let any_path_will_do = sums.are_exact() && self.job.propagate.parent != Some(Parent::Least);
        let with_slack = |length: f64| if length.is_finite() { length + sums.slack(length) } else { length };
        loop {
            let ((ahead, own_work), (behind, other_work)) = (self.forward.next(), backward.next());
            let due = ahead + behind;
            if due == f64::INFINITY || due > with_slack(length) || due == length && any_path_will_do {
                break;
            }
            let goes_back = backward.work + other_work < self.forward.work + own_work;
            let work = self.forward.work + backward.work + if goes_back { other_work } else { own_work };
            let source = self.expand(goes_back.then_some(&mut backward), work)?;
            let (own, other, least_rest) = match goes_back {
                true => (&mut backward, &self.forward, best_seed),
                false => (&mut self.forward, &backward, 0.0),
            };
            for &(vertex, cost) in &self.found {
                let rest = other.label(vertex).map(|label| label.cost);
                if let Some(rest) = rest.filter(|rest| cost + rest < length) {
                    (length, middle) = (cost + rest, vertex);
                }
                if rest.is_some() || cost + own.least_step + least_rest <= with_slack(length) {
                    own.offer(vertex, cost, source, f64::INFINITY);
                }
            }
        }
        if length == f64::INFINITY {
            return Some(());
        }
        (length.abs() <= self.room).then_some(())?;
        if !any_path_will_do {
            // Sums must round as they do from the seeds, and ties must all be seen. So the forward search goes
            // on, but only along the paths that are as short, or very nearly.
            let is_on_the_way = |vertex, cost| {
                backward.label(vertex).is_some_and(|rest| cost + rest.cost <= with_slack(length))
            };
            self.forward.retain(|label| is_on_the_way(label.vertex, label.cost));
            self.budget *= 2;
            return self.grow(demand, is_on_the_way);
        }
        while middle != target {
            let next = backward.label(backward.label(middle)?.parent)?;
            self.forward.offer(next.vertex, length - next.cost, middle, f64::NEG_INFINITY);
            middle = next.vertex;
        }
        Some(())
    }

    fn rows(&self, demand: Demand) -> Batch {
        let (ball, ids, has_parents) =
            (&self.forward, &self.job.edges.graph.ids, self.job.propagate.parent.is_some());
        let mut is_read = Vec::from_iter(ball.labels.iter().map(|label| label.cost <= demand.limit));
        for &vertex in demand.vertices {
            let mut place = ball.place(vertex);
            while let Some(at) = place.filter(|&at| !std::mem::replace(&mut is_read[at], true)) {
                place = ball.place(ball.labels[at].parent).filter(|_| has_parents);
            }
        }
        let read =
            Vec::from_iter(ball.labels.iter().zip(is_read).filter_map(|(label, is)| is.then_some(label)));
        let vertices = |of: fn(&&Label) -> u32| coded(Vec::from_iter(read.iter().map(of)), ids, ids.ty());
        let mut columns = vec![vertices(|label| label.vertex)];
        columns.extend(self.job.domain.ty().map(|_| values(self.job, read.iter().map(|label| label.cost))));
        columns.extend(has_parents.then(|| vertices(|label| label.parent)));
        Batch::new(columns)
    }
}
