//! Earlier states of a table, which let text run again without counting its rows twice.
//!
//! A table takes a savepoint whenever its writer changes, and loaded rows are added to every savepoint. So a
//! rollback undoes what rules wrote, and loses nothing that was loaded.

use std::sync::Arc;

use super::table::Table;

/// Text that is to give the same result each time it runs, such as a notebook's cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cell {
    /// The same after the text is edited, if the caller can tell.
    pub id: Arc<str>,
    pub text: Arc<str>,
}

/// A table as it was before some writer.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Savepoint {
    pub writer: Writer,
    pub table: Table,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Writer {
    /// The inputs of text that declares the table.
    Inputs,
    /// Consecutive runs of text that is not a cell.
    Rules,
    Cell {
        cell: Cell,
        role: Role,
    },
}

/// What a cell's text does for a table. A cell replaces an earlier one of the same role, except that cells of
/// facts add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Facts,
    /// Rules that can fill it from nothing.
    Definition,
    /// Rules that only build on its rows.
    Recursion,
}

impl Table {
    /// Takes a savepoint, unless the last one already covers this writer.
    pub(super) fn save_before(&mut self, writer: Writer) {
        if self.savepoints.last().is_none_or(|last| last.writer != writer) {
            let table = Self { savepoints: Vec::new(), ..self.clone() };
            self.savepoints.push(Savepoint { writer, table });
        }
    }

    /// Returns to the state before the first writer that `is_undone` accepts, and gives the undone writers.
    pub(super) fn roll_back(&mut self, is_undone: impl Fn(&Writer) -> bool) -> Vec<Writer> {
        let Some(first) = self.savepoints.iter().position(|savepoint| is_undone(&savepoint.writer)) else {
            return Vec::new();
        };
        let undone = self.savepoints.split_off(first);
        *self = Self { savepoints: std::mem::take(&mut self.savepoints), ..undone[0].table.clone() };
        undone.into_iter().map(|savepoint| savepoint.writer).collect()
    }

    /// Whether it holds rows that no rule made, which running a program again would not bring back.
    pub fn has_loaded_rows(&self) -> bool {
        let before_rules = self.savepoints.iter().find(|savepoint| savepoint.writer != Writer::Inputs);
        before_rules.map_or(self, |savepoint| &savepoint.table).is_stored()
    }

    /// Whether it is a view of the graph, apart from what rules have added.
    pub(super) fn began_as_view(&self) -> bool {
        self.savepoints.first().map_or(self, |first| &first.table).is_view()
    }

    /// The names under which the engine keeps the rows of the table and its savepoints.
    pub fn stored_names(&self) -> impl Iterator<Item = &Arc<str>> {
        let states = self.savepoints.iter().map(|savepoint| &savepoint.table).chain([self]);
        states.filter(|state| state.is_stored()).map(|state| &state.stored_as)
    }
}
