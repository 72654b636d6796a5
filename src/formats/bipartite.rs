//! Keeping sources and targets apart. Each id says which side it is on, so every result does too.

use crate::error::{Error, Result};
use crate::formats::cast::cast;
use crate::storage::graph::Property;
use crate::storage::{Column, Dictionary, Series, Strings, Type, positions};

/// What the ids of sources start with, and those of targets.
const PREFIXES: [&str; 2] = ["left:", "right:"];
/// As in networkx, this property is 0 on the first side and 1 on the second.
const SIDE: &str = "bipartite";

/// The ids that these have on a side.
pub(super) fn on_side(ids: &Column, side: usize) -> Result<Column> {
    let prefix = Strings::from_iter(std::iter::repeat_n(PREFIXES[side], ids.len()));
    Ok(Column::String(Strings::concatenated(&[&prefix, &texts(ids)?], ids.len())))
}

/// Those of a list of vertices that say their side.
pub(super) fn with_side(ids: &Column) -> Result<Column> {
    let texts = texts(ids)?;
    Ok(Column::String(texts.take(&positions(texts.iter(), |id| side_of(id).is_some()))))
}

/// The vertex that each of a list means. An id that does not say its side must have an edge. If the list
/// `has_values`, that id must be on just one side.
pub(super) fn find(vertices: &Dictionary, ids: &Column, has_values: bool) -> Result<Vec<u32>> {
    let (texts, [left, right]) =
        (texts(ids)?, [on_side(ids, 0)?, on_side(ids, 1)?].map(|ids| vertices.find(&ids)));
    let own = vertices.find(&Column::String(texts.clone()));
    let vertex = |row: usize| match [own[row], left[row], right[row]] {
        [vertex, ..] if side_of(texts.bytes(row)).is_some() => Ok(vertex),
        [_, vertex, Dictionary::MISSING] | [_, Dictionary::MISSING, vertex]
            if vertex != Dictionary::MISSING =>
        {
            Ok(vertex)
        }
        [_, vertex, _] if vertex != Dictionary::MISSING && !has_values => Ok(vertex),
        [_, vertex, _] => {
            let (id, [left, right]) = (texts.text(row), PREFIXES);
            let place = if vertex == Dictionary::MISSING {
                "has no edge to show its side"
            } else {
                "is on both sides"
            };
            Err(Error::data(format!("the listed vertex {id} {place}"))
                .with_help(format!("list it as {left}{id} or {right}{id}")))
        }
    };
    (0..texts.len()).map(vertex).collect()
}

pub(super) fn sides(vertices: &Dictionary) -> Result<Property> {
    let sides = texts(vertices.ids())?.iter().map(|id| side_of(id).unwrap_or(0) as i64).collect::<Series>();
    Ok(Property::new(SIDE, sides))
}

fn side_of(id: &[u8]) -> Option<usize> {
    PREFIXES.iter().position(|prefix| id.starts_with(prefix.as_bytes()))
}

fn texts(ids: &Column) -> Result<Strings> {
    match cast(ids, &Type::String)? {
        Column::String(texts) => Ok(texts),
        other => Err(Error::internal(format!("ids of type {}", other.ty()))),
    }
}
