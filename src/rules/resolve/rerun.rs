//! Chooses the savepoint to start from when text writes a table that earlier text left.

use super::Resolver;
use crate::rules::program::TableId;
use crate::rules::savepoint::{Role, Writer};

impl Resolver<'_> {
    /// Readies a table of the catalog that this text declares again: if the text also fills it, it
    /// starts from its loaded rows.
    pub(super) fn redefine(&mut self, id: TableId) {
        let (has_input, table) = (self.has_input(&self.tables[id].name), &mut self.tables[id]);
        let is_cleared_by_a_cell =
            self.environment.cell.is_some() && self.survey.cleared.contains(&table.name);
        if has_input || is_cleared_by_a_cell || self.survey.written.contains_key(&table.name) {
            table.roll_back(|writer| has_input || *writer != Writer::Inputs);
        }
    }

    /// Readies a table of the catalog that this text only names. A cell that changes it first undoes
    /// its own last run, or that of the cell whose place it takes.
    pub(super) fn resume(&mut self, id: TableId) {
        let (name, writer) = (self.tables[id].name.clone(), self.writer_of(id));
        let Writer::Cell { cell, role } = &writer else { return };
        let writes = self.survey.written.get(&name);
        let changes_otherwise = self.has_input(&name) || self.survey.cleared.contains(&name);
        let table = &mut self.tables[id];
        let repeats_facts = *role == Role::Facts
            && !changes_otherwise
            && writes.is_some_and(|writes| writes.parameter_columns.is_empty() && !writes.replaces)
            && table.savepoints.iter().any(|savepoint| savepoint.writer == writer);
        // Adding the same facts to a set again changes nothing, so later cells' rows need not be undone.
        if repeats_facts && !table.multiset && table.aggregates.is_empty() {
            self.written.insert(id);
        } else if changes_otherwise || writes.is_some() {
            let is_own =
                |earlier: &Writer| matches!(earlier, Writer::Cell { cell: it, .. } if it.id == cell.id);
            let is_rival = |earlier: &Writer| matches!(earlier, Writer::Cell { role: it, .. } if it == role);
            let undone =
                table.roll_back(|earlier| is_own(earlier) || *role != Role::Facts && is_rival(earlier));
            if !undone.iter().all(is_own) {
                self.compiled
                    .notes
                    .push(format!("{name} starts again, without the rows that other text gave it"));
            }
        }
    }

    /// Whether running this text again must start from the table's present rows, so that `clear` keeps its
    /// savepoints.
    pub(super) fn restarts(&self, name: &str) -> bool {
        self.environment.cell.is_some()
            || self.survey.declared.contains(name) && self.survey.written.contains_key(name)
    }

    /// Takes a savepoint, the first time that this text writes a table.
    pub(super) fn before_write(&mut self, id: TableId) {
        if self.written.insert(id) {
            let writer = self.writer_of(id);
            self.tables[id].save_before(writer);
        }
    }

    fn writer_of(&self, id: TableId) -> Writer {
        let table = &self.tables[id];
        let writes = self.survey.written.get(&table.name);
        // A pass that a parameter numbers is one step of a loop in the host language, so it is never undone.
        let is_a_pass = writes.zip(table.pass).is_some_and(|(it, pass)| it.parameter_columns.contains(&pass));
        let Some(cell) = self.environment.cell.filter(|_| !is_a_pass) else { return Writer::Rules };
        let has_rows_of_its_own = self.has_input(&table.name) && !self.survey.declared.contains(&table.name);
        let role = if has_rows_of_its_own { Role::Definition } else { self.survey.role(&table.name) };
        Writer::Cell { cell: cell.clone(), role }
    }

    pub(super) fn has_input(&self, name: &str) -> bool {
        self.environment.loads.iter().any(|(loaded, _)| **loaded == *name)
    }
}
