//! The properties of a graph's edges and vertices, between a reader and the graph.

mod edges;
mod field;
mod fields;
mod read;
mod tables;
mod vertices;
mod weight;

pub(super) use edges::EdgeFields;
pub(super) use field::{Field, Spelling};
pub(super) use fields::Fields;
pub use tables::NamedColumns;
pub(super) use vertices::VertexRows;

use hashbrown::HashSet;

use super::columns::same_name;
use super::messages::abridged;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::storage::Type;
use crate::storage::graph::{Properties, Property};

/// What the first columns of a table of edges are called.
pub(super) const EDGE_ROLES: [&str; 3] = ["source", "target", "weight"];
/// And that of a table of vertices.
pub(super) const VERTEX_ID: &str = "id";

/// What a name stands for in a graph.
pub(crate) enum Named<'a> {
    Weight,
    Property(&'a Property),
}

impl Properties {
    /// What the input called the weight, if not `weight`.
    pub(in crate::formats) fn own_weight_name(&self) -> Option<String> {
        self.weight_name.as_deref().filter(|&name| name != EDGE_ROLES[2]).map(String::from)
    }

    /// The property of this very name, or else the only one whose name differs from it in nothing but letter
    /// case and punctuation. `weight` is always the weight.
    pub(crate) fn find(&self, of_edges: bool, name: &str) -> Option<Named<'_>> {
        if !of_edges {
            return position_of(self.vertices.iter().map(|it| &*it.name), name)
                .map(|at| Named::Property(&self.vertices[at]));
        }
        let own = self.weight_name.as_deref().unwrap_or(EDGE_ROLES[2]);
        let others = Vec::from_iter(self.of_edges());
        let at = if name == EDGE_ROLES[2] {
            others.len()
        } else {
            position_of(others.iter().map(|it| &*it.name).chain([own]), name)?
        };
        Some(others.get(at).map_or(Named::Weight, |property| Named::Property(property)))
    }

    /// For the help of an error about a property that is not there.
    pub(crate) fn listed(&self, of_edges: bool) -> String {
        let (owners, kept) = match &self.edges {
            _ if !of_edges => ("vertices", &self.vertices[..]),
            table => ("edges", table.as_ref().map_or(&[][..], |table| &table.columns)),
        };
        let weight = self.weight_name.iter().filter(|_| of_edges && self.edges.is_none());
        let kept = weight.chain(kept.iter().map(|property| &property.name)).map(ToString::to_string);
        match &Vec::from_iter(kept.chain(self.skipped[usize::from(!of_edges)].iter().cloned()))[..] {
            [] => format!("its {owners} have no properties"),
            names => format!("its {owners} have {}", abridged(names)),
        }
    }
}

impl Property {
    /// Whether a word is its name, or as near as a word can be to a name that has spaces or punctuation.
    pub(crate) fn is_called(&self, word: &str) -> bool {
        let is_word = self.name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if is_word { *self.name == *word } else { same_name(&self.name, word) }
    }
}

impl Type {
    /// Whether edges can weigh values of this type.
    pub(crate) fn is_weight(&self) -> bool {
        self.is_number() || matches!(self, Self::Decimal(_))
    }
}

pub(super) fn position_of<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    let alike = Vec::from_iter(names.clone().enumerate().filter(|(_, own)| same_name(own, name)));
    match alike[..] {
        [(only, _)] => Some(only),
        _ => names.into_iter().position(|own| own == name),
    }
}

/// Tells the user that a column which cannot be read is no property.
pub(super) fn left_out(name: &str, reason: &Error, monitor: &Monitor) -> Option<Field> {
    monitor.note(format!("the column `{name}` is left out: {}", reason.message()));
    None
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
