//! Fits the inputs of a join to its variables, which may be wider than their columns, and not optional.

use crate::plan::{Expr, Function, Plan, Select, Step};
use crate::storage::Type;

/// The rows of `input` that can match, with each column in the type of its variable, if it has one.
pub(super) fn converted(input: &Plan, variables: &[Option<usize>], types: &[Type]) -> Plan {
    let needs_value = |&column: &usize| variables[column].is_some_and(|it| !types[it].is_optional());
    let input = input.without_nulls((0..variables.len()).filter(needs_value));
    let wanted = |(column, variable): (usize, &Option<usize>)| match *variable {
        Some(variable) => input.column(column).cast(&types[variable], None),
        None => input.column(column),
    };
    let widened = Vec::from_iter(variables.iter().enumerate().map(wanted));
    if widened.iter().all(|column| column.as_variable().is_some()) { input } else { input.map(widened) }
}

/// A step must read the fixpoint's relation itself, so the select converts the columns of that atom.
pub(super) fn match_in_place(select: &mut Select, atom: usize, schema: &[Type]) {
    for (column, ty) in schema.iter().enumerate() {
        let wanted = select.variable(select.atoms[atom][column]);
        if wanted.ty() == *ty {
            continue;
        }
        let own = select.new_variable(ty.clone());
        let variable = std::mem::replace(&mut select.atoms[atom][column], own);
        let stored = select.variable(own);
        let value = stored.unwrapped().cast(&wanted.ty(), None);
        let step = match select.atoms.iter().flatten().any(|&joined| joined == variable) {
            true => Step::Filter(Expr::condition(Function::Equal, [wanted, value])),
            false => Step::Bind(variable, value),
        };
        select.steps.splice(0..0, Expr::presence([&stored]).map(Step::Filter).chain([step]));
    }
}
