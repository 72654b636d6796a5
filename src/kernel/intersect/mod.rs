//! Cyclic joins of matrices: triangles, cliques and any other small pattern.
//!
//! A pattern that is a clique of one symmetric relation is counted once per vertex set, in stored order, and
//! scaled. A triangle within such a relation is also found once: see [`LabelledTriangles`]. Every other
//! pattern is searched by a worst-case optimal join.

mod clique;
mod join;
mod labelled;
#[cfg(feature = "cluster")]
mod partitioned;

use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::clique::{Clique, EdgeSupport};
pub(crate) use self::join::{Join, Search, Test, Variable};
pub(crate) use self::labelled::{Label, LabelledTriangles};
use super::{Done, Kernels, Ran, coded};
use crate::attempt::{Attempt, decline, settle};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::parallel::ROWS_PER_TASK;
use crate::plan::Intersect;
use crate::storage::{Batch, Column, Dictionary, Graph};

/// A back end's part in [`Kernels::intersect`].
pub(crate) trait IntersectSteps {
    /// The cliques of `size` vertices, which is at least 3: in all, or how many each vertex is in.
    /// The graph is symmetric and has no parallel edges. Its self loops take no part.
    fn count_cliques(&self, graph: &Graph, size: usize, by_vertex: bool) -> Attempt<Matches>;

    /// If this declines, the same back end runs the general join.
    fn count_triangles(&self, _triangles: &Triangles, _limits: &Limits) -> Attempt<Done<Matches>> {
        decline(Kernels::NO_SHADER)
    }

    /// The matches of all the join's searches, added up by key.
    fn join(&self, join: &Join, limits: &Limits) -> Attempt<Matches>;
}

/// The triangle patterns that have a quicker method than the general join.
pub(crate) enum Triangles<'a> {
    ByEdge(&'a Graph, EdgeSupport),
    Labelled(Box<LabelledTriangles>),
    /// See [`Kernels::triangles_through`].
    #[cfg(feature = "cluster")]
    Through {
        own: &'a Graph,
        block: &'a Graph,
    },
}

/// Counts of matches, by keys of no vertex, one, or several.
pub(crate) enum Matches {
    Total(u64),
    /// An entry for every vertex, zero included.
    ByVertex(Vec<u64>),
    /// A column for each part of the key. No key repeats, and no count is zero.
    ByKey {
        keys: Vec<Vec<u32>>,
        counts: Vec<u64>,
    },
}

impl Kernels {
    /// A dictionary-encoded column for each `group_by` variable, then a long count, which is never zero.
    ///
    /// There is a graph for each edge of the pattern. They share one dictionary and have no parallel edges.
    pub fn intersect(&self, pattern: &Intersect, graphs: &[Graph], limits: &Limits) -> Result<Ran<Batch>> {
        let graph = graphs.first().ok_or_else(|| Error::internal("a pattern has no edge"))?;
        if let Some(Clique { size, by_vertex, matches_each }) = Clique::recognize(pattern, graphs) {
            return self.dispatch(&|backend| {
                let cliques = backend.count_cliques(graph, size, by_vertex)?;
                Ok(Done { value: cliques.rows(&graph.ids, matches_each)?, method: "cliques" })
            });
        }
        let triangles = match EdgeSupport::recognize(pattern, graphs) {
            Some(support) => Some(Triangles::ByEdge(graph, support)),
            None => LabelledTriangles::recognize(pattern, graphs).map(Box::new).map(Triangles::Labelled),
        };
        self.count_matches(triangles, &Join::new(pattern, graphs), limits)
    }

    /// Counts by `triangles` where a back end can, and otherwise by `join`.
    fn count_matches(
        &self,
        triangles: Option<Triangles>,
        join: &Join,
        limits: &Limits,
    ) -> Result<Ran<Batch>> {
        self.dispatch(&|backend| {
            let Done { value: matches, method } = match &triangles {
                Some(triangles) if let Ok(done) = settle(backend.count_triangles(triangles, limits))? => done,
                _ => Done { value: backend.join(join, limits)?, method: "generic join" },
            };
            Ok(Done { value: matches.rows(&join.ids, 1)?, method })
        })
    }
}

impl Matches {
    fn rows(self, ids: &Arc<Dictionary>, scale: u64) -> Result<Batch> {
        let (keys, mut counts) = match self {
            Self::Total(total) => (Vec::new(), Vec::from_iter((total > 0).then_some(total))),
            Self::ByVertex(counts) => {
                let counts = counts.par_iter().enumerate().with_min_len(ROWS_PER_TASK);
                let (vertices, counts) = counts
                    .filter(|(_, count)| **count > 0)
                    .map(|(vertex, count)| (vertex as u32, *count))
                    .unzip();
                (vec![vertices], counts)
            }
            Self::ByKey { keys, counts } => (keys, counts),
        };
        let largest = i64::MAX as u64 / scale.max(1);
        let fits = counts.par_iter_mut().with_min_len(ROWS_PER_TASK).all(|count| {
            let fits = *count <= largest;
            *count = count.wrapping_mul(scale);
            fits
        });
        if !fits {
            return Err(Error::evaluation("overflow: the number of matches does not fit a long"));
        }
        let keys = keys.into_iter().map(|codes| coded(codes, ids, ids.ty()));
        let counts = Column::Long(bytemuck::cast_vec::<u64, i64>(counts).into());
        Ok(Batch::new(keys.chain([counts]).collect()))
    }
}

/// Whether the pattern has an edge, either way, between each two of its variables.
fn is_complete(pattern: &Intersect) -> bool {
    pairs(pattern.variables).all(|(a, b)| pattern.edges.iter().any(|edge| *edge == [a, b] || *edge == [b, a]))
}

/// Each two of `0..count`, the lesser first.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|greater| (0..greater).map(move |lesser| (lesser, greater)))
}
