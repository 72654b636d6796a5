//! From any input to a graph.

use std::path::Path;

use super::columnar::Dataset;
use super::graphs::{self, Listing};
use super::loader::Loader;
use super::properties::{EDGE_ROLES, EdgeFields, Field};
use super::source::{Source, is_standard_stream, name_of};
use super::{Graph, ReadContext, ReadOptions, Repeats, csr};
use crate::error::{Error, Result};
use crate::message::message;
use crate::storage::Column;
use crate::storage::graph::RepeatedEdges;

/// An input that has been read to its end.
pub(super) enum Loaded {
    Stored(Box<Graph>),
    Unsorted(Box<Loader>),
}

impl Loaded {
    pub fn into_graph(self) -> Result<Graph> {
        match self {
            Self::Stored(graph) => Ok(*graph),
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
    // A format that has columns has found the weight among them.
    if let Some(name) = context.options.weight.as_ref().filter(|_| loader.edge_fields.weight_name.is_none())
        && !(loader.provenance.weighted && name == EDGE_ROLES[2])
    {
        return Err(Error::data(format!("there is no column `{name}` to be the weight")));
    }
    Ok(Loaded::Unsorted(Box::new(loader)))
}

/// A stored graph as it is, or built again if the options change it.
fn reread(mut graph: Graph, context: ReadContext) -> Result<Loaded> {
    let options = context.options;
    graphs::refuse_columns(options)?;
    graph.provenance.date_order = options.date_order;
    let graph = if options.repeats == Some(Repeats::Merge) { graph.without_repeats() } else { graph };
    let graph = options.weight.iter().try_fold(graph, |graph, name| graph.weighed_by(name, context))?;
    let (graph, summing) = (graph.keeping(options), options.repeats == Some(Repeats::Sum));
    if summing {
        graph.require_counted_repeats()?;
    }
    let (provenance, properties) = (graph.provenance.clone(), graph.matrix.properties.clone());
    let separates = options.bipartite && !provenance.bipartite;
    if separates && !provenance.directed {
        let error = Error::data("this graph is undirected, so its file does not tell sources from targets");
        return Err(error.with_help(message!("convert the original with {}", Bipartite)));
    }
    let changes = options.undirected && provenance.directed
        || summing && (graph.had_repeats() || graph.matrix().facts.parallel_edges);
    if !changes && !separates && options.vertices.is_none() {
        return Ok(Loaded::Stored(graph.into()));
    }
    let lacks_counts = matches!(graph.matrix().repeats, RepeatedEdges::Uncounted);
    let graph = if lacks_counts { graph.without_repeats() } else { graph };
    let options = &ReadOptions { bipartite: separates, ..options.clone() };
    let mut loader =
        Loader::new(ReadContext { options, ..context }, !provenance.directed, provenance.weighted)?;
    loader.inherit(&graph);
    loader.lacks_counts = lacks_counts;
    // Counted repeats are listed, and so will be counted again.
    loader.provenance.repeats = if graph.had_repeats() { 0 } else { provenance.repeats };
    let values = properties.vertices.iter().map(|property| property.values.get().cloned());
    let vertices: Vec<Column> =
        [Ok(graph.matrix.ids.ids().clone())].into_iter().chain(values).collect::<Result<_>>()?;
    loader.start_vertices(properties.vertices.iter().map(Field::of).enumerate().collect())?;
    loader.add_listed(&vertices)?;
    let listing = Listing::of_rows(&graph, !provenance.directed, context.monitor())?;
    let names = listing.names().into_iter().take(2 + usize::from(provenance.weighted));
    let names = Vec::from_iter(names.chain(properties.of_edges().map(|property| property.name.to_string())));
    let mut fields =
        EdgeFields::of_table(&names, &listing.types(), provenance.weighted, properties.weight_name.clone());
    fields.others.skipped = properties.skipped[0].to_vec();
    loader.keep(fields.clone())?;
    loader.add_edges(listing.parts(), |part| {
        fields.batch_of_table(&listing.with_ids(part).columns, provenance.weighted)
    })?;
    graph.check_unchanged()?;
    Ok(Loaded::Unsorted(Box::new(loader)))
}
