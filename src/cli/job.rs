//! What `run` and `explain` share: a program, its graph, its inputs and the tables asked for.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::{Compiled, Engine, ErrorKind, Input, Monitor, Program, Result, SortKey};

use super::engine_flags::{EngineFlags, StoreFlag};
use super::parameter_flags::{ParameterFlags, assignment};
use super::read_flags::ReadFlags;

#[derive(clap::Args)]
pub struct Job {
    /// A rule file, a MyriaL file (.myl), or the name of a bundled program
    program: PathBuf,
    /// The graph behind Edge, Node and $N, in any supported format
    graph: Option<PathBuf>,
    #[command(flatten)]
    parameters: ParameterFlags,
    /// Fill a table from a file, or give MyriaL a relation to scan
    #[arg(long, value_name = "TABLE=FILE", value_parser = assignment::<PathBuf>)]
    input: Vec<(String, PathBuf)>,
    /// Write a table, in the format that the file's ending names, or as parts in a FOLDER/
    #[arg(long, value_name = "TABLE=FILE", value_parser = assignment::<PathBuf>)]
    pub output: Vec<(String, PathBuf)>,
    /// Write a table to standard output [default: the queries or dumps, or else the last rule's table]
    #[arg(long, value_name = "TABLE")]
    pub print: Vec<String>,
    /// Order what is printed or written; repeat it for more keys
    #[arg(long, value_name = "COLUMN[:desc]", value_parser = sort_key)]
    pub sort: Vec<SortKey>,
    /// Print or write only the first N rows
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Write timings as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

/// A job that is ready to run.
pub struct Prepared {
    pub engine: Engine,
    pub compiled: Compiled,
    pub graph_seconds: f64,
}

impl Job {
    /// Unless it `will_run`, the job does without workers that cannot be reached.
    pub fn prepare(&self, will_run: bool, monitor: &Monitor) -> Result<Prepared> {
        let program = self.program()?;
        self.read.refuse_unused(self.graph.is_some(), !self.input.is_empty())?;
        let mut engine = self.engine.engine(self.store.folder(), monitor)?;
        self.parameters.set(&mut engine)?;
        let started = Instant::now();
        if let Some(graph) = &self.graph {
            let (mut options, outputs) = (self.read.options(), self.files_to_write());
            options.properties = options.properties.or_else(|| program.properties(&outputs));
            match engine.read_graph_on_workers(graph, &options) {
                Ok(Some(_)) => (),
                Err(error) if will_run || error.kind() != ErrorKind::Cluster => return Err(error),
                _ => _ = engine.map_graph(graph, &options)?,
            }
        }
        let graph_seconds = started.elapsed().as_secs_f64();
        let compiled = engine.compile(program)?;
        compiled.require_parameters(self.parameters.names())?;
        compiled.check_sort_keys(&self.sort)?;
        let outputs: Vec<&Path> = self.saved().map(|(_, path)| path.as_path()).collect();
        let printed = (self.output.is_empty() || !self.print.is_empty()).then_some(Path::new("-"));
        let others = Vec::from_iter(self.stats.as_deref().into_iter().chain(printed));
        engine.check_destinations(&compiled, &outputs, &others)?;
        Ok(Prepared { engine, compiled, graph_seconds })
    }

    /// The outputs that the command writes from the program's results.
    pub fn saved(&self) -> impl Iterator<Item = &(String, PathBuf)> {
        self.output.iter().filter(|(_, path)| !self.is_left_to_program(path))
    }

    /// A folder is written where the rows are, unless they must first come together.
    fn is_left_to_program(&self, output: &Path) -> bool {
        output.to_string_lossy().ends_with(std::path::is_separator)
            && self.sort.is_empty()
            && self.limit.is_none()
    }

    pub fn files_to_write(&self) -> Vec<&Path> {
        self.saved().map(|(_, path)| path.as_path()).chain(self.stats.as_deref()).collect()
    }

    fn program(&self) -> Result<Program> {
        let add = |program: Program, (table, path): &(String, PathBuf)| {
            program.with_input(table, Input::file(path, self.read.options()))
        };
        let program = self.input.iter().fold(Program::find(&self.program)?, add);
        if self.output.is_empty() && self.print.is_empty() {
            return Ok(program.keeping_result());
        }
        let program = program.keeping(self.saved().map(|(table, _)| table).chain(&self.print));
        let folders = self.output.iter().filter(|(_, path)| self.is_left_to_program(path));
        Ok(folders.fold(program, |program, (table, folder)| program.with_output(table, folder)))
    }
}

fn sort_key(text: &str) -> Result<SortKey, String> {
    match text.split_once(':').unwrap_or((text, "asc")) {
        (column, "asc") => Ok(SortKey::ascending(column)),
        (column, "desc") => Ok(SortKey::descending(column)),
        (_, order) => Err(format!("the order is `asc` or `desc`, not `{order}`")),
    }
}
