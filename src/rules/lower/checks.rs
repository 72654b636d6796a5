//! Plans that fail a run: a program's own `error`, and an `Edge` or `Node` that no longer fits the graph.

use super::Lowering;
use crate::error::{Result, Span};
use crate::plan::{Expr, Extreme, Fold, Function, Plan, Reduction, Select, Step};
use crate::rules::graph_view;
use crate::rules::program::TableId;
use crate::rules::table::{Column, Purpose, Table};
use crate::rules::term::spell;
use crate::storage::Type;

impl Lowering<'_> {
    /// A used program takes `Node` to be the graph's `$N` vertices, so a changed `Node` must equal them.
    pub(super) fn require_vertices(&mut self, id: TableId) -> Result<()> {
        let (Some(graph), rows) = (self.environment.graph, self.stored(id)?) else { return Ok(()) };
        let table = &self.tables[id];
        let vertices = graph_view::rows(table, graph)?;
        let message =
            "`Node` must be the graph's vertices for a program that uses the graph, and differs in ";
        self.compiled.checks.extend([
            require_among(&rows, 0, &vertices, message, &table.span),
            require_among(&vertices, 0, &rows, message, &table.span),
        ]);
        Ok(())
    }

    /// If the program reads the graph's vertices, each `Edge` that is no view must lie among them.
    pub(super) fn require_edges_within_graph(&mut self) -> Result<()> {
        let Some(graph) = self.environment.graph else { return Ok(()) };
        let read = |name: &str, is_view: bool| {
            let is_view_now = |id: &TableId| self.tables[*id].is_view() && !self.written.contains(id);
            let named = (0..self.tables.len())
                .filter(|id| self.states.contains_key(id) && *self.tables[*id].name == *name);
            Vec::from_iter(
                named
                    .filter(|id| is_view_now(id) == is_view && self.tables[*id].purpose == Purpose::Declared),
            )
        };
        if read("Node", true).is_empty() && !self.compiled.parameters.names().contains(&"N".into()) {
            return Ok(());
        }
        for id in read("Edge", false) {
            let (rows, table) = (self.stored(id)?, &self.tables[id]);
            let message = "`Edge` has an end that the graph lacks, so `Node` and `$N` would leave it out: ";
            for (position, column) in
                table.columns.iter().enumerate().take(2).filter(|_| table.pass.is_none())
            {
                let node = Table::new(
                    "Node".into(),
                    vec![Column { range: None, ..column.clone() }],
                    table.span.clone(),
                );
                let vertices = graph_view::rows(&node, graph)?;
                self.compiled.checks.push(require_among(&rows, position, &vertices, message, &table.span));
            }
        }
        Ok(())
    }
}

/// Fails on the least value in a column of `rows` that `set` lacks.
pub(super) fn require_among(rows: &Plan, column: usize, set: &Plan, message: &str, span: &Span) -> Plan {
    let pieces = vec![Expr::Constant(message.into()), spell(rows.column(column))];
    let text = Expr::call(Function::Concatenate, pieces, Type::String, None);
    let strays = Select::over(&rows.schema, vec![Step::Absent(vec![Some(column)])], vec![text]);
    let messages = Plan::select(strays, vec![rows.clone(), set.clone()]);
    refusal(&messages.reduce(Reduction { keys: 0, folds: vec![Fold::best(Extreme::Min)] }), span)
}

/// Fails with the message in `messages`, if there is one.
pub(super) fn refusal(messages: &Plan, span: &Span) -> Plan {
    messages.filter(Expr::call(Function::Refuse, vec![messages.column(0)], Type::Bool, Some(span.clone())))
}
