//! Takes the extreme of each class first, where a body joins every member with all the others.
//!
//! `First(a, $min(b)) :- In(a, k), In(b, k)` is otherwise quadratic in the size of a class.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Op, Plan, Reduction};

pub(super) fn reduce_classmates(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction @ Reduction { folds, .. }) = &plan.op else { return None };
    matches!(&folds[..], [fold] if fold.is_elementary() && fold.is_idempotent()).then_some(())?;
    let branches = plan.inputs[0].branches();
    let (at, reduced) =
        (0..branches.len()).find_map(|at| Some((at, reduced(&branches[at], reduction, attributes)?)))?;
    let mut branches = branches.to_vec();
    branches[at] = reduced.with_origin(branches[at].origin.clone());
    Some(plan.with_inputs(vec![Plan::union(plan.schema.clone(), branches)]))
}

fn reduced(body: &Plan, reduction: &Reduction, attributes: &Attributes) -> Option<Plan> {
    body.as_select().filter(|select| select.atoms.len() > 1)?;
    let mut query = Query::of(body);
    let value = query.output.pop()?;
    let member =
        value.as_variable().filter(|&member| query.matches_of(member) == 1 && !query.reads(member))?;
    let at = query.atoms.iter().position(|atom| atom.variables.contains(&member))?;
    let Atom { input, variables } = query.atoms[at].clone();
    let column = variables.iter().position(|&variable| variable == member)?;
    let is_needed = |&other: &usize| query.matches_of(variables[other]) > 1 || query.reads(variables[other]);
    let mut columns: Vec<usize> = (0..variables.len()).filter(is_needed).collect();
    query.atoms.remove(at);
    let is_symmetric = attributes.of(&input).symmetric;
    let shares = |atom: &Atom, key: usize| match key {
        0 | 1 if is_symmetric => atom.variables[..2].contains(&variables[key]),
        _ => atom.variables[key] == variables[key],
    };
    let is_classmate = |atom: &Atom| atom.input == input && columns.iter().any(|&key| shares(atom, key));
    if !query.atoms.iter().any(is_classmate) || attributes.is_keyed_by(&input, |key| columns.contains(&key)) {
        return None;
    }
    let by_class = Reduction { keys: columns.len(), folds: reduction.folds.clone() };
    columns.push(column);
    let variables = columns.iter().map(|&column| variables[column]).collect();
    query.atoms.insert(at, Atom { input: input.project(columns).reduce(by_class), variables });
    query.output.push(value);
    Some(query.into_plan(attributes))
}
