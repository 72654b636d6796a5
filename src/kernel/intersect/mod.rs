//! Cyclic joins of matrices: triangles, cliques and any other small pattern.
//!
//! A pattern that is a clique of one symmetric relation is counted once per vertex set, in stored
//! order, and scaled. So is a triangle that lies within such a relation, by the [`Roles`] of its edges.
//! Every other pattern is searched by a worst-case optimal join.

mod clique;
mod join;
mod roles;

use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::clique::{Clique, Sides};
pub(crate) use self::join::{Join, Search, Test, Variable};
pub(crate) use self::roles::{Roles, Trait};
use super::{Done, Kernels, Offer, Ran};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::plan::Intersect;
use crate::storage::{Batch, Coded, Codes, Column, Dictionary, Graph};

/// A back end's part in [`Kernels::intersect`].
pub(crate) trait IntersectSteps {
    /// How many sets of `size` vertices are all neighbours of each other. The size is at least 3.
    /// The graph is symmetric and has no parallel edges. Its self loops take no part.
    fn count_cliques(&self, graph: &Graph, size: usize) -> Offer<u64>;

    /// How many of those sets each vertex is in.
    fn count_cliques_by_vertex(&self, graph: &Graph, size: usize) -> Offer<Vec<u64>>;

    /// The matches of such a graph's triangles, by edge.
    fn count_triangles_by_side(&self, _graph: &Graph, _sides: Sides, _limits: &Limits) -> Offer<Matches> {
        Ok(None)
    }

    /// The matches in all, or by vertex. If this declines, the same back end is offered the join.
    fn count_triangles_by_role(&self, _roles: &Roles) -> Offer<Matches> {
        Ok(None)
    }

    /// See [`Kernels::triangles_through`]. If this declines, the same back end is offered the join.
    #[cfg(feature = "cluster")]
    fn count_triangles_through(&self, _own: &Graph, _block: &Graph) -> Offer<u64> {
        Ok(None)
    }

    /// The matches of all the join's searches, added up by key.
    fn join(&self, join: &Join, limits: &Limits) -> Offer<Matches>;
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
    /// A coded column for each `group_by` variable, then a long count, which is never zero.
    ///
    /// There is a graph for each edge of the pattern. They share one dictionary and have no
    /// parallel edges.
    pub fn intersect(&self, pattern: &Intersect, graphs: &[Graph], limits: &Limits) -> Result<Ran<Batch>> {
        let graph = graphs.first().ok_or_else(|| Error::internal("a pattern has no edge"))?;
        let (clique, sides) = (Clique::recognize(pattern, graphs), Sides::recognize(pattern, graphs));
        let roles = Roles::recognize(pattern, graphs);
        self.dispatch(|backend| {
            let (matches, method) = match (clique, sides) {
                (Some(Clique { size, by_vertex: false, .. }), _) => {
                    (backend.count_cliques(graph, size)?.map(Matches::Total), "cliques")
                }
                (Some(Clique { size, by_vertex: true, .. }), _) => {
                    (backend.count_cliques_by_vertex(graph, size)?.map(Matches::ByVertex), "cliques")
                }
                (None, Some(sides)) => (backend.count_triangles_by_side(graph, sides, limits)?, "sides"),
                (None, None) => {
                    match roles.as_ref().map_or(Ok(None), |roles| backend.count_triangles_by_role(roles))? {
                        None => (backend.join(&Join::new(pattern, graphs), limits)?, "join"),
                        counted => (counted, "roles"),
                    }
                }
            };
            let scale = clique.map_or(1, |clique| clique.matches_each);
            matches.map(|matches| Ok(Done { value: matches.rows(&graph.ids, scale)?, method })).transpose()
        })
    }

    /// The same for a complete pattern, of the matches in which each variable has a lower stored
    /// number than the one before. It reads the rows of variable 1, and the others' outgoing ones.
    #[cfg(feature = "cluster")]
    pub fn intersect_descending(
        &self,
        pattern: &Intersect,
        graphs: &[Graph],
        limits: &Limits,
    ) -> Result<Ran<Batch>> {
        let join = Join::descending(pattern, graphs);
        let done = |matches: Matches| Ok(Done { value: matches.rows(&join.ids, 1)?, method: "join" });
        self.dispatch(|backend| backend.join(&join, limits)?.map(done).transpose())
    }

    /// How many triangles have the row of their highest stored vertex in `own`, and that of their
    /// middle one in `block`, whose rows have only lower neighbours.
    #[cfg(feature = "cluster")]
    pub fn triangles_through(&self, own: &Graph, block: &Graph, limits: &Limits) -> Result<Ran<Batch>> {
        self.dispatch(|backend| {
            let (matches, method) = match backend.count_triangles_through(own, block)? {
                None => (backend.join(&Join::triangles_through(own, block), limits)?, "join"),
                count => (count.map(Matches::Total), "cliques"),
            };
            matches.map(|matches| Ok(Done { value: matches.rows(&own.ids, 1)?, method })).transpose()
        })
    }
}

impl Matches {
    const ROWS_PER_TASK: usize = 1 << 15;

    fn rows(self, ids: &Arc<Dictionary>, scale: u64) -> Result<Batch> {
        let (keys, mut counts) = match self {
            Self::Total(total) => (Vec::new(), Vec::from_iter((total > 0).then_some(total))),
            Self::ByVertex(counts) => {
                let counts = counts.par_iter().enumerate().with_min_len(Self::ROWS_PER_TASK);
                let (vertices, counts) = counts
                    .filter(|(_, count)| **count > 0)
                    .map(|(vertex, count)| (vertex as u32, *count))
                    .unzip();
                (vec![vertices], counts)
            }
            Self::ByKey { keys, counts } => (keys, counts),
        };
        let largest = i64::MAX as u64 / scale.max(1);
        let fits = counts.par_iter_mut().with_min_len(Self::ROWS_PER_TASK).all(|count| {
            let fits = *count <= largest;
            *count = count.wrapping_mul(scale);
            fits
        });
        if !fits {
            return Err(Error::evaluation("overflow: the number of matches does not fit a long"));
        }
        let coded = |codes: Vec<u32>| {
            let codes = Codes::Listed(codes.into());
            Column::Coded(Coded { codes, dictionary: ids.clone(), ty: ids.ty() })
        };
        let counts = Column::Long(bytemuck::cast_vec::<u64, i64>(counts).into());
        Ok(Batch::new(keys.into_iter().map(coded).chain([counts]).collect()))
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
