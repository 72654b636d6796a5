//! The formats that hold a graph as text, and writing a graph in any format.

pub(super) mod dimacs;
pub(super) mod edge_list;
mod listing;
pub(super) mod matrix_market;
pub(super) mod metis;
mod numbered;

use std::path::Path;

pub(super) use listing::Listing;

use super::csr::CsrWriter;
use super::ending::Ending;
use super::output::Output;
use super::text::{Text, TextWriter, lines};
use super::{Graph, TextFormat, foreign, parquet};
use crate::error::Result;
use crate::monitor::Monitor;

/// The format that the first lines show, or else the name.
pub(super) fn format_of(text: &mut Text) -> Result<TextFormat> {
    let head = text.peek_chunk()?;
    let mut lines = lines(&head.text).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).peekable();
    if lines.peek().is_some_and(|first| matrix_market::is_banner(first)) {
        return Ok(TextFormat::Mtx);
    }
    if lines.find(|line| !line.starts_with(b"c")).is_some_and(dimacs::is_problem_line) {
        return Ok(TextFormat::Dimacs);
    }
    Ok(match Ending::of(&text.name) {
        Ending::MatrixMarket => TextFormat::Mtx,
        Ending::Dimacs => TextFormat::Dimacs,
        Ending::Metis => TextFormat::Metis,
        _ => foreign::refuse_text(&head.text, &text.name).map(|()| TextFormat::Edges)?,
    })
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
    let listing = Listing::new(graph, !directed && !matches!(ending, Ending::Dimacs | Ending::Metis))?;
    match ending {
        Ending::MatrixMarket => matrix_market::write(&listing, writer, monitor),
        Ending::Dimacs => dimacs::write(&listing, writer, monitor),
        Ending::Metis => metis::write(&listing, writer, monitor),
        Ending::GraphalyticsVertices => edge_list::write_vertices(&listing, writer, monitor),
        Ending::Parquet => {
            listing.note_isolated(monitor)?;
            let (columns, parts) = ((&*listing.names(), &*listing.types()), listing.parts(monitor));
            parquet::write(writer.sink, columns, !directed, parts, |part| listing.with_ids(part.clone()))
        }
        _ => edge_list::write(&listing, writer, ending != Ending::GraphalyticsEdges, monitor),
    }
}
