//! Reads the inputs of a declared table, and sets their repeats aside.

use super::settle::EarlyInputs;
use super::{Engine, Program};
use crate::error::{Result, counted};
use crate::exec::{self, Environment};
use crate::plan::{Plan, Reduction};
use crate::rules::{self, Load};
use crate::storage::{Batch, Column, Value};

impl Engine {
    /// Gives `environment` all inputs of one table, without repeats unless it is a multiset.
    /// Returns all the repeats that the table now holds aside.
    ///
    /// A choice of what repeats mean is one for the table, so it also settles those of earlier loads.
    pub(super) fn read_load(
        &self,
        load: &Load,
        program: &Program,
        early: &EarlyInputs,
        environment: &mut Environment,
    ) -> Result<Option<Batch>> {
        let (table, types) = (&load.table, load.table.types());
        let mut inputs = program.inputs_of(&table.name);
        let parts = self.input_rows(table, program, early)?;
        let stored = self.stored.get(&table.stored_as).filter(|_| table.is_stored());
        let mut repeats = Vec::from_iter(stored.and_then(|stored| stored.repeats.clone()));
        let rows = if table.multiset {
            Batch::concat(&types, &[parts, std::mem::take(&mut repeats)].concat())?
        } else {
            let bag = Batch::concat(&types, &parts)?;
            let earlier = stored.map(|_| self.distinct_rows(table));
            let earlier = earlier.transpose()?.unwrap_or_else(|| Batch::empty(&types));
            let (set, merged) = merge(&bag, &earlier, environment)?;
            let is_settled = table.is_edge_pairs() || inputs.all(|input| input.repeats().is_some());
            self.note_merged(&table.name, merged, is_settled);
            if is_settled {
                repeats.clear();
            } else if merged > 0 {
                repeats.push(repeats_among(Batch::concat(&types, &[earlier, bag])?, environment)?);
            }
            set
        };
        environment.tables.insert(load.scan.clone(), rows.into());
        (!repeats.is_empty()).then(|| Batch::concat(&types, &repeats)).transpose()
    }

    pub(super) fn note_merged(&self, table: &str, rows: usize, is_settled: bool) {
        let kept = if is_settled { "" } else { ", and kept count" };
        if rows > 0 {
            self.monitor().note(format!("{table}: merged {}{kept}", counted(rows, "repeated row")));
        }
    }

    /// The rows of a table of the catalog, as rules see them.
    fn distinct_rows(&self, table: &rules::Table) -> Result<Batch> {
        let roots = Plan::erased(&[table.present(&table.stored_rows(self.bound())?)]);
        exec::execute(&roots, &self.environment_here(&roots)?)?.relations[0].batch()
    }
}

/// The distinct rows of `bag`, and how many of its rows add nothing to them or to the `earlier` ones.
fn merge(bag: &Batch, earlier: &Batch, environment: &Environment) -> Result<(Batch, usize)> {
    let distinct =
        |rows: &Batch| exec::reduce::run(&Reduction::distinct(rows.columns.len()), rows, environment);
    let set = distinct(bag)?;
    let new_rows = match earlier.rows {
        0 => set.rows,
        rows => distinct(&Batch::concat(&bag.types(), &[earlier.clone(), set.clone()])?)?
            .rows
            .saturating_sub(rows),
    };
    Ok((set, bag.rows - new_rows))
}

/// The rows of `bag`, less one of each kind.
fn repeats_among(mut bag: Batch, environment: &Environment) -> Result<Batch> {
    let keys = bag.columns.len();
    bag.columns.push(Column::repeat(&Value::Long(1), bag.rows));
    let counts = exec::reduce::run(&Reduction::count(keys), &bag, environment)?;
    let repeats = |row: usize| {
        let count = counts.columns[keys].value(row).as_i64().unwrap_or(1);
        std::iter::repeat_n(row as u32, count as usize - 1)
    };
    Ok(counts.project(0..keys).take(&Vec::from_iter((0..counts.rows).flat_map(repeats))))
}
