//! The current plan of each table, and of each pass of an `iter` table.

use std::collections::HashMap;

use super::Lowering;
use super::aggregate::reduce;
use super::checks::refusal;
use super::helpers::ranked;
use crate::error::{Result, Span};
use crate::plan::{Op, Origin, Plan};
use crate::rules::check::{Pass, PassKey, Relation};
use crate::rules::program::{CounterId, TableId};
use crate::rules::syntax::ast::Severity;
use crate::rules::table::{Contents, Purpose};

#[derive(Default)]
pub(super) struct TableState {
    /// The whole table apart from `pending`, or `None` if that is surely empty.
    stored: Option<Plan>,
    /// No stored pass is newer than this, if that is known.
    newest: Option<PassKey>,
    /// Passes that the current block has written, not yet in `stored`. Their numbers share a base, and so are
    /// known to differ.
    pending: Vec<(Pass, Plan, Span)>,
    /// Passes of `stored` that have a plan already, which all their readers share.
    read: HashMap<PassKey, Plan>,
}

impl TableState {
    pub fn new(stored: Plan, newest: Option<PassKey>) -> Self {
        Self { stored: Some(stored), newest, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_none()
    }

    /// Forgets the passes that are numbered by a loop's counter, whose value changes when the loop ends.
    pub fn leave_loop(&mut self, counter: CounterId) {
        self.read.retain(|key, _| !key.base.reads(|read| read == counter));
    }

    /// Whether all stored passes are surely older than this one.
    pub fn precedes(&self, key: &PassKey) -> bool {
        self.is_empty()
            || self.newest.as_ref().is_some_and(|it| it.base == key.base && it.offset < key.offset)
    }
}

impl Lowering<'_> {
    pub(super) fn state(&mut self, id: TableId) -> Result<&mut TableState> {
        if !self.states.contains_key(&id) {
            let table = &self.tables[id];
            table.require_current()?;
            let mut stored = table.first_rows(self.environment.graph)?;
            // Rows from before the table had its aggregate become contributions to it.
            if let (Some(aggregate), None) = (table.aggregates.get(&None), table.pass)
                && table.contents != (Contents::Stored { key: table.key() })
            {
                stored = stored.map(|rows| table.named(&reduce(&rows, aggregate.reduction())));
            }
            self.states.insert(id, TableState { stored, ..TableState::default() });
        }
        Ok(self.states.entry(id).or_default())
    }

    pub(super) fn replace(&mut self, id: TableId, rows: TableState) {
        self.states.insert(id, rows);
        self.written.insert(id);
    }

    /// The whole table, with all that has been written to it.
    pub(super) fn stored(&mut self, id: TableId) -> Result<Plan> {
        let mut pending = std::mem::take(&mut self.state(id)?.pending);
        // Only the two newest passes are kept, so an older one cannot be written after them.
        pending.sort_by_key(|(pass, ..)| pass.key.offset);
        for (pass, rows, span) in pending {
            let write = self.on_pass(Op::WritePass, id, &pass, Some(rows.clone()), &span)?;
            let before = self.state(id)?;
            *before = if before.precedes(&pass.key) {
                TableState {
                    read: [(pass.key.clone(), rows)].into(),
                    ..TableState::new(write, Some(pass.key))
                }
            } else {
                TableState::new(write, before.newest.take().filter(|newest| newest.base == pass.key.base))
            };
        }
        Ok(self.state(id)?.stored.clone().unwrap_or_else(|| self.tables[id].no_rows()))
    }

    /// A relation's rows, or `None` if it surely has none.
    pub(super) fn read(&mut self, relation: &Relation, span: &Span) -> Result<Option<Plan>> {
        let id = relation.table;
        let rows = self.state(id)?;
        let Some(pass) = &relation.pass else { return Ok(rows.stored.clone()) };
        if let Some((_, written, _)) = rows.pending.iter().find(|(written, ..)| written.key == pass.key) {
            return Ok(Some(written.clone()));
        }
        let rows = self.state_for(id, pass)?;
        if rows.precedes(&pass.key) || rows.read.contains_key(&pass.key) {
            return Ok(rows.read.get(&pass.key).cloned());
        }
        let read = self.on_pass(Op::ReadPass, id, pass, None, span)?;
        self.state(id)?.read.insert(pass.key.clone(), read.clone());
        Ok(Some(read))
    }

    /// Replaces a relation's rows by a plan that already includes the earlier ones.
    pub(super) fn write(&mut self, relation: &Relation, plan: Plan, span: &Span) -> Result<()> {
        let id = relation.table;
        self.tables[id].require_folds()?;
        let plan = match (self.messages.get(&id), &self.tables[id].purpose) {
            (Some(Severity::Error), _) => refusal(&plan, span),
            (_, Purpose::Ranking { groups, descending, limit }) => ranked(&plan, *groups, descending, *limit),
            _ => self.tables[id].check_ranges(plan, |_, _| false),
        };
        let Some(pass) = &relation.pass else {
            self.replace(id, TableState::new(plan, None));
            return Ok(());
        };
        self.state_for(id, pass)?.pending.push((pass.clone(), plan, span.clone()));
        self.written.insert(id);
        Ok(())
    }

    /// A table's state, after storing any pending passes that may turn out to be `pass`.
    fn state_for(&mut self, id: TableId, pass: &Pass) -> Result<&mut TableState> {
        if self.state(id)?.pending.iter().any(|(written, ..)| written.key.base != pass.key.base) {
            self.stored(id)?;
        }
        self.state(id)
    }

    /// A [`Op::ReadPass`], or with `rows` a [`Op::WritePass`].
    fn on_pass(&mut self, op: Op, id: TableId, pass: &Pass, rows: Option<Plan>, span: &Span) -> Result<Plan> {
        let origin = Origin::new(self.tables[id].name.clone(), Some(span.clone())).with_columns(["pass"]);
        let (stored, number) = (self.state(id)?.stored.clone(), self.plan(&pass.number, origin, None)?);
        let table = &self.tables[id];
        let (schema, origin) = match rows {
            Some(_) => (table.stored_layout(), table.stored_origin(span)),
            None => (table.row_layout(), table.row_origin(span)),
        };
        let inputs = [stored.unwrap_or_else(|| table.no_rows()), number].into_iter().chain(rows).collect();
        Ok(Plan::new(op, inputs, schema).with_origin(Some(origin)))
    }
}
