//! From any input to a graph.

use std::path::Path;
use std::sync::Arc;

use super::columns::Wanted;
use super::graph::Provenance;
use super::graphs::{self, Listing};
use super::source::{Source, is_standard_stream, name_of};
use super::text::{Kind, Layout};
use super::{Graph, ReadOptions, Repeats, TextFormat, cast, csr, parquet};
use crate::error::{Error, Result};
use crate::parallel::in_order;
use crate::storage::graph::{Built, Duplicates, EdgeBatch, GraphBuilder};
use crate::storage::{ArrayWriter, Column, Workspace};

/// The rows of a batch that is not cut from text.
pub(super) const BATCH_ROWS: usize = 1 << 15;

/// An input that has been read to its end.
pub(super) enum Loaded {
    Stored(Graph),
    Unsorted(Box<Loader>),
}

impl Loaded {
    pub fn into_graph(self) -> Result<Graph> {
        match self {
            Self::Stored(graph) => Ok(graph),
            Self::Unsorted(loader) => loader.finish(None),
        }
    }
}

pub(super) fn read(path: &Path, options: &ReadOptions, workspace: Arc<Workspace>) -> Result<Loaded> {
    if is_standard_stream(path) && options.vertices.as_deref().is_some_and(is_standard_stream) {
        return Err(Error::data("the edges and the vertices cannot both come from standard input"));
    }
    let name = name_of(path);
    read_source(Source::open(path, &workspace.monitor)?, &name, options, workspace)
        .map_err(|error| error.in_file(name))
}

pub(super) fn read_source(
    source: Source,
    name: &Path,
    options: &ReadOptions,
    workspace: Arc<Workspace>,
) -> Result<Loaded> {
    let fixed_columns = || match options.columns {
        Some(_) => Err(Error::data("--columns does not apply to this format, whose columns are fixed")),
        None => Ok(()),
    };
    let loader = match source {
        Source::Csr(file) => {
            return fixed_columns().and_then(|()| reread(csr::open(&file, name)?, options, workspace));
        }
        Source::Parquet(file) => {
            let wanted = Wanted::edges(options.columns.as_deref())?;
            let reader = parquet::Reader::open(file, name, wanted, &workspace.monitor)?;
            let mut loader =
                Loader::new(workspace, options, reader.is_undirected(), reader.names().len() == 3)?;
            loader.add_edges(reader.batches(), edges_of_columns)?;
            loader
        }
        Source::Text(mut text) => match options.format.map_or_else(|| graphs::format_of(&mut text), Ok)? {
            TextFormat::Edges => graphs::edge_list::read(text, options, workspace)?,
            TextFormat::Mtx => {
                fixed_columns().and_then(|()| graphs::matrix_market::read(text, options, workspace))?
            }
            TextFormat::Dimacs => {
                fixed_columns().and_then(|()| graphs::dimacs::read(text, options, workspace))?
            }
            TextFormat::Metis => {
                fixed_columns().and_then(|()| graphs::metis::read(text, options, workspace))?
            }
        },
    };
    Ok(Loaded::Unsorted(Box::new(loader)))
}

/// A stored graph as it is, or built again if the options change it.
fn reread(graph: Graph, options: &ReadOptions, workspace: Arc<Workspace>) -> Result<Loaded> {
    let mut provenance = *graph.provenance();
    let summing = options.repeats == Some(Repeats::Sum);
    if summing && provenance.undecided_repeats {
        return Err(Error::data(
            "the repeated edges were merged when this file was made, and cannot be summed now",
        )
        .with_help("convert the original file with --repeats sum"));
    }
    provenance.undecided_repeats &= options.repeats.is_none();
    let changes = options.undirected && provenance.directed || summing && graph.matrix().facts.parallel_edges;
    if !changes && options.vertices.is_none() {
        return Ok(Loaded::Stored(graph.with_provenance(provenance)));
    }
    let mut loader = Loader::new(workspace.clone(), options, !provenance.directed, provenance.weighted)?;
    loader.earlier = Some(provenance);
    let ids = graph.matrix().ids.ids();
    batch_ranges(ids.len()).try_for_each(|rows| loader.builder.add_vertices(&ids.slice(rows)))?;
    let listing = Listing::new(&graph, !provenance.directed)?;
    loader.add_edges(listing.parts(&workspace.monitor), |part| edges_of(&listing.with_ids(part).columns))?;
    Ok(Loaded::Unsorted(Box::new(loader)))
}

pub(super) fn batch_ranges(rows: usize) -> impl Iterator<Item = std::ops::Range<usize>> + Send {
    (0..rows).step_by(BATCH_ROWS).map(move |start| start..rows.min(start + BATCH_ROWS))
}

/// Columns of sources, targets and perhaps weights.
pub(super) fn edges_of(columns: &[Column]) -> Result<EdgeBatch> {
    EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), columns.get(2))
}

fn edges_of_columns(columns: Vec<Column>) -> Result<EdgeBatch> {
    EdgeBatch::new(cast::to_ids(columns[0].clone())?, cast::to_ids(columns[1].clone())?, columns.get(2))
}

/// Collects the edges of one graph, and applies the options that all formats share.
pub(super) struct Loader {
    pub builder: GraphBuilder,
    pub workspace: Arc<Workspace>,
    directed: bool,
    weighted: bool,
    repeats: Option<Repeats>,
    /// The size of the vertex list, if there is one.
    listed: Option<usize>,
    /// Of the stored graph that the edges come from.
    earlier: Option<Provenance>,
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
        let duplicates =
            if options.repeats == Some(Repeats::Sum) { Duplicates::Sum } else { Duplicates::Merge };
        let builder = GraphBuilder::new(workspace.clone(), !directed, duplicates);
        let repeats = options.repeats;
        let mut loader = Self {
            builder,
            workspace,
            directed,
            weighted,
            repeats,
            listed: None,
            earlier: None,
            forgets_repeats: false,
        };
        if let Some(path) = &options.vertices {
            loader.read_vertices(path).map_err(|error| error.in_file(name_of(path)))?;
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

    fn read_vertices(&mut self, path: &Path) -> Result<()> {
        let add = |columns: Vec<Column>| self.builder.add_vertices(&columns[0]);
        match Source::open(path, &self.workspace.monitor)? {
            Source::Text(mut text) => {
                let layout = Layout::detect(&mut text, Wanted::Vertices, None, &ReadOptions::default())?;
                in_order(text.chunks(Some(layout.dialect)), |chunk| layout.parse(&chunk, &[Kind::Id]), add)
            }
            Source::Parquet(file) => {
                let reader = parquet::Reader::open(file, path, Wanted::Vertices, &self.workspace.monitor)?;
                in_order(reader.batches(), |columns| columns.into_iter().map(cast::to_ids).collect(), add)
            }
            Source::Csr(_) => Err(Error::data("a vertex list must be text or Parquet")),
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
        let slices = |rows: std::ops::Range<usize>| {
            columns.iter().map(|column| column.slice(rows.clone())).collect::<Vec<_>>()
        };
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
        let Built { graph, tally } = self.builder.finish(neighbors)?;
        if let Some(unlisted) =
            self.listed.map(|listed| graph.vertices() - listed).filter(|&unlisted| unlisted > 0)
        {
            monitor.note(&format!("the vertex list lacks {unlisted} of the graph's vertices; they are kept"));
        }
        let merged = match () {
            () if self.forgets_repeats => 0,
            () if self.directed => tally.merged,
            () => tally.merged.midpoint(tally.merged_loops),
        };
        let summed = self.repeats == Some(Repeats::Sum);
        if merged > 0 {
            let (verb, plural) =
                (if summed { "summed" } else { "merged" }, if merged == 1 { "" } else { "s" });
            monitor.note(&format!("{verb} {merged} repeated edge{plural}"));
        }
        let provenance = Provenance {
            directed: self.directed,
            weighted: self.weighted || summed && merged > 0,
            pairs: tally.pairs,
            loops: tally.loops,
            repeats: merged + self.earlier.map_or(0, |earlier| earlier.repeats),
            undecided_repeats: merged > 0 && self.repeats.is_none()
                || self.earlier.is_some_and(|it| it.undecided_repeats),
        };
        Ok(Graph::new(graph, provenance))
    }
}
