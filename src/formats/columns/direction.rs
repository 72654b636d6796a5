//! A column that gives each edge's direction: Gephi's `Type`, or an arrow between the ends.

use super::Preview;
use crate::error::{Error, Result};
use crate::formats::cast::cast;
use crate::message::message;
use crate::storage::{Column, Type};

/// The name of the column that says of each edge whether it is directed, and what it says of one that is not.
pub(in crate::formats) const DIRECTION_COLUMN: &str = "type";
pub(in crate::formats) const UNDIRECTED: &str = "undirected";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
    Both,
}

impl Direction {
    fn of_word(word: &[u8]) -> Option<Self> {
        let known = [(UNDIRECTED, Self::Both), ("directed", Self::Forward)];
        known.into_iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())).map(|(_, it)| it)
    }

    fn of_arrow(arrow: &[u8]) -> Option<Self> {
        match str::from_utf8(arrow).ok()? {
            "->" | "-->" | "=>" | "→" => Some(Self::Forward),
            "<-" | "<--" | "←" => Some(Self::Backward),
            "--" | "<->" | "<-->" | "<=>" | "↔" => Some(Self::Both),
            _ => None,
        }
    }

    /// As in Gephi, an edge that does not say is directed.
    fn of(field: &[u8]) -> Self {
        Self::of_word(field).or_else(|| Self::of_arrow(field)).unwrap_or(Self::Forward)
    }

    /// Among other words, `directed` alone may be what someone did to a film.
    pub fn has_words(preview: &Preview) -> bool {
        let words = || preview.present().map(|value| Self::of_word(value.as_bytes()));
        words().any(|word| word == Some(Self::Both))
            || preview.all(|value| Self::of_word(value.as_bytes()).is_some())
    }

    pub fn has_arrows(preview: &Preview) -> bool {
        preview.all(|value| Self::of_arrow(value.as_bytes()).is_some())
    }

    /// Whether a column that gives directions starts with undirected edges only.
    pub fn is_always_both(preview: &Preview) -> Result<bool> {
        let is_unknown =
            |value: &&str| Self::of_word(value.as_bytes()).or(Self::of_arrow(value.as_bytes())).is_none();
        if let Some(unknown) = preview.present().find(is_unknown) {
            return Err(Error::data(format!(
                "some edges are of the type `{UNDIRECTED}`, and `{unknown}` is no direction"
            ))
            .with_help(message!("correct it, rename the column, or use {}", Undirected)));
        }
        Ok(preview.0.iter().all(|value| Self::of(value.as_bytes()) == Self::Both))
    }
}

/// The `edges` as the `directions` turn them. In a directed graph, an undirected edge is two.
pub(super) fn orient(edges: Vec<Column>, directions: &Column, is_undirected: bool) -> Result<Vec<Column>> {
    let Column::String(directions) = directions.decoded() else { return Ok(edges) };
    let directions: Vec<Direction> = directions.iter().map(Direction::of).collect();
    let usual = if is_undirected { Direction::Both } else { Direction::Forward };
    let Some(other) = directions.iter().position(|&direction| direction != usual) else { return Ok(edges) };
    let end = |end: usize, row: usize| edges[end].value(row).to_string();
    if is_undirected {
        let message = format!(
            "the first edges are undirected, but that from {} to {} is not",
            end(0, other),
            end(1, other)
        );
        return Err(
            Error::data(message).with_help(message!("put a directed edge first, or use {}", Undirected))
        );
    }
    let rows = |test: &dyn Fn(usize) -> bool| {
        (0..directions.len()).filter(|&row| test(row)).map(|row| row as u32).collect::<Vec<_>>()
    };
    let forward = rows(&|row| directions[row] != Direction::Backward);
    let backward = rows(&|row| match directions[row] {
        Direction::Both => end(0, row) != end(1, row),
        direction => direction == Direction::Backward,
    });
    let ty = if edges[0].ty() == edges[1].ty() { edges[0].ty() } else { Type::String };
    let join = |own: usize| {
        let mirrored = [1, 0, 2][own];
        let ty = if own < 2 { ty.clone() } else { edges[own].ty() };
        let part = |column: usize, rows: &[u32]| cast(&edges[column].take(rows), &ty);
        Column::concat(&ty, &[&part(own, &forward)?, &part(mirrored, &backward)?])
    };
    (0..edges.len()).map(join).collect()
}
