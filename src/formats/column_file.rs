//! Parquet or Arrow files whose schema is read first, so that a query reads only the columns that it uses.

use std::path::{Path, PathBuf};

use super::cast::refuse_nan_rows;
use super::columnar::Dataset;
use super::ending::Ending;
use super::location::Location;
use super::parts;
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
    /// A type that graphq lacks is listed as text, and is refused only if the column is read.
    pub types: Vec<Type>,
}

impl ColumnFile {
    /// `None` unless `path` stands for local files with the ending of Parquet or Arrow.
    pub fn open(path: &Path, allows_nan: bool) -> Result<Option<Self>> {
        let is_columnar =
            |file: &PathBuf| file.is_file() && [file, path].iter().any(|it| Ending::of(it).is_columnar());
        if !Location::resolve(path).iter().any(is_columnar) {
            return Ok(None);
        }
        let (dataset, types) = survey(path, &Monitor::default()).map_err(|error| error.in_file(path))?;
        Ok(Some(Self { path: path.into(), allows_nan, names: dataset.names().to_vec(), types }))
    }

    /// The columns at these positions.
    pub fn read(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        self.read_rows(wanted, monitor).map_err(|error| error.in_file(&self.path))
    }

    fn read_rows(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        let (dataset, types) = survey(&self.path, monitor)?;
        if dataset.names() != self.names || types != self.types {
            return Err(Error::data("the file changed while it was being read"));
        }
        let types: Vec<Type> = wanted.iter().map(|&at| dataset.type_of(at)).collect::<Result<_>>()?;
        let (names, rows) = dataset.read_columns(wanted, Some(&types))?;
        if !self.allows_nan {
            refuse_nan_rows(&names, &rows)?;
        }
        Ok(rows)
    }
}

fn survey(path: &Path, monitor: &Monitor) -> Result<(Dataset, Vec<Type>)> {
    let dataset = Dataset::open(parts::open(path, &Monitor::default())?, monitor)?;
    let columns = 0..dataset.names().len();
    check_width(columns.len())?;
    let types = columns.map(|at| dataset.type_of(at).unwrap_or(Type::String)).collect();
    Ok((dataset, types))
}
