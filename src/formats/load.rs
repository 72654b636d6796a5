//! From any input to a graph.

use std::path::Path;
use std::sync::Arc;

use super::batches::batch_ranges;
use super::graphs::{self, Listing};
use super::loader::{Loader, edges_of};
use super::source::{Source, is_standard_stream, name_of};
use super::{Graph, ReadOptions, Repeats, columnar, csr};
use crate::error::{Error, Result};
use crate::storage::Workspace;
use crate::storage::graph::RepeatedEdges;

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
    let loader = match source {
        Source::Csr(file) => {
            return graphs::refuse_columns(options)
                .and_then(|()| reread(csr::open(&file, name)?, options, workspace));
        }
        Source::Columnar(parts) => columnar::read_edges(parts, name, options, workspace)?,
        Source::Text(text) => graphs::read(text, options, workspace)?,
    };
    Ok(Loaded::Unsorted(Box::new(loader)))
}

/// A stored graph as it is, or built again if the options change it.
fn reread(graph: Graph, options: &ReadOptions, workspace: Arc<Workspace>) -> Result<Loaded> {
    let provenance = *graph.provenance();
    let graph = if options.repeats == Some(Repeats::Merge) { graph.without_repeats() } else { graph };
    let summing = options.repeats == Some(Repeats::Sum);
    if summing {
        graph.require_counted_repeats()?;
    }
    let changes = options.undirected && provenance.directed
        || summing && (graph.had_repeats() || graph.matrix().facts.parallel_edges);
    if !changes && options.vertices.is_none() {
        return Ok(Loaded::Stored(graph));
    }
    let mut loader = Loader::new(workspace.clone(), options, !provenance.directed, provenance.weighted)?;
    loader.unread_column = graph.unread_column().cloned();
    loader.lacks_counts = matches!(graph.matrix().repeats, RepeatedEdges::Uncounted);
    let graph = if loader.lacks_counts { graph.without_repeats() } else { graph };
    // Counted repeats are listed, and so will be counted again.
    loader.earlier_repeats = if graph.had_repeats() { 0 } else { provenance.repeats };
    let ids = graph.matrix().ids.ids();
    batch_ranges(ids.len()).try_for_each(|rows| loader.builder.add_vertices(&ids.slice(rows)))?;
    let listing = Listing::new(&graph, !provenance.directed)?;
    loader.add_edges(listing.parts(&workspace.monitor), |part| edges_of(&listing.with_ids(part).columns))?;
    graph.check_unchanged()?;
    Ok(Loaded::Unsorted(Box::new(loader)))
}
