//! Where a list's rows come from.

use std::path::PathBuf;
use std::sync::Arc;

use super::columns::{Columns, Shape};
use super::data::{Data, Flat};
use super::list::List;
use super::term::Kind;
use crate::error::{Error, Result};
use crate::formats::{self, DecimalMark, ReadFiles, ReadOptions, TableReader};
use crate::monitor::Monitor;
use crate::plan::Merges;
use crate::storage::{Batch, Column};

pub(super) enum Source {
    /// A table for the list, and then for each list inside it, depth first. A row starts with its
    /// position in its table, and in an inner table goes on with that of the row that it belongs to.
    /// The merges are those of each table's items, whose fields count from 0.
    Tables(Vec<Batch>, Vec<Merges>, ReadFiles),
    File(PathBuf, ReadOptions),
    Lines(PathBuf),
    /// The file of a checkpoint.
    Saved(PathBuf),
    /// Items of which one is more than its type can hold.
    Unfit(Error),
}

impl Source {
    /// `items` are those of one list.
    fn of(items: Columns, count: usize, merges: Vec<Merges>, files: ReadFiles) -> Self {
        let (mut tables, mut pending) = (Vec::new(), vec![(None, count, items)]);
        while let Some((owners, count, items)) = pending.pop() {
            let (scalars, lists) = items.split();
            tables
                .push(numbered(Batch { rows: count, columns: owners.into_iter().chain(scalars).collect() }));
            for (spans, items) in lists.into_iter().rev() {
                let owners =
                    (0..).zip(&spans).flat_map(|(owner, span)| std::iter::repeat_n(owner, span.len()));
                pending.push((
                    Some(Column::Long(owners.collect())),
                    spans.last().map_or(0, |span| span.end),
                    items,
                ));
            }
        }
        Self::Tables(tables, merges, files)
    }

    /// The tables, as [`Source::Tables`] has them, of a list of `item`.
    pub fn read(&self, item: Shape, monitor: &Monitor) -> Result<Vec<Batch>> {
        let (names, types) = item.fields();
        let rows = match self {
            Self::Tables(tables, ..) => return Ok(tables.clone()),
            Self::File(path, options) => {
                let (names, types) = item.table_columns();
                let table = TableReader::new(&names, Some(&types), options).read(path, monitor)?;
                item.rows_of_table(&table.in_types(&types)?)?
            }
            Self::Saved(path) => {
                let options = ReadOptions {
                    header: Some(true),
                    decimal: Some(DecimalMark::Point),
                    ..Default::default()
                };
                let reader = TableReader::new(&names, Some(&types), &options);
                TableReader { allows_nan: true, ..reader }.read(path, monitor)?.in_types(&types)?
            }
            Self::Unfit(error) => return Err(error.clone()),
            Self::Lines(path) => Batch::new(vec![formats::read_lines(path)?]),
        };
        Ok(vec![numbered(rows)])
    }

    /// Those of the table at `index` among the ones that [`read`](Self::read) gives.
    pub fn merges(&self, index: usize) -> Merges {
        let Self::Tables(_, merges, _) = self else { return Merges::new() };
        let positions = if index == 0 { 1 } else { 2 };
        merges.get(index).into_iter().flatten().map(|field| positions + field).collect()
    }

    /// What it reads, or was read from.
    pub fn files(&self) -> ReadFiles {
        match self {
            Self::Tables(.., files) => files.clone(),
            Self::File(path, _) | Self::Lines(path) => ReadFiles::of([path]),
            Self::Saved(path) => ReadFiles::of_stored(path),
            Self::Unfit(_) => ReadFiles::default(),
        }
    }

    /// Whether the two are one file, read in one way.
    pub fn is_same_file(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(path, options), Self::File(other, others)) => (path, options) == (other, others),
            (Self::Lines(path), Self::Lines(other)) => path == other,
            _ => false,
        }
    }

    fn into_list<T: Data>(self) -> List<T> {
        List::of(Kind::Source(Arc::new(self), T::SHAPE).of([]))
    }
}

fn numbered(mut rows: Batch) -> Batch {
    rows.columns.insert(0, Column::Long((0..rows.rows as i64).collect()));
    rows
}

/// Copies the items into columns.
impl<T: Data> From<&[T]> for List<T> {
    fn from(items: &[T]) -> Self {
        Self::of_items(items, Vec::new(), ReadFiles::default())
    }
}

impl<T: Data> List<T> {
    pub(crate) fn of_items(items: &[T], merges: Vec<Merges>, files: ReadFiles) -> Self {
        let columns = T::write(items.iter().map(Some)).checked();
        columns
            .map_or_else(Source::Unfit, |columns| Source::of(columns, items.len(), merges, files))
            .into_list()
    }
}

impl<T: Data> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self::from(&items[..])
    }
}

impl<T: Data> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Flat> List<T> {
    /// The rows of a file, a folder or a pattern, which is read each time that a query runs.
    pub fn file(path: impl Into<PathBuf>, options: ReadOptions) -> Self {
        Source::File(path.into(), options).into_list()
    }

    /// `rows` have the types of `T`'s fields.
    pub(crate) fn of_rows(rows: Batch, merges: Merges, files: ReadFiles) -> Self {
        Source::Tables(vec![numbered(rows)], vec![merges], files).into_list()
    }
}

impl List<String> {
    /// The lines of a text file, which is read each time that a query runs.
    pub fn lines(path: impl Into<PathBuf>) -> Self {
        Source::Lines(path.into()).into_list()
    }
}
