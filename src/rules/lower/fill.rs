//! Rows that no join makes: loaded ones, a used program's inputs, and facts.

use std::sync::Arc;

use super::Lowering;
use super::aggregate::reduce;
use super::given::properties;
use super::state::TableState;
use crate::error::{Result, counted};
use crate::plan::{Expr, Op, Plan, Reduction};
use crate::rules::Load;
use crate::rules::aggregate::contribution;
use crate::rules::check::{Conjunction, Rule};
use crate::rules::kind::Kind;
use crate::rules::program::TableId;
use crate::rules::table::{Purpose, Table};
use crate::rules::term::{Term, spell};
use crate::storage::{Batch, Column, Type, Value};
use crate::syntax::refuse;

impl Lowering<'_> {
    pub(super) fn load(&mut self, id: TableId, first_savepoint: usize) -> Result<()> {
        let table = self.tables[id].clone();
        let (scan, types) = (format!("rows for {}", table.name).into(), table.types());
        let key = (!table.multiset).then_some(types.len());
        let rows =
            Plan::leaf(Op::Scan { name: Arc::clone(&scan), key }, types, table.shown_origin(&table.span));
        self.fill(id, &rows)?;
        for (position, savepoint) in table.savepoints.iter().enumerate().skip(first_savepoint) {
            let copy = self.tables.len();
            self.tables.push(Table { multiset: table.multiset, ..savepoint.table.clone() });
            self.savepoints.entry(id).or_default().insert(position, copy);
            self.fill(copy, &rows)?;
        }
        self.compiled.loads.push(Load { table, scan });
        Ok(())
    }

    pub(super) fn import(&mut self, from: TableId, to: TableId) -> Result<()> {
        if self.state(from)?.is_empty() {
            return Ok(());
        }
        let stored = self.stored(from)?;
        let (source, table) = (&self.tables[from], &self.tables[to]);
        let mut rows = source.present(&stored);
        let has_unit_weights =
            self.environment.graph.is_some_and(|graph| graph.facts().weight_range == (1.0, 1.0));
        // As on the graph itself, a program may leave the weights out, or read 1 where there are none.
        match (&*table.name, source.columns.len(), table.columns.len()) {
            _ if table.purpose == Purpose::Given => {
                rows = properties(source, &rows, table).ok_or_else(|| {
                    let message =
                        format!("`{}` lacks a column that this `{}` needs", source.name, table.name);
                    refuse(
                        &table.span,
                        message,
                        "after the ids and the weight, columns are found by their names",
                    )
                })?;
            }
            ("Edge", 3, 2) => rows = rows.project(0..2),
            ("Edge", 2, 3) if has_unit_weights => {
                rows = rows.map([rows.columns(), vec![Expr::Constant(Value::Int(1))]].concat());
            }
            _ => {}
        }
        if rows.schema.len() != table.columns.len() {
            let message = format!(
                "the existing table `{}` has {}",
                source.name,
                counted(source.columns.len(), "column")
            );
            let help = format!("give it the columns that this program declares, or `drop {}.`", source.name);
            return Err(refuse(&table.span, message, help));
        }
        self.fill(to, &rows)?;
        // A copy is not worth keeping, unless a rule goes on to change it.
        self.written.remove(&to);
        Ok(())
    }

    /// Takes the facts out of `rules`, and gives them as one table, if they are many. A few are
    /// left as they are, so that the optimizer sees their constants.
    pub(super) fn take_facts(&mut self, id: TableId, rules: &mut Vec<&Rule>) -> Option<Plan> {
        const MANY: usize = 32;
        let (facts, others): (Vec<&Rule>, _) = rules.iter().partition(|rule| is_fact(&rule.body));
        let (table, types) = (&self.tables[id], self.tables[id].row_layout());
        if facts.len() < MANY || types.is_empty() {
            return None;
        }
        *rules = others;
        let column = |(at, ty): (usize, &Type)| {
            Column::from_values(ty, facts.iter().filter_map(|fact| constant(&fact.body.select.output[at])))
        };
        let name: Arc<str> = format!("facts for {}@{}", table.name, self.compiled.facts.len() + 1).into();
        self.compiled.facts.push((name.clone(), Batch::new(types.iter().enumerate().map(column).collect())));
        Some(Plan::leaf(Op::Scan { name, key: None }, types, table.row_origin(&facts[0].span)))
    }

    /// Adds rows that are in the columns that users see.
    pub(super) fn fill(&mut self, id: TableId, given: &Plan) -> Result<()> {
        let earlier = if self.state(id)?.is_empty() { None } else { Some(self.stored(id)?) };
        let table = &self.tables[id];
        table.require_folds()?;
        let given = &refusing_nulls(given, table);
        let positions: Vec<usize> = (0..table.columns.len()).collect();
        let mut output = Vec::new();
        for &position in table.pass.iter().chain(table.without_pass(&positions)) {
            let (column, value) = (&table.columns[position], given.column(position));
            // Ids that a program takes as strings may be given as integers.
            let is_id =
                column.kind.required() == Kind::Plain(Type::String) && value.ty().required().is_integer();
            let value =
                Term::plain(if is_id { spell(value.unwrapped()).unless_null(&[value]) } else { value });
            output.extend(contribution(&column.kind, std::slice::from_ref(&value)).ok_or_else(|| {
                let message = format!(
                    "`{} {}` in `{}` cannot be filled from {}",
                    column.kind, column.name, table.name, value.kind
                );
                refuse(
                    &table.span,
                    message,
                    "put the rows in a table of their own, and convert them with a rule",
                )
            })?);
        }
        let is_unchanged =
            output.iter().map(|column| column.as_variable()).eq(positions.iter().copied().map(Some));
        let added = if is_unchanged { given.clone() } else { given.map(output) };
        let mut rows = Plan::union(table.stored_layout(), earlier.into_iter().chain([added]).collect());
        // Each row that is given as a weighted edge counts, even if it differs from another in no column that is read.
        let is_bag = table.purpose == Purpose::Given
            && &*table.name == "Edge"
            && table.columns.len() > Op::WEIGHT_COLUMN
            && table.aggregates.is_empty();
        if let Some(Reduction { keys, folds }) =
            table.reduction(table.aggregates.get(&None)).filter(|_| !is_bag)
        {
            rows = reduce(&rows, Reduction { keys: keys + usize::from(table.pass.is_some()), folds });
        }
        let rows = table.check_ranges(table.named(&rows), |_, _| false);
        self.replace(id, TableState::new(rows, None));
        Ok(())
    }
}

/// The rows that are given to a table, which must have a value in each column that is not optional.
fn refusing_nulls(given: &Plan, table: &Table) -> Plan {
    let mut rows = given.clone();
    for (at, column) in table.columns.iter().enumerate() {
        if given.schema[at].is_optional() && !column.kind.is_optional() {
            let message = format!(
                "`{}` is given a null for `{}`, which is not declared as `{}?`",
                table.name, column.name, column.kind
            );
            rows = rows.with_origin(Some(table.shown_origin(&table.span))).refusing_nulls(at, &message);
        }
    }
    rows
}

fn is_fact(Conjunction { select, inputs }: &Conjunction) -> bool {
    inputs.is_empty()
        && select.steps.is_empty()
        && select.output.iter().all(|value| constant(value).is_some())
}

fn constant(expr: &Expr) -> Option<&Value> {
    if let Expr::Constant(value) = expr.as_wrapped().unwrap_or(expr) { Some(value) } else { None }
}
