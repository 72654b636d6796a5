//! A table of vertices, which waits until the graph has numbered them.

use std::sync::Arc;

use super::{Field, distinct_names};
use crate::error::Result;
use crate::formats::cast::cast;
use crate::storage::graph::Property;
use crate::storage::{Column, ColumnSpool, ColumnWriter, Dictionary, Series, Workspace};

pub(in crate::formats) struct VertexRows {
    fields: Vec<Field>,
    ids: ColumnSpool,
    columns: Vec<ColumnWriter>,
    workspace: Arc<Workspace>,
}

impl VertexRows {
    pub fn new(fields: Vec<Field>, workspace: &Arc<Workspace>) -> Result<Self> {
        let columns = fields.iter().map(|field| ColumnWriter::new(&field.given_type(), workspace));
        let (columns, ids) = (columns.collect::<Result<_>>()?, ColumnSpool::new(workspace.clone()));
        Ok(Self { fields, ids, columns, workspace: workspace.clone() })
    }

    /// `columns` has one for each field.
    pub fn push(&mut self, ids: &Column, columns: &[Series]) -> Result<()> {
        if self.fields.is_empty() {
            return Ok(());
        }
        self.ids.push(ids.take(&Vec::from_iter(0..ids.len() as u32)).decoded())?;
        self.columns.iter_mut().zip(columns).try_for_each(|(all, part)| all.append(part, &self.workspace))
    }

    /// A value for each vertex, and null for one that is not listed. `find` gives the vertices of some ids.
    ///
    /// A list may name a vertex again, so a column that gives one two values is no error, and is left out.
    pub fn finish(
        mut self,
        vertices: &Dictionary,
        find: impl Fn(&Column) -> Result<Vec<u32>>,
    ) -> Result<Vec<Property>> {
        if self.fields.is_empty() {
            return Ok(Vec::new());
        }
        let (mut rows, mut again, mut row) = (vec![Dictionary::MISSING; vertices.len()], Vec::new(), 0);
        for ids in self.ids.columns()? {
            for vertex in find(&cast(&ids?, &vertices.ty())?)? {
                match &mut rows[vertex as usize] {
                    first @ &mut Dictionary::MISSING => *first = row,
                    first => again.push((vertex, *first, row)),
                }
                row += 1;
            }
        }
        let names = distinct_names(&[], self.fields.iter().map(|field| &*field.name));
        let mut properties = Vec::new();
        for ((field, name), column) in self.fields.iter().zip(names).zip(self.columns) {
            let values = field.settle(column.finish()?);
            match again
                .iter()
                .find(|&&(_, first, row)| values.0.compare(first as usize, row as usize).is_ne())
            {
                Some(&(vertex, ..)) => self.workspace.monitor.note(format!(
                    "the column `{name}` is left out, as it gives the vertex {} two values",
                    vertices.ids().value(vertex as usize)
                )),
                None => properties.push(Property::new(name, values.gathered(&rows, &self.workspace)?)),
            }
        }
        Ok(properties)
    }
}
