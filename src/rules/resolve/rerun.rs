//! Where text starts from when it writes a table that earlier text left.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Resolver;
use crate::rules::program::TableId;
use crate::rules::savepoint::Writer;
use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, Statement};

/// What a file does to each table, which must be known before its first statement acts.
#[derive(Default)]
pub(super) struct Survey {
    pub declared: HashSet<Arc<str>>,
    pub written: HashMap<Arc<str>, Writes>,
}

/// What the rules for one table have among them.
#[derive(Default)]
pub(super) struct Writes {
    has_body: bool,
    /// A rule or fact that does not read the table.
    has_base_case: bool,
    /// The columns whose values in a head depend on a parameter.
    parameter_columns: HashSet<usize>,
}

impl Survey {
    pub fn of(statements: &[Statement]) -> Self {
        let mut survey = Self::default();
        survey.add(statements, &mut Vec::new());
        survey
    }

    fn add<'a>(&mut self, statements: &'a [Statement], counters: &mut Vec<&'a str>) {
        for statement in statements {
            match statement {
                Statement::Declaration(declaration) => {
                    _ = self.declared.insert(declaration.name.text.clone())
                }
                Statement::Rule(rule) => {
                    let Atom { table, arguments, .. } = &*rule.head;
                    let writes = self.written.entry(table.text.clone()).or_default();
                    let recurses = |literal: &Literal| matches!(literal, Literal::Atom(atom) if atom.table.text == table.text);
                    writes.has_body |= !rule.body.is_empty();
                    writes.has_base_case |= !rule.body.iter().any(recurses);
                    let columns =
                        (0..arguments.len()).filter(|&at| reads_parameter(&arguments[at], counters));
                    writes.parameter_columns.extend(columns);
                }
                Statement::Loop(inner) => {
                    counters.push(&inner.counter.text);
                    self.add(&inner.body, counters);
                }
                _ => {}
            }
        }
    }
}

fn reads_parameter(expr: &Expr, counters: &[&str]) -> bool {
    match &expr.form {
        Form::Dollar(name) => !counters.contains(&&**name),
        form => form.operands().iter().any(|operand| reads_parameter(operand, counters)),
    }
}

impl Resolver<'_> {
    /// Readies a table of the catalog that this text declares again: if the text also fills it, it
    /// starts from its loaded rows.
    pub(super) fn redefine(&mut self, id: TableId) {
        let (has_input, table) = (self.has_input(&self.tables[id].name), &mut self.tables[id]);
        if has_input || self.survey.written.contains_key(&table.name) {
            table.roll_back(|writer| has_input || *writer != Writer::Inputs);
        }
    }

    /// Readies a table of the catalog that this text only names. A cell that fills it first undoes
    /// its own last run, or the definition that it replaces.
    pub(super) fn resume(&mut self, id: TableId) {
        let (name, has_input) = (self.tables[id].name.clone(), self.has_input(&self.tables[id].name));
        let (writer, writes) = (self.writer_of(id), self.survey.written.get(&name));
        let Writer::Cell { cell, defines } = &writer else { return };
        let table = &mut self.tables[id];
        let repeats_facts = writes.is_some_and(|it| !it.has_body && it.parameter_columns.is_empty())
            && table.savepoints.iter().any(|savepoint| savepoint.writer == writer);
        // A set is none the worse for the same facts again, so later cells can keep their rows.
        if repeats_facts && !table.multiset && table.aggregates.is_empty() {
            self.written.insert(id);
        } else if has_input || writes.is_some() {
            let is_replaced = |earlier: &Writer| matches!(earlier, Writer::Cell { cell: other, defines: defined } if other.id == cell.id || *defines && *defined);
            if table.roll_back(is_replaced) > 1 {
                self.notes
                    .push(format!("{name} starts again, without the rows that later cells and runs added"));
            }
        }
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
        // A caller's loop numbers its passes by a parameter, and each run builds on the last.
        let is_a_pass = writes.zip(table.pass).is_some_and(|(it, pass)| it.parameter_columns.contains(&pass));
        let Some(cell) = self.environment.cell.filter(|_| !is_a_pass) else { return Writer::Rules };
        let has_rows_of_its_own = self.has_input(&table.name) && !self.survey.declared.contains(&table.name);
        let defines = has_rows_of_its_own || writes.is_some_and(|it| it.has_body && it.has_base_case);
        Writer::Cell { cell: cell.clone(), defines }
    }

    pub(super) fn has_input(&self, name: &str) -> bool {
        self.environment.loads.iter().any(|(loaded, _)| **loaded == *name)
    }
}
