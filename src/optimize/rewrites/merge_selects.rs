//! Fuses a select into the select that reads it, so that helper tables hide nothing.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Clause, Query};
use crate::plan::{Expr, Plan, Step};

/// Beyond these, planning a query costs more than fusing saves.
const MOST_ATOMS: usize = 24;
const MOST_CLAUSES: usize = 64;
const MOST_TERMS: usize = 256;

pub(super) fn merge_selects(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let outer = Query::of(plan);
    let index = outer.atoms.iter().position(|atom| is_worth_merging(plan, &outer, atom, attributes))?;
    Some(merge(outer, index).into_plan(attributes))
}

fn is_worth_merging(plan: &Plan, outer: &Query, atom: &Atom, attributes: &Attributes) -> bool {
    let Some(select) = atom.input.as_select() else { return false };
    let assigned = select.steps.iter().filter(|step| step.binds().is_some()).filter_map(Step::expr);
    if assigned.map(Expr::size).sum::<usize>() > MOST_TERMS {
        return false;
    }
    let inner = Query::of(&atom.input);
    let joins_on_computed = inner
        .output
        .iter()
        .zip(&atom.variables)
        .any(|(value, &variable)| !is_matched(&inner, value) && outer.matches_of(variable) > 1);
    if joins_on_computed
        || outer.atoms.len() + inner.atoms.len() > MOST_ATOMS
        || outer.clauses.len() + inner.clauses.len() > MOST_CLAUSES
    {
        return false;
    }
    let can_fail = inner.exprs().any(Expr::can_fail);
    let only_filters = inner.clauses.iter().all(|clause| clause.as_filter().is_some());
    let is_constant = inner.atoms.is_empty() && inner.clauses.is_empty();
    let is_edge_view =
        matches!(&inner.atoms[..], [only] if attributes.of(&only.input).graph_edges) && only_filters;
    let is_free =
        inner.as_projection().is_some() || is_constant || (is_edge_view && inner.exprs().all(is_numeric));
    // Work that can fail or multiply rows would be put off until after the outer join.
    let stays_cheap = outer.atoms.len() == 1 || (!can_fail && only_filters);
    let scopes = &attributes.of(&atom.input).scopes;
    let runs_as_often = plan.inputs.iter().all(|input| attributes.of(input).scopes.is_subset(scopes));
    (is_free && !can_fail) || (attributes.has_one_use(&atom.input) && stays_cheap && runs_as_often)
}

fn is_matched(query: &Query, value: &Expr) -> bool {
    value.as_variable().is_some_and(|variable| query.matches_of(variable) > 0)
}

/// Whether it makes no text or list, and so is cheap to repeat for each user.
fn is_numeric(expr: &Expr) -> bool {
    !expr.contains(&|part| part.as_call().is_some() && !part.ty().is_fixed_width())
}

fn merge(mut outer: Query, index: usize) -> Query {
    let atom = outer.atoms.remove(index);
    let mut inner = Query::of(&atom.input);
    let first = outer.variables.len();
    inner.renumber(|variable| first + variable);
    outer.variables.append(&mut inner.variables);
    let name = |variable: usize| {
        variable.checked_sub(first).map_or(outer.names.get(variable), |own| inner.names.get(own))
    };
    outer.names = (0..outer.variables.len()).map(|variable| name(variable).cloned()).collect();
    let mut equal = Vec::new();
    let mut binds: Vec<Clause> = Vec::new();
    for (value, &variable) in inner.output.iter().zip(&atom.variables) {
        match value.as_variable() {
            Some(same) if is_matched(&inner, value) => equal.push([variable, same]),
            _ => binds.push(Step::Bind(variable, value.clone()).into()),
        }
    }
    outer.atoms.splice(index..index, inner.atoms);
    outer.clauses.splice(0..0, inner.clauses.into_iter().chain(binds));
    while let Some([kept, dropped]) = equal.pop() {
        outer.unify(kept, dropped);
        equal
            .iter_mut()
            .flatten()
            .filter(|variable| **variable == dropped)
            .for_each(|variable| *variable = kept);
    }
    outer
}
