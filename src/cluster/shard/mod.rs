//! One worker's rows of a matrix, over its own vertices and their mirrors.

mod assemble;
mod bits;
mod mirrors;
mod numbering;
mod rows;
mod tables;

use std::sync::Arc;

pub(super) use self::assemble::Owned;
pub(super) use self::bits::{WORD, add_bits, deposit_bits, extract_bits, read_bits};
pub(super) use self::mirrors::Mirrors;
pub(super) use self::numbering::{Numbering, Numbers};
pub(super) use self::rows::{NumberedRows, Renumbered};
use super::net::Mesh;
use super::wire::malformed;
use crate::error::Result;
use crate::parallel;
use crate::storage::{Bitmap, Csr, Deferred, Dictionary, Facts, Graph, Segments, Weights, zeroed_vec};

const ROWS_PER_TASK: usize = 1 << 12;

/// The edges out of, and into, a worker's own vertices.
#[derive(Clone)]
pub(super) struct Shard {
    /// Of the whole matrix.
    pub facts: Facts,
    pub mirrors: Arc<Mirrors>,
    /// An ordinary graph over the local vertices, in which the mirrors' rows are empty.
    pub outgoing: Graph,
    /// Reversed, so that these too are rows of the worker's own vertices.
    pub incoming: Graph,
    /// The local vertices that an incoming edge comes from, and those that an outgoing one leads to.
    pub sources: Deferred<Bitmap>,
    pub targets: Deferred<Bitmap>,
}

impl Shard {
    pub fn new(facts: Facts, mirrors: Arc<Mirrors>, outgoing: Graph, incoming: Graph) -> Self {
        let [sources, targets] = [&incoming, &outgoing].map(|graph| {
            let csr = graph.outgoing.csr.clone();
            Deferred::new(move || {
                csr.get().map(|csr| Bitmap::of(csr.rows.len(), csr.neighbors.iter().copied()))
            })
        });
        Self { facts, mirrors, outgoing, incoming, sources, targets }
    }

    /// From the outgoing rows, and then the incoming ones unless they are the same.
    pub fn of_rows(facts: Facts, mirrors: Arc<Mirrors>, sides: Vec<(NumberedRows, Weights)>) -> Result<Self> {
        let part = |(rows, weights): (NumberedRows, Weights)| {
            Ok(Graph::part(mirrors.anonymous.clone(), rows.localized(&mirrors.numbering)?, weights, &facts))
        };
        let sides = sides.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        let (outgoing, incoming) = sides.first().zip(sides.last()).ok_or_else(malformed)?;
        Ok(Self::new(facts, mirrors, outgoing.clone(), incoming.clone()))
    }

    /// The same rows with the vertices' ids, which a shard otherwise lacks. All workers must call this.
    pub fn named(&self, mesh: &Mesh) -> Result<Self> {
        Ok(self.over(self.mirrors.ids(mesh)?))
    }

    /// The same rows for other peers, who have yet to say what they mirror.
    pub fn unconnected(&self, mirrors: &Arc<Mirrors>) -> Self {
        Self { mirrors: mirrors.clone(), ..self.over(&mirrors.anonymous) }
    }

    fn over(&self, ids: &Arc<Dictionary>) -> Self {
        let [outgoing, incoming] =
            [&self.outgoing, &self.incoming].map(|side| Graph { ids: ids.clone(), ..side.clone() });
        Self { outgoing, incoming, ..self.clone() }
    }

    pub fn transposed(self) -> Self {
        let Self { facts, mirrors, outgoing, incoming, sources, targets } = self;
        Self { facts, mirrors, outgoing: incoming, incoming: outgoing, sources: targets, targets: sources }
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
