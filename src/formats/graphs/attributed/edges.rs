//! A batch of edges as a file spells them, with every attribute that may turn out to be the weight.

use std::path::Path;
use std::sync::Arc;

use super::properties::{Form, Values};
use crate::error::{Error, Result};
use crate::formats::batches::BATCH_ROWS;
use crate::formats::direction::Direction;
use crate::formats::messages::shown;
use crate::formats::text::{Cells, Kind, NumberStyle};

const MOST_ATTRIBUTES: usize = 1000;
/// The values that show whether an attribute is numeric.
const PREVIEWED: usize = 32;
/// Long ids and values end a batch early.
const BATCH_BYTES: usize = 1 << 20;
/// Attributes that number the edges.
const IDENTIFIERS: [&str; 6] = ["id", "key", "index", "suid", "edge id", "networkx_key"];

/// An edge is added by [`open`](Self::open) and [`close`](Self::close). Its attributes may be set at any time
/// after the edge before it was closed.
pub(super) struct Edges {
    pub file: Arc<Path>,
    pub ends: [Cells; 2],
    pub lines: Vec<i64>,
    /// Each as a position in [`Direction::ALL`].
    pub directions: Vec<i32>,
    pub attributes: Vec<SparseAttribute>,
    /// Every attribute again, as text.
    pub properties: Values,
    closed: usize,
    bytes: usize,
}

pub(super) struct SparseAttribute {
    pub summary: Attribute,
    pub is_identifier: bool,
    /// The edges that have a value.
    pub rows: Vec<i32>,
    pub values: Cells,
}

/// What is known of an attribute's values.
#[derive(Default)]
pub(super) struct Attribute {
    pub name: Vec<u8>,
    /// The first values.
    pub preview: Vec<String>,
    /// How many of the spooled edges have a value, as long as all are numbers.
    pub numbers: u64,
    /// Why it cannot be the weight.
    pub fault: Option<Error>,
    /// The value that the file gives an edge without one, and its line.
    pub default: Option<(String, u64)>,
}

impl Attribute {
    pub fn named(name: &[u8]) -> Self {
        Self { name: name.to_vec(), ..Self::default() }
    }
}

impl Edges {
    pub fn new(file: Arc<Path>) -> Self {
        let ends = [&Kind::Id; 2].map(Cells::new);
        Self {
            file,
            ends,
            lines: vec![],
            directions: vec![],
            attributes: vec![],
            properties: Values::default(),
            closed: 0,
            bytes: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.closed >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    /// Gives the edge that will be closed next an attribute.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8], form: Form, line: u64) -> Result<()> {
        self.set_property(name, value, form)?;
        let (at, row, value) = (self.position_of(name)?, self.closed as i32, value.trim_ascii());
        let SparseAttribute { summary, is_identifier: false, rows, values } = &mut self.attributes[at] else {
            return Ok(());
        };
        if summary.preview.len() < PREVIEWED {
            summary.preview.push(shown(value));
        }
        let pushed = match rows.last() {
            _ if summary.fault.is_some() => return Ok(()),
            Some(&last) if last == row => Err(Error::data("this edge has several values")),
            _ if values.push_number(value, 0, NumberStyle::PLAIN, &[false; _]).is_some() => Ok(()),
            _ => values.push(value, NumberStyle::PLAIN),
        };
        match pushed {
            Ok(()) => rows.push(row),
            Err(error) => summary.fault = Some(error.at_line(&self.file, line)),
        }
        Ok(())
    }

    /// The same for one that cannot be the weight.
    #[inline]
    pub fn set_property(&mut self, name: &[u8], value: &[u8], form: Form) -> Result<()> {
        self.bytes += value.len();
        self.properties.set(self.closed, name, value, form)
    }

    fn position_of(&mut self, name: &[u8]) -> Result<usize> {
        if let Some(at) = self.attributes.iter().position(|attribute| attribute.summary.name == name) {
            return Ok(at);
        }
        check_attributes(self.attributes.len() + 1)?;
        self.bytes += name.len();
        self.attributes.push(SparseAttribute {
            summary: Attribute::named(name),
            is_identifier: IDENTIFIERS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes())),
            rows: Vec::new(),
            values: Cells::new(&Kind::Weight),
        });
        Ok(self.attributes.len() - 1)
    }

    #[inline]
    pub fn open(&mut self, [source, target]: [&[u8]; 2], direction: Direction, line: u64) -> Result<()> {
        self.ends[0].push_id(source)?;
        self.ends[1].push_id(target)?;
        self.bytes += source.len() + target.len();
        self.lines.push(line as i64);
        self.directions.push(direction as i32);
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.closed < self.lines.len()
    }

    #[inline]
    pub fn close(&mut self) {
        self.closed = self.lines.len();
    }
}

pub(super) fn check_attributes(count: usize) -> Result<()> {
    if count <= MOST_ATTRIBUTES {
        return Ok(());
    }
    Err(Error::data(format!("there are more than {MOST_ATTRIBUTES} attributes")))
}
