//! Window functions: the operator that sees rows in order.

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
    /// The folds, which are sums of numbers or extremes, take the last columns. Gives each probe row
    /// that has build rows before it, with the folds of all those.
    Running {
        folds: Vec<Fold>,
        probes: Probes,
        /// For results that will be folded again. A row whose float sums were rounded is followed
        /// by another, whose sums are what they lost.
        with_remainders: bool,
    },
}

/// Which rows of a [`Measure::Running`] are the probe side, which gets results, and which the build side, which is folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Probes {
    /// The column before the folds' says whether a row is on the probe side.
    Marked,
    /// Every row is on both sides. `with_ties`, its folds include itself and the rows that tie with it.
    All { with_ties: bool },
}

impl Window {
    /// Out of `width`, how many leading columns are the input's.
    pub fn copied_columns(&self, width: usize) -> usize {
        match &self.measure {
            Measure::Position { .. } => width - 1,
            Measure::Running { folds, .. } => width - folds.iter().map(Fold::width).sum::<usize>(),
        }
    }

    pub fn keeps_every_row(&self) -> bool {
        matches!(
            self.measure,
            Measure::Position { limit: None }
                | Measure::Running { probes: Probes::All { with_ties: true }, with_remainders: false, .. }
        )
    }
}

impl Plan {
    /// The rows with their [`Measure::Position`].
    pub fn numbered(&self, segment: usize, order: Vec<(usize, bool)>, limit: Option<usize>) -> Self {
        let window = Window { segment, order, measure: Measure::Position { limit } };
        Self::new(Op::Window(window), vec![self.clone()], [&self.schema[..], &[Type::Long]].concat())
    }
}
