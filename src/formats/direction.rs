//! The direction that a single edge states, in a column such as Gephi's `Type` or in an attribute.

use super::cast::concat;
use crate::error::Result;
use crate::storage::Column;

/// The name of the column that says of each edge whether it is directed, and what it says of one that is not.
pub(super) const DIRECTION_COLUMN: &str = "type";
pub(super) const UNDIRECTED: &str = "undirected";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// The edge goes as the graph's edges do.
    Unstated,
    Forward,
    Backward,
    Both,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Unstated, Self::Forward, Self::Backward, Self::Both];

    pub fn of(is_directed: bool) -> Self {
        if is_directed { Self::Forward } else { Self::Both }
    }

    pub fn or(self, default: Self) -> Self {
        if self == Self::Unstated { default } else { self }
    }

    pub fn of_word(word: &[u8]) -> Self {
        match word {
            _ if word.eq_ignore_ascii_case(UNDIRECTED.as_bytes()) => Self::Both,
            _ if word.eq_ignore_ascii_case(b"directed") => Self::Forward,
            _ => Self::Unstated,
        }
    }

    pub fn of_arrow(arrow: &[u8]) -> Self {
        match str::from_utf8(arrow) {
            Ok("->" | "-->" | "=>" | "→") => Self::Forward,
            Ok("<-" | "<--" | "←") => Self::Backward,
            Ok("--" | "<->" | "<-->" | "<=>" | "↔") => Self::Both,
            _ => Self::Unstated,
        }
    }

    pub fn of_field(field: &[u8]) -> Self {
        match Self::of_word(field) {
            Self::Unstated => Self::of_arrow(field),
            stated => stated,
        }
    }
}

/// The directed edges for columns that start with the source and the target, given each row's `direction`.
/// An undirected edge becomes two, unless it is a loop.
pub(super) fn orient(edges: &[Column], direction: impl Fn(usize) -> Direction) -> Result<Vec<Column>> {
    let (len, ends) = (edges[0].len(), concat(&edges[..2])?);
    let forward = Vec::from_iter((0..len).filter(|&row| direction(row) != Direction::Backward));
    let backward = Vec::from_iter((0..len).filter(|&row| match direction(row) {
        Direction::Both => ends.value(row) != ends.value(len + row),
        other => other == Direction::Backward,
    }));
    // In `ends`, a row's source is at offset 0, and its target at offset `len`.
    let rows = |forward_offset: usize, backward_offset: usize| {
        let forward = forward.iter().map(|row| (forward_offset + row) as u32);
        Vec::from_iter(forward.chain(backward.iter().map(|row| (backward_offset + row) as u32)))
    };
    let others = edges[2..].iter().map(|column| column.take(&rows(0, 0)));
    Ok([ends.take(&rows(0, len)), ends.take(&rows(len, 0))].into_iter().chain(others).collect())
}
