//! Parquet or Arrow files whose schema is read first, so that a query reads only the columns that it uses.

use std::path::{Path, PathBuf};

use super::cast::without_nan;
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
    /// For each such column, the refusal.
    faults: Vec<Option<Error>>,
    /// What the schema alone said, which tells cheaply if it has changed.
    stated: Vec<Option<Type>>,
}

impl ColumnFile {
    /// `None` unless `path` stands for local files with the ending of Parquet or Arrow.
    pub fn open(path: &Path, allows_nan: bool) -> Result<Option<Self>> {
        let is_columnar =
            |file: &PathBuf| file.is_file() && [file, path].iter().any(|it| Ending::of(it).is_columnar());
        if !Location::resolve(path).iter().any(is_columnar) {
            return Ok(None);
        }
        let survey = || {
            let dataset = open(path, &Monitor::default())?;
            let found = dataset.types_of(&Vec::from_iter(0..dataset.names().len()))?;
            let types = found.iter().map(|ty| ty.clone().unwrap_or(Type::String)).collect();
            let (names, faults) = (dataset.names().to_vec(), found.into_iter().map(Result::err).collect());
            Ok(Some(Self {
                path: path.into(),
                allows_nan,
                names,
                types,
                faults,
                stated: stated_types(&dataset),
            }))
        };
        survey().map_err(|error: Error| error.in_file(path))
    }

    /// The columns at these positions.
    pub fn read(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        self.read_rows(wanted, monitor).map_err(|error| error.in_file(&self.path))
    }

    fn read_rows(&self, wanted: &[usize], monitor: &Monitor) -> Result<Batch> {
        let dataset = open(&self.path, monitor)?;
        if dataset.names() != self.names || stated_types(&dataset) != self.stated {
            return Err(Error::data("the file changed while it was being read"));
        }
        let ty = |&at: &usize| self.faults[at].clone().map_or(Ok(self.types[at].clone()), Err);
        let table = dataset.read_columns(wanted, wanted.iter().map(ty).collect::<Result<_>>()?)?;
        Ok(if self.allows_nan { table } else { table.map(|_, column| without_nan(column))? }.rows)
    }
}

fn open(path: &Path, monitor: &Monitor) -> Result<Dataset> {
    let dataset = Dataset::open(parts::open(path, &Monitor::default())?, monitor)?;
    check_width(dataset.names().len()).map(|()| dataset)
}

fn stated_types(dataset: &Dataset) -> Vec<Option<Type>> {
    (0..dataset.names().len()).map(|at| dataset.stated_type(at).ok()).collect()
}
