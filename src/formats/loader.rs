//! Collecting the edges of one graph, with the options that all formats share.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::batches::batch_ranges;
use super::columnar::Dataset;
use super::graph::Provenance;
use super::properties::{EdgeFields, Fields, VertexRows};
use super::source::{Source, name_of};
use super::text::Layout;
use super::{Graph, ReadContext, ReadFiles, ReadOptions, Repeats, TextFormat, bipartite, graphs};
use crate::error::{Error, Result};
use crate::message::message;
use crate::pipeline::in_order;
use crate::storage::graph::{
    Built, Duplicates, EdgeBatch, EdgeTable, GraphBuilder, NumberedRows, Properties, Property, RepeatedEdges,
};
use crate::storage::{ArrayWriter, Column, Dictionary, Workspace};

pub(super) struct Loader {
    pub builder: GraphBuilder,
    /// Before [`finish`](Self::finish), `repeats` counts only those that an earlier build merged.
    pub provenance: Provenance,
    /// Whether the edges come from a `.csr` file that had repeats, and did not count them.
    pub lacks_counts: bool,
    /// Whether the ids of sources and of targets have yet to be made different.
    pub separates_sides: bool,
    pub edge_fields: EdgeFields,
    /// Those of all the columns of files that each have their own.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub column_names: Vec<String>,
    pub duplicates: Duplicates,
    is_share: bool,
    /// The size of the vertex list, if there is one.
    listed: Option<usize>,
    /// The last one is being filled.
    vertex_tables: Vec<VertexRows>,
    /// Whether repeats go without a note.
    is_quiet: bool,
    workspace: Arc<Workspace>,
}

impl Loader {
    /// Reads the vertex list, if the options name one. `undirected` is what the file says.
    pub fn new(context: ReadContext, undirected: bool, weighted: bool) -> Result<Self> {
        let options = context.options;
        let duplicates = match options.repeats {
            None => Duplicates::Count,
            Some(Repeats::Merge) => Duplicates::Merge,
            Some(Repeats::Sum) => Duplicates::Sum,
        };
        let mut loader = Self::empty(context, undirected || options.undirected, weighted, duplicates);
        (loader.separates_sides, loader.provenance.bipartite) = (options.bipartite, options.bipartite);
        loader.provenance.date_order = options.date_order;
        if let Some(path) = &options.vertices {
            Source::open(path, context.monitor())
                .and_then(|source| loader.read_vertices(source, path, options))
                .map_err(|error| error.in_file(name_of(path)))?;
            loader.listed = Some(loader.builder.vertices()).filter(|_| !options.bipartite);
        }
        Ok(loader)
    }

    /// For undirected edges that were drawn at random. They repeat by chance, so repeats are not reported.
    pub fn of_draws(context: ReadContext, weighted: bool) -> Self {
        Self::empty(context, true, weighted, Duplicates::Lightest)
    }

    fn empty(context: ReadContext, undirected: bool, weighted: bool, duplicates: Duplicates) -> Self {
        Self {
            builder: GraphBuilder::new(context.workspace.clone(), undirected, duplicates),
            provenance: Provenance { directed: !undirected, weighted, ..Provenance::default() },
            lacks_counts: false,
            separates_sides: false,
            edge_fields: EdgeFields::default(),
            column_names: Vec::new(),
            duplicates,
            is_share: context.is_share,
            listed: None,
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
        self.provenance.date_order = self.provenance.date_order.or(graph.provenance.date_order);
        self.provenance.bipartite |= graph.provenance.bipartite;
        self.provenance.unread_column =
            graph.provenance.unread_column.clone().filter(|_| !self.provenance.weighted);
    }

    /// Says what other columns each batch of edges will have.
    pub fn keep(&mut self, fields: EdgeFields) -> Result<()> {
        self.refuse_in_share(&fields.others, "edges")?;
        if !fields.others.is_empty() {
            self.builder.keep_rows(&fields.others.types())?;
        }
        self.edge_fields = fields;
        Ok(())
    }

    fn refuse_in_share(&self, fields: &Fields, owners: &str) -> Result<()> {
        match fields.iter().next().filter(|_| self.is_share).map(|field| &*field.name) {
            None => Ok(()),
            Some("") => Err(refuse_share("its weights are decimals")),
            Some(name) => Err(refuse_share(format!("its {owners} have the property `{name}`"))),
        }
    }

    /// Starts a table of vertices. Of two properties with one name, that of the earlier table is kept.
    pub fn start_vertices(&mut self, fields: Fields) -> Result<&mut VertexRows> {
        self.refuse_in_share(&fields, "vertices")?;
        let table = VertexRows::new(fields, self.separates_sides, &self.workspace)?;
        Ok(self.vertex_tables.push_mut(table))
    }

    /// Adds rows to that table: ids, and a column for each of its fields.
    pub fn add_listed(&mut self, columns: &[Column]) -> Result<()> {
        for rows in batch_ranges(columns[0].len()) {
            let columns = Vec::from_iter(columns.iter().map(|column| column.slice(rows.clone())));
            let known = if self.separates_sides { &bipartite::with_side(&columns[0])? } else { &columns[0] };
            self.builder.add_vertices(known)?;
            self.vertex_tables.last_mut().map_or(Ok(()), |table| table.push(&columns))?;
        }
        Ok(())
    }

    pub fn read_vertices(&mut self, source: Source, path: &Path, options: &ReadOptions) -> Result<()> {
        let monitor = self.workspace.monitor.clone();
        match source {
            Source::Text(mut text) => {
                if graphs::format_of(&mut text)? != TextFormat::Edges {
                    return Err(Error::data("this is in a graph's format, and is no list of ids")
                        .with_help("write one id to a row"));
                }
                let options = &ReadOptions { header: None, separator: None, ..options.clone() };
                let (layout, fields) = Layout::detect_vertices(&mut text, options)?;
                let kinds = [layout.id_kinds.clone(), fields.kinds()].concat();
                self.start_vertices(fields)?;
                let parse = |chunk| layout.parse(&chunk, &kinds, None);
                in_order(text.chunks(Some(layout.dialect)), parse, |columns| self.add_listed(&columns))
            }
            Source::Columnar(parts) => Dataset::open(parts, &monitor)?.read_vertices(path, options, self),
            Source::Csr(_) => Err(Error::data("a vertex list must be text, Parquet or Arrow")),
        }
    }

    pub fn add(&mut self, edges: EdgeBatch) -> Result<()> {
        self.builder.add_edges(if self.separates_sides { edges.map_ends(bipartite::on_side)? } else { edges })
    }

    /// Makes each part into edges, in parallel.
    pub fn add_edges<A: Send>(
        &mut self,
        parts: impl Iterator<Item = Result<A>> + Send,
        edges: impl Fn(A) -> Result<EdgeBatch> + Sync,
    ) -> Result<()> {
        in_order(parts, edges, |batch| self.add(batch))
    }

    /// `edges` takes some rows of all the `columns`.
    pub fn add_columns(
        &mut self,
        columns: &[Column],
        edges: impl Fn(Vec<Column>) -> Result<EdgeBatch> + Sync,
    ) -> Result<()> {
        let slices = |rows: Range<usize>| columns.iter().map(|column| column.slice(rows.clone())).collect();
        self.add_edges(batch_ranges(columns[0].len()).map(Ok), |rows| edges(slices(rows)))
    }

    /// Adds vertices that are sources, or with `side` 1 targets, if those are kept apart.
    pub fn add_vertices(&mut self, ids: &Column, side: usize) -> Result<()> {
        self.builder.add_vertices(&if self.separates_sides {
            bipartite::on_side(ids, side)?
        } else {
            ids.clone()
        })
    }

    /// Adds `count` vertices with consecutive ids. Without a `side`, they may be both sources and targets.
    pub fn add_numbered_vertices(&mut self, first: i64, count: usize, side: Option<usize>) -> Result<()> {
        if self.separates_sides && side.is_none() {
            return Err(Error::data(message!(
                "this file numbers all its vertices alike, so {} does not apply",
                Bipartite
            )));
        }
        batch_ranges(count).try_for_each(|rows| {
            self.add_vertices(&Column::Long(rows.map(|row| first + row as i64).collect()), side.unwrap_or(0))
        })
    }

    /// Sorts the edges. The outgoing neighbours go to `neighbors`, if given.
    pub fn finish(self, neighbors: Option<ArrayWriter>) -> Result<Graph> {
        let Self { builder, mut provenance, edge_fields, duplicates, workspace, .. } = self;
        let (monitor, Built { mut graph, tally, is_mirrored, rows }) =
            (&workspace.monitor, builder.finish(neighbors)?);
        // Listing each undirected edge from both its ends is a convention, and repeats nothing.
        let is_mirrored = is_mirrored && !provenance.weighted;
        if self.lacks_counts {
            graph.repeats = RepeatedEdges::Uncounted;
        } else if is_mirrored {
            graph.repeats = RepeatedEdges::None;
        }
        self.listed.inspect(|listed| monitor.note_unlisted(graph.vertices() - listed));
        let (had_weights, merged) = (provenance.weighted, provenance.record(tally, duplicates));
        let summed = duplicates == Duplicates::Sum;
        let table = |rows: NumberedRows| {
            let is_merged = duplicates != Duplicates::Count || is_mirrored;
            let table = EdgeTable { is_merged, ..edge_fields.table(rows, had_weights, &workspace)? };
            if summed && merged > 0 { table.summed(&graph, &workspace) } else { Ok(table) }
        };
        let edges = rows.map(table).transpose()?.map(Arc::new);
        if edges.is_none() && !edge_fields.others.is_empty() {
            monitor
                .note("the edges' properties are left out: a graph that has any holds fewer than 2^31 edges");
        }
        // Rows that have properties are all kept, whatever the matrix merges.
        if !self.is_quiet && (edges.is_none() || summed) {
            monitor.note_merged(merged, duplicates, matches!(graph.repeats, RepeatedEdges::Counted(_)));
        }
        let skipped = self.vertex_tables.iter().flat_map(|table| table.fields.skipped.clone()).collect();
        graph.properties = Properties {
            edges,
            vertices: vertex_properties(self.vertex_tables, &graph.ids, self.separates_sides)?.into(),
            weight_name: edge_fields.weight_name.filter(|_| had_weights),
            skipped: [edge_fields.others.skipped.into(), skipped],
        };
        Ok(Graph { matrix: graph, provenance, files: ReadFiles::default(), stamp: None })
    }
}

/// Marks the error for an input that is sound, but that only one process can read.
#[derive(Debug)]
struct NotInShares;

impl std::fmt::Display for NotInShares {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the input is not read in shares")
    }
}

impl std::error::Error for NotInShares {}

pub(super) fn refuse_share(reason: impl Into<String>) -> Error {
    Error::data(reason.into()).with_cause(NotInShares)
}

#[cfg(feature = "cluster")]
impl Error {
    pub(super) fn refuses_share(&self) -> bool {
        std::error::Error::source(self).is_some_and(|cause| cause.is::<NotInShares>())
    }
}

fn vertex_properties(tables: Vec<VertexRows>, ids: &Dictionary, has_sides: bool) -> Result<Vec<Property>> {
    let mut all = Vec::from_iter(has_sides.then(|| bipartite::sides(ids)).transpose()?);
    for table in tables {
        let has_values = !table.fields.is_empty();
        let find = |listed: &Column| {
            if has_sides { bipartite::find(ids, listed, has_values) } else { Ok(ids.find(listed).to_vec()) }
        };
        let mut later = table.finish(ids, find)?;
        later.retain(|property| all.iter().all(|earlier| property.name != earlier.name));
        all.extend(later);
    }
    Ok(all)
}

/// Columns of sources, targets and perhaps weights.
pub(super) fn edges_of(columns: &[Column]) -> Result<EdgeBatch> {
    EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), columns.get(2))
}
