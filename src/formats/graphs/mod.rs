//! The formats that hold a graph as text, and writing a graph in any format.

mod adjacency;
mod attributed;
pub(super) mod dimacs;
pub(super) mod edge_list;
mod gap;
mod ids;
mod listing;
pub(super) mod matrix_market;
pub(super) mod metis;
mod networkx;
mod numbered;
mod recognise;

use std::path::Path;
use std::sync::Arc;

pub(super) use attributed::json::JsonTable;
pub(super) use listing::Listing;
pub(super) use recognise::format_of;
use recognise::graph_format_of;

use super::csr::CsrWriter;
use super::ending::Ending;
use super::loader::Loader;
use super::output::Output;
use super::text::{Text, TextWriter};
use super::{Graph, ReadOptions, TextFormat, columnar, parts};
use crate::error::{Error, Result};
use crate::message::message;
use crate::monitor::Monitor;
use crate::storage::Workspace;

type Reader = fn(Text, &ReadOptions, Arc<Workspace>) -> Result<Loader>;

/// Reads a text in the format that the options name, or else the one that it shows.
pub(super) fn read(mut text: Text, options: &ReadOptions, workspace: Arc<Workspace>) -> Result<Loader> {
    let format = options.format.map_or_else(|| graph_format_of(&mut text), Ok)?;
    let (read, has_columns): (Reader, _) = match format {
        TextFormat::Edges => (edge_list::read, true),
        TextFormat::Mtx => (matrix_market::read, false),
        TextFormat::Dimacs => (dimacs::read, false),
        TextFormat::Metis => (metis::read, false),
        TextFormat::Graphml => (attributed::graphml::read, true),
        TextFormat::Gexf => (attributed::gexf::read, true),
        TextFormat::Gml => (attributed::gml::read, true),
        TextFormat::Pajek => (attributed::pajek::read, true),
        TextFormat::Dot => (attributed::dot::read, true),
        TextFormat::Json => (attributed::json::read, true),
        TextFormat::Adjlist => (adjacency::read_adjlist, false),
        TextFormat::MultilineAdjlist => (attributed::multiline::read, true),
        TextFormat::Sif => (adjacency::read_sif, false),
    };
    let has_rows =
        matches!(format, TextFormat::Edges | TextFormat::Json | TextFormat::Adjlist | TextFormat::Sif);
    if text.has_sequel() && !has_rows {
        return Err(parts::not_joinable());
    }
    if !has_columns {
        refuse_columns(options)?;
    }
    read(text, options, workspace)
}

/// For a format whose columns are fixed.
pub(super) fn refuse_columns(options: &ReadOptions) -> Result<()> {
    match options.columns {
        Some(_) => {
            Err(Error::data(message!("{} does not apply to this format, whose columns are fixed", Columns)))
        }
        None => Ok(()),
    }
}

pub(super) fn write(graph: &Graph, path: &Path, monitor: &Monitor) -> Result<()> {
    let ending = Ending::of_output(path)?;
    graph.check_unchanged()?;
    Output::write_with(path, |output| {
        match ending {
            Ending::Csr => CsrWriter::new(output.seekable()?, monitor)?.finish(graph)?,
            _ => write_listed(graph, ending, TextWriter::to_file(output, path), monitor)?,
        }
        graph.check_unchanged()
    })
}

fn write_listed(graph: &Graph, ending: Ending, writer: TextWriter, monitor: &Monitor) -> Result<()> {
    let directed = graph.info().directed;
    let listing = Listing::new(
        graph,
        !directed && !matches!(ending, Ending::Dimacs | Ending::Metis | Ending::Gap { .. }),
    )?;
    if let Some(column) = graph.unread_column() {
        monitor.note(message!(
            "the column `{column}` is left out; to keep it as the weight, name it with {}",
            Columns
        ));
    }
    match ending {
        Ending::MatrixMarket => matrix_market::write(&listing, writer, monitor),
        Ending::Dimacs => dimacs::write(&listing, writer, monitor),
        Ending::Metis => metis::write(&listing, writer, monitor),
        Ending::Gap { weighted } => gap::write(&listing, writer, weighted, monitor),
        Ending::GraphalyticsVertices => edge_list::write_vertices(&listing, writer, monitor),
        _ if ending.is_columnar() => {
            listing.note_isolated(monitor)?;
            let (columns, parts) = ((&*listing.names(), &*listing.types()), listing.parts(monitor));
            columnar::write(writer.sink, ending, columns, Some(graph), parts, |part| {
                listing.with_ids(part.clone())
            })
        }
        _ => edge_list::write(&listing, writer, ending, monitor),
    }
}
