//! The `<edge>` element, which GraphML and GEXF have alike.

use std::borrow::Cow;

use super::draft::Draft;
use super::edges::Direction;
use crate::error::{Error, Result};
use crate::formats::text::shown;

/// The edge whose element is open.
pub(super) struct OpenEdge {
    ends: [String; 2],
    /// Its direction and line, unless none is open.
    details: Option<(Direction, u64)>,
}

impl OpenEdge {
    pub const NONE: Self = Self { ends: [String::new(), String::new()], details: None };

    pub fn is_open(&self) -> bool {
        self.details.is_some()
    }

    pub fn open(&mut self, ends: [Option<Cow<str>>; 2], direction: Direction, line: u64) -> Result<()> {
        if self.details.replace((direction, line)).is_some() {
            return Err(Error::data("this edge is inside another"));
        }
        for (end, kept) in ends.into_iter().zip(&mut self.ends) {
            end.ok_or_else(|| Error::data("an edge needs a `source` and a `target`"))?[..].clone_into(kept);
        }
        Ok(())
    }

    pub fn close(&mut self, draft: &mut Draft) -> Result<()> {
        let [source, target] = self.ends.each_ref().map(String::as_bytes);
        self.details.take().map_or(Ok(()), |(direction, line)| draft.push(source, target, direction, line))
    }
}

/// What the attribute `name` says of direction, in the words of GraphML or GEXF.
pub(super) fn direction(name: &str, word: Option<&str>) -> Result<Direction> {
    match word.map(str::trim) {
        None => Ok(Direction::Default),
        Some("directed" | "Directed" | "true" | "True" | "1") => Ok(Direction::Directed),
        Some("undirected" | "Undirected" | "mutual" | "false" | "False" | "0") => Ok(Direction::Undirected),
        Some(other) => {
            Err(Error::data(format!("`{name}=\"{}\"` names no direction", shown(other.as_bytes()))))
        }
    }
}
