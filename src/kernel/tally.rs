//! Label votes: a product that groups within each row.

use super::{Done, Kernels, Offer, Ran, Vertices};
use crate::error::Result;
use crate::plan::Tally;
use crate::storage::{Batch, Graph};

pub(crate) enum Tallied {
    /// For each target with a vote: the winner's count, as a long, and its label.
    Winners(Vertices),
    /// Rows of a coded target, a label, and a long count.
    Counts(Batch),
}

/// A back end's part in [`Kernels::tally`].
pub(crate) trait TallySteps {
    fn tally(&self, graphs: &[Graph], labels: &Vertices, tally: &Tally) -> Offer<Tallied>;
}

impl Kernels {
    /// Each edge of each graph whose source is in `labels` gives its target one vote, for the
    /// source's value in the first column.
    pub fn tally(&self, graphs: &[Graph], labels: &Vertices, tally: &Tally) -> Result<Ran<Tallied>> {
        self.dispatch(|backend| {
            Ok(backend.tally(graphs, labels, tally)?.map(|value| Done { value, method: "votes" }))
        })
    }
}
