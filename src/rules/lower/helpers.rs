//! What no join can do with a helper table: number its rows, count them, or replace others by them.

use super::Lowering;
use super::state::TableState;
use crate::error::Result;
use crate::plan::{Expr, Extreme, Fold, Function, Origin, Plan, Reduction, Select, Step};
use crate::rules::program::TableId;
use crate::rules::table::Table;
use crate::rules::term::spell;
use crate::storage::Type;
use crate::syntax::refuse;

impl Lowering<'_> {
    /// One row, with the number of a table's.
    pub(super) fn size(&mut self, id: TableId) -> Result<Plan> {
        let [zero, one] = [0, 1].map(|count| vec![Expr::Constant(count.into())]);
        let terms = Plan::union(vec![Type::Int], vec![Plan::row(zero), self.stored(id)?.map(one)]);
        let Table { name, span, .. } = &self.tables[id];
        let origin = Origin::new(format!("size of {name}"), Some(span.clone())).with_columns(["size"]);
        Ok(terms.reduce(Reduction::count(0)).with_origin(Some(origin)))
    }

    /// Leaves a table with the rows of `new`, and those of its own whose key is not in `new`.
    pub(super) fn replace_values(&mut self, id: TableId, new: TableId, keys: usize) -> Result<()> {
        let (old, rows) = (self.stored(id)?, self.stored(new)?);
        let (table, span) = (&self.tables[id], &self.tables[new].span);
        if let Some(own) = table.aggregates.get(&None).filter(|own| own.keys != keys) {
            let message = format!("`$replace` gives `{}` another key than its `${}`", table.name, own.name);
            return Err(refuse(span, message, "put both in the same column"));
        }
        let origin = Some(table.row_origin(span));
        let new = one_for_each_key(&rows, keys, &self.tables[new]).with_origin(origin.clone());
        let is_new = Step::Absent((0..old.schema.len()).map(|at| (at < keys).then_some(at)).collect());
        let kept =
            Plan::select(Select::over(&old.schema, vec![is_new], old.columns()), vec![old, new.clone()]);
        let rows = Plan::union(new.schema.clone(), vec![new, kept]).with_origin(origin);
        self.replace(id, TableState::new(rows, None));
        Ok(())
    }
}

/// Passes distinct rows on, unless two of them have one key.
fn one_for_each_key(rows: &Plan, keys: usize, table: &Table) -> Plan {
    let width = rows.schema.len();
    let any = Fold::Best { extreme: Extreme::Min, tie_breakers: 0, witnesses: width - keys - 1 };
    let counted = rows.map([rows.columns(), vec![Fold::ONE]].concat());
    let counted = counted.reduce(Reduction { keys, folds: vec![any, Fold::COUNT] });
    let text = |text: String| Expr::Constant(text.as_str().into());
    let mut pieces = vec![text(format!("`$replace` gives `{}` different values", table.name))];
    for (at, column) in table.columns[..keys].iter().enumerate() {
        let joint = if at == 0 { " where" } else { " and" };
        pieces.extend([text(format!("{joint} `{}` is ", column.name)), spell(counted.column(at))]);
    }
    let message = Expr::call(Function::Concatenate, pieces, Type::String, None);
    let refusal = Expr::call(Function::Refuse, vec![message], Type::Bool, Some(table.span.clone()));
    let is_alone = Expr::condition(Function::Equal, [counted.column(width), Fold::ONE]);
    counted.filter(Expr::condition(Function::Or, [is_alone, refusal])).project(0..width)
}

/// The rows with their rank, from 1, in place of their last column.
pub(super) fn ranked(rows: &Plan, groups: usize, descending: &[bool], limit: Option<usize>) -> Plan {
    let width = rows.schema.len() - 1;
    let order = (groups..).zip(descending.iter().copied()).collect();
    let numbered = rows.project(0..width).numbered(groups, order, limit).with_origin(rows.origin.clone());
    let rank = Expr::call(Function::Add, vec![numbered.column(width), Fold::ONE], Type::Long, None);
    let mut output = numbered.columns();
    output[width] = rank.cast(&Type::Int, None);
    numbered.map(output).with_origin(rows.origin.clone())
}
