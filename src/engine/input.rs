//! Rows that come from outside a program.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::formats::{self, ReadOptions, Repeats};
use crate::kernel::eval;
use crate::monitor::Monitor;
use crate::plan::{Expr, Function};
use crate::rules;
use crate::storage::{Batch, Column, Series, Type};

/// Rows for a declared table: from a path, or from a [`Series`] for each column.
///
/// Unless the table is a `multiset`, equal rows are merged. A program that sums or averages
/// such a table is then refused, until [`with_repeats`](Self::with_repeats) says what is meant.
#[derive(Clone, Debug)]
pub struct Input {
    rows: Rows,
    options: ReadOptions,
}

#[derive(Clone, Debug)]
enum Rows {
    File(PathBuf),
    Columns(Vec<Series>),
}

impl Input {
    /// The rows of a text or Parquet file.
    pub fn file(path: impl Into<PathBuf>, options: ReadOptions) -> Self {
        Self { rows: Rows::File(path.into()), options }
    }

    /// Whether equal rows are one row, or each counts as in a `multiset`.
    pub fn with_repeats(mut self, repeats: Repeats) -> Self {
        self.options.repeats = Some(repeats);
        self
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let Rows::File(path) = &self.rows { Some(path) } else { None }
    }

    pub(super) fn keeps_repeats(&self) -> bool {
        self.options.repeats == Some(Repeats::Sum)
    }

    pub(super) fn settles_repeats(&self) -> bool {
        self.options.repeats.is_some()
    }

    /// A bag of rows in the table's types.
    pub(super) fn read(&self, table: &rules::Table, monitor: &Monitor) -> Result<Batch> {
        self.read_as(&table.name, &table.names(), &table.types(), monitor)
    }

    /// A bag of rows in their own types, and the names of its columns. A file has a header.
    pub(super) fn read_inferred(&self, table: &str, monitor: &Monitor) -> Result<(Vec<String>, Batch)> {
        match &self.rows {
            Rows::File(path) => {
                let options =
                    ReadOptions { header: self.options.header.or(Some(true)), ..self.options.clone() };
                formats::read_table(path, &[], None, &options, monitor)
            }
            Rows::Columns(columns) => {
                let names: Vec<String> =
                    (0..columns.len()).map(|column| format!("_COLUMN{column}_")).collect();
                let types: Vec<Type> = columns.iter().map(|series| series.0.ty()).collect();
                self.read_as(table, &names, &types, monitor).map(|rows| (names, rows))
            }
        }
    }

    pub(super) fn read_as(
        &self,
        table: &str,
        names: &[String],
        types: &[Type],
        monitor: &Monitor,
    ) -> Result<Batch> {
        let columns = match &self.rows {
            Rows::File(path) => {
                return Ok(formats::read_table(path, names, Some(types), &self.options, monitor)?.1);
            }
            Rows::Columns(columns) => columns,
        };
        if columns.len() != types.len() {
            return Err(Error::data(format!("{table} has {} columns, not {}", types.len(), columns.len())));
        }
        if let Some([a, b]) = columns.array_windows().find(|[a, b]| a.len() != b.len()) {
            return Err(Error::data(format!(
                "the columns for {table} have {} and {} rows",
                a.len(),
                b.len()
            )));
        }
        let convert = |((series, ty), name): ((&Series, &Type), &String)| {
            convert(&series.0, ty)
                .map_err(|error| Error::data(format!("column `{name}` of {table}: {}", error.message())))
        };
        Ok(Batch::new(columns.iter().zip(types).zip(names).map(convert).collect::<Result<_>>()?))
    }
}

/// Floats round, as they do when read from text. Integers must be exact.
fn convert(column: &Column, to: &Type) -> Result<Column> {
    let from = column.ty();
    let function = match innermost(&from, to) {
        _ if column.len() == 0 => return Ok(Column::empty(to)),
        _ if from == *to => return Ok(column.clone()),
        (from, to) if from.is_number() && to.is_float() => Function::Cast,
        (from, to) if from.is_number() && to.is_integer() => Function::CastExactly,
        _ => return Err(Error::data(format!("the values are of type {from}, not {to}"))),
    };
    let cast = Expr::call(function, vec![Expr::Variable(0, from)], to.clone(), None);
    eval::evaluate(&cast, std::slice::from_ref(column), column.len())
}

fn innermost<'a>(a: &'a Type, b: &'a Type) -> (&'a Type, &'a Type) {
    if let (Type::List(a), Type::List(b)) = (a, b) { innermost(a, b) } else { (a, b) }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::file(path, ReadOptions::default())
    }
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        Self::file(path, ReadOptions::default())
    }
}

impl From<&str> for Input {
    fn from(path: &str) -> Self {
        Path::new(path).into()
    }
}

impl From<Vec<Series>> for Input {
    fn from(columns: Vec<Series>) -> Self {
        Self { rows: Rows::Columns(columns), options: ReadOptions::default() }
    }
}

impl<const N: usize> From<[Series; N]> for Input {
    fn from(columns: [Series; N]) -> Self {
        Vec::from(columns).into()
    }
}
