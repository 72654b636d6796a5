//! A result.

use std::path::PathBuf;

use graphq::{Monitor, Result, SortKey};
use pyo3::prelude::*;

use crate::error::raise;
use crate::job::{Caller, Job};
use crate::series::Series;

/// It holds no thread of its engine, so it can be read during a run, or in a forked process.
#[pyclass(frozen, module = "graphq._native")]
pub struct Table(pub graphq::Table);

impl Table {
    pub fn new(table: graphq::Table) -> Self {
        Self(table.detached(&Monitor::default()))
    }

    fn start<T>(&self, work: impl FnOnce(graphq::Table) -> Result<T> + Send + 'static) -> PyResult<Job>
    where
        T: for<'py> IntoPyObject<'py> + Send + Sync + 'static,
    {
        let caller = Caller::default();
        let monitor = caller.monitor();
        let table = self.0.detached(&monitor);
        caller.start(&monitor, || work(table))
    }
}

#[pymethods]
impl Table {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn columns(&self) -> &[String] {
        self.0.columns()
    }

    #[getter]
    fn types(&self) -> Vec<String> {
        self.0.types().iter().map(ToString::to_string).collect()
    }

    fn head(&self, limit: usize) -> Self {
        Self(self.0.head(limit))
    }

    fn series(&self) -> PyResult<Job> {
        self.start(|table| Ok(Vec::from_iter(table.to_columns()?.into_iter().map(Series))))
    }

    fn sorted(&self, columns: Vec<String>, descending: bool, limit: Option<usize>) -> PyResult<Job> {
        let key = if descending { SortKey::descending } else { SortKey::ascending };
        let keys = Vec::from_iter(columns.iter().map(|column| key(column)));
        self.start(move |table| table.sorted(&keys, limit).map(Self::new))
    }

    fn save(&self, path: PathBuf) -> PyResult<Job> {
        self.start(|table| table.save(path))
    }

    /// What a terminal gets. Its last line counts the rows.
    fn preview(&self, limit: usize) -> PyResult<String> {
        self.0.preview(limit).map_err(raise)
    }

    /// The text of each cell of that preview.
    fn cells(&self, limit: usize) -> PyResult<Vec<Vec<String>>> {
        self.0.preview_cells(limit).map_err(raise)
    }
}
