//! The operator that sees rows in order.

use super::{Fold, Op, Plan};
use crate::storage::Type;

/// Sorts the rows of each segment, and measures each row against those before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Window {
    /// Rows are in one segment if they agree on this many leading columns.
    pub segment: usize,
    /// Columns, each with whether it descends. Rows that tie come in any order.
    pub order: Vec<(usize, bool)>,
    pub measure: Measure,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Measure {
    /// Adds a column: the row's position, a long from 0. Rows at or past the limit are left out.
    Position { limit: Option<usize> },
    /// The folds, which are sums of numbers or extremes, take the last columns. The column before
    /// those says whether a row asks. Gives each row that asks and comes after one that does not,
    /// with the folds of all such earlier rows.
    Running(Vec<Fold>),
}

impl Plan {
    /// The rows with their [`Measure::Position`].
    pub fn numbered(&self, segment: usize, order: Vec<(usize, bool)>, limit: Option<usize>) -> Self {
        let window = Window { segment, order, measure: Measure::Position { limit } };
        Self::new(Op::Window(window), vec![self.clone()], [&self.schema[..], &[Type::Long]].concat())
    }
}
