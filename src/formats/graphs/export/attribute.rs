//! The properties of a graph, under the names that a format allows them.

use std::collections::HashSet;

use super::{Listing, Syntax};
use crate::storage::Type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Vertex,
    Edge,
}

pub(super) struct Attribute {
    pub name: String,
    /// That of its values. A null is left out, so no format declares an optional type.
    pub ty: Type,
    pub is_optional: bool,
    /// Its position among the attributes of its owner, in decimal.
    pub number: String,
    /// Where its values are, among the columns that follow the ids.
    pub column: usize,
}

impl Attribute {
    /// A name that the format cannot take gives way to the nearest free one, with a note.
    pub fn all<S: Syntax>(listing: &Listing, owner: Owner, is_multigraph: bool) -> Vec<Self> {
        let properties = properties(listing, owner);
        let mut taken: HashSet<String> = properties.iter().map(|(_, (name, _))| name.clone()).collect();
        let attribute = |(position, (column, (own, ty))): (usize, Property)| {
            let mut attribute = Self {
                name: S::legal_name(&own),
                ty: ty.required().clone(),
                is_optional: ty.is_optional(),
                number: position.to_string(),
                column,
            };
            while S::is_reserved(&attribute, owner, is_multigraph)
                || attribute.name != own && !taken.insert(attribute.name.clone())
            {
                attribute.name.push('_');
            }
            if attribute.name != own {
                let (format, name) = (S::NAME, &attribute.name);
                let note = format!("the property `{own}` is written as `{name}`, as {format} needs");
                listing.monitor.note(note);
            }
            attribute
        };
        properties.into_iter().enumerate().map(attribute).collect()
    }
}

/// A column's position, name and type.
type Property = (usize, (String, Type));

fn properties(listing: &Listing, owner: Owner) -> Vec<Property> {
    let graph = listing.graph;
    if owner == Owner::Vertex {
        let types = graph.info().vertex_properties.into_iter().map(|(_, ty)| ty);
        return graph.vertex_names().into_iter().skip(1).zip(types).enumerate().collect();
    }
    let mut all = Vec::from_iter(listing.names().into_iter().zip(listing.types()).skip(2).enumerate());
    // Programs look for `weight`, and people for the name that it had.
    let is_new = |name: &String| !listing.names().iter().any(|other| other.eq_ignore_ascii_case(name));
    if let Some(name) = graph.info().weight_name.filter(|name| listing.weighted && is_new(name)) {
        all.insert(1, (0, (name, listing.types()[2].clone())));
    }
    all
}
