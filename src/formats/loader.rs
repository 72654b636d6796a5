//! Collecting the edges of one graph, with the options that all formats share.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::batches::batch_ranges;
use super::columns::Wanted;
use super::graph::Provenance;
use super::source::{Source, name_of};
use super::text::Layout;
use super::{Graph, ReadOptions, Repeats, TextFormat, columnar, graphs};
use crate::error::{Error, Result, counted};
use crate::pipeline::in_order;
use crate::storage::graph::{Built, Duplicates, EdgeBatch, GraphBuilder, RepeatedEdges};
use crate::storage::{ArrayWriter, Column, Workspace};

pub(super) struct Loader {
    pub builder: GraphBuilder,
    workspace: Arc<Workspace>,
    directed: bool,
    weighted: bool,
    repeats: Option<Repeats>,
    /// The size of the vertex list, if there is one.
    listed: Option<usize>,
    /// Of the stored graph that the edges come from: the repeats that it has no rows for.
    pub earlier_repeats: u64,
    /// Nobody has said what those mean.
    pub lacks_counts: bool,
    /// A column of numbers that may be the weight, though none was chosen.
    pub unread_column: Option<Arc<str>>,
    /// Repeats are expected, and not worth a word.
    forgets_repeats: bool,
}

impl Loader {
    /// Reads the vertex list, if the options name one. `undirected` is what the file says.
    pub fn new(
        workspace: Arc<Workspace>,
        options: &ReadOptions,
        undirected: bool,
        weighted: bool,
    ) -> Result<Self> {
        let directed = !(undirected || options.undirected);
        let duplicates = match options.repeats {
            None => Duplicates::Count,
            Some(Repeats::Merge) => Duplicates::Merge,
            Some(Repeats::Sum) => Duplicates::Sum,
        };
        let builder = GraphBuilder::new(workspace.clone(), !directed, duplicates);
        let repeats = options.repeats;
        let mut loader = Self {
            builder,
            workspace,
            directed,
            weighted,
            repeats,
            listed: None,
            earlier_repeats: 0,
            lacks_counts: false,
            unread_column: None,
            forgets_repeats: false,
        };
        if let Some(path) = &options.vertices {
            loader.read_vertices(path, options).map_err(|error| error.in_file(name_of(path)))?;
            loader.listed = Some(loader.builder.vertices());
        }
        Ok(loader)
    }

    /// For undirected edges that were drawn at random, and so repeat by chance.
    pub fn of_draws(workspace: Arc<Workspace>, weighted: bool) -> Result<Self> {
        let builder = GraphBuilder::new(workspace.clone(), true, Duplicates::Lightest);
        Ok(Self {
            builder,
            forgets_repeats: true,
            ..Self::new(workspace, &ReadOptions::default(), true, weighted)?
        })
    }

    fn read_vertices(&mut self, path: &Path, options: &ReadOptions) -> Result<()> {
        let add = |columns: Vec<Column>| self.builder.add_vertices(&columns[0]);
        match Source::open(path, &self.workspace.monitor)? {
            Source::Text(mut text) => {
                if graphs::format_of(&mut text)? != TextFormat::Edges {
                    return Err(Error::data("this is in a graph's format, and is no list of ids")
                        .with_help("write one id to a row"));
                }
                let options = ReadOptions { comments: options.comments.clone(), ..ReadOptions::default() };
                let layout = Layout::detect(&mut text, Wanted::Vertices, None, &options)?;
                in_order(
                    text.chunks(Some(layout.dialect)),
                    |chunk| layout.parse(&chunk, &layout.id_kinds),
                    add,
                )
            }
            Source::Columnar(parts) => {
                let reader = columnar::Reader::open(parts, path, Wanted::Vertices, &self.workspace.monitor)?;
                reader.read_ids(add)
            }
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

    /// Adds `count` vertices with consecutive ids.
    pub fn add_numbered_vertices(&mut self, first: i64, count: usize) -> Result<()> {
        batch_ranges(count).try_for_each(|rows| {
            self.builder.add_vertices(&Column::Long(rows.map(|row| first + row as i64).collect()))
        })
    }

    /// Sorts the edges. The outgoing neighbours go to `neighbors`, if given.
    pub fn finish(self, neighbors: Option<ArrayWriter>) -> Result<Graph> {
        let monitor = &self.workspace.monitor;
        let Built { mut graph, tally, is_mirrored } = self.builder.finish(neighbors)?;
        if self.lacks_counts {
            graph.repeats = RepeatedEdges::Uncounted;
        } else if is_mirrored && !self.weighted {
            // That is a way to write an undirected graph down, and says nothing twice.
            graph.repeats = RepeatedEdges::None;
        }
        if let Some(unlisted) =
            self.listed.map(|listed| graph.vertices() - listed).filter(|&unlisted| unlisted > 0)
        {
            monitor.note(&format!("the vertex list lacks {unlisted} of the graph's vertices; they are kept"));
        }
        // An undirected edge was counted at both its ends, unless it is a loop.
        let merged = if self.directed { tally.merged } else { tally.merged.midpoint(tally.merged_loops) };
        let merged = if self.forgets_repeats { 0 } else { merged };
        let summed = self.repeats == Some(Repeats::Sum);
        if merged > 0 {
            let verb = if summed { "summed" } else { "merged" };
            let kept =
                if matches!(graph.repeats, RepeatedEdges::Counted(_)) { ", and kept count" } else { "" };
            monitor.note(&format!("{verb} {}{kept}", counted(merged as usize, "repeated edge")));
        }
        let provenance = Provenance {
            directed: self.directed,
            weighted: self.weighted || summed && merged > 0,
            pairs: tally.pairs,
            loops: tally.loops,
            repeats: merged + self.earlier_repeats,
        };
        Ok(Graph::new(graph, provenance).with_unread_column(self.unread_column))
    }
}

/// Columns of sources, targets and perhaps weights.
pub(super) fn edges_of(columns: &[Column]) -> Result<EdgeBatch> {
    EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), columns.get(2))
}
