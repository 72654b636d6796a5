//! One worker's rows of a matrix.

use crate::error::Result;
use crate::parallel;
use crate::storage::{Bitmap, Csr, Deferred, Facts, Graph, Segments, Weights, zeroed_vec};

const ROWS_PER_TASK: usize = 1 << 12;

/// The edges out of, and into, a worker's own vertices.
#[derive(Clone)]
pub(super) struct Shard {
    /// Of the whole matrix.
    pub facts: Facts,
    /// An ordinary graph over all vertices, in which other workers' rows are empty.
    pub outgoing: Graph,
    /// Reversed, so that these too are rows of the worker's own vertices.
    pub incoming: Graph,
    /// The vertices that have an outgoing edge here, and those that have an incoming one.
    pub sources: Deferred<Bitmap>,
    targets: Deferred<Bitmap>,
}

impl Shard {
    pub fn new(facts: Facts, outgoing: Graph, incoming: Graph) -> Self {
        let [sources, targets] = [&outgoing, &incoming].map(|graph| {
            let csr = graph.outgoing.csr.clone();
            Deferred::new(move || {
                let rows = &csr.get()?.rows;
                let filled = (0..rows.len() as u32).filter(|&row| !rows.range(row as usize).is_empty());
                Ok(Bitmap::of(rows.len(), filled))
            })
        });
        Self { facts, outgoing, incoming, sources, targets }
    }

    pub fn transposed(self) -> Self {
        let Self { facts, outgoing, incoming, sources, targets } = self;
        Self { facts, outgoing: incoming, incoming: outgoing, sources: targets, targets: sources }
    }

    /// The same pairs with other weights, which `reweigh` gives to each distinct side in turn.
    pub fn reweighed(&self, facts: Facts, reweigh: impl Fn(&Graph) -> Result<Graph>) -> Result<Self> {
        let outgoing = reweigh(&self.outgoing)?;
        let incoming = if facts.symmetric { outgoing.clone() } else { reweigh(&self.incoming)? };
        Ok(Self { facts, outgoing, incoming, ..self.clone() })
    }

    /// The distinct pairs. With parallel edges, the count of entries becomes an upper bound.
    pub fn without_weights(&self) -> Result<Self> {
        let facts =
            Facts { weight_range: (1.0, 1.0), whole_weights: true, parallel_edges: false, ..self.facts };
        self.reweighed(facts, Graph::without_weights)
    }

    /// For a matrix of distinct pairs: each own vertex's neighbours in either direction, once each.
    pub fn rows_both_ways(&self) -> Result<Graph> {
        let graph = &self.outgoing;
        let sides = [graph.outgoing.csr.get()?, self.incoming.outgoing.csr.get()?];
        let tasks = || parallel::pieces(0..graph.vertices(), ROWS_PER_TASK);
        let rows_of = |vertex: usize| sides.map(|csr| csr.row(vertex));
        let length = |vertex| {
            let mut length = 0;
            for_each_in_union(rows_of(vertex), |_| length += 1);
            length
        };
        let lengths: Vec<u32> = parallel::map(tasks(), |task| Vec::from_iter(task.map(length))).concat();
        let rows = Segments::of_some_rows(lengths.len(), 0.., &lengths);
        let mut neighbors: Vec<u32> = zeroed_vec(rows.extent().end);
        let mut rest = &mut neighbors[..];
        let places = tasks().filter_map(|task| {
            Some((rest.split_off_mut(..rows.offset(task.end) - rows.offset(task.start))?, task))
        });
        parallel::for_each(places, |(place, task)| {
            let mut slots = place.iter_mut();
            for vertex in task {
                for_each_in_union(rows_of(vertex), |other| {
                    slots.next().into_iter().for_each(|slot| *slot = other)
                });
            }
        });
        let facts = Facts { max_degree: lengths.into_iter().max().unwrap_or(0).into(), ..self.facts };
        Ok(Graph::part(graph.ids.clone(), Csr { rows, neighbors: neighbors.into() }, Weights::Unit, &facts))
    }

    /// Both sides as one graph with the facts of the whole, for a kernel that knows it has a part.
    pub fn both_sides(&self) -> Graph {
        Graph { facts: self.facts.clone(), incoming: self.incoming.outgoing.clone(), ..self.outgoing.clone() }
    }
}

/// Visits what is in either of two ascending lists, in order, with no branch on a comparison.
#[inline(always)]
fn for_each_in_union([mut left, mut right]: [&[u32]; 2], mut visit: impl FnMut(u32)) {
    while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
        visit(a.min(b));
        (left, right) = (&left[usize::from(a <= b)..], &right[usize::from(b <= a)..]);
    }
    left.iter().chain(right).copied().for_each(visit);
}
