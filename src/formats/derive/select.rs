//! Graphs that have some of another's vertices and edges, or have them reversed.

use super::keys::edges_at;
use crate::error::{Error, Result};
use crate::formats::{Frame, Graph, NamedColumns};
use crate::monitor::Monitor;
use crate::storage::positions;

impl Graph {
    /// These vertices, and the edges between them. The ids are the frame's only column, or its column `vertex`
    /// or `id`, or else its first.
    pub fn subgraph(&self, vertices: &dyn Frame, monitor: &Monitor) -> Result<Self> {
        let is_kept = self.marked(&NamedColumns::keyed_by_vertex(vertices, false)?, &[0])?;
        let edges = self.edges(monitor)?;
        let ends = self.positions_in(&edges, 0)?.into_iter().zip(self.positions_in(&edges, 1)?);
        let inner = positions(ends, |(source, target)| is_kept[source as usize] && is_kept[target as usize]);
        self.with_tables(&edges.take(&inner), Some(&self.vertices()?.filtered(&is_kept)?), monitor)
    }

    /// Every vertex, and the edges to `keep`, which has an item for each row of [`edges`](Self::edges).
    pub fn filter_edges(&self, keep: &[bool], monitor: &Monitor) -> Result<Self> {
        self.with_tables(&self.edges(monitor)?.filtered(keep)?, Some(&self.vertices()?), monitor)
    }

    /// The same edges, and only the vertices at their ends.
    pub fn edge_subgraph(&self, keep: &[bool], monitor: &Monitor) -> Result<Self> {
        let edges = self.edges(monitor)?.filtered(keep)?;
        let vertices = self.vertices()?.filtered(&self.marked(&edges, &[0, 1])?)?;
        self.with_tables(&edges, Some(&vertices), monitor)
    }

    /// The graph without any edge between the source and the target in each row. Every vertex stays.
    pub fn without_edges(&self, pairs: &dyn Frame, monitor: &Monitor) -> Result<Self> {
        let (removed, edges) = (NamedColumns::keyed_by_edge(pairs, false)?, self.edges(monitor)?);
        let (own, mut keep) = (self.pairs_in(&edges)?, vec![true; edges.rows()]);
        for (row, pair) in self.pairs_in(&removed)?.into_iter().enumerate() {
            keep[edges_at(&own, pair, &removed, row)?].fill(false);
        }
        self.with_tables(&edges.filtered(&keep)?, Some(&self.vertices()?), monitor)
    }

    /// Each edge leads the other way. An undirected graph is its own reverse.
    pub fn reverse(&self, monitor: &Monitor) -> Result<Self> {
        if !self.is_directed() {
            return Ok(self.clone());
        }
        let mut edges = self.edges(monitor)?;
        edges.columns.swap(0, 1);
        self.with_tables(&edges, Some(&self.vertices()?), monitor)
    }

    /// The rows of [`vertices`](Self::vertices) for the ids in a frame.
    pub(crate) fn vertices_among(&self, ids: &dyn Frame) -> Result<NamedColumns> {
        self.vertices()?.filtered(&self.marked(&NamedColumns::keyed_by_vertex(ids, false)?, &[0])?)
    }

    /// Whether each vertex, in order, is in one of these columns.
    fn marked(&self, table: &NamedColumns, columns: &[usize]) -> Result<Vec<bool>> {
        let mut is_marked = vec![false; self.matrix.vertices()];
        for &column in columns {
            self.positions_in(table, column)?.into_iter().for_each(|at| is_marked[at as usize] = true);
        }
        Ok(is_marked)
    }
}

impl NamedColumns {
    fn filtered(&self, keep: &[bool]) -> Result<Self> {
        if keep.len() != self.rows() {
            let (items, rows) = (keep.len(), self.rows());
            return Err(Error::data(format!("the mask has {items} items, and the edges have {rows} rows")));
        }
        Ok(self.take(&positions(keep, |&is_kept| is_kept)))
    }
}
