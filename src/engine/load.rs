//! Reads the inputs of a declared table, and counts the repeats that are merged.

use super::{Engine, Program};
use crate::error::Result;
use crate::exec;
use crate::plan::{Merged, Merges, Reduction};
use crate::rules;
use crate::storage::Batch;

impl Engine {
    /// All inputs of one table, without repeats unless it is a multiset.
    pub(super) fn read_load(
        &self,
        table: &rules::Table,
        program: &Program,
        environment: &exec::Environment,
    ) -> Result<(Batch, Merges)> {
        let (types, mut inputs) = (table.types(), program.inputs_of(&table.name));
        let parts: Vec<Batch> =
            inputs.clone().map(|input| input.read(table, self.monitor())).collect::<Result<_>>()?;
        let bag = Batch::concat(&types, &parts)?;
        if table.multiset {
            return Ok((bag, Merges::new()));
        }
        let distinct = |bag: &Batch| exec::reduce::run(&Reduction::distinct(types.len()), bag, environment);
        let set = distinct(&bag)?;
        let earlier = self.catalog.get(&table.name).filter(|_| !program.request.fresh_scope);
        let new_rows = match earlier.map(|earlier| self.present(earlier)).transpose()? {
            Some((earlier @ Batch { rows: rows @ 1.., .. }, _)) => {
                distinct(&Batch::concat(&types, &[earlier, set.clone()])?)?.rows.saturating_sub(rows)
            }
            _ => set.rows,
        };
        let (repeats, mut merges) = (bag.rows - new_rows, Merges::new());
        if repeats > 0 {
            let noun = if repeats == 1 { "row" } else { "rows" };
            self.monitor().note(&format!("{}: merged {repeats} repeated {noun}", table.name));
            if !inputs.all(|input| input.settles_repeats()) {
                merges.extend((0..types.len()).map(|column| (column, Merged::Table(table.name.clone()))));
            }
        }
        Ok((set, merges))
    }
}
