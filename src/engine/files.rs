//! Keeps a run from writing over a file that it reads.

use std::path::{Path, PathBuf};

use super::{Compiled, Engine};
use crate::error::Result;
use crate::formats::{self, Graph};
use crate::plan::{Expr, Function, Plan, Step};
use crate::storage::Value;

impl Engine {
    /// Refuses to have `paths`, or the program's own exports, replace each other or a file that the
    /// program or its graph is read from. Call it before a run whose results are to be saved there.
    pub fn check_destinations(&self, compiled: &Compiled, paths: &[&Path]) -> Result<()> {
        let Compiled { program, plans, .. } = compiled;
        let exports = plans.script.iter().flat_map(|script| script.exports());
        let written: Vec<&Path> = exports.chain(paths.iter().copied()).collect();
        if written.is_empty() {
            return Ok(());
        }
        let lines = self.files_of_lines(compiled)?;
        let others = program.file.iter().chain(&plans.program.used_files).chain(&lines);
        let read = (program.inputs.iter().filter_map(|(_, input)| input.path()))
            .chain(plans.script.iter().flat_map(|script| script.loads()))
            .chain(others.chain(self.graph.iter().flat_map(Graph::files)).map(PathBuf::as_path));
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
