//! The inputs of a table with a bare `decimal` or `timestamp`, which must be read before its rules can be typed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::{Engine, Input, Program};
use crate::error::Result;
use crate::formats::TypedRows;
use crate::rules;
use crate::storage::{Batch, Type};

/// The inputs that were read while a program was compiled, by their table. They serve one run.
#[derive(Clone, Default)]
pub(super) struct EarlyInputs {
    parts: HashMap<Arc<str>, Vec<TypedRows>>,
    pub seconds: f64,
}

impl EarlyInputs {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    #[cfg(feature = "cluster")]
    pub fn has(&self, table: &str) -> bool {
        self.parts.contains_key(table)
    }

    fn types_of(&self, table: &str) -> Vec<Vec<Type>> {
        self.parts.get(table).into_iter().flatten().map(|part| part.types.clone()).collect()
    }
}

impl Engine {
    fn read_inputs(&self, table: &rules::Table, program: &Program) -> Result<Vec<TypedRows>> {
        let (names, types) = (table.names(), table.types_to_read());
        let read = |input: &Input| input.read(&table.name, Some((&names, &types)), None, self.monitor());
        program.inputs_of(&table.name).map(read).collect()
    }

    /// The types of each of a table's inputs, whose rows are left in `early`.
    pub(super) fn input_types(
        &self,
        table: &rules::Table,
        program: &Program,
        early: &RefCell<EarlyInputs>,
    ) -> Result<Vec<Vec<Type>>> {
        let (mut early, started) = (early.borrow_mut(), Instant::now());
        if !early.parts.contains_key(&table.name) {
            early.parts.insert(table.name.clone(), self.read_inputs(table, program)?);
            early.seconds += started.elapsed().as_secs_f64();
        }
        Ok(early.types_of(&table.name))
    }

    /// The rows of each of a table's inputs, in its own types.
    pub(super) fn input_rows(
        &self,
        table: &rules::Table,
        program: &Program,
        early: &EarlyInputs,
    ) -> Result<Vec<Batch>> {
        let parts = match early.parts.get(&table.name) {
            Some(parts) => parts.clone(),
            None => self.read_inputs(table, program)?,
        };
        parts.into_iter().map(|part| part.in_types(&table.types())).collect()
    }

    /// Gives more places to the stored decimals that an input has more of, and tells whether there were any.
    /// No value changes, so a run that then fails has lost nothing.
    pub(super) fn widen_stored(&mut self, loads: &[rules::Load], early: &EarlyInputs) -> Result<bool> {
        let mut has_changed = false;
        for name in loads.iter().filter(|load| load.table.is_stored()).map(|load| &load.table.name) {
            let Some(table) = self.catalog.get(name) else { continue };
            let Some(wider) = table.with_places_for(&early.types_of(name)) else { continue };
            let (from, to) = (table.stored_rows(None)?, wider.stored_rows(None)?);
            let converted = |rows: Batch, from: Vec<Type>, to: &[Type]| {
                TypedRows { names: vec![name.to_string(); to.len()], types: from, rows }.in_types(to)
            };
            let mut changed = Vec::new();
            for (key, stored) in table.stored_names().filter_map(|key| self.stored.get_key_value(key)) {
                let rows = converted(stored.rows.batch()?, from.schema.clone(), &to.schema)?;
                let widened = |rows| converted(rows, table.types(), &wider.types());
                changed.push((key.clone(), rows, stored.repeats.clone().map(widened).transpose()?));
            }
            for (key, rows, repeats) in changed {
                self.stored
                    .entry(key)
                    .and_modify(|stored| (stored.rows, stored.repeats) = (rows.into(), repeats));
            }
            self.catalog.insert(name.clone(), wider);
            has_changed = true;
        }
        Ok(has_changed)
    }
}
