//! The sections that hold a graph's properties.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::read::Sections;
use super::write::{CsrWriter, bytes_of};
use super::{NEIGHBORS, OFFSETS, PROPERTIES, ROWS};
use crate::error::{Error, Result};
use crate::storage::graph::{EdgeTable, Properties, Property, SectionReader, SectionWriter};
use crate::storage::{self, Column, Csr, Deferred, Type};

/// What the names of a property's sections start with.
const EDGE: &str = "edge";
const VERTEX: &str = "vertex";

/// The section `properties`, which is JSON.
#[derive(Serialize, Deserialize)]
struct Contents {
    weight_name: Option<String>,
    edges: Option<Edges>,
    vertices: Vec<Described>,
}

#[derive(Serialize, Deserialize)]
struct Edges {
    entries: u64,
    weight: Option<usize>,
    merged: bool,
    columns: Vec<Described>,
}

#[derive(Serialize, Deserialize)]
struct Described {
    name: String,
    #[serde(rename = "type")]
    ty: String,
}

impl CsrWriter {
    /// Writes nothing for a graph that has no properties, and calls its weight `weight`.
    pub(super) fn properties(&mut self, graph: &storage::Graph) -> Result<()> {
        let Properties { edges, vertices, .. } = &graph.properties;
        let weight_name = graph.properties.own_weight_name();
        if edges.is_none() && vertices.is_empty() && weight_name.is_none() {
            return Ok(());
        }
        let edges = edges.as_deref().map(|table| self.edge_table(table, graph.facts.entries)).transpose()?;
        let contents = Contents { weight_name, edges, vertices: self.columns(VERTEX, vertices)? };
        self.append(PROPERTIES, serde_json::json!(contents).to_string().as_bytes())
    }

    fn edge_table(&mut self, table: &EdgeTable, matrix_entries: u64) -> Result<Edges> {
        let rows = table.rows.get()?;
        let entries = rows.neighbors.len() as u64;
        if entries != matrix_entries {
            self.append(&format!("{ROWS}{OFFSETS}"), bytes_of(&rows.rows))?;
            self.append(&format!("{ROWS}{NEIGHBORS}"), bytemuck::cast_slice(&rows.neighbors))?;
        }
        Ok(Edges {
            entries,
            weight: table.weight,
            merged: table.is_merged,
            columns: self.columns(EDGE, &table.columns)?,
        })
    }

    fn columns(&mut self, owner: &str, properties: &[Property]) -> Result<Vec<Described>> {
        let write = |(at, property): (usize, &Property)| {
            self.arrays(&format!("{owner}-{at}"), 0, property.values.get()?)?;
            Ok(Described { name: property.name.to_string(), ty: property.ty.to_string() })
        };
        properties.iter().enumerate().map(write).collect()
    }

    /// A property is a whole column, so its offsets start at 0 and end with its items.
    fn arrays(&mut self, property: &str, depth: usize, column: &Column) -> Result<()> {
        let name = |depth| format!("{property}/{depth}");
        match (column, column.flat_bytes()) {
            (_, Some(bytes)) => self.append(&name(depth), bytes),
            (Column::String(texts) | Column::Bytes(texts), _) => {
                self.append(&name(depth), bytes_of(&texts.segments))?;
                self.append(&name(depth + 1), &texts.bytes)
            }
            (Column::List(lists, items), _) => {
                self.append(&name(depth), bytes_of(lists))?;
                self.arrays(property, depth + 1, items)
            }
            _ => Err(Error::internal("a property that is dictionary-encoded")),
        }
    }
}

impl Sections {
    /// Only their names and types are read now. `outgoing` has the matrix's rows.
    pub(super) fn properties(self: &Arc<Self>, outgoing: &Deferred<Csr>, longest: u64) -> Result<Properties> {
        let Some(json) = self.bytes(PROPERTIES)? else { return Ok(Properties::default()) };
        let Contents { weight_name, edges, vertices } =
            serde_json::from_slice(&json).map_err(|_| self.damaged(PROPERTIES))?;
        Ok(Properties {
            edges: edges.map(|edges| self.edge_table(edges, outgoing, longest)).transpose()?.map(Arc::new),
            vertices: self.columns(VERTEX, vertices, self.vertices())?.into(),
            weight_name: weight_name.map(Arc::from),
            ..Properties::default()
        })
    }

    fn edge_table(
        self: &Arc<Self>,
        edges: Edges,
        outgoing: &Deferred<Csr>,
        longest: u64,
    ) -> Result<EdgeTable> {
        let Edges { entries, weight, merged, columns } = edges;
        let columns = self.columns(EDGE, columns, entries as usize)?;
        let matrix_entries = self.entries() as u64;
        self.require(
            PROPERTIES,
            (matrix_entries..=EdgeTable::MOST_ENTRIES).contains(&entries)
                && weight.is_none_or(|at| columns.get(at).is_some_and(|column| column.ty.is_weight())),
        )?;
        let own = self.under(ROWS, entries as usize);
        let rows = match entries - matrix_entries {
            0 => outgoing.clone(),
            more => Deferred::new(move || own.csr(longest + more)),
        };
        Ok(EdgeTable { rows, columns, weight, is_merged: merged })
    }

    fn columns(
        self: &Arc<Self>,
        owner: &str,
        described: Vec<Described>,
        len: usize,
    ) -> Result<Vec<Property>> {
        let property = |(at, Described { name, ty }): (usize, Described)| {
            let ty: Type = ty.parse().map_err(|_| self.damaged(PROPERTIES))?;
            let (file, property, stored) = (self.clone(), format!("{owner}-{at}"), ty.clone());
            let values = Deferred::new(move || file.arrays(&property, 0, &stored, len));
            Ok(Property { name: name.into(), ty, values })
        };
        described.into_iter().enumerate().map(property).collect()
    }

    fn arrays(&self, property: &str, depth: usize, ty: &Type, len: usize) -> Result<Column> {
        let [name, inner] = [depth, depth + 1].map(|depth| format!("{property}/{depth}"));
        let list = |item: &Type, longest: u64| {
            let lists = self.offsets(&name, len, longest)?;
            let items = self.arrays(property, depth + 1, item, lists.extent().end)?;
            Ok(Column::List(lists, items.into()))
        };
        match ty {
            Type::Optional(item) => list(item, 1),
            Type::List(item) => list(item, u32::MAX.into()),
            Type::String => self.texts(&name, &inner, len).map(Column::String),
            Type::Bytes => self.strings(&name, &inner, len).map(Column::Bytes),
            _ => {
                let (bytes, _) = self.verified(&name, |_, _| ())?;
                let column =
                    Column::of_flat_bytes(ty, &if *ty == Type::Bool { bytes.to_vec().into() } else { bytes });
                column.filter(|column| column.len() == len).ok_or_else(|| self.damaged(&name))
            }
        }
    }
}
