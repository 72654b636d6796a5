//! The tables that a program writes as folders of parts. They are its last queries.

use super::program::Request;
use super::{Engine, no_such_table};
use crate::error::Result;
use crate::rules;

impl Engine {
    /// A query for the rows of each output, as the `program` leaves them.
    pub(super) fn output_queries(
        &self,
        program: &mut rules::Compiled,
        request: &Request,
    ) -> Result<Vec<rules::Query>> {
        let mut queries = Vec::new();
        for (name, _) in &request.outputs {
            let own = program.tables.iter().find(|outcome| outcome.table.name == *name);
            let (table, rows) = match own {
                Some(rules::Outcome { table, rows: Some(rows), .. }) => (table, table.present(rows)),
                _ => {
                    let earlier = self.catalog.get(name);
                    program.catalog_reads.insert(name.clone(), earlier.cloned());
                    let known =
                        program.tables.iter().map(|outcome| &*outcome.table.name).chain(self.tables());
                    let table =
                        earlier.or(own.map(|own| &own.table)).ok_or_else(|| no_such_table(name, known))?;
                    (table, self.shown_rows(table)?)
                }
            };
            queries.push(rules::Query { table: table.clone(), rows });
        }
        Ok(queries)
    }
}
