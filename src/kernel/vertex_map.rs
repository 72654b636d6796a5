//! Computing on vertex tables, a vertex at a time.

use super::{Done, Kernels, Ran, Vertices};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::plan::{Expr, Fold};
use crate::storage::{Type, Value};

/// A join of tables on their vertex. Variable 0 is the vertex id, and the columns of `tables`
/// follow in order.
pub(crate) struct VertexMap {
    /// At least one. A vertex must be present in them all.
    pub tables: Vec<Vertices>,
    /// A vertex must be present in none of these.
    pub absent: Vec<Vertices>,
    pub id_type: Type,
    /// Evaluated only for vertices that the tables admit, and `output` only where it holds.
    pub filter: Option<Expr>,
    pub output: Vec<Expr>,
}

/// A back end's part in [`VertexMap`]. Every fold is a sum, or a bare minimum or maximum.
pub(crate) trait VertexSteps {
    fn vertex_map(&self, map: &VertexMap) -> Attempt<Vertices>;

    fn vertex_fold(&self, map: &VertexMap, folds: &[Fold]) -> Attempt<Option<Vec<Value>>>;

    fn vertex_merge(&self, left: &Vertices, right: &Vertices, folds: &[Fold]) -> Attempt<Vertices>;
}

impl Kernels {
    /// A column for each output. A plain variable or a constant is shared, not copied.
    pub fn vertex_map(&self, map: &VertexMap) -> Result<Ran<Vertices>> {
        self.dispatch(&|backend| Ok(Done { value: backend.vertex_map(map)?, method: "map" }))
    }

    /// Folds each output over all vertices, without storing it. No rows give `None`.
    pub fn vertex_fold(&self, map: &VertexMap, folds: &[Fold]) -> Result<Ran<Option<Vec<Value>>>> {
        self.dispatch(&|backend| Ok(Done { value: backend.vertex_fold(map, folds)?, method: "fold" }))
    }

    /// The union of two tables, with each column folded where both have a row.
    pub fn vertex_merge(&self, left: &Vertices, right: &Vertices, folds: &[Fold]) -> Result<Ran<Vertices>> {
        self.dispatch(&|backend| {
            Ok(Done { value: backend.vertex_merge(left, right, folds)?, method: "merge" })
        })
    }
}
