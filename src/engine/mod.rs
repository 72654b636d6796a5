//! The public [`Engine`]: tables that persist, and the road from a program's text to its results.

mod aside;
mod attach;
mod collect;
mod compile;
#[cfg(feature = "cluster")]
mod delegate;
mod derive;
#[cfg(feature = "cli")]
mod display;
mod execute;
mod explain;
mod files;
mod hardware;
mod input;
mod lineage;
mod load;
#[cfg(feature = "gpu")]
mod measure_gpu;
mod options;
mod outputs;
mod program;
mod repeats;
mod report;
mod reuse;
mod rows;
mod scan;
mod script;
mod settle;
mod sort_key;
mod table;
mod threads;
mod time_rows;
mod weights;
#[cfg(feature = "cluster")]
mod worker;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use collect::Prepared;
pub use compile::Compiled;
pub use derive::Side;
pub use explain::ExplainOptions;
pub use input::Input;
pub use options::{Backend, Options, parse_size};
pub use program::Program;
pub use report::{Report, Stats};
pub use rows::{FromRow, FromValue};
pub use sort_key::SortKey;
pub use table::Table;
#[cfg(feature = "cluster")]
pub use worker::Worker;

use crate::error::{Error, Result};
use crate::exec::Relation;
use crate::formats::{BoundGraph, Family, Frame, Generator, Graph, GraphInfo, ReadFiles, ReadOptions};
use crate::monitor::Monitor;
use crate::myrial;
use crate::plan::{Merges, NamedFunction, UserFunction};
use crate::rules::{self, Argument, Arguments, Catalog};
use crate::storage::{self, Value};
use compile::PlanCache;
use hardware::Hardware;
use threads::Threads;

/// Runs programs on a graph and on tables, and keeps their results.
///
/// A call that fails or is cancelled leaves every table as it was.
///
/// ```
/// let mut engine = graphq::Engine::new();
/// engine.run("Link(int from, int to). Far(int from, int to).")?;
/// engine.load("Link", [vec![1, 2, 3].into(), vec![2, 3, 4].into()])?;
/// engine.set("least", 2);
/// engine.run("Far(a, c) :- Link(a, b), Link(b, c), a >= $least.")?;
/// let far: Vec<(i32, i32)> = engine.table("Far")?.rows()?.collect();
/// assert_eq!(far, [(2, 4)]);
/// # Ok::<(), graphq::Error>(())
/// ```
pub struct Engine {
    threads: Arc<Threads>,
    hardware: Hardware,
    graph: Option<Graph>,
    catalog: Catalog,
    /// The rows of each table of the catalog that has been written.
    stored: HashMap<Arc<str>, Stored>,
    /// What no result may replace, beside the files that it was read from.
    protected: ReadFiles,
    arguments: Arguments,
    functions: HashMap<Arc<str>, NamedFunction>,
    plans: PlanCache,
    /// The variables and definitions of MyriaL text.
    session: myrial::Session,
    store: Option<PathBuf>,
    /// Grows whenever the tables may have changed.
    runs: u64,
}

struct Stored {
    /// What the MyriaL cell that stored these rows had read under their name.
    overwritten: Option<scan::Scanned>,
    rows: Relation,
    merges: Merges,
    files: ReadFiles,
    /// The loaded rows that equal one of `rows`, until the user says what they mean.
    repeats: Option<storage::Batch>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine with no graph, no tables and the default [`Options`].
    pub fn new() -> Self {
        let options = Options::default();
        Self::on(Hardware::automatic(&options), options)
    }

    /// Fails if the back end that `options` names is not to be had.
    pub fn with_options(options: Options) -> Result<Self> {
        Ok(Self::on(Hardware::new(&options)?, options))
    }

    fn on(hardware: Hardware, options: Options) -> Self {
        Self {
            threads: Arc::new(Threads::new(options.threads, options.memory, options.monitor)),
            hardware,
            graph: None,
            catalog: Catalog::new(),
            stored: HashMap::new(),
            protected: ReadFiles::default(),
            arguments: Arguments::new(),
            functions: HashMap::new(),
            plans: PlanCache::default(),
            session: myrial::Session::default(),
            store: options.store,
            runs: 0,
        }
    }

    /// A handle for other threads. Its [`cancel`](Monitor::cancel) stops the call in progress, or
    /// else the next one, and later calls run as usual.
    pub fn monitor(&self) -> &Monitor {
        self.threads.monitor()
    }

    /// The number of threads that the engine works with.
    pub fn threads(&self) -> Result<usize> {
        self.on_threads(|| Ok(rayon::current_num_threads()))
    }

    /// Gives programs `$N` and the views `Edge` and `Node`.
    pub fn bind_graph(&mut self, graph: Graph) -> &Graph {
        self.unbind_graph();
        self.graph.insert(graph)
    }

    fn unbind_graph(&mut self) {
        if self.unmap_tables().is_err() {
            self.monitor().note("the tables are dropped, as they share the file that was changed");
            self.drop_tables();
        }
        self.plans = PlanCache::default();
        self.session.forget_graph();
        for name in rules::VIEWS {
            self.catalog.get_mut(name).into_iter().for_each(rules::Table::outdate);
        }
        self.graph = None;
        #[cfg(feature = "cluster")]
        self.hardware.graph_in_parts.take();
    }

    /// Reads a graph with this engine's threads, memory and monitor, and binds it.
    pub fn read_graph(&mut self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<&Graph> {
        let (path, options, monitor) = (path.as_ref(), self.within_memory(options), self.monitor());
        Ok(self.bind_graph(self.threads.run(|| Graph::read(path, &options, monitor))?))
    }

    /// The same with [`Graph::map`], for a process that soon ends.
    pub fn map_graph(&mut self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<&Graph> {
        let (path, options, monitor) = (path.as_ref(), self.within_memory(options), self.monitor());
        Ok(self.bind_graph(self.threads.run(|| Graph::map(path, &options, monitor))?))
    }

    /// Has the workers of this engine's cluster read a graph between them, from a folder, a pattern or a Parquet file,
    /// and binds it. This process does not hold it, so [`graph`](Self::graph) gives none.
    ///
    /// `None` means that they cannot, or that there is no cluster. Nothing has then changed, and
    /// [`read_graph`](Self::read_graph) is the way. Workers read no properties, so an input with other columns needs
    /// [`ReadOptions::properties`] to leave those out.
    #[cfg_attr(not(feature = "cluster"), expect(unused_variables))]
    pub fn read_graph_on_workers(
        &mut self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Option<GraphInfo>> {
        #[cfg(feature = "cluster")]
        if let Some(client) = &self.hardware.cluster {
            let (path, options, monitor) = (path.as_ref(), self.within_memory(options), self.monitor());
            let load = || crate::cluster::GraphInParts::load(client, path, &options, monitor);
            if let Some(graph) = self.threads.run(load)? {
                self.unbind_graph();
                return Ok(Some(self.hardware.graph_in_parts.insert(graph).info()));
            }
        }
        Ok(None)
    }

    /// Builds a graph as [`Graph::from_frame`] does, with this engine's threads, memory and monitor,
    /// and binds it.
    pub fn build_graph(
        &mut self,
        edges: &dyn Frame,
        vertices: Option<&dyn Frame>,
        options: &ReadOptions,
    ) -> Result<&Graph> {
        let (options, monitor) = (self.within_memory(options), self.monitor());
        Ok(self.bind_graph(self.threads.run(|| Graph::from_frame(edges, vertices, &options, monitor))?))
    }

    /// Generates a weighted Kronecker graph of `2^scale` vertices, and binds it.
    /// It goes through a temporary `.csr` file, as some layouts are made only for those.
    pub(crate) fn bind_kronecker(&mut self, scale: u32) -> Result<&Graph> {
        let generator = Generator::new(Family::Kronecker, scale).with_weighted(true);
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("kronecker.csr");
        self.on_threads(|| generator.write(&path, None, self.monitor()))?;
        Ok(self.bind_graph(self.on_threads(|| Graph::open(&path))?))
    }

    fn within_memory(&self, options: &ReadOptions) -> ReadOptions {
        ReadOptions { memory: options.memory.or(self.hardware.memory), ..options.clone() }
    }

    /// The bound graph, unless only a cluster's workers hold it.
    pub fn graph(&self) -> Option<&Graph> {
        self.graph.as_ref()
    }

    /// Sets `$name` for every later run.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.arguments.insert(name.into(), Argument::Value(value.into()));
    }

    /// Sets `$name` from a word that a user typed: a number if it reads as one, or else a string.
    /// As a vertex, it is the id with that very spelling.
    pub fn set_text(&mut self, name: &str, text: &str) {
        self.arguments.insert(name.into(), Argument::Text(text.to_owned()));
    }

    /// Gives `$name` back its default, if it has one.
    pub fn unset(&mut self, name: &str) {
        self.arguments.remove(name);
    }

    /// Whether `$name` is one of the language's own functions or aggregates, and no registered function can replace it.
    pub fn is_built_in(name: &str) -> bool {
        rules::is_built_in(name)
    }

    /// Lets rules call `$name(..)`, unless that [is built in](Self::is_built_in).
    pub fn register(&mut self, name: &str, function: impl UserFunction + 'static) {
        self.functions.insert(name.into(), NamedFunction::new(name, Arc::new(function)));
        self.plans = PlanCache::default();
    }

    /// Compiles and executes a program. Text that was run before is not compiled again.
    pub fn run(&mut self, program: impl Into<Program>) -> Result<Report> {
        let compiled = self.compile(program)?;
        self.execute(&compiled)
    }

    /// Adds rows to a declared table.
    pub fn load(&mut self, table: &str, input: impl Into<Input>) -> Result<()> {
        self.run(Program::from("").with_input(table, input)).map(drop)
    }

    /// A table's rows as they are now. Later runs do not change them.
    pub fn table(&self, name: &str) -> Result<Table> {
        let declared = self.catalog.get(name).ok_or_else(|| no_such_table(name, self.tables()))?;
        self.on_threads(|| Table::new(declared, self.present(declared)?, &self.threads))
    }

    /// The names of the tables, in order.
    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.catalog.keys().map(|name| &**name)
    }

    /// How a table is declared, in the rule language.
    pub fn declaration(&self, name: &str) -> Option<String> {
        self.catalog.get(name).map(ToString::to_string)
    }

    /// Forgets every table, and what MyriaL text has defined.
    /// The graph, parameters and functions stay.
    pub fn drop_tables(&mut self) {
        self.catalog.clear();
        self.stored.clear();
        self.runs += 1;
        self.session = myrial::Session::default();
    }

    /// Runs `work` where its parallel loops use this engine's threads.
    pub fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.check_graph()?;
        let outcome = self.threads.run(work);
        self.check_graph().and(outcome)
    }

    fn check_graph(&self) -> Result<()> {
        self.graph.as_ref().map_or(Ok(()), Graph::check_unchanged)
    }

    /// The graph that programs see, wherever it is held.
    fn bound(&self) -> Option<&dyn BoundGraph> {
        #[cfg(feature = "cluster")]
        if let Some(graph) = &self.hardware.graph_in_parts {
            return Some(graph);
        }
        self.graph.as_ref().map(|graph| graph as _)
    }

    /// That graph in this process, which may have to read it for this `reason`.
    pub(crate) fn held_graph(&self, reason: &str) -> Result<Option<&Graph>> {
        self.bound().map(|graph| graph.held(reason)).transpose()
    }

    fn facts(&self) -> Option<&storage::Facts> {
        self.bound().map(BoundGraph::facts)
    }
}

fn no_such_table<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::program(format!("there is no table `{name}`"));
    match known.collect::<Vec<_>>().join(", ") {
        known if known.is_empty() => error.with_help("declare it first"),
        known => error.with_help(format!("the tables are {known}")),
    }
}
