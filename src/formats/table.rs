//! Reading tables.

use std::path::Path;

use super::cast::{cast, refuse_nan_rows};
use super::columnar::Dataset;
use super::columns::Wanted;
use super::gather::TableBuilder;
use super::graphs::{self, JsonTable, Listing};
use super::load;
use super::source::{Source, name_of};
use super::{Graph, Missing, ReadContext, ReadOptions, Repeats, TextFormat, text_table};
use crate::error::{Error, Result};
use crate::limits::thread_budget;
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Type};

/// Reads a table from a file in any format. Repeated rows stay.
#[derive(Clone, Copy)]
pub(crate) struct TableReader<'a> {
    /// The columns to read. With none, all are.
    pub names: &'a [String],
    /// Without these, each column gets the narrowest type that holds all its rows.
    pub types: Option<&'a [Type]>,
    pub options: &'a ReadOptions,
    /// If given, the empty fields of a text file are recorded here, and not refused.
    pub missing: Option<&'a Missing>,
    /// For what a program stored: there NaN is a value that it computed, not a missing one.
    pub allows_nan: bool,
}

impl<'a> TableReader<'a> {
    pub fn new(names: &'a [String], types: Option<&'a [Type]>, options: &'a ReadOptions) -> Self {
        Self { names, types, options, missing: None, allows_nan: false }
    }

    pub(super) fn wanted(self) -> Wanted<'a> {
        if self.names.is_empty() { Wanted::Everything } else { Wanted::Table(self.names) }
    }

    /// The names of the columns, and the rows.
    pub fn read(self, path: &Path, monitor: &Monitor) -> Result<(Vec<String>, Batch)> {
        let name = name_of(path);
        let read = self.read_source(Source::open(path, monitor)?, &name, monitor);
        let (found, rows) = read.map_err(|error| error.in_file(&name))?;
        let names = if self.names.is_empty() { found } else { self.names.to_vec() };
        if !self.allows_nan {
            refuse_nan_rows(&names, &rows).map_err(|error| error.in_file(name))?;
        }
        Ok((names, rows))
    }

    fn read_source(self, source: Source, name: &Path, monitor: &Monitor) -> Result<(Vec<String>, Batch)> {
        let Self { types, options, .. } = self;
        // A table has a row for each repeat. Only a `.csr` file may lack those, and so need the choice.
        let (source, repeats) = match source {
            Source::Columnar(parts) => return Dataset::open(parts, monitor)?.read_table(name, self),
            Source::Csr(_) => (source, options.repeats.filter(|&repeats| repeats == Repeats::Merge)),
            Source::Text(mut text) => match graphs::format_of(&mut text)? {
                TextFormat::Edges => return text_table::read(text, self),
                TextFormat::Json if let Some(table) = JsonTable::find(&mut text, self.wanted())? => {
                    return table.read(text, self.wanted(), types);
                }
                _ => (Source::Text(text), None),
            },
        };
        // The file can only hold a graph, whose edges are the rows.
        let (separator, comments, memory) = (options.separator, options.comments.clone(), thread_budget());
        let options = ReadOptions { repeats, separator, comments, memory, ..ReadOptions::default() };
        let load = |context: ReadContext| load::read_source(source, name, context)?.into_graph();
        list_edges(&ReadContext::run(&options, monitor, load)?, types, monitor)
    }
}

/// The names and rows of the table of a graph's edges, in `types` if given.
pub(crate) fn list_edges(
    graph: &Graph,
    types: Option<&[Type]>,
    monitor: &Monitor,
) -> Result<(Vec<String>, Batch)> {
    graph.check_unchanged()?;
    let mut listing = Listing::new(graph, false, monitor)?;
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
    let mut table = TableBuilder::new(types);
    let rows = |part| fit(&listing.with_ids(part).columns, &names, types);
    in_order(listing.parts(), rows, |columns| table.push(columns, edges))?;
    let rows = table.finish()?.unmapped();
    graph.check_unchanged()?;
    Ok((names, rows))
}

fn fit(columns: &[Column], names: &[String], types: &[Type]) -> Result<Vec<Column>> {
    let named = columns.iter().zip(types).zip(names);
    named.map(|((column, ty), name)| cast(column, ty).map_err(|error| error.in_column(name))).collect()
}
