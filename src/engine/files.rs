//! Keeps a run from writing over a file that it reads.

use std::path::{Path, PathBuf};

use super::{Compiled, Engine};
use crate::error::Result;
use crate::formats::{self, Graph};
use crate::plan::{Expr, Function, Plan, Step};
use crate::storage::Value;

impl Engine {
    /// Checks, before a run, the files that its `tables` are to be saved in, and any `others` that the
    /// caller will write. None may replace another, an export, or a file that the run reads.
    pub fn check_destinations(&self, compiled: &Compiled, tables: &[&Path], others: &[&Path]) -> Result<()> {
        let Compiled { program, plans, .. } = compiled;
        let exports = plans.script.iter().flat_map(|script| script.exports());
        let mut written: Vec<&Path> = exports.chain(tables.iter().copied()).collect();
        written.iter().try_for_each(|path| formats::Ending::of_output(path).map(drop))?;
        written.extend(others);
        if written.is_empty() {
            return Ok(());
        }
        let lines = self.files_of_lines(compiled)?;
        let texts = program.file.iter().chain(&plans.program.used_files).chain(&lines);
        let read = (program.inputs.iter().filter_map(|(_, input)| input.path()))
            .chain(plans.script.iter().flat_map(|script| script.loads()))
            .chain(texts.chain(self.graph.iter().flat_map(Graph::files)).map(PathBuf::as_path));
        formats::refuse_overwriting(read, written)
    }

    /// The files that `$read` is given as constants or parameters.
    fn files_of_lines(&self, Compiled { plans, .. }: &Compiled) -> Result<Vec<PathBuf>> {
        let parameters = plans.program.parameters.bind(&self.arguments, self.matrix())?;
        let path = |expr: &Expr| match expr.as_call()? {
            (Function::ReadLines, [Expr::Constant(path)]) => Some(path.to_string()),
            (Function::ReadLines, [Expr::Parameter(name, _)]) => parameters.get(name).map(Value::to_string),
            _ => None,
        };
        let roots: Vec<Plan> = plans.roots().map(|(_, plan)| plan.clone()).collect();
        let mut paths = Vec::new();
        for select in Plan::post_order(&roots).iter().filter_map(Plan::as_select) {
            for expr in select.steps.iter().filter_map(Step::expr) {
                expr.walk(&mut |part| paths.extend(path(part).map(PathBuf::from)));
            }
        }
        Ok(paths)
    }
}
