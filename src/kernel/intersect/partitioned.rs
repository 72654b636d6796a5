//! Entry points for a machine of a cluster, which holds only some rows of each matrix.

use super::{Join, Triangles};
use crate::error::Result;
use crate::kernel::{Kernels, Ran};
use crate::limits::Limits;
use crate::plan::Intersect;
use crate::storage::{Batch, Graph};

impl Kernels {
    /// As [`intersect`](Self::intersect) for a complete pattern, but only the matches whose variables descend in
    /// stored number. It reads the rows of variable 1, and the others' outgoing ones.
    pub fn intersect_descending(
        &self,
        pattern: &Intersect,
        graphs: &[Graph],
        limits: &Limits,
    ) -> Result<Ran<Batch>> {
        let mut join = Join::empty(pattern, graphs);
        join.add_descending(pattern, graphs, &Vec::from_iter(0..pattern.variables));
        self.count_matches(None, &join, limits)
    }

    /// How many triangles have the row of their highest stored vertex in `own`, and that of their
    /// middle one in `block`, whose rows have only lower neighbours.
    pub fn triangles_through(&self, own: &Graph, block: &Graph, limits: &Limits) -> Result<Ran<Batch>> {
        let (edges, order) = (vec![[0, 1], [0, 2], [1, 2]], [0, 1, 2]);
        let pattern = Intersect { variables: 3, edges, ..Intersect::default() };
        let graphs = [own, own, block].map(Graph::clone);
        let mut join = Join::empty(&pattern, &graphs);
        join.add_search(&pattern, &graphs, &order, Some(&order));
        self.count_matches(Some(Triangles::Through { own, block }), &join, limits)
    }
}
