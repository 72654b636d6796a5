//! One aggregated join of vertex values with edges: a sparse matrix times a vector.

use super::{Done, Edges, Kernels, Ran, Vertices};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::plan::Fold;

/// A back end's part in [`Kernels::spmv`].
pub(crate) trait SpmvSteps {
    fn spmv(&self, edges: &Edges, fold: Option<&Fold>, initial: Option<&Vertices>)
    -> Attempt<Done<Vertices>>;
}

impl Kernels {
    /// Folds into each target what its edges contribute, and its row of `initial`. A target with
    /// neither has no row. There is one column if there is a fold, and otherwise none.
    pub fn spmv(
        &self,
        edges: &Edges,
        fold: Option<&Fold>,
        initial: Option<&Vertices>,
    ) -> Result<Ran<Vertices>> {
        self.dispatch(&|backend| backend.spmv(edges, fold, initial))
    }
}
