//! Counts the branches of a tree of edges from their leaves inwards, so that no match is listed.
//!
//! Each step is a sum over one edge, which `spmv` takes. That reads all edges, so a body with a
//! condition or another table is left alone: it may have few matches.

use super::attributes::Attributes;
use super::query::{Atom, Query};
use super::{map_bodies, repeat_terms};
use crate::plan::{Expr, Function, Op, Plan, Reduction};
use crate::storage::Type;

pub(super) fn count_branches(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let Op::Reduce(reduction) = &plan.op else { return None };
    (!reduction.is_idempotent()).then_some(())?;
    map_bodies(plan, |body| counted_body(plan, body, reduction, attributes))
}

fn counted_body(plan: &Plan, body: &Plan, reduction: &Reduction, attributes: &Attributes) -> Option<Plan> {
    let select = body.as_select().filter(|select| select.atoms.len() > 1 && select.steps.is_empty())?;
    body.inputs.iter().all(|input| attributes.of(input).graph_edges).then_some(())?;
    is_forest(&select.atoms, select.variables.len()).then_some(())?;
    // Each of `counts` has a vertex, and how many ways there are to match a branch at it.
    let (mut query, mut counts) = (Query::of(body), Vec::<Atom>::new());
    while let Some((place, end)) = leaf(&query) {
        let edge = query.atoms.remove(place);
        let (leaf, stem) = (edge.variables[end], edge.variables[1 - end]);
        let at_leaf: Vec<Atom> = counts.extract_if(.., |count| count.variables[0] == leaf).collect();
        let output = vec![query.variable(stem), product(&at_leaf)];
        let ways =
            Query { atoms: [vec![edge], at_leaf].concat(), output, ..query.emptied() }.into_plan(attributes);
        let input = ways.reduce(Reduction::count(1)).with_origin(plan.origin.clone());
        counts.push(Atom { input, variables: vec![stem, query.new_variable(Type::Long)] });
    }
    (!counts.is_empty()).then_some(())?;
    repeat_terms(&mut query, &product(&counts), reduction, plan)?;
    query.atoms.extend(counts);
    Some(query.into_plan(attributes).with_origin(body.origin.clone()))
}

/// An edge, and an end of it that nothing else needs. Nor may anything need its weight.
fn leaf(query: &Query) -> Option<(usize, usize)> {
    let is_free = |&variable: &usize| query.ignores(variable);
    query.atoms.iter().enumerate().find_map(|(place, atom)| {
        let (ends, weight) = atom.variables.split_at(2);
        Some((place, ends.iter().rposition(is_free).filter(|_| weight.iter().all(is_free))?))
    })
}

fn product(counts: &[Atom]) -> Expr {
    let factors = counts.iter().map(|count| Expr::Variable(count.variables[1], Type::Long));
    let times = |a, b| Expr::call(Function::Multiply, vec![a, b], Type::Long, None);
    factors.reduce(times).unwrap_or(Expr::Constant(1_i64.into()))
}

fn is_forest(edges: &[Vec<usize>], variables: usize) -> bool {
    let mut trees = Vec::from_iter(0..variables);
    edges.iter().all(|edge| {
        let (kept, joined) = (trees[edge[0]], trees[edge[1]]);
        trees.iter_mut().filter(|tree| **tree == joined).for_each(|tree| *tree = kept);
        kept != joined
    })
}
