//! A table of vertices, which waits until the graph has numbered them.

use std::sync::Arc;

use super::{Fields, distinct_names};
use crate::error::Result;
use crate::formats::cast::cast;
use crate::storage::graph::Property;
use crate::storage::{Column, ColumnSpool, ColumnWriter, Dictionary, Series, Workspace};

pub(in crate::formats) struct VertexRows {
    pub fields: Fields,
    /// Whether a later row for a vertex changes its values. If not, the two must agree.
    pub may_override: bool,
    /// There are none if nothing needs them.
    ids: Option<ColumnSpool>,
    columns: Vec<ColumnWriter>,
    workspace: Arc<Workspace>,
}

impl VertexRows {
    /// With `checks_ids`, the ids are looked for in the end even if there is no field.
    pub fn new(fields: Fields, checks_ids: bool, workspace: &Arc<Workspace>) -> Result<Self> {
        let columns =
            fields.types().iter().map(|ty| ColumnWriter::new(ty, workspace)).collect::<Result<_>>()?;
        let ids = (checks_ids || !fields.is_empty()).then(|| ColumnSpool::new(workspace.clone()));
        Ok(Self { fields, may_override: false, ids, columns, workspace: workspace.clone() })
    }

    /// Takes ids, and a column for each field.
    pub fn push(&mut self, columns: &[Column]) -> Result<()> {
        let Some(ids) = &mut self.ids else { return Ok(()) };
        // A slice would be spooled with all of its column's text.
        ids.push(columns[0].take(&Vec::from_iter(0..columns[0].len() as u32)).decoded())?;
        let mut parts = self.columns.iter_mut().zip(self.fields.series(&columns[1..]));
        parts.try_for_each(|(all, part)| all.append(&part, &self.workspace))
    }

    /// A value for each vertex, and null for one that is not listed. `find` gives the vertices of some ids.
    ///
    /// A list may name a vertex again, so a column that gives one two values is no error, and is left out.
    pub fn finish(
        self,
        vertices: &Dictionary,
        find: impl Fn(&Column) -> Result<Vec<u32>>,
    ) -> Result<Vec<Property>> {
        let Self { fields, may_override, ids: Some(mut ids), columns, workspace } = self else {
            return Ok(Vec::new());
        };
        let (mut firsts, mut again, mut row) = (vec![Dictionary::MISSING; vertices.len()], Vec::new(), 0);
        for ids in ids.columns()? {
            for vertex in find(&cast(&ids?, &vertices.ty())?)? {
                match &mut firsts[vertex as usize] {
                    first @ &mut Dictionary::MISSING => *first = row,
                    _ => again.push((vertex as usize, row)),
                }
                row += 1;
            }
        }
        let names = distinct_names(&[], fields.iter().map(|field| &*field.name));
        let mut properties = Vec::new();
        for ((field, name), column) in fields.iter().zip(names).zip(columns) {
            let values = field.settle(column.finish()?, &workspace)?;
            match rows_of(&values, &firsts, &again, may_override) {
                Ok(rows) => properties.push(Property::new(name, values.gathered(&rows, &workspace)?)),
                Err(vertex) => workspace.monitor.note(format!(
                    "the column `{name}` is left out, as it gives the vertex {} two values",
                    vertices.ids().value(vertex)
                )),
            }
        }
        Ok(properties)
    }
}

/// The row that has each vertex's value, or else a vertex that has two.
fn rows_of(
    values: &Series,
    firsts: &[u32],
    again: &[(usize, u32)],
    may_override: bool,
) -> Result<Vec<u32>, usize> {
    let (mut rows, (presence, _)) = (firsts.to_vec(), values.presence());
    let has_value = |row: u32| presence.is_none_or(|lists| !lists.range(row as usize).is_empty());
    for &(vertex, row) in again.iter().filter(|&&(_, row)| has_value(row)) {
        let earlier = std::mem::replace(&mut rows[vertex], row);
        if !may_override && has_value(earlier) && values.0.compare(earlier as usize, row as usize).is_ne() {
            return Err(vertex);
        }
    }
    Ok(rows)
}
