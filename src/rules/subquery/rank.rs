//! `$rank`, and the loops that go through a body's matches in the order of one.

use std::sync::Arc;

use super::scope::{bound_by, mentioned};
use super::{Expansion, Stand, expressions, in_variable};
use crate::error::Result;
use crate::plan::Function;
use crate::rules::carry::mentions;
use crate::rules::program::{Names, Rule};
use crate::rules::syntax::ast::{self, Atom, Expr, Form, Literal, ROW_COUNT, Subquery};
use crate::rules::table::{Purpose, Table};
use crate::syntax::refuse;

impl Expansion<'_> {
    /// The helper has a row for each match: its group, its sort keys, the variables that the rule shares, and
    /// its rank. All but the last order the rows, so those that tie are equal.
    pub(super) fn rank(&mut self, query: &Subquery, head: &[Expr], body: &[Literal]) -> Result<Stand> {
        if let Some(atom) = query.body.iter().flat_map(Literal::atoms).find(|atom| self.is_recursive(atom)) {
            let message = format!("`{}` is recursive through `$rank`", atom.table.text);
            let help = "rank a finished table, or the previous pass in a `for` loop";
            return Err(refuse(&atom.span, message, help));
        }
        let is_shared = |variable: &&Expr| {
            let name = variable.as_variable().unwrap_or_default();
            mentions(name, expressions(head, body)) > mentions(name, query.expressions())
        };
        let (span, mut inner) = (&query.name.span, query.body.clone());
        let keys = query.groups.iter().chain(query.order.iter().map(|(key, _)| key));
        let mut columns = Vec::from_iter(keys.map(|key| in_variable(key, &mut inner)));
        let shared = mentioned(bound_by(&query.body).into_iter().filter(is_shared));
        for (name, &variable) in &shared {
            if columns.iter().all(|column| column.as_variable() != Some(name)) {
                columns.push(variable.clone());
            }
        }
        let groups = query.groups.len();
        let mut descending = Vec::from_iter(query.order.iter().map(|&(_, descends)| descends));
        descending.resize(columns.len() - groups, false);
        let read = |column: &Expr| match column.as_variable() {
            Some(name) if shared.contains_key(name) => column.clone(),
            _ => Expr::made(Form::Wildcard, span),
        };
        let rank = Expr::variable(&format!("rank#{}", self.tables.len()), span);
        let arguments = columns.iter().map(read).chain([rank.clone()]).collect();
        let atoms = Vec::from_iter(query.body.iter().flat_map(Literal::atoms));
        let passed =
            mentioned(atoms.iter().flat_map(|atom| atom.carried.iter().map(|&at| &atom.arguments[at])));
        let is_carried =
            |&at: &usize| columns[at].as_variable().is_some_and(|name| passed.contains_key(name));
        let carried = (0..columns.len()).filter(is_carried).collect();
        columns.push(Expr::made(Form::Constant(0.into()), span));
        let purpose = Purpose::Ranking { groups, descending, limit: self.limit(query, body)? };
        let table = self.declare("$rank", &columns, purpose, span);
        self.define(&table, columns, inner)?;
        self.results.insert(table.text.clone(), query.body.clone());
        Ok((rank.form, vec![Literal::Atom(Atom { carried, ..Atom::made(&table, arguments) })]))
    }

    /// How many of a group's rows are enough, if the body bounds their rank by a constant or a parameter.
    fn limit(&mut self, query: &Subquery, body: &[Literal]) -> Result<Option<usize>> {
        let holder = body.iter().find_map(|literal| match literal {
            Literal::Assignment(variable, value) if value.is(query) => variable.as_variable(),
            _ => None,
        });
        let is_rank = |value: &Expr| value.is(query) || holder.is_some() && value.as_variable() == holder;
        let bound = body.iter().find_map(|literal| match literal {
            Literal::Comparison(Function::Less | Function::LessOrEqual | Function::Equal, rank, bound)
                if is_rank(rank) =>
            {
                Some(bound)
            }
            _ => None,
        });
        let Some(Expr { form, span, .. }) = bound else { return Ok(None) };
        let value = match form {
            Form::Constant(value) => value.clone(),
            Form::Dollar(name) if self.names.is_parameter(name) => self
                .parameters
                .slot(name, &self.names, None, span, self.environment)?
                .fix(self.environment)?,
            _ => return Ok(None),
        };
        Ok(value.as_i64().and_then(|limit| limit.max(1).try_into().ok()))
    }
}

/// The rules of a loop over rows: one that ranks them all, and one that picks that of a pass.
///
/// `before` gains the number of rows, and `inside`, which has the loop's `counter`, gains their variables.
pub(in crate::rules) fn row_tables(
    query: Subquery,
    counter: &Arc<str>,
    [before, inside]: [&mut Arc<Names>; 2],
    tables: &mut Vec<Table>,
) -> [Rule; 2] {
    let span = &query.name.span.clone();
    // The state of an aggregate can be neither sorted nor joined.
    let fields = query.expressions().into_iter().flat_map(Expr::parts);
    let states = mentioned(fields.filter(|part| matches!(part.form, Form::Field(..))));
    let is_value = |variable: &&Expr| variable.as_variable().is_some_and(|name| !states.contains_key(name));
    let row = Vec::from_iter(bound_by(&query.body).into_iter().filter(is_value).cloned());
    let with = |last: Form| [&row[..], &[Expr::made(last, span)]].concat();
    let mut rule = |names: &mut Arc<Names>, name, head: Vec<Expr>, body| {
        let name = Arc::make_mut(names).add_helper(Table::helper(name, &head, Purpose::Helper, span), tables);
        let syntax = ast::Rule { head: Atom::made(&name, head).into(), body, span: span.clone() };
        Rule { table: tables.len() - 1, syntax, names: names.clone() }
    };
    let all = rule(before, "rows", with(Form::Subquery(query.into())), Vec::new());
    Arc::make_mut(before).sizes.insert(ROW_COUNT.into(), all.table);
    Arc::make_mut(inside).helpers.insert_mut(all.syntax.head.table.text.clone(), all.table);
    let next = [Form::Dollar(counter.clone()), Form::Constant(1.into())].map(|form| Expr::made(form, span));
    let ranked = Atom::made(&all.syntax.head.table, with(Form::Arithmetic(Function::Add, next.into())));
    // A relation needs a column, even if there are no variables.
    let head = if row.is_empty() { with(Form::Constant(0.into())) } else { row.clone() };
    let one = rule(inside, "row", head, vec![Literal::Atom(ranked)]);
    Arc::make_mut(inside).rows.push(Atom::clone(&one.syntax.head));
    [all, one]
}
