//! How each input of a select hangs on one vertex.

use crate::exec::Relation;
use crate::plan::Select;

#[derive(Clone, Copy)]
pub(super) enum Link {
    /// A table of one row, which does not have the vertex.
    Row,
    /// Its key is the vertex.
    Own,
    /// Its key is in a column of an earlier input, such as a parent or a community.
    Through { input: usize, column: usize },
}

/// The variable that all inputs hang on, and each input after the one that it needs.
pub(super) fn links(select: &Select, joined: &[Relation]) -> Option<(usize, Vec<(usize, Link)>)> {
    let tables = select.atoms.iter().zip(joined).filter(|(_, input)| input.single_row().is_none());
    let mut keys = tables.filter_map(|(atom, _)| atom.first().copied());
    keys.find_map(|vertex| Some((vertex, links_to(vertex, select, joined)?)))
}

fn links_to(vertex: usize, select: &Select, joined: &[Relation]) -> Option<Vec<(usize, Link)>> {
    let (mut waiting, mut links) = (Vec::from_iter(select.input_variables().enumerate()), Vec::new());
    while !waiting.is_empty() {
        let link = |(input, variables): &(usize, Vec<Option<usize>>)| {
            let key = variables.first().copied().flatten();
            let pointer = |&(input, link): &(usize, Link)| {
                let atom = select.atoms.get(input).filter(|_| !matches!(link, Link::Row))?;
                Some(Link::Through { input, column: atom[1..].iter().position(|&it| Some(it) == key)? })
            };
            match joined.get(*input).and_then(Relation::single_row) {
                _ if key == Some(vertex) => Some(Link::Own),
                Some(_) if !variables.contains(&Some(vertex)) => Some(Link::Row),
                _ => links.iter().find_map(pointer),
            }
        };
        let (at, link) = waiting.iter().enumerate().find_map(|(at, input)| Some((at, link(input)?)))?;
        links.push((waiting.remove(at).0, link));
    }
    Some(links)
}
