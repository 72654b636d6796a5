//! Reading tables.

use std::path::Path;

use super::cast::{cast, refuse_nan_rows};
use super::columns::Wanted;
use super::gather::Gatherer;
use super::graphs::{self, JsonTable, Listing};
use super::load;
use super::source::{Source, name_of};
use super::{Graph, Missing, ReadOptions, Repeats, TextFormat, budget, columnar, text_table};
use crate::error::{Error, Result};
use crate::limits::thread_budget;
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Type};

/// Reads the columns called `names`, or all if there are none, and gives their names and rows.
/// Repeated rows stay. Without `types`, each column gets the narrowest that holds all its rows.
pub(crate) fn read_table(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    read_with_missing(path, names, types, options, None, monitor)
}

/// The same, but the empty fields of a text file go to `missing`, if given, and are not refused.
pub(crate) fn read_with_missing(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    missing: Option<&Missing>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let (names, rows) = read(path, names, types, options, missing, monitor)?;
    refuse_nan_rows(&names, &rows).map_err(|error| error.in_file(name_of(path)))?;
    Ok((names, rows))
}

/// Like [`read_table`], for what a program stored: there NaN is a value that it computed, not a missing one.
pub(crate) fn read_with_nan(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    read(path, names, types, options, None, monitor)
}

fn read(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    missing: Option<&Missing>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let wanted = if names.is_empty() { Wanted::Everything } else { Wanted::Table(names) };
    let name = name_of(path);
    let read = || match Source::open(path, monitor)? {
        Source::Columnar(parts) => columnar::Reader::open(parts, &name, wanted, monitor)?.into_table(types),
        Source::Text(mut text) => match graphs::format_of(&mut text)? {
            TextFormat::Edges => text_table::read(text, wanted, types, options, missing),
            TextFormat::Json if let Some(table) = JsonTable::find(&mut text, wanted)? => {
                table.read(text, wanted, types)
            }
            _ => read_edges(Source::Text(text), &name, types, options, monitor),
        },
        stored => read_edges(stored, &name, types, options, monitor),
    };
    let (found, rows) = read().map_err(|error| error.in_file(&name))?;
    Ok((if names.is_empty() { found } else { names.to_vec() }, rows))
}

/// A file that can only hold a graph, as the table of its edges.
fn read_edges(
    source: Source,
    name: &Path,
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    // A table has a row for each repeat. Only a `.csr` file may lack those, and so need the choice.
    let is_stored = !matches!(source, Source::Text(_));
    let repeats = options.repeats.filter(|&repeats| is_stored && repeats == Repeats::Merge);
    let options = ReadOptions {
        repeats,
        separator: options.separator,
        comments: options.comments.clone(),
        ..ReadOptions::default()
    };
    let graph = budget::within(thread_budget(), std::env::temp_dir(), monitor, |workspace| {
        load::read_source(source, name, &options, workspace)?.into_graph()
    })?;
    list_edges(&graph, types, monitor)
}

/// The names and rows of the table of a graph's edges, in `types` if given.
pub(crate) fn list_edges(
    graph: &Graph,
    types: Option<&[Type]>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    graph.check_unchanged()?;
    let mut listing = Listing::new(graph, false)?;
    match types.map(<[Type]>::len) {
        None => (),
        Some(columns @ (2 | 3)) => listing.weighted = columns == 3,
        Some(columns) => {
            return Err(Error::data(format!("a graph fills a table of 2 or 3 columns, not of {columns}")));
        }
    }
    if listing.weighted {
        graph.require_chosen_weights()?;
    }
    let (names, found, edges) = (listing.names(), listing.types(), listing.len() as usize);
    let types = types.unwrap_or(&found);
    let mut table = Gatherer::new(types);
    let rows = |part| fit(&listing.with_ids(part).columns, &names, types);
    in_order(listing.parts(monitor), rows, |columns| table.push(columns, edges))?;
    let rows = table.finish()?.unmapped();
    graph.check_unchanged()?;
    Ok((names, rows))
}

fn fit(columns: &[Column], names: &[String], types: &[Type]) -> Result<Vec<Column>> {
    let named = columns.iter().zip(types).zip(names);
    named.map(|((column, ty), name)| cast(column, ty).map_err(|error| error.in_column(name))).collect()
}
