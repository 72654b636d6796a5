//! Finds `x[target] ⊕= f(x[source], edge)` in a fixpoint.

use super::attributes::Attributes;
use super::edge_body::{EdgeBody, EdgeOperands, inlined};
use super::merge_bodies::merge_bodies;
use super::query::Query;
use super::symmetry::{is_mirror_of, symmetrized};
use super::{Miss, Recognized, kernel_node};
use crate::plan::{
    Call, Carried, EdgeInput, Expr, Extreme, Fold, Function, Kernel, Op, Parent, Plan, Propagate, Reduction,
    Scope,
};

const NOT_BY_VERTEX: Miss = "the table has several rows for a vertex; put `$min` or `$max` on the column after the vertex, unless all are needed";

pub(super) fn recognize_propagate(plan: &Plan, attributes: &Attributes) -> Recognized {
    let fixpoint = plan.inputs.first().filter(|_| matches!(plan.op, Op::Output(_)))?;
    let Op::Fixpoint { scope, reductions } = &fixpoint.op else { return None };
    Some(match (&reductions[..], &fixpoint.inputs[..]) {
        ([reduction], [seed, step]) => propagate(plan, *scope, reduction, seed, step, attributes),
        _ => {
            Err("several tables are recursive together; write the bodies of the others into one table's rule")
        }
    })
}

fn propagate(
    plan: &Plan,
    scope: Scope,
    reduction: &Reduction,
    seed: &Plan,
    step: &Plan,
    attributes: &Attributes,
) -> Result<Plan, Miss> {
    let bodies: Vec<Query> = step.branches().iter().map(inlined).collect();
    let without = |column| {
        bodies.iter().map(|body| without_origin(body, column, scope, attributes)).collect::<Option<_>>()
    };
    let searches = match reduction.keys {
        1 => Some((None, bodies)),
        2 => (0..2).find_map(|column| Some((Some(column), without(column)?))),
        _ => None,
    };
    let (origin, bodies) = searches.ok_or(NOT_BY_VERTEX)?;
    let (extreme, tie_breakers) = match reduction.folds[..] {
        [] if origin.is_none() => (Extreme::Min, 0),
        [Fold::Best { extreme, tie_breakers, .. }] => (extreme, tie_breakers),
        _ => return Err(NOT_BY_VERTEX),
    };
    let along = |body: &Query| edge_step(body.clone(), scope, extreme, tie_breakers, attributes);
    let (mut operands, mut kernel) = match &bodies.iter().map(along).collect::<Result<Vec<_>, _>>()?[..] {
        [] => return Err("no body reads the table; write it as a plain rule"),
        [only] => only.clone(),
        [(forward, kernel), (backward, other)]
            if kernel == other && are_mirrored(forward, backward, attributes) =>
        {
            (forward.clone(), Propagate { both_ways: true, ..kernel.clone() })
        }
        _ => along(&merge_bodies(&bodies, scope, extreme, attributes))?,
    };
    if origin.is_some() && !kernel.carried.columns.is_empty() {
        return Err(
            "a search from each origin carries more than a parent; compute the other columns after it",
        );
    }
    if let Some(half) = half_of(&operands.matrix, attributes) {
        (operands.matrix, kernel.both_ways) = (half, true);
    }
    let inputs = operands.with_roles(Some(seed.reduce(reduction.clone()).with_origin(plan.origin.clone())));
    let kernel = match origin {
        Some(column) => Kernel::PropagateEach(kernel, column),
        None => Kernel::Propagate(kernel),
    };
    let node = kernel_node(kernel, plan, inputs);
    Ok(node.with_origin(plan.origin.clone().or_else(|| plan.inputs[0].origin.clone())))
}

/// The body less a column that it only copies from its recursive atom, such as the source of a path.
fn without_origin(body: &Query, column: usize, scope: Scope, attributes: &Attributes) -> Option<Query> {
    let mut body = body.clone();
    let atom = body.atoms.iter_mut().find(|atom| attributes.of(&atom.input).scopes.contains(&scope))?;
    let origin = matches!(atom.input.op, Op::Variable { .. }).then(|| atom.variables.remove(column))?;
    let is_copied = body.output.remove(column).as_variable() == Some(origin);
    (is_copied && body.matches_of(origin) == 0 && !body.reads(origin)).then_some(body)
}

fn edge_step(
    mut query: Query,
    scope: Scope,
    extreme: Extreme,
    tie_breakers: usize,
    attributes: &Attributes,
) -> Result<(EdgeOperands, Propagate), Miss> {
    let is_recursive = |input: &Plan| attributes.of(input).scopes.contains(&scope);
    let recursive: Vec<_> = query.atoms.extract_if(.., |atom| is_recursive(&atom.input)).collect();
    let [atom] = &recursive[..] else {
        return Err("a body reads the table more than once; extend it by one edge at a time instead");
    };
    let (source, state) = (atom.variables[0], atom.variables.get(1).copied());
    let is_alone = |variable: usize| {
        query.matches_of(variable) == 0
            && atom.variables.iter().filter(|&&other| other == variable).count() == 1
    };
    let is_negated = |variable: usize| {
        query.clauses.iter().any(|clause| clause.input.is_some() && clause.step.reads().contains(&variable))
    };
    if !matches!(atom.input.op, Op::Variable { .. })
        || state.is_some_and(|state| !is_alone(state) || is_negated(state))
    {
        return Err(
            "the propagated value is a join key; compare it in a condition instead, or join after the recursion",
        );
    }
    let carried = atom.variables.get(2..).unwrap_or_default();
    let steers = |variable: &usize| {
        let mut reads = query.clauses.iter().flat_map(|clause| clause.step.reads());
        !is_alone(*variable)
            || reads.any(|read| read == *variable)
            || query.output[..2].iter().any(|output| output.variables().contains(variable))
    };
    if carried.iter().any(steers) {
        return Err(
            "the value or a condition reads a column after the aggregate; if that column only reports on the best path, test it after the recursion",
        );
    }
    if query.output.iter().skip(2).any(fails_other_than_by_overflow) {
        return Err(
            "a column after the aggregate can fail, as by a division; carry its operands, and compute it after the recursion",
        );
    }
    let has_parent = matches!(&query.output[..], [_, _, only] if only.as_variable() == Some(source));
    let mut body = EdgeBody::split(&query, |variable| variable == source, attributes)?;
    let value = query.output.get(1);
    if query.output.len() < 3 && ignores_self_loops(value, state, extreme) {
        let ends = &body.matrix.output;
        let is_loop_test = |filter: &Expr| matches!(filter.as_call(), Some((Function::NotEqual, [a, b])) if a != b && ends.contains(a) && ends.contains(b));
        body.filters.retain(|filter| !is_loop_test(filter));
    }
    // With no value there is no state, but hoisting must still raise no error.
    let states = if state.is_some() { &atom.variables[1..] } else { &[usize::MAX] };
    let outputs = &query.output[1..query.output.len() - usize::from(has_parent)];
    let (operands, columns) = body.into_wide_operands(outputs, states, attributes);
    let parent = has_parent.then_some(if tie_breakers == 0 { Parent::Any } else { Parent::Least });
    let carried = Carried { tie_breakers: tie_breakers.min(columns.len()), columns };
    let kernel = Propagate { term: operands.term.clone(), extreme, both_ways: false, parent, carried };
    Ok((operands, kernel))
}

/// The kernel computes such a column only for the matches that win, and would miss a failure in the others.
fn fails_other_than_by_overflow(column: &Expr) -> bool {
    use Function::*;
    let fails = |call: &Call| call.can_fail() && !matches!(call.function, Add | Subtract | Multiply);
    column.contains(&|part| matches!(part, Expr::Call(call) if fails(call)))
}

/// Whether going round a self loop cannot improve a value, so that no test for one is needed.
fn ignores_self_loops(value: Option<&Expr>, state: Option<usize>, extreme: Extreme) -> bool {
    let Some(value) = value else { return true };
    match value.as_call() {
        Some((Function::Add, [Expr::Constant(step), other] | [other, Expr::Constant(step)])) => {
            other.as_variable() == state
                && extreme == Extreme::Min
                && step.as_f64().is_some_and(|step| step >= 0.0)
        }
        _ => value.as_variable() == state,
    }
}

fn are_mirrored(forward: &EdgeOperands, backward: &EdgeOperands, attributes: &Attributes) -> bool {
    let has_tables = [forward, backward].iter().any(|body| body.source.is_some() || body.target.is_some());
    let reads_ids =
        forward.term.inputs.iter().any(|input| matches!(input, EdgeInput::SourceId | EdgeInput::TargetId));
    !has_tables && !reads_ids && is_mirror_of(&forward.matrix, &backward.matrix, attributes)
}

/// One direction of a symmetrized matrix, which the kernel follows both ways without a copy.
fn half_of(matrix: &Plan, attributes: &Attributes) -> Option<Plan> {
    let query = Query::of(matrix);
    let (input, columns) = query.as_projection()?;
    let half = symmetrized(input, attributes).filter(|_| matches!(columns[..2], [0, 1] | [1, 0]))?;
    Some(Query::of(&half.project(columns)).into_plan(attributes))
}
