//! A loop's counter, or any other single row, as a key into a table that the loop does not change.
//!
//! The join is then ordered by the true size of that slice, such as one level of a search.

use super::select::rows_with;
use super::{Context, Relation, Shape};
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::{Expr, Function, Plan, Select, Step};
use crate::storage::Column;

/// A smaller table is scanned in no time.
const LEAST_ROWS: usize = 1 << 10;

/// Replaces an input of the select `plan` by its rows that can match, if that makes it the smallest.
pub(super) fn narrow(context: &mut dyn Context, plan: &Plan, inputs: &mut [Relation]) -> Result<()> {
    let physical = context.physical();
    let Some(select) = plan.as_select().filter(|_| physical[plan].varies) else { return Ok(()) };
    let is_candidate = |&atom: &usize| {
        let input = &plan.inputs[atom];
        (context.is_invariant(input, plan) || physical[input].scopes != physical[plan].scopes)
            && matches!(inputs[atom].shape(), Shape::Rows(_) | Shape::Resident(_) | Shape::Vertices { .. })
            && inputs[atom].len_estimate() >= LEAST_ROWS
    };
    let candidates = Vec::from_iter((0..select.atoms.len()).filter(is_candidate));
    if candidates.is_empty() {
        return Ok(());
    }
    let values = known_values(&*context.prepared(plan, select)?, inputs);
    for atom in candidates {
        let known = |(column, &variable): (usize, &usize)| Some((column, values[variable].as_ref()?));
        let keys = Vec::from_iter(select.atoms[atom].iter().enumerate().filter_map(known));
        let Some(rows) = rows_with(&inputs[atom], &keys, context.limits())? else { continue };
        // A smaller table would drive the join, and is better served by an index on the whole of this one.
        let mut sizes = inputs[..select.atoms.len()].iter().map(Relation::len_estimate);
        if sizes.all(|other| other == 1 || other >= rows.rows) {
            inputs[atom] = rows.into();
        }
    }
    Ok(())
}

/// The value of each variable that has the same one in every match.
fn known_values(select: &Select, inputs: &[Relation]) -> Vec<Option<Column>> {
    let mut values = vec![None; select.variables.len()];
    for (atom, input) in select.atoms.iter().zip(inputs) {
        for (&variable, value) in atom.iter().zip(input.single_row().unwrap_or_default()) {
            values[variable] = Some(Expr::Constant(value));
        }
    }
    let mut define = |variable: Option<usize>, value: &Expr| {
        let Some(variable) = variable.filter(|&variable| values[variable].is_none()) else { return };
        let value = value.replace(&mut |part| values[part.as_variable()?].clone());
        if value.ty().is_integer() && value.variables().is_empty() && !value.calls_user() {
            values[variable] = eval::constant(&value).ok().map(Expr::Constant);
        }
    };
    for step in &select.steps {
        match (step, step.expr().and_then(Expr::as_call)) {
            (Step::Bind(variable, value), _) => define(Some(*variable), value),
            (Step::Filter(_), Some((Function::Equal, [a, b]))) => {
                define(a.as_variable(), b);
                define(b.as_variable(), a);
            }
            _ => {}
        }
    }
    values.into_iter().map(|value| eval::evaluate(&value?, &[], 1).ok()).collect()
}
