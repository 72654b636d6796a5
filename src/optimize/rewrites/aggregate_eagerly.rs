//! Eager aggregation: takes the minimum or maximum for each join key before a self-join on that key.
//!
//! `First(a, $min(b)) :- In(a, k), In(b, k)` is otherwise quadratic in the rows of one `k`.

use crate::optimize::attributes::Attributes;
use crate::optimize::map_bodies;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Op, Plan, Reduction};

pub(super) fn aggregate_eagerly(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction @ Reduction { folds, .. }) = &plan.op else { return None };
    matches!(&folds[..], [fold] if fold.is_elementary() && fold.is_idempotent()).then_some(())?;
    map_bodies(plan, |body| Some(reduced(body, reduction, attributes)?.with_origin(body.origin.clone())))
}

fn reduced(body: &Plan, reduction: &Reduction, attributes: &Attributes) -> Option<Plan> {
    body.as_select().filter(|select| select.atoms.len() > 1)?;
    let mut query = Query::of(body);
    let value = query.output.pop()?;
    let member = value.as_variable().filter(|&member| query.ignores(member))?;
    let at = query.atoms.iter().position(|atom| atom.variables.contains(&member))?;
    let Atom { input, variables } = query.atoms[at].clone();
    let column = variables.iter().position(|&variable| variable == member)?;
    let is_needed = |&other: &usize| !query.ignores(variables[other]);
    let mut columns: Vec<usize> = (0..variables.len()).filter(is_needed).collect();
    query.atoms.remove(at);
    let is_symmetric = attributes.of(&input).symmetric;
    let shares = |atom: &Atom, key: usize| match key {
        0 | 1 if is_symmetric => atom.variables[..2].contains(&variables[key]),
        _ => atom.variables[key] == variables[key],
    };
    let is_self_join = |atom: &Atom| atom.input == input && columns.iter().any(|&key| shares(atom, key));
    if !query.atoms.iter().any(is_self_join) || attributes.is_keyed_by(&input, |key| columns.contains(&key)) {
        return None;
    }
    let by_class = Reduction { keys: columns.len(), folds: reduction.folds.clone() };
    columns.push(column);
    let variables = columns.iter().map(|&column| variables[column]).collect();
    query.atoms.insert(at, Atom { input: input.project(columns).reduce(by_class), variables });
    query.output.push(value);
    Some(query.into_plan(attributes))
}
