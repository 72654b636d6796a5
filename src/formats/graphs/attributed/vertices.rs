//! The vertices that a file declares, and what they are called in the graph.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::graphs::ids::checked;
use crate::formats::text::{Text, plain_integer, shown};
use crate::limits::take_affordably;
use crate::monitor::Monitor;
use crate::storage::graph::check_vertex_count;
use crate::storage::{Column, KeyTable, Strings, StringsBuilder, Workspace};

/// What a vertex or one of its texts takes here, besides three copies of the text itself.
const OVERHEAD_BYTES: u64 = 24;

/// A text that may identify a vertex.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Id,
    Label,
    Name,
}

pub(super) struct Vertices {
    name: Arc<Path>,
    workspace: Arc<Workspace>,
    lines: Vec<u64>,
    /// Each [`Field`] of the vertices, up to the first that lacks it.
    fields: [StringsBuilder; 3],
    is_used: [bool; 3],
    bytes: u64,
    /// The bytes that the budget is known to cover.
    afforded: u64,
}

/// The ids of the declared vertices in the graph, and how edges refer to them.
pub(super) struct Naming {
    pub ids: Column,
    /// The position of each vertex, by what edges call it. Without this, they give ids, declared or not.
    positions: Option<KeyTable>,
}

impl Vertices {
    pub fn new(text: &Text, workspace: Arc<Workspace>) -> Self {
        let (name, fields, is_used) = (text.name.clone(), Default::default(), [false; 3]);
        Self { name, workspace, lines: Vec::new(), fields, is_used, bytes: 0, afforded: 0 }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Starts a vertex.
    pub fn declare(&mut self, line: u64) -> Result<()> {
        self.lines.push(line);
        self.hold(0)
    }

    /// Starts a vertex with this id.
    pub fn push(&mut self, text: &[u8], line: u64) -> Result<()> {
        self.declare(line)?;
        self.set(Field::Id, text)
    }

    /// Gives the last vertex a field, unless it has one.
    pub fn set(&mut self, field: Field, text: &[u8]) -> Result<()> {
        let text = if field == Field::Id { checked(text)? } else { text };
        let texts = &mut self.fields[field as usize];
        self.is_used[field as usize] |= !text.is_empty();
        if texts.len() + 1 == self.lines.len() && !text.is_empty() {
            texts.push(text);
        }
        self.hold(text.len())
    }

    fn hold(&mut self, text_bytes: usize) -> Result<()> {
        self.bytes += OVERHEAD_BYTES + 3 * text_bytes as u64;
        if self.bytes > self.afforded {
            check_vertex_count(self.len() as u64)?;
            self.afforded = self.bytes + self.bytes / 8;
            self.workspace.afford(&format!("more than {} vertices", self.len() - 1), self.afforded)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Declared {
        let Self { name, workspace, lines, fields, is_used, .. } = self;
        Declared {
            name,
            monitor: workspace.monitor.clone(),
            lines,
            fields: fields.map(StringsBuilder::finish),
            is_used,
        }
    }
}

/// All the vertices of a file.
pub(super) struct Declared {
    name: Arc<Path>,
    monitor: Monitor,
    lines: Vec<u64>,
    fields: [Strings; 3],
    is_used: [bool; 3],
}

impl Declared {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn has(&self, field: Field) -> bool {
        self.is_used[field as usize]
    }

    /// The field of every vertex, or the refusal of the first without it.
    pub fn all(&self, field: Field) -> Result<&Strings> {
        let texts = &self.fields[field as usize];
        match self.lines.get(texts.len()) {
            Some(&line) => {
                Err(Error::data(format!("a vertex has no {}", field.word())).at_line(&self.name, line))
            }
            None => Ok(texts),
        }
    }

    /// The position of each vertex by a field, if each has one of its own.
    fn positions(&self, field: Field) -> Result<KeyTable> {
        let texts = self.all(field)?;
        let refusal = |error: Error, at: usize| error.at_line(&self.name, self.lines[at]);
        texts
            .iter()
            .enumerate()
            .try_for_each(|(at, text)| checked(text).map(drop).map_err(|error| refusal(error, at)))?;
        positions_of(texts).map_err(|at| {
            refusal(
                Error::data(format!("two vertices have the {} `{}`", field.word(), shown(texts.bytes(at)))),
                at,
            )
        })
    }

    /// The first of `fields` that tells all vertices apart. A note says why if there is none.
    pub fn labels(&self, fields: &[Field]) -> Option<&Strings> {
        let mut reason = None;
        for &field in fields.iter().filter(|&&field| self.has(field)) {
            match self.positions(field) {
                Ok(_) => return Some(&self.fields[field as usize]),
                Err(error) => reason = reason.or(Some(error)),
            }
        }
        let (name, reason) = (self.name.display(), reason?);
        self.monitor.note(&format!("{name}: labels are not used as ids, as {}", reason.message()));
        None
    }

    /// The ids stay. An edge may also mention others.
    pub fn as_written(&self) -> Result<Naming> {
        Ok(Naming::new(self.all(Field::Id)?, None))
    }

    /// Edges refer to a vertex by its `key`, and the graph has the `labels` in their place, if there are any.
    pub fn by_key(&self, key: Field, labels: Option<&Strings>) -> Result<Naming> {
        let positions = self.positions(key)?;
        Ok(Naming::new(labels.unwrap_or(&self.fields[key as usize]), Some(positions)))
    }

    /// Where a writer made the ids up, labels replace them if they can.
    pub fn relabelled(&self, fields: &[Field]) -> Result<Naming> {
        self.labels(fields).map_or_else(|| self.as_written(), |labels| self.by_key(Field::Id, Some(labels)))
    }

    /// Edges refer to a vertex by its position, from 0.
    pub fn by_position(&self, labels: Option<&Strings>) -> Naming {
        let numbers = Strings::spelling(&Vec::from_iter(0..self.lines.len() as i64));
        Naming::new(labels.unwrap_or(&numbers), positions_of(&numbers).ok())
    }
}

impl Field {
    fn word(self) -> &'static str {
        ["id", "label", "name"][self as usize]
    }
}

/// Fails with the position of the first repeat.
fn positions_of(texts: &Strings) -> Result<KeyTable, usize> {
    let (mut table, mut codes, mut repeat) = (KeyTable::new(), 0.., None);
    table.intern(
        texts.len(),
        |at| texts.bytes(at),
        || codes.next().unwrap_or_default(),
        |at, code| repeat = repeat.or((code as usize != at).then_some(at)),
    );
    repeat.map_or(Ok(table), Err)
}

impl Naming {
    fn new(ids: &Strings, positions: Option<KeyTable>) -> Self {
        let integers: Option<_> = ids.iter().map(plain_integer).collect();
        Self { ids: integers.map_or_else(|| Column::String(ids.clone()), Column::Long), positions }
    }

    /// The position of the vertex that each of `ends` refers to, unless ends are ids.
    pub fn find(&self, ends: &Column) -> Option<Vec<Option<u32>>> {
        let (positions, mut found) = (self.positions.as_ref()?, Vec::with_capacity(ends.len()));
        let keys = match ends {
            Column::Long(numbers) => &Strings::spelling(numbers),
            Column::String(keys) => keys,
            _ => return None,
        };
        positions.find(keys, |position| found.push(position));
        Some(found)
    }

    /// The graph's ids for the `ends` of edges. `locate` places an error at one of them.
    pub fn ids_of(&self, ends: &Column, locate: impl Fn(Error, usize) -> Error) -> Result<Column> {
        let Some(found) = self.find(ends) else { return Ok(ends.clone()) };
        if let Some(row) = found.iter().position(Option::is_none) {
            let end = shown(ends.value(row).to_string().as_bytes());
            return Err(locate(
                Error::data(format!("this edge ends at `{end}`, which is not among the vertices")),
                row,
            ));
        }
        take_affordably(&self.ids, &Vec::from_iter(found.into_iter().flatten()))
    }
}
