//! Collecting the edges of one graph, with the options that all formats share.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::batches::batch_ranges;
use super::columnar::Dataset;
use super::columns::Wanted;
use super::graph::Provenance;
use super::properties::{EdgeFields, Field, VertexRows};
use super::source::{Source, name_of};
use super::text::Layout;
use super::{Graph, ReadContext, ReadFiles, ReadOptions, Repeats, TextFormat, graphs};
use crate::error::{Error, Result, counted};
use crate::pipeline::in_order;
use crate::storage::graph::{
    Built, Duplicates, EdgeBatch, EdgeTable, GraphBuilder, NumberedRows, Properties, Property, RepeatedEdges,
};
use crate::storage::{self, ArrayWriter, Column, Series, Workspace};

pub(super) struct Loader {
    pub builder: GraphBuilder,
    /// Before [`finish`](Self::finish), `repeats` counts only those that an earlier build merged.
    pub provenance: Provenance,
    /// Whether the edges come from a `.csr` file that had repeats, and did not count them.
    pub lacks_counts: bool,
    duplicates: Duplicates,
    /// The size of the vertex list, if there is one.
    listed: Option<usize>,
    edge_fields: EdgeFields,
    /// The last one is being filled.
    vertex_tables: Vec<VertexRows>,
    /// Whether repeats go without a note.
    is_quiet: bool,
    workspace: Arc<Workspace>,
}

impl Loader {
    /// Reads the vertex list, if the options name one. `undirected` is what the file says.
    pub fn new(context: ReadContext, undirected: bool, weighted: bool) -> Result<Self> {
        let duplicates = match context.options.repeats {
            None => Duplicates::Count,
            Some(Repeats::Merge) => Duplicates::Merge,
            Some(Repeats::Sum) => Duplicates::Sum,
        };
        let mut loader = Self::empty(context, undirected || context.options.undirected, weighted, duplicates);
        if let Some(path) = &context.options.vertices {
            loader.read_vertices(path, context.options).map_err(|error| error.in_file(name_of(path)))?;
            loader.listed = Some(loader.builder.vertices());
        }
        Ok(loader)
    }

    /// For undirected edges that were drawn at random. They repeat by chance, so repeats are not reported.
    pub fn of_draws(context: ReadContext, weighted: bool) -> Self {
        Self::empty(context, true, weighted, Duplicates::Lightest)
    }

    fn empty(context: ReadContext, undirected: bool, weighted: bool, duplicates: Duplicates) -> Self {
        let builder = GraphBuilder::new(context.workspace.clone(), undirected, duplicates);
        let provenance = Provenance { directed: !undirected, weighted, ..Provenance::default() };
        Self {
            builder,
            provenance,
            lacks_counts: false,
            duplicates,
            listed: None,
            edge_fields: EdgeFields::default(),
            vertex_tables: Vec::new(),
            is_quiet: false,
            workspace: context.workspace.clone(),
        }
    }

    /// For edges whose repeats the user has heard of.
    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }

    /// Takes over what a graph knew of its input, for edges that come from that graph.
    pub fn inherit(&mut self, graph: &Graph) {
        self.provenance.bipartite |= graph.provenance.bipartite;
        self.provenance.unread_column =
            graph.provenance.unread_column.clone().filter(|_| !self.provenance.weighted);
    }

    /// Says what other columns each batch of edges will have.
    pub fn keep(&mut self, fields: EdgeFields) -> Result<()> {
        if !fields.fields.is_empty() {
            self.builder.keep_rows(&fields.given_types())?;
        }
        self.edge_fields = fields;
        Ok(())
    }

    /// Starts a table of vertices with these properties, which replace any of the same names.
    pub fn start_vertices(&mut self, fields: Vec<Field>) -> Result<()> {
        self.vertex_tables.push(VertexRows::new(fields, &self.workspace)?);
        Ok(())
    }

    /// Adds rows to that table.
    pub fn add_listed(&mut self, ids: &Column, columns: &[Series]) -> Result<()> {
        self.builder.add_vertices(ids)?;
        self.vertex_tables.last_mut().map_or(Ok(()), |table| table.push(ids, columns))
    }

    fn read_vertices(&mut self, path: &Path, options: &ReadOptions) -> Result<()> {
        let monitor = &self.workspace.monitor;
        let add = |columns: Vec<Column>| self.builder.add_vertices(&columns[0]);
        match Source::open(path, monitor)? {
            Source::Text(mut text) => {
                if graphs::format_of(&mut text)? != TextFormat::Edges {
                    return Err(Error::data("this is in a graph's format, and is no list of ids")
                        .with_help("write one id to a row"));
                }
                let options = ReadOptions { comments: options.comments.clone(), ..ReadOptions::default() };
                let layout = Layout::detect(&mut text, Wanted::Vertices, None, &options)?;
                let parse = |chunk| layout.parse(&chunk, &layout.id_kinds, None);
                in_order(text.chunks(Some(layout.dialect)), parse, add)
            }
            Source::Columnar(parts) => Dataset::open(parts, monitor)?.read_vertices(path, add),
            Source::Csr(_) => Err(Error::data("a vertex list must be text, Parquet or Arrow")),
        }
    }

    /// Makes each part into edges, in parallel.
    pub fn add_edges<A: Send>(
        &mut self,
        parts: impl Iterator<Item = Result<A>> + Send,
        edges: impl Fn(A) -> Result<EdgeBatch> + Sync,
    ) -> Result<()> {
        in_order(parts, edges, |batch| self.builder.add_edges(batch))
    }

    pub fn add_columns(&mut self, columns: &[Column]) -> Result<()> {
        let slices =
            |rows: Range<usize>| columns.iter().map(|column| column.slice(rows.clone())).collect::<Vec<_>>();
        self.add_edges(batch_ranges(columns[0].len()).map(Ok), |rows| edges_of(&slices(rows)))
    }

    pub fn add_vertices(&mut self, ids: &Column) -> Result<()> {
        batch_ranges(ids.len()).try_for_each(|rows| self.builder.add_vertices(&ids.slice(rows)))
    }

    /// Adds `count` vertices with consecutive ids.
    pub fn add_numbered_vertices(&mut self, first: i64, count: usize) -> Result<()> {
        batch_ranges(count).try_for_each(|rows| {
            self.builder.add_vertices(&Column::Long(rows.map(|row| first + row as i64).collect()))
        })
    }

    /// Sorts the edges. The outgoing neighbours go to `neighbors`, if given.
    pub fn finish(self, neighbors: Option<ArrayWriter>) -> Result<Graph> {
        let Self { builder, mut provenance, lacks_counts, duplicates, listed, workspace, .. } = self;
        let (monitor, Built { mut graph, tally, is_mirrored, rows }) =
            (&workspace.monitor, builder.finish(neighbors)?);
        if lacks_counts {
            graph.repeats = RepeatedEdges::Uncounted;
        } else if is_mirrored && !provenance.weighted {
            // Listing each undirected edge from both its ends is a convention, and repeats nothing.
            graph.repeats = RepeatedEdges::None;
        }
        if let Some(unlisted @ 1..) = listed.map(|listed| graph.vertices() - listed) {
            monitor.note(format!("the vertex list lacks {unlisted} of the graph's vertices; they are kept"));
        }
        let merged =
            if duplicates == Duplicates::Lightest { 0 } else { tally.merged_edges(provenance.directed) };
        let summed = duplicates == Duplicates::Sum;
        if merged > 0 && !self.is_quiet {
            let verb = if summed { "summed" } else { "merged" };
            let kept =
                if matches!(graph.repeats, RepeatedEdges::Counted(_)) { ", and kept count" } else { "" };
            monitor.note(format!("{verb} {}{kept}", counted(merged as usize, "repeated edge")));
        }
        let table = |rows: NumberedRows| {
            let table = self.edge_fields.table(rows, provenance.weighted, &workspace)?;
            match duplicates {
                Duplicates::Count if !is_mirrored || provenance.weighted => Ok(table),
                _ if merged == 0 => Ok(EdgeTable { is_merged: true, ..table }),
                Duplicates::Sum => table.summed(&graph, &workspace),
                _ => Ok(table.merged(&workspace)),
            }
        };
        if rows.is_none() && !self.edge_fields.fields.is_empty() {
            monitor
                .note("the edges' properties are left out: a graph that has any holds fewer than 2^31 edges");
        }
        graph.properties = Properties {
            edges: rows.map(table).transpose()?.map(Arc::new),
            vertices: vertex_properties(self.vertex_tables, &graph)?.into(),
            weight_name: self.edge_fields.weight_name.filter(|_| provenance.weighted),
        };
        provenance.weighted |= summed && merged > 0;
        provenance.repeats += merged;
        (provenance.pairs, provenance.loops) = (tally.pairs, tally.loops);
        Ok(Graph { matrix: graph, provenance, files: ReadFiles::default(), stamp: None })
    }
}

fn vertex_properties(tables: Vec<VertexRows>, graph: &storage::Graph) -> Result<Vec<Property>> {
    let mut all: Vec<Property> = Vec::new();
    for table in tables {
        let later = table.finish(&graph.ids, |ids| Ok(graph.ids.find(ids).to_vec()))?;
        all.retain(|earlier| later.iter().all(|property| property.name != earlier.name));
        all.extend(later);
    }
    Ok(all)
}

/// Columns of sources, targets and perhaps weights.
pub(super) fn edges_of(columns: &[Column]) -> Result<EdgeBatch> {
    EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), columns.get(2))
}
