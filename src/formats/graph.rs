//! The public graph.

use std::path::Path;
use std::sync::Arc;

use super::csr::Stamp;
use super::load;
use super::loader::{Loader, edges_of};
use super::{DateOrder, ReadContext, ReadFiles, ReadOptions};
use crate::error::{Error, Result};
use crate::message::message;
use crate::monitor::Monitor;
use crate::storage::graph::{Duplicates, EdgeCounts, Properties, Property, RepeatRun, RepeatedEdges};
use crate::storage::{self, Column, Facts, Series, Type};

/// A graph that programs can run on. Cloning copies nothing.
#[derive(Clone)]
pub struct Graph {
    pub(super) matrix: storage::Graph,
    pub(super) provenance: Provenance,
    pub(super) files: ReadFiles,
    /// Set if the graph is mapped from a file, to tell whether that has changed.
    pub(super) stamp: Option<Arc<Stamp>>,
}

/// What the input said of a graph that its matrix does not show.
#[derive(Clone, Default, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Provenance {
    pub directed: bool,
    pub weighted: bool,
    /// Distinct (source, target) pairs, an undirected edge counting twice.
    pub pairs: u64,
    pub loops: u64,
    /// Input rows that were merged into others.
    pub repeats: u64,
    /// A column of numbers that the input had, where none was chosen as the weight.
    pub unread_column: Option<Arc<str>>,
    pub bipartite: bool,
    /// For text that a program reads as dates. A file does not keep this.
    pub date_order: Option<DateOrder>,
}

impl Provenance {
    /// Takes what sorting the edges has counted, and gives the number of rows that it merged.
    pub fn record(&mut self, tally: EdgeCounts, duplicates: Duplicates) -> u64 {
        let merged = if duplicates == Duplicates::Lightest { 0 } else { tally.merged_edges(self.directed) };
        self.weighted |= duplicates == Duplicates::Sum && merged > 0;
        self.repeats += merged;
        (self.pairs, self.loops) = (tally.pairs, tally.loops);
        merged
    }

    /// `ids` are the number of vertices and their type.
    pub fn info(
        &self,
        (vertices, id_type): (usize, Type),
        facts: &Facts,
        properties: &Properties,
    ) -> GraphInfo {
        let Self { directed, weighted, pairs, loops, repeats, bipartite, .. } = *self;
        let described = |property: &Property| (property.name.to_string(), property.ty.clone());
        GraphInfo {
            vertices: vertices as u64,
            edges: if directed { pairs } else { pairs.midpoint(loops) },
            directed,
            weighted,
            self_loops: loops,
            parallel_edges: facts.parallel_edges,
            symmetric: facts.symmetric,
            max_degree: facts.max_degree,
            weight_range: facts.weight_range,
            id_type,
            repeats,
            bipartite,
            weight_name: properties.own_weight_name(),
            edge_properties: properties.of_edges().map(described).collect(),
            vertex_properties: properties.vertices.iter().map(described).collect(),
        }
    }
}

/// The size and kind of a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GraphInfo {
    /// The vertices, with or without edges.
    pub vertices: u64,
    /// The distinct (source, target) pairs, an undirected one once.
    pub edges: u64,
    /// Whether edges have a direction.
    pub directed: bool,
    /// Whether the input gave weights. Each edge weighs 1 otherwise.
    pub weighted: bool,
    /// The vertices with an edge to themselves.
    pub self_loops: u64,
    /// Whether some pair is joined by several edges of different weight.
    pub parallel_edges: bool,
    /// Whether each edge has its reverse, as in any undirected graph.
    pub symmetric: bool,
    /// The most edges that leave, or that enter, one vertex.
    pub max_degree: u64,
    /// The least and the greatest weight.
    pub weight_range: (f64, f64),
    /// [`Type::Long`] or [`Type::String`].
    pub id_type: Type,
    /// The input rows that repeated another, or were summed into one.
    pub repeats: u64,
    /// Whether sources and targets were read as two kinds of vertex.
    pub bipartite: bool,
    /// What the input called the weight, if not `weight`.
    pub weight_name: Option<String>,
    /// The name and type of each property of the edges, but for the weight.
    pub edge_properties: Vec<(String, Type)>,
    /// The same for the vertices.
    pub vertex_properties: Vec<(String, Type)>,
}

impl Graph {
    /// The same graph under [`Repeats::Merge`](super::Repeats::Merge).
    pub(crate) fn without_repeats(mut self) -> Self {
        self.matrix.repeats = RepeatedEdges::None;
        if let Some(table) = &mut self.matrix.properties.edges {
            Arc::make_mut(table).is_merged = true;
        }
        self
    }

    /// Reads a file in any supported format. The edges of a `.csr` file are mapped, not copied, so once
    /// another program writes into it, runs on this graph fail. Tables that they gave before stay whole.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path, &ReadOptions::default(), &Monitor::default())
    }

    /// Like [`open`](Self::open), with options, notes and progress. `-` is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions, monitor: &Monitor) -> Result<Self> {
        let mut graph = Self::map(path, options, monitor)?;
        if graph.is_mapped() {
            // Every result shares the ids, so one copy here spares each its own.
            let copy = |context: ReadContext| graph.matrix.ids.copied(context.workspace);
            graph.matrix.ids = ReadContext::run(options, monitor, copy)?.into();
            graph.check_unchanged()?;
        }
        Ok(graph)
    }

    /// Like [`read`](Self::read), but the vertex ids of a `.csr` file are mapped too, which saves 16 bytes
    /// a vertex. Results then share the file: after using one, [`check_unchanged`](Self::check_unchanged).
    pub fn map(path: impl AsRef<Path>, options: &ReadOptions, monitor: &Monitor) -> Result<Self> {
        let path = path.as_ref();
        let graph = ReadContext::run(options, monitor, |context| load::read(path, context)?.into_graph())?;
        Ok(Self { files: ReadFiles::of([path].into_iter().chain(options.vertices.as_deref())), ..graph })
    }

    /// The graph of the edges from `sources[i]` to `targets[i]`, which are integers or strings.
    /// Of the options, those about the text of a file do not apply.
    pub fn from_edges(
        sources: &Series,
        targets: &Series,
        weights: Option<&Series>,
        options: &ReadOptions,
        monitor: &Monitor,
    ) -> Result<Self> {
        let columns: Vec<Series> = [sources, targets].into_iter().chain(weights).cloned().collect();
        Self::from_frame(&columns, None, options, monitor)
    }

    pub(crate) fn is_directed(&self) -> bool {
        self.provenance.directed
    }

    /// The undirected graph of (source, target, weight) columns, keeping each pair's lightest edge.
    pub(crate) fn from_lightest_edges(columns: &[Column], monitor: &Monitor) -> Result<Self> {
        ReadContext::run(&ReadOptions::default(), monitor, |context| {
            let mut loader = Loader::of_draws(context, columns.len() > 2);
            loader.add_columns(columns, |rows| edges_of(&rows))?;
            loader.finish(None)
        })
    }

    /// Writes the graph in the format that the path's ending names. It may not be a file that the graph
    /// was read from.
    pub fn write(&self, path: impl AsRef<Path>, monitor: &Monitor) -> Result<()> {
        self.files.check_output(path.as_ref())?;
        super::graphs::write(self, path.as_ref(), monitor)
    }

    /// The size and kind of the graph.
    pub fn info(&self) -> GraphInfo {
        let storage::Graph { ids, facts, properties, .. } = &self.matrix;
        self.provenance.info((ids.len(), ids.ty()), facts, properties)
    }

    /// Whether the input repeated some edge, and no choice of [`Repeats`](super::Repeats) says what that means.
    pub fn had_repeats(&self) -> bool {
        !self.matrix.repeats.is_none()
    }

    /// Fails if the graph had repeats, and cannot tell which.
    pub(crate) fn require_counted_repeats(&self) -> Result<&[RepeatRun]> {
        if matches!(self.matrix.repeats, RepeatedEdges::Uncounted) {
            let message = "the graph's input had repeated rows, and this .csr file did not keep their counts";
            let help =
                message!("convert the original file again, or use {} to count each once", Repeats = "merge");
            return Err(Error::data(message).with_help(help));
        }
        self.matrix.repeats.runs()
    }

    pub(crate) fn files(&self) -> &ReadFiles {
        &self.files
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.stamp.is_some()
    }

    /// Fails if the file that this is mapped from has been written into.
    pub fn check_unchanged(&self) -> Result<()> {
        self.stamp.as_deref().map_or(Ok(()), Stamp::check)
    }

    pub(crate) fn matrix(&self) -> &storage::Graph {
        &self.matrix
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Graph").field(&self.info()).finish()
    }
}
