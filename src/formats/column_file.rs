//! A Parquet file whose columns are known before any is read, so that a query reads only its own.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::cast::refuse_nan_rows;
use super::ending::Ending;
use super::parquet;
use super::table::read_parquet;
use crate::error::{Error, Result};
use crate::limits::check_width;
use crate::monitor::Monitor;
use crate::storage::{Batch, Type};

#[derive(Clone)]
pub(crate) struct ColumnFile {
    path: PathBuf,
    /// In what a program stored, NaN is a value that it computed, not a missing one.
    allows_nan: bool,
    pub names: Vec<String>,
    /// A type that graphq lacks passes for text, until the column is read.
    pub types: Vec<Type>,
}

impl ColumnFile {
    /// `None` unless `path` is a local Parquet file.
    pub fn open(path: &Path, allows_nan: bool) -> Result<Option<Self>> {
        if Ending::of(path) != Ending::Parquet || !path.is_file() {
            return Ok(None);
        }
        let read = || {
            let columns = parquet::columns(File::open(path)?)?;
            check_width(columns.len()).map(|()| columns.into_iter())
        };
        let columns = read().map_err(|error| error.in_file(path))?;
        let (names, types) = columns.map(|(name, ty)| (name, ty.unwrap_or(Type::String))).unzip();
        Ok(Some(Self { path: path.into(), allows_nan, names, types }))
    }

    /// The columns at these positions.
    pub fn read(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        self.read_rows(wanted, monitor).map_err(|error| error.in_file(&self.path))
    }

    fn read_rows(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        let reader = parquet::Reader::open_at(File::open(&self.path)?, wanted, monitor)?;
        if !reader.types().iter().eq(wanted.iter().map(|&at| &self.types[at])) {
            return Err(Error::data("the file changed while it was being read"));
        }
        let rows = read_parquet(&reader, reader.types())?;
        if !self.allows_nan {
            refuse_nan_rows(reader.names(), &rows)?;
        }
        Ok(rows)
    }
}
