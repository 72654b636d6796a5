//! From any input to a graph.

use std::path::Path;

use super::columnar::Dataset;
use super::graphs::{self, Listing};
use super::loader::{Loader, edges_of};
use super::source::{Source, is_standard_stream, name_of};
use super::{Graph, ReadContext, Repeats, csr};
use crate::error::{Error, Result};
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

pub(super) fn read(path: &Path, context: ReadContext) -> Result<Loaded> {
    if is_standard_stream(path) && context.options.vertices.as_deref().is_some_and(is_standard_stream) {
        return Err(Error::data("the edges and the vertices cannot both come from standard input"));
    }
    let name = name_of(path);
    read_source(Source::open(path, context.monitor())?, &name, context).map_err(|error| error.in_file(name))
}

pub(super) fn read_source(source: Source, name: &Path, context: ReadContext) -> Result<Loaded> {
    let loader = match source {
        Source::Csr(file) => return reread(csr::open(&file, name)?, context),
        Source::Columnar(parts) => Dataset::open(parts, context.monitor())?.read_edges(name, context)?,
        Source::Text(text) => graphs::read(text, context)?,
    };
    Ok(Loaded::Unsorted(Box::new(loader)))
}

/// A stored graph as it is, or built again if the options change it.
fn reread(graph: Graph, context: ReadContext) -> Result<Loaded> {
    let (options, provenance) = (context.options, graph.provenance.clone());
    graphs::refuse_columns(options)?;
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
    let mut loader = Loader::new(context, !provenance.directed, provenance.weighted)?;
    loader.provenance.unread_column = provenance.unread_column;
    loader.lacks_counts = matches!(graph.matrix().repeats, RepeatedEdges::Uncounted);
    let graph = if loader.lacks_counts { graph.without_repeats() } else { graph };
    // Counted repeats are listed, and so will be counted again.
    loader.provenance.repeats = if graph.had_repeats() { 0 } else { provenance.repeats };
    loader.add_vertices(graph.matrix.ids.ids())?;
    let listing = Listing::new(&graph, !provenance.directed, context.monitor())?;
    loader.add_edges(listing.parts(), |part| edges_of(&listing.with_ids(part).columns))?;
    graph.check_unchanged()?;
    Ok(Loaded::Unsorted(Box::new(loader)))
}
