//! Reading tables.

use std::path::Path;

use super::cast::{cast, naming_row, refuse_nan};
use super::columns::Wanted;
use super::graphs::{self, Listing};
use super::load::{self, Loaded};
use super::source::{Source, name_of};
use super::text::{Chunk, Kind, Layout, Spelling, Text, lines, utf8};
use super::{Graph, ReadOptions, TextFormat, budget, parquet};
use crate::error::{Error, Result};
use crate::limits::{Lease, check_width, column_bytes, thread_budget};
use crate::monitor::Monitor;
use crate::parallel::{self, in_order};
use crate::storage::{Batch, Column, Strings, StringsBuilder, Type, Value};

/// Reads the columns called `names`, or all if there are none, and gives their names and rows.
/// Repeated rows stay. Without `types`, each column gets the narrowest that holds all its rows.
pub(crate) fn read_table(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let (names, rows) = read_with_nan(path, names, types, options, monitor)?;
    for (name, column) in names.iter().zip(&rows.columns) {
        naming_row(0, rows.rows, |rows| refuse_nan(column.slice(rows)))
            .map_err(|error| error.in_context(format_args!("column `{name}`")).in_file(name_of(path)))?;
    }
    Ok((names, rows))
}

/// The same, for what a program stored: there NaN is a value that it computed, not a missing one.
pub(crate) fn read_with_nan(
    path: &Path,
    names: &[String],
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let wanted = if names.is_empty() { Wanted::Everything } else { Wanted::Table(names) };
    let name = name_of(path);
    let read = || match Source::open(path, monitor)? {
        Source::Parquet(file) => {
            let reader = parquet::Reader::open(file, &name, wanted, monitor)?;
            let (names, types_found) = (reader.names().to_vec(), reader.types().to_vec());
            fit(names, &types_found, reader.batches(), types)
        }
        Source::Text(mut text) => match graphs::format_of(&mut text)? {
            TextFormat::Edges => read_text(text, wanted, types, options),
            _ => read_edges(Source::Text(text), &name, types, options, monitor),
        },
        stored => read_edges(stored, &name, types, options, monitor),
    };
    let (found, rows) = read().map_err(|error| error.in_file(&name))?;
    Ok((if names.is_empty() { found } else { names.to_vec() }, rows))
}

fn read_text(
    mut text: Text,
    wanted: Wanted,
    types: Option<&[Type]>,
    options: &ReadOptions,
) -> Result<(Vec<String>, Batch)> {
    let layout = Layout::detect(&mut text, wanted, types, options)?;
    layout.unclear(&text).map_or(Ok(()), Err)?;
    let mut chunks: Box<dyn Iterator<Item = Result<Chunk>> + Send> =
        Box::new(text.chunks(Some(layout.dialect)));
    let is_inferred = types.is_none();
    let types = match types {
        Some(types) => types.to_vec(),
        None => {
            check_width(layout.positions.len())?;
            let lease = Lease::apart();
            let hold = |chunk: Chunk| lease.grow(chunk.text.len()).map(|()| chunk);
            let all: Vec<Chunk> = chunks.map(|chunk| hold(chunk?)).collect::<Result<_>>()?;
            // Every chunk is looked at, so that the error is the file's first.
            let guesses = parallel::map(&all, |chunk| layout.guess(chunk));
            let guesses: Vec<_> = guesses.into_iter().collect::<Result<_>>()?;
            chunks = Box::new(all.into_iter().map(Ok));
            let widest = |column: usize| guesses.iter().map(|guess| guess[column]).max();
            (0..layout.positions.len())
                .map(|column| widest(column).map_or(Type::String, |it| it.ty()))
                .collect()
        }
    };
    let kinds: Vec<Kind> = types.iter().cloned().map(Kind::Typed).collect();
    let rows = gather(chunks, |chunk| layout.parse(&chunk, &kinds), &types)?;
    for (name, column) in layout.names().iter().zip(&rows.columns).filter(|_| is_inferred) {
        if let Some(odd) = stray_text(column) {
            text.note(format_args!("column `{name}` is read as text, as `{odd}` is not a number"));
        }
    }
    if ends_in_total(&rows) {
        text.note("the last row looks like a spreadsheet's total, and is read as data like the others");
    }
    Ok((layout.names(), rows))
}

/// What keeps a column that starts mostly with numbers from being numeric, and from sorting as one.
fn stray_text(column: &Column) -> Option<&str> {
    const SAMPLE: usize = 100;
    let Column::String(fields) = column else { return None };
    let numbers = fields.iter().take(SAMPLE).filter(|field| Spelling::any_reads(field)).count();
    let is_odd = |field: &&str| !field.is_empty() && !Spelling::any_reads(field.as_bytes());
    let mut all = (0..fields.len()).map(|row| fields.text(row));
    (2 * numbers > fields.len().min(SAMPLE)).then(|| all.find(is_odd))?
}

fn ends_in_total(rows: &Batch) -> bool {
    let is_total = |value: &Value| matches!(value, Value::String(text) if text.eq_ignore_ascii_case("total"));
    rows.rows > 1 && rows.types().iter().any(Type::is_number) && rows.row(rows.rows - 1).iter().any(is_total)
}

/// A file that can only hold a graph, as the table of its edges.
fn read_edges(
    source: Source,
    name: &Path,
    types: Option<&[Type]>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    // Text still has its repeats, which a table keeps as rows. A `.csr` file has only their memory.
    let is_text = matches!(source, Source::Text(_));
    let options = ReadOptions { repeats: options.repeats.filter(|_| !is_text), ..ReadOptions::default() };
    let graph = budget::within(thread_budget(), std::env::temp_dir(), monitor, |workspace| {
        let mut loaded = load::read_source(source, name, &options, workspace)?;
        if is_text && let Loaded::Unsorted(loader) = &mut loaded {
            loader.builder.keep_duplicates();
        }
        loaded.into_graph()
    })?;
    list_edges(&graph, types, monitor)
}

/// The names and rows of the table of a graph's edges, in `types` if given.
pub(crate) fn list_edges(
    graph: &Graph,
    types: Option<&[Type]>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    let mut listing = Listing::new(graph, false)?;
    match types.map(<[Type]>::len) {
        None => (),
        Some(columns @ (2 | 3)) => listing.weighted = columns == 3,
        Some(columns) => {
            return Err(Error::data(format!("a graph fills a table of 2 or 3 columns, not of {columns}")));
        }
    }
    if listing.weighted && graph.had_repeats() {
        return Err(
            Error::data("this graph has repeated edges").with_help("choose --repeats sum or --repeats merge")
        );
    }
    let parts = listing.parts(monitor).map(|part| Ok(listing.with_ids(part?).columns));
    fit(listing.names(), &listing.types(), parts, types)
}

/// Joins typed batches, converted to `types` if given.
fn fit(
    names: Vec<String>,
    found: &[Type],
    batches: impl Iterator<Item = Result<Vec<Column>>> + Send,
    types: Option<&[Type]>,
) -> Result<(Vec<String>, Batch)> {
    let types = types.unwrap_or(found);
    let rows = gather(
        batches,
        |columns| {
            let named = columns.iter().zip(types).zip(&names);
            named
                .map(|((column, ty), name)| {
                    cast(column, ty).map_err(|error| error.in_context(format_args!("column `{name}`")))
                })
                .collect()
        },
        types,
    )?;
    Ok((names, rows))
}

pub(super) fn gather<A: Send>(
    parts: impl Iterator<Item = Result<A>> + Send,
    columns: impl Fn(A) -> Result<Vec<Column>> + Sync,
    types: &[Type],
) -> Result<Batch> {
    let (mut batches, lease) = (Vec::new(), Lease::apart());
    in_order(parts, columns, |columns| {
        lease.grow(columns.iter().map(column_bytes).sum())?;
        batches.push(Batch::new(columns));
        Ok(())
    })?;
    Batch::concat(types, &batches)
}

/// Every line of a text file, which may be compressed.
pub(crate) fn read_lines(path: &Path) -> Result<Strings> {
    let Source::Text(mut text) = Source::open(path, &Monitor::default())? else {
        return Err(Error::data("this is not a text file").in_file(path));
    };
    let (mut all, name) = (StringsBuilder::default(), text.name.clone());
    let lease = Lease::apart();
    for chunk in text.chunks(None) {
        let (chunk, before) = (chunk?, all.len());
        for line in lines(&chunk.text) {
            all.push(utf8(line).map_err(|error| error.at_line(&name, all.len() as u64 + 1))?);
        }
        lease.grow(chunk.text.len() + size_of::<u64>() * (all.len() - before))?;
    }
    Ok(all.finish())
}
