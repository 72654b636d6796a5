//! The properties of a graph's edges and vertices, between a reader and the graph.

mod edges;
mod tables;
mod vertices;
mod weight;

pub(super) use edges::EdgeFields;
pub use tables::NamedColumns;
pub(super) use vertices::VertexRows;

use hashbrown::HashSet;

use super::columns::same_name;
use super::messages::abridged;
use crate::storage::graph::Property;
use crate::storage::{Series, Type};

/// What the first columns of a table of edges are called.
pub(super) const EDGE_ROLES: [&str; 3] = ["source", "target", "weight"];
/// And that of a table of vertices.
pub(super) const VERTEX_ID: &str = "id";

/// A column that a reader keeps as a property.
#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    /// Without one, the reader gives text, and the values decide.
    pub ty: Option<Type>,
}

impl Field {
    pub fn typed(name: &str, ty: &Type) -> Self {
        Self { name: name.into(), ty: Some(ty.clone()) }
    }

    pub fn of(property: &Property) -> Self {
        Self::typed(&property.name, &property.ty)
    }

    /// The type that the reader gives.
    fn given_type(&self) -> Type {
        self.ty.clone().unwrap_or(Type::String)
    }

    fn settle(&self, values: Series) -> Series {
        values
    }
}

/// The position of the one that has this very name, or else of the only one whose name differs from it in
/// nothing but letter case and punctuation.
pub(crate) fn position_of<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    let alike = Vec::from_iter(names.clone().enumerate().filter(|(_, own)| same_name(own, name)));
    match alike[..] {
        [(only, _)] => Some(only),
        _ => names.into_iter().position(|own| own == name),
    }
}

/// For the help of an error about a property that is not there.
pub(crate) fn listed<'a>(owners: &str, names: impl Iterator<Item = &'a str>) -> String {
    match &Vec::from_iter(names.map(String::from))[..] {
        [] => format!("the graph's {owners} have no properties"),
        names => format!("the graph's {owners} have {}", abridged(names)),
    }
}

/// The names, with a number after each that is `taken` or repeats an earlier one.
pub(super) fn distinct_names<'a>(
    taken: &[&str],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Vec<String> {
    let all: HashSet<&str> = names.clone().collect();
    let mut used: HashSet<String> = taken.iter().map(|&name| name.into()).collect();
    let free = |name: &str| {
        let (mut spelling, mut number) = (name.to_owned(), 1);
        while used.contains(&spelling) || number > 1 && all.contains(&*spelling) {
            number += 1;
            spelling = format!("{name}_{number}");
        }
        used.insert(spelling.clone());
        spelling
    };
    names.map(free).collect()
}
