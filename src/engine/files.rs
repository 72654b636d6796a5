//! The files that a run reads and writes, which must not be the same.

use std::path::{Path, PathBuf};

use super::{Compiled, Engine};
use crate::error::Result;
use crate::explain::Files;
use crate::formats::{self, Graph, PartsOutput, ReadFiles};
use crate::plan::{Expr, Function, Plan, Step};
use crate::storage::Value;

impl Engine {
    /// Checks, before a run, the files that its `tables` are to be saved in, and any `others` that the
    /// caller will write. None may replace another, an export, a stored relation that the run writes,
    /// or a file that it reads.
    pub fn check_destinations(&self, compiled: &Compiled, tables: &[&Path], others: &[&Path]) -> Result<()> {
        let exports = compiled.plans.script.iter().flat_map(|script| script.exports());
        let tables = exports.chain(compiled.program.folders()).chain(tables.iter().copied());
        let (folders, mut written): (Vec<&Path>, Vec<&Path>) =
            tables.partition(|path| PartsOutput::is_named_by(path));
        written.iter().try_for_each(|path| formats::Ending::of_output(path).map(drop))?;
        written.extend(others);
        let stored = self.stored_files(compiled);
        if folders.is_empty() && written.is_empty() && stored.is_empty() {
            return Ok(());
        }
        let mut read = self.files_behind(compiled);
        read.add(&ReadFiles::of(self.files_of_lines(compiled).into_iter().flatten()));
        formats::check_folders(&read, &folders, &written)?;
        formats::check_outputs(&read, &written, &stored)
    }

    /// Keeps later runs, and their tables, from replacing a file, such as one that their text comes
    /// from. `-` is standard input.
    pub fn protect(&mut self, path: impl AsRef<Path>) {
        self.protected.add(&ReadFiles::of([path]));
    }

    /// Frees the tables of the graph's file, which nothing watches once another graph is bound.
    pub(super) fn unmap_tables(&mut self) -> Result<()> {
        if self.graph.as_ref().is_some_and(Graph::is_mapped) {
            self.check_graph()?;
            let mut tables = self.stored.values_mut();
            self.threads
                .run_to_the_end(|| tables.try_for_each(|it| it.rows.unmapped().map(|rows| it.rows = rows)))?;
        }
        self.check_graph()
    }

    /// What `explain` lists, where the caller will also write the `outputs`.
    pub(super) fn files_to_explain(&self, compiled: &Compiled, outputs: &[&Path]) -> Files {
        let (mut read, lines) = (self.files_of(compiled), self.files_of_lines(compiled));
        read.add(&ReadFiles::of(lines.iter().flatten()));
        let exports = compiled.plans.script.iter().flat_map(|script| script.exports());
        let written =
            exports.chain(compiled.program.folders()).chain(outputs.iter().copied()).map(PathBuf::from);
        Files {
            reads: read.names(),
            reads_computed_names: lines.contains(&None),
            writes: self.stored_files(compiled).into_iter().chain(written).collect(),
        }
    }

    /// The files that a run's results come from, through earlier runs too, but for those of `$read`.
    pub(super) fn files_behind(&self, compiled: &Compiled) -> ReadFiles {
        let mut files = self.files_of(compiled);
        files.add(&self.files_behind_plans(&compiled.plans.as_written));
        files
    }

    /// Those behind the graph, and behind the tables that `roots` scan.
    pub(super) fn files_behind_plans(&self, roots: &[Plan]) -> ReadFiles {
        let tables = self.scanned_tables(roots).map(|(name, _)| &self.stored[name].files);
        tables.chain(self.bound().iter().map(|graph| graph.files())).chain([&self.protected]).collect()
    }

    /// The program's text, its inputs and the graph.
    fn files_of(&self, Compiled { program, plans, .. }: &Compiled) -> ReadFiles {
        let mut files = ReadFiles::of(program.file.iter().chain(&plans.program.used_files));
        program.inputs.iter().for_each(|(_, input)| files.add(&input.files()));
        plans.script.iter().for_each(|script| files.add(&script.files()));
        self.bound().iter().for_each(|graph| files.add(graph.files()));
        files
    }

    fn stored_files(&self, Compiled { plans, .. }: &Compiled) -> Vec<PathBuf> {
        let Some(store) = self.open_store().filter(|_| plans.script.is_some()) else { return Vec::new() };
        plans.program.tables.iter().map(|kept| store.file_of(&kept.table.name)).collect()
    }

    /// The file of each `$read`, if it is given as a constant or a parameter.
    fn files_of_lines(&self, Compiled { plans, .. }: &Compiled) -> Vec<Option<PathBuf>> {
        let parameters = plans.program.parameters.bind(&self.arguments, self.bound()).unwrap_or_default();
        let path = |argument: &Expr| match argument {
            Expr::Constant(path) => Some(path.to_string()),
            Expr::Parameter(name, _) => parameters.get(name).map(Value::to_string),
            _ => None,
        };
        let roots: Vec<Plan> = plans.roots().map(|(_, plan)| plan.clone()).collect();
        let mut paths = Vec::new();
        for select in Plan::post_order(&roots).iter().filter_map(Plan::as_select) {
            for expr in select.steps.iter().filter_map(Step::expr).chain(&select.output) {
                expr.walk(&mut |part| {
                    if let Some((Function::ReadLines, [argument])) = part.as_call() {
                        paths.push(path(argument).map(PathBuf::from));
                    }
                });
            }
        }
        paths
    }
}
