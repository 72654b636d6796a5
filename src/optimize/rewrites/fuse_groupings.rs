//! Makes one reduction of two that group the same rows alike, and are joined on their keys.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Query};
use crate::plan::{Expr, Op, Plan, Reduction};

pub(super) fn fuse_groupings(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select()?;
    let mut query = Query::of(plan);
    let atoms = &query.atoms;
    let mut pairs = (0..atoms.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let (first, second, fused) = pairs.find_map(|(first, second)| {
        Some((first, second, fuse(&atoms[first], &atoms[second], attributes)?))
    })?;
    query.atoms[first] = fused;
    query.atoms.remove(second);
    Some(query.into_plan(attributes))
}

fn fuse(first: &Atom, second: &Atom, attributes: &Attributes) -> Option<Atom> {
    let (Op::Reduce(ours), Op::Reduce(theirs)) = (&first.input.op, &second.input.op) else { return None };
    let keys = ours.keys;
    let [our_branches, their_branches] = [first, second].map(|atom| atom.input.inputs[0].branches());
    let read_alike = our_branches.len() == their_branches.len();
    if keys != theirs.keys || first.variables[..keys] != second.variables[..keys] || !read_alike {
        return None;
    }
    let mut bodies = Vec::new();
    for (ours, theirs) in our_branches.iter().zip(their_branches) {
        let ((mut body, our_terms), (other, their_terms)) =
            (split(ours, keys, attributes), split(theirs, keys, attributes));
        if body != other {
            return None;
        }
        body.output.extend(our_terms.into_iter().chain(their_terms));
        bodies.push(body);
    }
    // With no fold, a reduction only lists the keys that the other has too.
    if ours.folds.is_empty() || theirs.folds.is_empty() {
        return Some(if ours.folds.is_empty() { second } else { first }.clone());
    }
    // A kernel takes one fold at a time.
    let reads_the_graph =
        bodies.iter().flat_map(|body| &body.atoms).any(|atom| attributes.of(&atom.input).graph_edges);
    if reads_the_graph || !attributes.has_one_use(&first.input) || !attributes.has_one_use(&second.input) {
        return None;
    }
    let schema = [&first.input.schema[..], &second.input.schema[keys..]].concat();
    let rows = Plan::union(schema, bodies.into_iter().map(|body| body.into_plan(attributes)).collect());
    let fused = rows.reduce(Reduction { keys, folds: [&ours.folds[..], &theirs.folds].concat() });
    let variables = [&first.variables[..], &second.variables[keys..]].concat();
    Some(Atom { input: fused.with_origin(first.input.origin.clone()), variables })
}

/// A body that gives only the keys, and the terms to fold, which do not affect how it is numbered.
fn split(branch: &Plan, keys: usize, attributes: &Attributes) -> (Query, Vec<Expr>) {
    let mut body = Query::of(branch).canonical_by_keys(keys, attributes);
    let terms = body.output.split_off(keys);
    (body, terms)
}
