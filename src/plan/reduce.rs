//! Grouping and aggregation.

use super::{NamedFunction, Sketch};

/// Keeps one row for each value of the first `keys` columns, folding the other columns.
///
/// Rows go out with the types they came in with, so a result can be folded again: by a later
/// rule, a later round or another node. A count is a sum of ones, a mean is two sums, and
/// with no fold this removes duplicates. No input gives no row, even with no keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Reduction {
    pub keys: usize,
    /// Each takes the next [`Fold::width`] columns.
    pub folds: Vec<Fold>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fold {
    /// Of numbers, or item by item of lists. Overflow is judged on the total.
    Sum,
    /// The least or greatest of one column, and the columns that come with the winning row.
    /// Ties go to the row whose `tie_breakers` are least, whichever the extreme. The `witnesses`
    /// after those come from any winner, and in a fixpoint from one that strictly improved.
    /// NaN loses to every number under both extremes.
    Best { extreme: Extreme, tie_breakers: usize, witnesses: usize },
    /// Of sets, each held as a sorted list without repeats.
    Union,
    /// Of approximate sets, as [`Function::SketchOf`](super::Function::SketchOf) makes them.
    Sketch(Sketch),
    /// `f(stored, next)` over a group's rows, in order. It need not be associative.
    User(NamedFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Extreme {
    Min,
    Max,
}

impl Reduction {
    pub fn distinct(columns: usize) -> Self {
        Self { keys: columns, folds: Vec::new() }
    }

    /// Each fold, and the first of its columns.
    pub fn placed_folds(&self) -> impl Iterator<Item = (&Fold, usize)> {
        self.folds
            .iter()
            .scan(self.keys, |next, fold| Some((fold, std::mem::replace(next, *next + fold.width()))))
    }

    /// Whether repeating an input row changes nothing.
    pub fn is_idempotent(&self) -> bool {
        self.folds.iter().all(Fold::is_idempotent)
    }
}

impl Fold {
    pub fn best(extreme: Extreme) -> Self {
        Self::Best { extreme, tie_breakers: 0, witnesses: 0 }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Best { tie_breakers, witnesses, .. } => 1 + tie_breakers + witnesses,
            _ => 1,
        }
    }

    /// Whether this is a sum, or a minimum or maximum that no other column follows.
    pub fn is_elementary(&self) -> bool {
        matches!(self, Self::Sum | Self::Best { tie_breakers: 0, witnesses: 0, .. })
    }

    pub fn is_idempotent(&self) -> bool {
        matches!(self, Self::Best { .. } | Self::Union | Self::Sketch(_))
    }
}
