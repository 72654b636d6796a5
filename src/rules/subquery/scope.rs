//! What a part of a body binds, judged from its text.

use indexmap::{IndexMap, IndexSet};

use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, branches};

/// Variables in the order in which they first appear, each with that mention.
pub(super) type Variables<'a> = IndexMap<&'a str, &'a Expr>;

/// Those inside subqueries too.
pub(super) fn mentioned<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> Variables<'a> {
    let mut variables = Variables::new();
    for part in expressions.into_iter().flat_map(Expr::parts) {
        part.as_variable().into_iter().for_each(|name| _ = variables.entry(name).or_insert(part));
    }
    variables
}

/// The variables that every branch of a body binds, once its subqueries have values.
pub(in crate::rules) fn bound_by(body: &[Literal]) -> Vec<&Expr> {
    let scopes = Vec::from_iter(branches(body).iter().map(|branch| bound(branch, &|_| true)));
    let variables = mentioned(body.iter().flat_map(Literal::expressions)).into_iter();
    variables
        .filter(|(name, _)| scopes.iter().all(|it| it.contains(name)))
        .map(|(_, mention)| mention)
        .collect()
}

/// The variables that a branch binds, if only the values that `is_usable` accepts may be computed.
fn bound<'a>(branch: &[&'a Literal], is_usable: &dyn Fn(&Expr) -> bool) -> IndexSet<&'a str> {
    let (mut bound, mut known) = (IndexSet::new(), None);
    while known.replace(bound.len()) != Some(bound.len()) {
        for literal in branch {
            let has_value = |value: &Expr| is_usable(value) && is_bound(value, &bound);
            let targets = match literal {
                Literal::Atom(atom) => &atom.arguments[..],
                Literal::Unpacking(targets, packed) if has_value(packed) => targets,
                Literal::Assignment(target, value) | Literal::Assignment(value, target)
                    if has_value(value) =>
                {
                    std::slice::from_ref(target)
                }
                _ => &[],
            };
            bound.extend(targets.iter().filter_map(Expr::as_variable));
        }
    }
    bound
}

fn is_bound(expr: &Expr, bound: &IndexSet<&str>) -> bool {
    expr.variables().iter().all(|(name, _)| bound.contains(name))
}

/// As much of a branch as can do without the values that `is_usable` rejects, so it has a match wherever the
/// whole does. If that leaves one of `keys` unbound, the error is its mention.
pub(super) fn weakened<'a>(
    branch: &[&Literal],
    keys: &Variables<'a>,
    is_usable: &dyn Fn(&Expr) -> bool,
) -> Result<Vec<Literal>, &'a Expr> {
    let bound = bound(branch, is_usable);
    if let Some((_, mention)) = keys.iter().find(|(name, _)| !bound.contains(*name)) {
        return Err(mention);
    }
    let has_value = |value: &Expr| is_usable(value) && is_bound(value, &bound);
    let keep = |literal: &&Literal| match literal {
        Literal::Atom(atom) => {
            let open =
                |it: &Expr| if has_value(it) { it.clone() } else { Expr::made(Form::Wildcard, &it.span) };
            Some(Literal::Atom(Atom { arguments: atom.arguments.iter().map(open).collect(), ..atom.clone() }))
        }
        other => other.expressions().into_iter().all(has_value).then(|| Literal::clone(other)),
    };
    Ok(branch.iter().filter_map(keep).collect())
}
