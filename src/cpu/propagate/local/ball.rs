//! Dijkstra's search in one direction, with state only for the vertices that it has met.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::super::codec::{costs, values};
use super::super::expand::{EdgeRef, Expander};
use crate::cpu::edge_batch::{Direction, EdgeView};
use crate::error::Result;
use crate::kernel::propagate::{Interval, Job, Method};
use crate::plan::{Extreme, Parent};
use crate::storage::{Number, Type};

/// A row of more than twice this many edges is relaxed a range of weights at a time, about this many at first.
const LIGHTEST_EDGES: usize = 16;
/// The work of taking a vertex from the queue, and of a call of the evaluator, in edges.
const VERTEX_WORK: usize = 2;
const EVALUATOR_WORK: usize = 16;
/// So many weights are scanned in the time that one edge takes.
const WEIGHTS_PER_EDGE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Label {
    pub vertex: u32,
    pub parent: u32,
    pub cost: f64,
    /// The edges that have yet to be relaxed add at least this. Infinite once there is none.
    pending: f64,
}

/// What an edge adds to a cost, where that needs no evaluator.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Constant,
    Weight,
    Evaluated,
}

pub(super) struct Ball<'a> {
    job: Job<'a>,
    views: Vec<EdgeView<'a>>,
    step: Step,
    /// No edge adds less.
    pub least_step: f64,
    /// How far along it an edge is due: at its end, or at its middle if another search comes the other way.
    due_at: f64,
    pub labels: Vec<Label>,
    places: HashMap<u32, u32>,
    /// When each label's pending edges are due, as a sort key, and its place. An entry may be stale.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    pub work: usize,
}

impl<'a> Ball<'a> {
    pub fn new(job: Job<'a>, direction: Direction, is_one_of_two: bool) -> Result<Self> {
        let (edges, weights) = (job.edges, job.edges.graph.facts.weight_range);
        let (step, least_step) = match job.method {
            _ if edges.term.filter.is_some() || edges.source.or(edges.target).is_some() => {
                (Step::Evaluated, 0.0)
            }
            _ if job.domain.ty() == Some(&Type::Float) => (Step::Evaluated, 0.0),
            Method::Levels(None) => (Step::Constant, 1.0),
            Method::Levels(Some(depths)) => (Step::Constant, job.cost(depths.step.as_f64().unwrap_or(0.0))),
            _ if edges.term.adds_weight() && job.propagate.extreme == Extreme::Min => {
                (Step::Weight, weights.0)
            }
            _ => (Step::Evaluated, 0.0),
        };
        let (views, due_at) = (EdgeView::all(job, direction)?, if is_one_of_two { 0.5 } else { 1.0 });
        let (labels, places, queue) = Default::default();
        Ok(Self { job, views, step, least_step, due_at, labels, places, queue, work: 0 })
    }

    #[inline]
    pub fn place(&self, vertex: u32) -> Option<usize> {
        self.places.get(&vertex).map(|&place| place as usize)
    }

    #[inline]
    pub fn label(&self, vertex: u32) -> Option<&Label> {
        self.place(vertex).map(|place| &self.labels[place])
    }

    #[inline]
    fn due(&self, label: &Label) -> f64 {
        label.cost + label.pending * self.due_at
    }

    /// Gives a vertex a cost, unless it has a better one. It is queued if its edges are due by `horizon`.
    #[inline]
    pub fn offer(&mut self, vertex: u32, cost: f64, parent: u32, horizon: f64) {
        let label = Label { vertex, parent, cost, pending: self.least_step };
        let place = match self.places.entry(vertex) {
            Entry::Vacant(entry) => {
                self.labels.push(label);
                *entry.insert(self.labels.len() as u32 - 1)
            }
            Entry::Occupied(entry) => {
                let old = &mut self.labels[*entry.get() as usize];
                let rank = |vertex: u32| self.job.edges.graph.ids.ranks()[vertex as usize];
                if cost == old.cost
                    && self.job.propagate.parent == Some(Parent::Least)
                    && rank(parent) < rank(old.parent)
                {
                    old.parent = parent;
                }
                if cost >= old.cost {
                    return;
                }
                *old = label;
                *entry.get()
            }
        };
        if self.due(&label) <= horizon {
            self.queue.push(Reverse((self.due(&label).sort_key(), place)));
        }
    }

    /// When the next edges are due, which is never if there are none, and about how much work they are.
    pub fn next(&mut self) -> (f64, usize) {
        while let Some(&Reverse((key, place))) = self.queue.peek() {
            let label = &self.labels[place as usize];
            if self.due(label).sort_key() == key {
                let degree = EdgeView::degree(&self.views, label.vertex);
                return (self.due(label), self.window(label, degree).map_or(degree, |_| LIGHTEST_EDGES));
            }
            self.queue.pop();
        }
        (f64::INFINITY, 0)
    }

    /// Takes the other vertices off the queue.
    pub fn retain(&mut self, is_kept: impl Fn(&Label) -> bool) {
        self.queue.retain(|&Reverse((_, place))| is_kept(&self.labels[place as usize]));
    }

    /// The weights to relax next, if the row is long. Most of a hub's edges are too heavy ever to be due.
    fn window(&self, label: &Label, degree: usize) -> Option<Interval> {
        let (lightest, heaviest) = self.job.edges.graph.facts.weight_range;
        (self.step == Step::Weight && degree > 2 * LIGHTEST_EDGES && lightest < heaviest).then(|| {
            let first = lightest + (heaviest - lightest) * LIGHTEST_EDGES as f64 / degree as f64;
            Interval { low: label.pending, high: first.max(2.0 * label.pending).next_up() }
        })
    }

    /// Takes the edges that [`next`](Self::next) told of, and lists their ends and costs. Gives their vertex.
    pub fn expand(&mut self, expander: &mut Expander, found: &mut Vec<(u32, f64)>) -> Result<u32> {
        found.clear();
        let place = self.queue.pop().map_or(0, |Reverse((_, place))| place);
        let label @ Label { vertex, cost, .. } = self.labels[place as usize];
        let degree = EdgeView::degree(&self.views, vertex);
        let window = self.window(&label, degree);
        for view in &self.views {
            let (rows, neighbors) = ([view.offsets().row(vertex, 0)], &view.csr.neighbors[..]);
            let weighed = |entry: usize| (neighbors[entry], cost + view.weights.get_f64(entry));
            match (self.step, window) {
                (Step::Constant, _) => found
                    .extend(view.csr.row(vertex as usize).iter().map(|&end| (end, cost + self.least_step))),
                (Step::Weight, None) => found.extend(rows[0].entries().map(weighed)),
                (Step::Weight, Some(window)) => expander.within(&rows, view.weights, window, &mut |edges| {
                    found.extend(edges.iter().map(|edge| weighed(edge.entry())));
                }),
                (Step::Evaluated, _) => {
                    let edges = Vec::from_iter(rows[0].entries().map(|entry| EdgeRef::new(0, entry)));
                    let states = |edges: &[EdgeRef]| values(self.job, std::iter::repeat_n(cost, edges.len()));
                    let given = view.contributions(&rows, &edges, &states)?;
                    let costs = given.values.as_ref().map(|values| costs(self.job, values));
                    let end = |at: usize| {
                        (neighbors[edges[at].entry()], costs.as_ref().map_or(cost + 1.0, |it| it[at]))
                    };
                    found.extend(given.passed.iter().map(|&at| end(at as usize)));
                    self.work += EVALUATOR_WORK + degree / 4;
                }
            }
        }
        self.work += VERTEX_WORK + found.len() + degree / WEIGHTS_PER_EDGE;
        let rest = window.filter(|window| window.high < self.job.edges.graph.facts.weight_range.1);
        let label = Label { pending: rest.map_or(f64::INFINITY, |window| window.high), ..label };
        self.labels[place as usize] = label;
        self.queue.extend(rest.map(|_| Reverse((self.due(&label).sort_key(), place))));
        Ok(vertex)
    }
}
