//! Running a program for its result alone.

use std::mem::take;

use super::{Engine, Program, Table};
use crate::error::{Error, Result};

impl Engine {
    /// The last query's rows, or else the last rule's table, and the names of the program's parameters.
    /// It neither sees nor changes the engine's tables.
    pub(crate) fn run_aside(&mut self, program: Program) -> Result<(Table, Vec<String>)> {
        let own = (take(&mut self.catalog), take(&mut self.stored), take(&mut self.plans));
        let outcome = self.compile(program).and_then(|compiled| {
            let mut report = self.execute(&compiled)?;
            let table = match (report.answers.pop(), report.last_table) {
                (Some(answer), _) => answer,
                (None, Some(name)) => self.table(&name)?,
                (None, None) => return Err(Error::program("the program has no rule or query")),
            };
            Ok((table, compiled.parameters()))
        });
        (self.catalog, self.stored, self.plans) = own;
        outcome
    }
}
