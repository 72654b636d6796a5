//! Writing tables.

use std::io::Write;
use std::path::Path;

use super::batches::batch_ranges;
use super::ending::Ending;
use super::output::write_output;
use super::text::TextWriter;
use super::{Graph, NamedColumns, ReadOptions, columnar};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

/// The names and logical types of a table's columns.
type Schema<'a> = (&'a [String], &'a [Type]);

/// Writes a table in the format that the path's ending names: tab-separated, unless it names another.
pub(crate) fn write_table(path: &Path, schema: Schema, rows: &Batch, monitor: &Monitor) -> Result<()> {
    match Ending::of_output(path)? {
        ending if ending.has_attributes() => {
            let table = NamedColumns { names: schema.0.into(), columns: rows.to_series(schema.1) };
            Graph::of_pairs(&table, monitor).map_err(|error| error.in_file(path))?.write(path, monitor)
        }
        Ending::Csr | Ending::Graph(_) | Ending::GraphalyticsEdges | Ending::Gap { .. } => {
            graph_of(schema.1, rows, monitor).map_err(|error| error.in_file(path))?.write(path, monitor)
        }
        ending if ending.is_columnar() => write_output(path, |output| {
            columnar::write(output, ending, schema, None, parts(rows, monitor), |part| part)
        }),
        _ => write_output(path, |sink| write_text(TextWriter::to_file(sink, path), schema, rows, monitor)),
    }
}

/// Writes a header and tab-separated rows.
pub(crate) fn write_tsv(
    sink: &mut (dyn Write + Send),
    schema: Schema,
    rows: &Batch,
    monitor: &Monitor,
) -> Result<()> {
    write_text(TextWriter::to_file(sink, Path::new("-")), schema, rows, monitor)?;
    Ok(sink.flush()?)
}

fn write_text(writer: TextWriter, (names, types): Schema, rows: &Batch, monitor: &Monitor) -> Result<()> {
    let mut writer = writer.with_types(types, &rows.columns);
    writer.header(names)?;
    writer.rows(parts(rows, monitor), |part| part)
}

fn parts(rows: &Batch, monitor: &Monitor) -> impl Iterator<Item = Result<Batch>> + Send {
    batch_ranges(rows.rows).map(|range| {
        monitor.progress("writing", range.end as u64, rows.rows as u64);
        monitor.check().map(|()| rows.slice(range))
    })
}

fn graph_of(types: &[Type], rows: &Batch, monitor: &Monitor) -> Result<Graph> {
    match &rows.to_series(types)[..] {
        [sources, targets, weights @ ..] if weights.len() <= 1 => {
            Graph::from_edges(sources, targets, weights.first(), &ReadOptions::default(), monitor)
        }
        _ => Err(Error::data("this format holds a graph: a source, a target and perhaps a weight")
            .with_help("write other tables as .tsv, .csv or .parquet")),
    }
}
