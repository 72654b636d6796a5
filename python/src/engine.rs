//! An engine, which is lent to one job at a time.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use graphq::{Error, ErrorKind, Format, Monitor, Result, Signature, Stats};
use pyo3::prelude::*;

use crate::callbacks::PythonFunction;
use crate::error::{misuse, raise};
use crate::graph::Graph;
use crate::job::{Caller, Job, lock};
use crate::options::{Reading, Settings};
use crate::program::Call;
use crate::table::Table;

#[pyclass(module = "graphq._native")]
pub struct Engine {
    /// A running job holds the only other reference.
    engine: Arc<Mutex<graphq::Engine>>,
    caller: Caller,
    monitor: Monitor,
    process: u32,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, settings: Settings) -> PyResult<Self> {
        let caller = Caller::default();
        let monitor = caller.monitor();
        let options = settings.options(monitor.clone())?;
        let engine = py.detach(|| graphq::Engine::with_options(options)).map_err(raise)?;
        Ok(Self { engine: Arc::new(Mutex::new(engine)), caller, monitor, process: std::process::id() })
    }

    fn bind_graph(&self, graph: &Graph) -> PyResult<()> {
        lock(self.idle()?).bind_graph(graph.0.clone());
        Ok(())
    }

    fn read_graph(&self, path: PathBuf, reading: Reading) -> PyResult<Job> {
        let options = reading.options()?;
        self.start(move |engine| match engine.read_graph_on_workers(&path, &options)? {
            Some(_) => Ok(()),
            None => engine.read_graph(&path, &options).map(drop),
        })
    }

    fn register(&self, name: String, results: Vec<String>, generator: bool, folds: bool) -> PyResult<()> {
        if graphq::Engine::is_built_in(&name) {
            let error = Error::new(ErrorKind::Program, format!("`${name}` is a built-in function"));
            return Err(raise(error.with_help("give yours another name")));
        }
        let results = results.iter().map(|ty| ty.parse()).collect::<Result<Vec<_>>>().map_err(raise)?;
        let signature = Signature::variadic(results).with_generator(generator);
        let function = PythonFunction { caller: self.caller.clone(), name: name.clone(), signature, folds };
        lock(self.idle()?).register(&name, function);
        Ok(())
    }

    fn tables(&self) -> PyResult<Vec<String>> {
        Ok(lock(self.idle()?).tables().map(str::to_owned).collect())
    }

    fn table(&self, name: String) -> PyResult<Job> {
        self.start(move |engine| engine.table(&name).map(Table::new))
    }

    fn run(&self, call: Call<'_>) -> PyResult<Job> {
        self.start(call.prepare(&self.caller, |engine, compiled| {
            let graphq::Report { answers, last_table, stats, .. } = engine.execute(compiled)?;
            Ok((Vec::from_iter(answers.into_iter().map(Table::new)), Report { last_table, stats }))
        })?)
    }

    fn explain(&self, call: Call<'_>, format: String, analyze: bool) -> PyResult<Job> {
        let format = match format.as_str() {
            "text" => Format::Text,
            "json" => Format::Json,
            "dot" => Format::Dot,
            _ => return Err(misuse(format!(r#"`format` is one of "text", "json", "dot", not {format:?}"#))),
        };
        let options = graphq::ExplainOptions::from(format).with_analyze(analyze);
        self.start(call.prepare(&self.caller, move |engine, compiled| engine.explain(compiled, options))?)
    }
}

impl Engine {
    fn idle(&self) -> PyResult<&Arc<Mutex<graphq::Engine>>> {
        match Arc::strong_count(&self.engine) {
            1 => Ok(&self.engine),
            _ => Err(misuse(
                "this engine is still running a program; a function that it calls may use another \
                 engine, or tables that were taken before the run",
            )),
        }
    }

    fn start<T>(&self, work: impl FnOnce(&mut graphq::Engine) -> Result<T> + Send + 'static) -> PyResult<Job>
    where
        T: for<'py> IntoPyObject<'py> + Send + Sync + 'static,
    {
        let engine = self.idle()?.clone();
        self.caller.start(&self.monitor, move || work(&mut lock(&engine)))
    }
}

/// In a forked process the threads are gone, and the workers and the GPU are still the parent's.
impl Drop for Engine {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.engine.clone());
        }
    }
}

#[pyclass(frozen, module = "graphq._native")]
pub struct Report {
    #[pyo3(get)]
    last_table: Option<String>,
    stats: Stats,
}

#[pymethods]
impl Report {
    /// As JSON.
    fn stats(&self) -> String {
        self.stats.to_json()
    }
}
