//! Join elimination above a window. One that keeps every row of its input makes a second reading of that
//! input idle: for default values, or for a join that only finds each row again.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Expr, Extreme, Op, Plan, Reduction};

pub(super) fn drop_idle_defaults(plan: &Plan, _: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    let [first, second] = plan.inputs[0].branches() else { return None };
    let is_idle = |defaults: &Plan, rows: &Plan| {
        let keys = Vec::from_iter(0..reduction.keys);
        let source = defaults.as_select().and_then(|_| copied_from(defaults, &keys));
        source.is_some_and(|source| never_count(defaults, rows, reduction) && descends(rows, keys, &source))
    };
    let (_, rows) = [(first, second), (second, first)].into_iter().find(|(a, b)| is_idle(a, b))?;
    Some(plan.with_inputs(vec![rows.clone()]))
}

pub(super) fn drop_rejoined_source(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let window = plan.inputs.iter().position(|input| matches!(input.op, Op::Window(_)))?;
    let mut query = Query::of(plan);
    let window = query.atoms.get(window)?;
    let is_implied = |atom: &Atom| {
        let is_used = |&column: &usize| !query.ignores(atom.variables[column]);
        let used: Vec<usize> = (0..atom.variables.len()).filter(is_used).collect();
        let place =
            |&column: &usize| window.variables.iter().position(|&other| other == atom.variables[column]);
        let columns: Option<Vec<usize>> = used.iter().map(place).collect();
        attributes.is_keyed_by(&atom.input, |column| used.contains(&column))
            && columns.is_some_and(|columns| descends(&window.input, columns, &(atom.input.clone(), used)))
    };
    let implied = query.atoms.iter().position(|atom| atom.input != window.input && is_implied(atom))?;
    query.atoms.remove(implied);
    Some(query.into_plan(attributes))
}

/// Whether the values of `defaults` are constants that change no group which has one of `rows`.
fn never_count(defaults: &Plan, rows: &Plan, reduction: &Reduction) -> bool {
    let constant = |plan: &Plan, column: usize| match plan.as_select()?.output.get(column)? {
        Expr::Constant(value) => Some(value.clone()),
        _ => None,
    };
    (reduction.keys..defaults.schema.len()).all(|column| constant(defaults, column).is_some())
        && reduction.placed_folds().all(|(fold, first)| {
            match (fold.extreme(), constant(defaults, first), constant(rows, first)) {
                (Some(Extreme::Max), Some(default), Some(value)) => default < value,
                (Some(Extreme::Min), Some(default), Some(value)) => value < default,
                (_, default, _) => default.is_some_and(|default| fold.is_identity(&Expr::Constant(default))),
            }
        })
}

/// Whether these columns come from those of `source`, row for row.
fn descends(plan: &Plan, columns: Vec<usize>, source: &(Plan, Vec<usize>)) -> bool {
    std::iter::successors(Some((plan.clone(), columns)), |(plan, columns)| copied_from(plan, columns))
        .any(|ancestor| ancestor == *source)
}

/// The input and its columns, if the node has a row for each of its rows and copies them to these.
fn copied_from(plan: &Plan, columns: &[usize]) -> Option<(Plan, Vec<usize>)> {
    match &plan.op {
        Op::Window(window) if window.keeps_every_row() => {
            let copied = window.copied_columns(plan.schema.len());
            columns.iter().all(|&column| column < copied).then(|| (plan.inputs[0].clone(), columns.to_vec()))
        }
        Op::Select(select) if select.atoms.len() == 1 && select.steps.is_empty() => {
            let output = columns.iter().map(|&column| select.output[column].clone()).collect();
            Query { output, ..Query::of(plan) }
                .as_projection()
                .map(|(input, columns)| (input.clone(), columns))
        }
        _ => None,
    }
}
