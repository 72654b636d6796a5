//! Collecting the edges of one graph, with the options that all formats share.

use std::ops::Range;
use std::path::Path;

use super::batches::batch_ranges;
use super::columnar::Dataset;
use super::columns::Wanted;
use super::graph::Provenance;
use super::source::{Source, name_of};
use super::text::Layout;
use super::{Graph, ReadContext, ReadFiles, ReadOptions, Repeats, TextFormat, graphs};
use crate::error::{Error, Result, counted};
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::graph::{Built, Duplicates, EdgeBatch, GraphBuilder, RepeatedEdges};
use crate::storage::{ArrayWriter, Column};

pub(super) struct Loader {
    pub builder: GraphBuilder,
    /// Before [`finish`](Self::finish), `repeats` counts only those that an earlier build merged.
    pub provenance: Provenance,
    /// Whether the edges come from a `.csr` file that had repeats, and did not count them.
    pub lacks_counts: bool,
    duplicates: Duplicates,
    /// The size of the vertex list, if there is one.
    listed: Option<usize>,
    monitor: Monitor,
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
        let monitor = context.monitor().clone();
        Self { builder, provenance, lacks_counts: false, duplicates, listed: None, monitor }
    }

    fn read_vertices(&mut self, path: &Path, options: &ReadOptions) -> Result<()> {
        let add = |columns: Vec<Column>| self.builder.add_vertices(&columns[0]);
        match Source::open(path, &self.monitor)? {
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
            Source::Columnar(parts) => Dataset::open(parts, &self.monitor)?.read_vertices(path, add),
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
        let Self { builder, mut provenance, lacks_counts, duplicates, listed, monitor } = self;
        let Built { mut graph, tally, is_mirrored } = builder.finish(neighbors)?;
        if lacks_counts {
            graph.repeats = RepeatedEdges::Uncounted;
        } else if is_mirrored && !provenance.weighted {
            // Listing each undirected edge from both its ends is a convention, and repeats nothing.
            graph.repeats = RepeatedEdges::None;
        }
        if let Some(unlisted @ 1..) = listed.map(|listed| graph.vertices() - listed) {
            monitor.note(format!("the vertex list lacks {unlisted} of the graph's vertices; they are kept"));
        }
        // An undirected edge was counted at both its ends, unless it is a loop.
        let merged = match duplicates {
            Duplicates::Lightest => 0,
            _ if provenance.directed => tally.merged,
            _ => tally.merged.midpoint(tally.merged_loops),
        };
        let summed = duplicates == Duplicates::Sum;
        if merged > 0 {
            let verb = if summed { "summed" } else { "merged" };
            let kept =
                if matches!(graph.repeats, RepeatedEdges::Counted(_)) { ", and kept count" } else { "" };
            monitor.note(format!("{verb} {}{kept}", counted(merged as usize, "repeated edge")));
        }
        provenance.weighted |= summed && merged > 0;
        provenance.repeats += merged;
        (provenance.pairs, provenance.loops) = (tally.pairs, tally.loops);
        Ok(Graph { matrix: graph, provenance, files: ReadFiles::default(), stamp: None })
    }
}

/// Columns of sources, targets and perhaps weights.
pub(super) fn edges_of(columns: &[Column]) -> Result<EdgeBatch> {
    EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), columns.get(2))
}
