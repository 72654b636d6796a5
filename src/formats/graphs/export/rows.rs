//! Some vertices or edges, with their attributes.

use std::ops::Range;

use super::Listing;
use super::attribute::Attribute;
use super::cell::{Cell, Cells, Digits};
use crate::error::Result;
use crate::formats::graphs::listing::{EdgePart, Ranked};
use crate::formats::messages::shown;
use crate::storage::Column;

pub(super) struct Rows<'a> {
    /// A vertex has one end, and an edge two.
    ends: Vec<End>,
    attributes: Vec<(&'a Attribute, Cells<'a>)>,
}

struct End {
    ranks: Vec<u32>,
    ids: Column,
}

/// One vertex or edge.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    rows: &'a Rows<'a>,
    row: usize,
}

impl<'a> Rows<'a> {
    pub fn of_vertices(listing: &Listing, ranks: Range<u32>, attributes: &'a [Attribute]) -> Result<Self> {
        let mut columns = listing.vertices_at(ranks.clone())?.columns;
        let ends = vec![End { ranks: ranks.collect(), ids: columns.remove(0) }];
        Ok(Self::new(ends, &columns, attributes))
    }

    pub fn of_edges(listing: &Listing, part: EdgePart, attributes: &'a [Attribute]) -> Self {
        let Ranked { sources, targets, weights, properties } = match part {
            EdgePart::Sources(ranks) => listing.ranked(ranks),
            EdgePart::Sorted(edges) => edges,
        };
        let ends = [sources, targets].map(|ranks| End { ids: listing.ids_at(ranks.iter().copied()), ranks });
        Self::new(ends.into(), &Vec::from_iter(weights.into_iter().chain(properties)), attributes)
    }

    fn new(ends: Vec<End>, columns: &[Column], attributes: &'a [Attribute]) -> Self {
        let cells = |it: &'a Attribute| (it, Cells::new(&columns[it.column], &it.ty, it.is_optional));
        Self { ends, attributes: attributes.iter().map(cells).collect() }
    }

    /// What `spell` makes of each row, each after the `separator`.
    pub fn text(&self, separator: &str, spell: impl Fn(&mut String, Item) -> Result<()>) -> Result<Vec<u8>> {
        const TYPICAL_FIELD: usize = 32;
        let rows = self.ends[0].ranks.len();
        let mut text =
            String::with_capacity(rows * (self.ends.len() + self.attributes.len()) * TYPICAL_FIELD);
        for item in (0..rows).map(|row| Item { rows: self, row }) {
            text.push_str(separator);
            spell(&mut text, item).map_err(|error| error.in_context(item.description()))?;
        }
        Ok(text.into_bytes())
    }
}

impl<'a> Item<'a> {
    /// The id of the vertex, or of an edge's source (0) or target (1).
    #[inline]
    pub fn id(self, end: usize) -> Cell<'a> {
        match &self.rows.ends[end].ids {
            Column::String(names) => Cell::Text(names.text(self.row)),
            numbers => Cell::Integer(numbers.value(self.row).as_i64().unwrap_or_default()),
        }
    }

    /// The position of that vertex in the file, from 0.
    pub fn position(self, end: usize) -> Cell<'a> {
        Cell::Integer(self.rows.ends[end].ranks[self.row].into())
    }

    /// Those that are not null.
    pub fn attributes(self) -> impl Iterator<Item = (&'a Attribute, Cell<'a>)> {
        self.rows.attributes.iter().filter_map(move |(it, cells)| Some((*it, cells.get(self.row)?)))
    }

    /// Whether there is such an attribute, even if it is null here.
    pub fn declares(self, is_it: impl Fn(&Attribute) -> bool) -> bool {
        self.rows.attributes.iter().any(|(attribute, _)| is_it(attribute))
    }

    fn description(self) -> String {
        let id = |end| shown(self.id(end).spelled(&mut Digits::default()).as_bytes());
        match self.rows.ends.len() {
            1 => format!("the vertex `{}`", id(0)),
            _ => format!("the edge from `{}` to `{}`", id(0), id(1)),
        }
    }
}
