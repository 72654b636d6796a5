//! Reading tables.

use std::path::Path;

use super::cast::{cast, without_nan};
use super::columnar::Dataset;
use super::columns::Wanted;
use super::gather::TableBuilder;
use super::graphs::{self, JsonTable, Listing};
use super::load;
use super::source::{Source, name_of};
use super::text::Settlement;
use super::{BoundGraph, Graph, Missing, ReadContext, ReadOptions, Repeats, TextFormat, text_table};
use crate::error::{Error, Result};
use crate::limits::thread_budget;
use crate::monitor::Monitor;
use crate::pipeline::in_order;
use crate::storage::{Batch, Column, Series, Type};

/// What a reader gives.
#[derive(Clone)]
pub(crate) struct TypedRows {
    pub names: Vec<String>,
    /// Those that were asked for, where a bare `decimal` or `timestamp` has taken the scale or the zone of
    /// its values. If none were, the data's own, which are optional only where a value is missing.
    pub types: Vec<Type>,
    pub rows: Batch,
}

impl TypedRows {
    pub(super) fn new(names: Vec<String>, columns: Vec<Series>) -> Self {
        let (types, columns) = columns.into_iter().map(|column| (column.ty(), column.0)).unzip();
        Self { names, types, rows: Batch::new(columns) }
    }

    /// Of rows that were parsed from text.
    pub(super) fn settled(names: Vec<String>, rows: &Batch, settlements: &mut [Settlement]) -> Result<Self> {
        let columns =
            rows.columns.iter().zip(settlements).map(|(column, settlement)| settlement.finish(column));
        Ok(Self::new(names, columns.collect::<Result<_>>()?))
    }

    /// The rows in just these types, for a caller that cannot take the settled ones.
    pub fn in_types(self, types: &[Type]) -> Result<Batch> {
        Ok(if self.types == types { self } else { self.map(|at, column| column.cast(&types[at]))? }.rows)
    }

    /// With each column changed. An error names its column.
    pub(super) fn map(self, change: impl Fn(usize, Series) -> Result<Series>) -> Result<Self> {
        let columns = self.rows.to_series(&self.types).into_iter().zip(&self.names).enumerate();
        let columns =
            columns.map(|(at, (column, name))| change(at, column).map_err(|error| error.in_column(name)));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Self::new(self.names, columns))
    }
}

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

    pub fn read(self, path: &Path, monitor: &Monitor) -> Result<TypedRows> {
        let name = name_of(path);
        let read = self.read_source(Source::open(path, monitor)?, &name, monitor).and_then(|mut table| {
            if !self.names.is_empty() {
                table.names = self.names.to_vec();
            }
            if self.allows_nan { Ok(table) } else { table.map(|_, column| without_nan(column)) }
        });
        read.map_err(|error| error.in_file(&name))
    }

    fn read_source(self, source: Source, name: &Path, monitor: &Monitor) -> Result<TypedRows> {
        let Self { types, options, .. } = self;
        // A table has a row for each repeat. Only a `.csr` file may lack those, and so need the choice.
        let (source, repeats) = match source {
            Source::Columnar(parts) => return Dataset::open(parts, monitor)?.read_table(name, self),
            Source::Csr(_) => (source, options.repeats.filter(|&repeats| repeats == Repeats::Merge)),
            Source::Text(mut text) => match graphs::format_of(&mut text)? {
                TextFormat::Edges => return text_table::read(text, self),
                TextFormat::Json if let Some(table) = JsonTable::find(&mut text, self.wanted())? => {
                    return table.read(text, self.wanted(), types, options.date_order);
                }
                _ => (Source::Text(text), None),
            },
        };
        // The file can only hold a graph, whose edges are the rows.
        let (separator, comments, memory) = (options.separator, options.comments.clone(), thread_budget());
        let options = ReadOptions {
            repeats,
            separator,
            comments,
            memory,
            properties: Some(Vec::new()),
            ..ReadOptions::default()
        };
        let load = |context: ReadContext| load::read_source(source, name, context)?.into_graph();
        list_edges(&ReadContext::run(&options, monitor, load)?, types, monitor)
    }
}

/// The table of a graph's edges, in `types` if given.
pub(crate) fn list_edges(graph: &Graph, types: Option<&[Type]>, monitor: &Monitor) -> Result<TypedRows> {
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
    let wanted = types.unwrap_or(&found);
    // A part alone cannot settle a scale.
    let types = Vec::from_iter(
        wanted.iter().zip(&found).map(|(ty, own)| if ty.is_physical() { ty } else { own }).cloned(),
    );
    let mut table = TableBuilder::new(&types);
    let rows = |part| fit(&listing.with_ids(part).columns, &names, &types);
    in_order(listing.parts(), rows, |columns| table.push(columns, edges))?;
    let rows = table.finish()?.unmapped();
    graph.check_unchanged()?;
    let table = TypedRows { names, types, rows };
    if table.types == wanted { Ok(table) } else { table.map(|at, column| column.settled(&wanted[at], None)) }
}

fn fit(columns: &[Column], names: &[String], types: &[Type]) -> Result<Vec<Column>> {
    let named = columns.iter().zip(types).zip(names);
    named.map(|((column, ty), name)| cast(column, ty).map_err(|error| error.in_column(name))).collect()
}
