//! A graph with more properties, such as the columns of a result.

use super::keys::{edge_in, edges_at, named_ends};
use crate::error::{Error, Result};
use crate::formats::properties::EDGE_ROLES;
use crate::formats::{Frame, Graph, NamedColumns};
use crate::message::{Interface, Message};
use crate::monitor::Monitor;
use crate::storage::{Dictionary, Series};

impl Graph {
    /// The graph in which each other column of a table of vertices is a property, in place of any of its name.
    /// The ids are found as for [`subgraph`](Self::subgraph). A vertex that has no row gets nulls.
    pub fn with_vertex_properties(&self, table: &dyn Frame) -> Result<Self> {
        let new = NamedColumns::keyed_by_vertex(table, true)?;
        let mut rows = vec![Dictionary::MISSING; self.matrix.vertices()];
        for (row, at) in self.positions_in(&new, 0)?.into_iter().enumerate() {
            if !new.assign(&mut rows[at as usize], row, 1) {
                let vertex = new.columns[0].value(row);
                return Err(Error::data(format!("the vertex {vertex} has several rows that differ")));
            }
        }
        let mut vertices = self.vertices()?;
        new.named(1).for_each(|(name, values)| vertices.set(1, name, values.take(&rows)));
        Ok(self.with_vertex_table(&vertices)?.having_read(&table.files()))
    }

    /// The same for a table with a source and a target, which are its first two columns unless others have such
    /// names. Parallel edges share a row, unless the table has the rows of [`edges`](Self::edges) in order.
    pub fn with_edge_properties(&self, table: &dyn Frame, monitor: &Monitor) -> Result<Self> {
        let new = self.naming_weight(NamedColumns::keyed_by_edge(table, true)?);
        let mut edges = self.edges(monitor)?;
        let rows = self.rows_of_edges(&edges, &new)?;
        for (name, values) in new.named(2) {
            if name == EDGE_ROLES[2] && !self.provenance.weighted {
                edges.insert(2, name, values.take(&rows));
            } else {
                edges.set(2, name, values.take(&rows));
            }
        }
        Ok(self.with_tables(&edges, Some(&self.vertices()?), monitor)?.having_read(&table.files()))
    }

    /// The row of `table` for each of the graph's `edges`.
    fn rows_of_edges(&self, edges: &NamedColumns, table: &NamedColumns) -> Result<Vec<u32>> {
        let (own, given) = (self.pairs_in(edges)?, self.pairs_in(table)?);
        if own == given {
            return Ok((0..own.len() as u32).collect());
        }
        let mut rows = vec![Dictionary::MISSING; own.len()];
        for (row, &pair) in given.iter().enumerate() {
            if !rows[edges_at(&own, pair, table, row)?].iter_mut().all(|slot| table.assign(slot, row, 2)) {
                return Err(Error::data(format!("the {} has several rows that differ", edge_in(table, row))));
            }
        }
        Ok(rows)
    }

    /// The graph of a table whose rows are edges, with its other columns as their properties.
    pub(crate) fn of_pairs(table: &NamedColumns, monitor: &Monitor) -> Result<Self> {
        let starts_with_ends =
            |[source, target]: &[Series; 2]| source.ty() == target.ty() && table.names[0] != "vertex";
        if named_ends(&table.names).is_none() && !table.columns.first_chunk().is_some_and(starts_with_ends) {
            let help = Message::new(|interface| {
                match interface {
                    Interface::Rust | Interface::Python => {
                        "put a result on its graph with `with_vertex_properties`, and write that"
                    }
                    _ => "write other tables as .tsv, .csv or .parquet",
                }
                .into()
            });
            return Err(Error::data("this format holds a graph, and the table has no source and target")
                .with_help(help));
        }
        Self::from_tables(&NamedColumns::keyed_by_edge(table, true)?, None, true, monitor)
    }
}

impl NamedColumns {
    /// Puts `row` in a slot, and tells whether any row that was there has the same values after its `keys`.
    fn assign(&self, slot: &mut u32, row: usize, keys: usize) -> bool {
        match std::mem::replace(slot, row as u32) {
            Dictionary::MISSING => true,
            other => self.named(keys).all(|(_, values)| values.0.compare(other as usize, row).is_eq()),
        }
    }
}
