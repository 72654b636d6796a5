//! The vertices that a file declares, and what they are called in the graph.

use std::path::Path;
use std::sync::Arc;

use super::properties::{Declarations, Form, Values};
use crate::error::{Error, Result};
use crate::formats::ReadContext;
use crate::formats::cast::cast;
use crate::formats::messages::shown;
use crate::formats::properties::Fields;
use crate::formats::text::{Text, checked_id, plain_integer};
use crate::limits::take_affordably;
use crate::storage::graph::check_vertex_count;
use crate::storage::{Column, KeyTable, Strings, StringsBuilder, Type, Workspace};

/// The memory for a vertex or one of its fields, besides three copies of the text itself.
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
    values: Values,
    pub properties: Declarations,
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
        Self {
            name,
            workspace,
            lines: Vec::new(),
            fields,
            is_used,
            values: Values::default(),
            properties: Declarations::default(),
            bytes: 0,
            afforded: 0,
        }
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
        let text = if field == Field::Id { checked_id(text)? } else { text };
        let texts = &mut self.fields[field as usize];
        self.is_used[field as usize] |= !text.is_empty();
        if texts.len() + 1 == self.lines.len() && !text.is_empty() {
            texts.push(text);
        }
        self.hold(text.len())
    }

    /// Gives the last vertex an attribute. A `label` or a `name` may also become its id.
    pub fn set_attribute(&mut self, name: &[u8], value: &[u8], form: Form) -> Result<()> {
        let Some(row) = self.len().checked_sub(1) else { return Ok(()) };
        self.values.set(row, name, value, form)?;
        self.hold(value.len())
    }

    /// The ids and then the properties, and what those are. A label that only spells the id is none.
    pub fn into_table(mut self, naming: &Naming, context: ReadContext) -> Result<(Vec<Column>, Fields)> {
        let len = self.len();
        let sparse = self.properties.add(self.values)?;
        let sparse =
            |position: usize| sparse.iter().find(|&&(at, _)| at == position).map(|(_, sparse)| sparse);
        let spells_ids = |at: usize| match (sparse(at), cast(&naming.ids, &Type::String)) {
            (Some([_, Column::String(texts)]), Ok(Column::String(ids))) => texts.iter().eq(ids.iter()),
            _ => false,
        };
        let fields =
            self.properties.fields(context, |at, name| matches!(name, "label" | "name") && spells_ids(at))?;
        let others = fields.positions().into_iter().map(|at| self.properties.column(at, len, sparse(at)));
        Ok(([Ok(naming.ids.clone())].into_iter().chain(others).collect::<Result<_>>()?, fields))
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

    pub fn has(&self, field: Field) -> bool {
        self.is_used[field as usize]
    }

    /// The field of every vertex, or the refusal of the first without it.
    pub fn all(&self, field: Field) -> Result<Strings> {
        let texts = &self.fields[field as usize];
        match self.lines.get(texts.len()) {
            Some(&line) => {
                Err(Error::data(format!("a vertex has no {}", field.word())).at_line(&self.name, line))
            }
            None => Ok(texts.clone().finish()),
        }
    }

    /// The field of every vertex and the position of each by it, if it is a key.
    fn index(&self, field: Field) -> Result<(Strings, KeyTable)> {
        let texts = self.all(field)?;
        let refusal = |error: Error, at: usize| error.at_line(&self.name, self.lines[at]);
        for (at, text) in texts.iter().enumerate() {
            checked_id(text).map_err(|error| refusal(error, at))?;
        }
        let positions = positions_of(&texts).map_err(|at| {
            let message = format!("two vertices have the {} `{}`", field.word(), shown(texts.bytes(at)));
            refusal(Error::data(message), at)
        })?;
        Ok((texts, positions))
    }

    /// The first of `fields` that tells all vertices apart. A note says why if there is none.
    pub fn labels(&self, fields: &[Field]) -> Option<Strings> {
        let mut reason = None;
        for &field in fields.iter().filter(|&&field| self.has(field)) {
            match self.index(field) {
                Ok((labels, _)) => return Some(labels),
                Err(error) => reason = reason.or(Some(error)),
            }
        }
        let note = format!("labels are not used as ids, as {}", reason?.message());
        self.workspace.monitor.note_on(&self.name, note);
        None
    }

    /// Vertices keep their ids, and an edge may end at one that was not declared.
    pub fn as_written(&self) -> Result<Naming> {
        Ok(Naming::new(self.all(Field::Id)?, None))
    }

    /// Edges refer to a vertex by its `key`, and the graph has the `labels` in their place, if there are any.
    pub fn by_key(&self, key: Field, labels: Option<Strings>) -> Result<Naming> {
        self.index(key).map(|(keys, positions)| Naming::new(labels.unwrap_or(keys), Some(positions)))
    }

    /// Where a writer made the ids up, labels replace them if they can.
    pub fn relabelled(&self, fields: &[Field]) -> Result<Naming> {
        self.labels(fields).map_or_else(|| self.as_written(), |labels| self.by_key(Field::Id, Some(labels)))
    }

    /// Edges refer to a vertex by its position, from 0.
    pub fn by_position(&self, labels: Option<Strings>) -> Naming {
        let numbers = Strings::spelling(&Vec::from_iter(0..self.lines.len() as i64));
        Naming::new(labels.unwrap_or(numbers.clone()), positions_of(&numbers).ok())
    }
}

impl Field {
    fn word(self) -> &'static str {
        ["id", "label", "name"][self as usize]
    }
}

/// Fails with the position of the first repeat.
fn positions_of(texts: &Strings) -> Result<KeyTable, usize> {
    let (mut table, mut repeat) = (KeyTable::new(), None);
    table.intern(
        texts.len(),
        |at| texts.bytes(at),
        &mut 0,
        |at, code| repeat = repeat.or((code as usize != at).then_some(at)),
    );
    repeat.map_or(Ok(table), Err)
}

impl Naming {
    fn new(ids: Strings, positions: Option<KeyTable>) -> Self {
        let integers: Option<_> = ids.iter().map(plain_integer).collect();
        Self { ids: integers.map_or(Column::String(ids), Column::Long), positions }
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
            let message = format!("this edge ends at `{end}`, which is not among the vertices");
            return Err(locate(Error::data(message), row));
        }
        take_affordably(&self.ids, &Vec::from_iter(found.into_iter().flatten()))
    }
}
