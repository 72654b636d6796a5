//! Finds `x[target] = seed ⊕ f(x[source], edge)` in a recursion that runs in dependency order.

use super::attributes::Attributes;
use super::edge_body::{EdgeBody, inlined};
use super::query::Query;
use super::rewrites::remove_reduce;
use super::{Miss, Recognized, kernel_node};
use crate::plan::{Fold, Kernel, Op, Plan, Reduction, Role, Scope, Topological};

const NOT_BY_VERTEX: Miss =
    "the table is not a sum of one number for each vertex, or for each origin and vertex";
const ORIGIN_IS_NOT_AT_AN_END: Miss = "the origin is read other than in tables at the ends of the edge";

pub(super) fn recognize_topological(plan: &Plan, attributes: &Attributes) -> Recognized {
    let recursion = plan.inputs.first().filter(|_| matches!(plan.op, Op::Output(_)))?;
    let Op::Recursion { scope, reductions, .. } = &recursion.op else { return None };
    Some(match (&reductions[..], &recursion.inputs[..]) {
        ([reduction], [seed, step]) => topological(plan, *scope, reduction, [seed, step], attributes),
        _ => Err("several tables are recursive together, or the recursive body has an `or`"),
    })
}

fn topological(
    plan: &Plan,
    scope: Scope,
    reduction: &Reduction,
    [seed, step]: [&Plan; 2],
    attributes: &Attributes,
) -> Result<Plan, Miss> {
    let is_known = |fold: &Fold| fold.is_elementary() || *fold == Fold::LogSum;
    let fold = match (&reduction.folds[..], reduction.keys) {
        ([fold], keys @ (1 | 2)) if is_known(fold) && plan.schema[keys].is_number() => fold.clone(),
        _ => return Err(NOT_BY_VERTEX),
    };
    let body = step.as_select().map(|_| inlined(step));
    let mut query = body.ok_or("there are several recursive bodies: put their edges in one table")?;
    let is_recursive = |input: &Plan| attributes.of(input).scopes.contains(&scope);
    let recursive = Vec::from_iter(query.atoms.extract_if(.., |atom| is_recursive(&atom.input)));
    let negated = Vec::from_iter(query.clauses.iter().filter(|clause| clause.input.is_some()));
    let mut read = match &recursive[..] {
        [only] if !negated.iter().flat_map(|clause| &clause.input).any(is_recursive) => {
            only.variables.clone()
        }
        _ => return Err("the body negates the table, or reads it more than once"),
    };
    let state = read[reduction.keys];
    let repeats = (1..read.len()).any(|at| read[..at].contains(&read[at]));
    if repeats || query.matches_of(state) > 0 || negated.iter().any(|it| it.step.reads().contains(&state)) {
        return Err("the value is used as a join key, or two columns must be equal");
    }

    let (mut origins, mut copies) = (Vec::new(), Vec::new());
    if reduction.keys == 2 {
        let column =
            (0..2).find(|&at| query.output[at].as_variable() == Some(read[at])).ok_or(NOT_BY_VERTEX)?;
        query.output.remove(column);
        origins.push((Role::Seeds, column));
        copies = copy_origin(&mut query, read.remove(column), read[0])?;
    }
    let mut body = EdgeBody::split(&query, |variable| variable == read[0], attributes)?;
    for (role, part) in [
        (Role::Matrix, &mut body.matrix),
        (Role::Sources, &mut body.source),
        (Role::Targets, &mut body.target),
    ] {
        match Vec::from_iter(copies.iter().filter(|&&copy| part.matches_of(copy) > 0))[..] {
            [] => continue,
            [&copy] if role != Role::Matrix => part.output.push(part.variable(copy)),
            _ => return Err(ORIGIN_IS_NOT_AT_AN_END),
        }
        origins.push((role, 1));
    }
    let (operands, _) = body.into_wide_operands(&query.output[1..], &[state], attributes);
    let seeds = seed.reduce(reduction.clone()).with_origin(plan.origin.clone());
    let inputs = operands.with_roles(Some(remove_reduce(&seeds, attributes).unwrap_or(seeds)));
    Ok(kernel_node(Kernel::Topological(Topological { term: operands.term, fold, origins }), plan, inputs))
}

/// Gives the atoms at the source a variable of their own for the origin, so that the two ends come apart.
/// The kernel makes them agree. Gives both variables.
fn copy_origin(query: &mut Query, origin: usize, source: usize) -> Result<Vec<usize>, Miss> {
    let copy = query.new_variable(query.variables[origin].clone());
    for atom in query.atoms.iter_mut().filter(|atom| atom.variables.contains(&source)) {
        atom.variables
            .iter_mut()
            .filter(|variable| **variable == origin)
            .for_each(|variable| *variable = copy);
    }
    if query.matches_of(origin) == 0 {
        query.unify(origin, copy);
    }
    let is_key = query.output[0].as_variable() == Some(origin);
    let is_supplied = !is_key && (query.matches_of(origin) > 0 || !query.reads(origin));
    is_supplied.then(|| vec![origin, copy]).ok_or(ORIGIN_IS_NOT_AT_AN_END)
}
