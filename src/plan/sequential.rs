//! Operators whose result depends on the order of rows, or on chance.

use super::{Expr, Scope};
use crate::storage::Value;

/// A stateful aggregate: each row in turn updates a state. It gives the first `keys` columns, then a state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Accumulation {
    pub keys: usize,
    pub over: Over,
    /// An expression of no variable for each item of the state.
    pub initial: Vec<Expr>,
    /// The next state, all items at once. The variables are the columns after the keys, then the state.
    pub update: Vec<Expr>,
}

/// Where an [`Accumulation`] starts afresh, and where it gives a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Over {
    /// The last state of each group of equal keys.
    Groups,
    /// The same, with groups cut into any pieces that suit the executor.
    Pieces,
    /// One state runs through the whole input in order, and each row gives the state after it.
    Rows,
}

/// Random numbers or rows, different in each evaluation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Random {
    /// Keeps two draws from being taken for one.
    pub identity: Scope,
    pub draw: Draw,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Draw {
    /// Every row, with one more column: a double from 0 up to 1.
    Column,
    /// Some rows: as many as a long says, or a double's percentage of them.
    Rows { size: Value, with_replacement: bool },
}
