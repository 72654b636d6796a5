//! A graph.

use std::path::PathBuf;

use graphq::{Frame, ReadOptions, Result};
use pyo3::prelude::*;

use crate::callbacks::{Header, PythonFrame};
use crate::data::Memory;
use crate::error::raise;
use crate::job::{Caller, Job};
use crate::options::{Reading, Settings};

#[pyclass(frozen, module = "graphq._native")]
pub struct Graph(pub graphq::Graph);

#[pymethods]
impl Graph {
    #[staticmethod]
    fn read(path: PathBuf, reading: Reading, settings: Settings) -> PyResult<Job> {
        let options = reading.options()?;
        on_own_engine(&Caller::default(), settings, move |engine| {
            engine.read_graph(path, &options).cloned().map(Self)
        })
    }

    /// From the frames that the caller knows as `edges` and `vertices`.
    #[staticmethod]
    fn build(edges: Header, vertices: Option<Header>, reading: Reading, settings: Settings) -> PyResult<Job> {
        let (caller, options): (_, ReadOptions) = (Caller::default(), reading.options()?);
        // A graph keeps nothing of the arrays that it was built from.
        let frame = |name: &str, header| PythonFrame {
            caller: caller.clone(),
            name: name.to_owned(),
            header,
            memory: Memory::Borrow,
        };
        let (edges, vertices) = (frame("edges", edges), vertices.map(|header| frame("vertices", header)));
        on_own_engine(&caller, settings, move |engine| {
            let vertices = vertices.as_ref().map(|frame| frame as &dyn Frame);
            engine.build_graph(&edges, vertices, &options).cloned().map(Self)
        })
    }

    fn save(&self, path: PathBuf, settings: Settings) -> PyResult<Job> {
        let graph = self.0.clone();
        on_own_engine(&Caller::default(), settings, move |engine| {
            let monitor = engine.monitor();
            engine.on_threads(|| graph.write(path, monitor))
        })
    }

    /// As JSON.
    fn info(&self) -> String {
        self.0.info().to_json()
    }

    fn summary(&self) -> String {
        self.0.info().to_string()
    }
}

/// Rayon's global threads would be gone after a fork, so the work gets its own.
pub fn on_own_engine<T>(
    caller: &Caller,
    settings: Settings,
    work: impl FnOnce(&mut graphq::Engine) -> Result<T> + Send + 'static,
) -> PyResult<Job>
where
    T: for<'py> IntoPyObject<'py> + Send + Sync + 'static,
{
    let monitor = caller.monitor();
    let mut engine = graphq::Engine::with_options(settings.options(monitor.clone())?).map_err(raise)?;
    caller.start(&monitor, move || work(&mut engine))
}
