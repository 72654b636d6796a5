//! Steps on a vertex table with a column that names other vertices, such as parents or communities.

use super::{Done, Kernels, Ran, Vertices};
use crate::attempt::Attempt;

/// Why a step declines a column of other values.
pub(crate) const NO_POINTERS: &str = "the column does not hold vertices";

/// A back end's part in them.
pub(crate) trait PointerSteps {
    fn vertex_lookup(&self, table: &Vertices, pointers: &Vertices, column: usize) -> Attempt<Vertices>;
}

impl Kernels {
    /// For each vertex of `pointers`, the row of `table` that its column names. Other vertices may have any row.
    pub fn vertex_lookup(
        &self,
        table: &Vertices,
        pointers: &Vertices,
        column: usize,
    ) -> Attempt<Ran<Vertices>> {
        self.try_each(&mut |backend| {
            Ok(Done { value: backend.vertex_lookup(table, pointers, column)?, method: "" })
        })
    }
}
