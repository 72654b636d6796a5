//! Results, as callers read them.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::threads::Threads;
use super::{FromRow, SortKey};
use crate::error::{Error, Result};
use crate::exec::sort;
use crate::formats::{PartsOutput, ReadFiles, Transaction};
use crate::kernel::eval::BATCH;
use crate::monitor::Monitor;
use crate::plan::Merges;
use crate::storage::{Batch, Column, Series, Type};
use crate::{formats, rules};

/// Rows that never change. Cloning copies nothing.
///
/// Their order is unspecified, unless the table is declared with `sortby` or comes from
/// [`sorted`](Self::sorted).
#[derive(Clone)]
pub struct Table {
    name: Arc<str>,
    columns: Vec<String>,
    types: Vec<Type>,
    rows: Batch,
    pub(super) merges: Merges,
    pub(super) files: ReadFiles,
    threads: Arc<Threads>,
}

impl Table {
    pub(super) fn new(
        declared: &rules::Table,
        (rows, merges, files): (Batch, Merges, ReadFiles),
        threads: &Arc<Threads>,
    ) -> Result<Self> {
        let rows = match declared.sort_by {
            Some(key) => sorted(&rows, &declared.types(), &[key], None)?,
            None => rows,
        }
        .unmapped();
        let (name, columns, types) = (declared.name.clone(), declared.names(), declared.types());
        Ok(Self { name, columns, types, rows, merges, files, threads: threads.clone() })
    }

    /// A table of these columns, which belongs to no engine.
    pub fn from_columns(name: &str, columns: impl IntoIterator<Item = (String, Series)>) -> Result<Self> {
        let (columns, series): (Vec<String>, Vec<Series>) = columns.into_iter().unzip();
        if series.array_windows().any(|[a, b]| a.len() != b.len()) {
            return Err(Error::data(format!("the columns of {name} differ in length")));
        }
        Ok(Self {
            name: name.into(),
            columns,
            types: series.iter().map(Series::ty).collect(),
            rows: Batch::new(series.into_iter().map(|series| series.0).collect()),
            merges: Merges::default(),
            files: ReadFiles::default(),
            threads: Arc::new(Threads::new(None, None, Monitor::default())),
        })
    }

    /// The table's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The types of the columns. Vertices are `long` or `String`, as the graph's ids are.
    pub fn types(&self) -> Vec<Type> {
        self.types.clone()
    }

    /// What the rows were read from, for a [`Frame`](crate::Frame) that passes them on.
    pub fn files(&self) -> &ReadFiles {
        &self.files
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.rows
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One whole column. Numbers are shared, not copied.
    pub fn column(&self, name: &str) -> Result<Series> {
        let at = self.position(name)?;
        self.threads.run(|| Ok(Series::new(&self.rows.columns[at], self.types[at].clone())))
    }

    /// Every column, as [`column`](Self::column) gives it.
    pub fn to_columns(&self) -> Result<Vec<Series>> {
        let decode = || Ok(self.rows.to_series(&self.types));
        let is_small = self.len() <= BATCH && !self.types.iter().any(|ty| matches!(ty, Type::List(_)));
        if is_small { decode() } else { self.threads.run(decode) }
    }

    /// The same rows, which no longer need the engine's threads nor keep them alive. Work on them
    /// starts as many of its own, and heeds `monitor`.
    pub fn detached(&self, monitor: &Monitor) -> Self {
        Self { threads: Arc::new(self.threads.another(monitor.clone())), ..self.clone() }
    }

    /// The rows as tuples, or as `Vec<Value>`. Fails if `R` cannot hold the columns' types exactly.
    pub fn rows<R: FromRow>(&self) -> Result<impl Iterator<Item = R> + Send + use<R>> {
        let types = self.types();
        if !R::accepts(&types) {
            let types: Vec<String> = types.iter().map(Type::to_string).collect();
            let (name, types, wanted) = (&self.name, types.join(", "), std::any::type_name::<R>());
            return Err(Error::data(format!("the rows of {name} are ({types}), which {wanted} cannot hold")));
        }
        let all = self.rows.clone();
        Ok((0..all.rows).step_by(BATCH).flat_map(move |start| {
            let part = all.slice(start..all.rows.min(start + BATCH));
            let columns = part.to_series(&types);
            (0..part.rows).filter_map(move |row| R::from_columns(&columns, row))
        }))
    }

    /// The rows in order of `keys`, and only the first `limit` of them. Nulls come last, and the other columns break ties.
    pub fn sorted(&self, keys: &[SortKey], limit: Option<usize>) -> Result<Self> {
        let key = |key: &SortKey| Ok((self.position(&key.column)?, key.descending));
        let keys: Vec<(usize, bool)> = keys.iter().map(key).collect::<Result<_>>()?;
        Ok(Self { rows: self.threads.run(|| sorted(&self.rows, &self.types, &keys, limit))?, ..self.clone() })
    }

    /// The first `limit` rows.
    pub fn head(&self, limit: usize) -> Self {
        Self { rows: self.rows.slice(0..limit.min(self.len())), ..self.clone() }
    }

    /// Writes a file in the format that its ending names. It appears whole or not at all, and may not
    /// be one that the rows were read from. A name that ends in `/` is a folder of parts.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        if PartsOutput::is_named_by(path.as_ref()) {
            let mut transaction = Transaction::default();
            return self.save_in(&mut transaction, path).and_then(|()| transaction.commit());
        }
        self.files.check_output(path.as_ref())?;
        self.write(path.as_ref())
    }

    /// Like [`save`](Self::save), but the file appears only with the others of the `transaction`.
    pub fn save_in(&self, transaction: &mut Transaction, path: impl AsRef<Path>) -> Result<()> {
        transaction.read.add(&self.files);
        let (path, schema) = (path.as_ref(), (&*self.columns, &*self.types));
        if PartsOutput::is_named_by(path) {
            return self
                .threads
                .run(|| transaction.add_parts(path, schema, &self.rows, self.threads.monitor()));
        }
        transaction.add(path, |path| self.write(path))
    }

    fn write(&self, path: &Path) -> Result<()> {
        self.threads.run(|| {
            formats::write_table(path, (&self.columns, &self.types), &self.rows, self.threads.monitor())
        })
    }

    /// Writes a header row and then every row, tab-separated.
    pub fn write_tsv(&self, mut sink: impl Write + Send) -> Result<()> {
        self.threads.run(|| {
            formats::write_tsv(&mut sink, (&self.columns, &self.types), &self.rows, self.threads.monitor())
        })
    }

    /// The columns as they are held, in physical types and with vertices still dictionary-encoded.
    pub(crate) fn batch(&self) -> &Batch {
        &self.rows
    }

    fn position(&self, column: &str) -> Result<usize> {
        position(&self.name, &self.columns, column)
    }
}

/// Each key is a column and whether it descends. Either way, its nulls come last.
fn sorted(rows: &Batch, types: &[Type], keys: &[(usize, bool)], limit: Option<usize>) -> Result<Batch> {
    let (mut extended, mut all_keys) = (rows.clone(), Vec::new());
    for &(at, descending) in keys {
        if let (Column::List(values, _), Type::Optional(_)) = (&rows.columns[at], &types[at]) {
            all_keys.push((extended.columns.len(), false));
            extended.columns.push(Column::Bool(values.ranges().map(|value| value.is_empty()).collect()));
        }
        all_keys.push((at, descending));
    }
    Ok(sort::sorted(&extended, &all_keys, limit)?.project(0..rows.columns.len()))
}

pub(super) fn position(table: &str, columns: &[String], column: &str) -> Result<usize> {
    columns.iter().position(|name| name == column).ok_or_else(|| {
        Error::program(format!("{table} has no column `{column}`"))
            .with_help(format!("its columns are {}", columns.join(", ")))
    })
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({}) with {} rows", self.name, self.columns.join(", "), self.len())
    }
}
