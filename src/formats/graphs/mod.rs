//! The formats that hold a graph as text, and writing a graph in any format.

mod adjacency;
mod attributed;
mod dimacs;
mod edge_list;
mod export;
mod gap;
mod listing;
mod matrix_market;
mod metis;
mod numbered;
mod recognise;

use std::path::Path;

pub(super) use attributed::json::JsonTable;
use attributed::{Gexf, Graphml, dot, gml, json, multiline, pajek, xml};
pub(super) use listing::Listing;
pub(super) use recognise::format_of;

use super::TextFormat::{Dimacs, Metis, Mtx};
use super::csr::CsrWriter;
use super::ending::Ending;
use super::loader::{Loader, refuse_share};
use super::output::{write_output, write_seekable};
use super::text::{Text, TextWriter};
use super::{Graph, ReadContext, ReadOptions, TextFormat, columnar, foreign, parts};
use crate::error::{Error, Result};
use crate::message::message;
use crate::monitor::Monitor;

type Reader = fn(Text, ReadContext) -> Result<Loader>;

/// Reads a text in the format that the options name, or else the one that it shows.
pub(super) fn read(mut text: Text, context: ReadContext) -> Result<Loader> {
    let format = context.options.format.map_or_else(|| format_of(&mut text), Ok)?;
    // Rows that may make a table, such as RDF's triples, are refused as edges.
    if format == TextFormat::Edges && context.options.format.is_none() {
        foreign::refuse_text(&text.name.clone(), text.head()?)?;
    }
    let (read, has_columns): (Reader, _) = match format {
        TextFormat::Edges => (edge_list::read, true),
        Mtx => (matrix_market::read, false),
        Dimacs => (dimacs::read, false),
        Metis => (metis::read, false),
        TextFormat::Graphml => (xml::read::<Graphml>, true),
        TextFormat::Gexf => (xml::read::<Gexf>, true),
        TextFormat::Gml => (gml::read, true),
        TextFormat::Pajek => (pajek::read, true),
        TextFormat::Dot => (dot::read, true),
        TextFormat::Json => (json::read, true),
        TextFormat::Adjlist => (adjacency::read_adjlist, false),
        TextFormat::MultilineAdjlist => (multiline::read, true),
        TextFormat::Sif => (adjacency::read_sif, false),
    };
    let has_rows =
        matches!(format, TextFormat::Edges | TextFormat::Json | TextFormat::Adjlist | TextFormat::Sif);
    if text.chain.is_some() && !has_rows {
        return Err(parts::not_joinable());
    }
    if context.is_share && format != TextFormat::Edges {
        return Err(refuse_share("this format is not read in parts"));
    }
    if !has_columns {
        refuse_columns(context.options)?;
    }
    read(text, context)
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
    let unchanged = |()| graph.check_unchanged();
    match ending {
        Ending::Csr => {
            write_seekable(path, |file| CsrWriter::new(file, monitor)?.finish(graph).and_then(unchanged))
        }
        Ending::Graph(format) if ending.has_attributes() => write_output(path, |sink| {
            export::write(format, graph, TextWriter::to_file(sink, path), monitor).and_then(unchanged)
        }),
        _ => write_output(path, |sink| {
            write_listed(graph, ending, TextWriter::to_file(sink, path), monitor).and_then(unchanged)
        }),
    }
}

fn write_listed(graph: &Graph, ending: Ending, writer: TextWriter, monitor: &Monitor) -> Result<()> {
    let lists_both_ways = matches!(ending, Ending::Graph(Dimacs | Metis) | Ending::Gap { .. });
    let has_columns = !matches!(
        ending,
        Ending::Graph(_) | Ending::Gap { .. } | Ending::GraphalyticsEdges | Ending::GraphalyticsVertices
    );
    let list = if has_columns { Listing::of_rows } else { Listing::new };
    let listing = &list(graph, !graph.info().directed && !lists_both_ways, monitor)?;
    if ending != Ending::GraphalyticsVertices {
        listing.note_left_out();
    }
    match ending {
        Ending::Graph(Mtx) => matrix_market::write(listing, writer),
        Ending::Graph(Dimacs) => dimacs::write(listing, writer),
        Ending::Graph(Metis) => metis::write(listing, writer),
        Ending::Gap { weighted } => gap::write(listing, writer, weighted),
        Ending::GraphalyticsVertices => edge_list::write_vertices(listing, writer),
        _ if ending.is_columnar() => {
            listing.note_isolated()?;
            let (columns, parts) = ((&*listing.names(), &*listing.types()), listing.parts());
            columnar::write(writer.sink, ending, columns, Some(graph), parts, |part| listing.with_ids(part))
        }
        _ => edge_list::write(listing, writer, ending),
    }
}
