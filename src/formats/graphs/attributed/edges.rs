//! A batch of edges as a file spells them, with every attribute that may be the weight.

use crate::error::{Error, Result};
use crate::formats::batches::BATCH_ROWS;
use crate::formats::graphs::ids::Ids;
use crate::formats::text::{Cells, Kind, Spelling, shown};
use crate::storage::Column;

const MOST_ATTRIBUTES: usize = 1000;
/// The values that show whether an attribute is numeric.
const PREVIEWED: usize = 32;
/// Long ids end a batch early.
const BATCH_BYTES: usize = 1 << 20;
/// Attributes that number the edges.
const IDENTIFIERS: [&str; 6] = ["id", "key", "index", "suid", "edge id", "networkx_key"];

/// What an edge says of itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// It goes as the graph's edges do.
    Default,
    Directed,
    Undirected,
}

impl Direction {
    pub fn of(is_directed: bool) -> Self {
        if is_directed { Self::Directed } else { Self::Undirected }
    }
}

/// An edge's attributes come first, and [`push`](Self::push) ends it.
#[derive(Default)]
pub(super) struct Edges {
    sources: Ids,
    targets: Ids,
    bytes: usize,
    lines: Vec<i64>,
    directions: Vec<i32>,
    attributes: Vec<Attribute>,
}

struct Attribute {
    facts: Facts,
    is_identifier: bool,
    /// The edges that have a value.
    rows: Vec<i32>,
    values: Cells,
}

/// What is known of an attribute's values.
#[derive(Default)]
pub(super) struct Facts {
    pub name: Vec<u8>,
    /// The first values.
    pub preview: Vec<String>,
    /// How many edges have a value, as long as all are numbers.
    pub numbers: u64,
    /// Why it cannot be the weight, and the line that shows it.
    pub fault: Option<(Error, u64)>,
}

/// A finished batch.
pub(super) struct Packed {
    /// Sources, targets, lines and directions.
    pub columns: [Column; 4],
    /// How many edges have each [`Direction`].
    pub directions: [u64; 3],
    /// Each with the edges that have it, and their values.
    pub attributes: Vec<(Facts, [Column; 2])>,
}

impl Edges {
    pub fn is_full(&self) -> bool {
        self.lines.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    /// Gives the coming edge an attribute.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8], line: u64) -> Result<()> {
        let row = self.lines.len() as i32;
        let Attribute { facts, is_identifier: false, rows, values } = self.attribute(name)? else {
            return Ok(());
        };
        let value = value.trim_ascii();
        if facts.preview.len() < PREVIEWED {
            facts.preview.push(shown(value));
        }
        if facts.fault.is_some() {
            return Ok(());
        }
        let pushed = match rows.last() {
            Some(&last) if last == row => Err(Error::data("this edge has several values")),
            _ if values.push_number(value, 0, Spelling::PLAIN, &[false; _]).is_some() => Ok(()),
            _ => values.push(value, Spelling::PLAIN),
        };
        match pushed {
            Ok(()) => {
                rows.push(row);
                facts.numbers += 1;
            }
            Err(error) => facts.fault = Some((error, line)),
        }
        Ok(())
    }

    fn attribute(&mut self, name: &[u8]) -> Result<&mut Attribute> {
        let known = self.attributes.iter().position(|attribute| attribute.facts.name == name);
        if known.is_none() {
            check_attributes(self.attributes.len() + 1)?;
            self.bytes += name.len();
            self.attributes.push(Attribute {
                facts: Facts { name: name.to_vec(), ..Facts::default() },
                is_identifier: IDENTIFIERS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes())),
                rows: Vec::new(),
                values: Cells::new(&Kind::Weight),
            });
        }
        let at = known.unwrap_or(self.attributes.len() - 1);
        Ok(&mut self.attributes[at])
    }

    #[inline]
    pub fn push(&mut self, source: &[u8], target: &[u8], direction: Direction, line: u64) -> Result<()> {
        self.sources.push(source)?;
        self.targets.push(target)?;
        self.bytes += source.len() + target.len();
        self.lines.push(line as i64);
        self.directions.push(direction as i32);
        Ok(())
    }

    pub fn pack(self) -> Packed {
        let directions = [0, 1, 2].map(|way| self.directions.iter().filter(|&&it| it == way).count() as u64);
        let attributes = self.attributes.into_iter().filter(|attribute| !attribute.is_identifier);
        Packed {
            columns: [
                self.sources.finish(),
                self.targets.finish(),
                Column::Long(self.lines.into()),
                Column::Int(self.directions.into()),
            ],
            directions,
            attributes: attributes
                .map(|it| (it.facts, [Column::Int(it.rows.into()), it.values.finish()]))
                .collect(),
        }
    }
}

pub(super) fn check_attributes(count: usize) -> Result<()> {
    if count <= MOST_ATTRIBUTES {
        return Ok(());
    }
    Err(Error::data(format!("there are more than {MOST_ATTRIBUTES} attributes")))
}
