//! The result of the `tally` kernel.

use super::Vertices;
use crate::storage::Batch;

pub(crate) enum Tallied {
    /// For each target with a vote: the winner's count, as a long, and its label.
    Winners(Vertices),
    /// Rows of a coded target, a label, and a long count.
    Counts(Batch),
}
