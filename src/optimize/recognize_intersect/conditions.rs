//! Predicate pushdown for a cyclic join: conditions on its vertices and edges filter its matrices.
//!
//! Left for afterwards, they would have the kernel list every match, however few pass.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Clause, Query};
use crate::plan::Plan;

/// Takes from `rest` each test that only needs the ends of some of `edges`, and gives it to all those.
pub(super) fn move_into_edges(rest: &mut Query, edges: &mut [Atom], attributes: &Attributes) {
    let lies_on = |edge: &Atom, variables: &[usize]| {
        !variables.is_empty() && variables.iter().all(|variable| edge.variables[..2].contains(variable))
    };
    // A matrix that a loop does not change must stay so.
    let fits = |variables: &[usize], input: Option<&Plan>| {
        let keeps = |edge: &Atom| {
            input
                .is_none_or(|input| attributes.of(input).scopes.is_subset(&attributes.of(&edge.input).scopes))
        };
        let mut takers = edges.iter().filter(|edge| lies_on(edge, variables)).peekable();
        takers.peek().is_some() && takers.all(keeps)
    };
    let is_test = |clause: &mut Clause| {
        clause.step.binds().is_none()
            && !clause.can_fail()
            && fits(&clause.step.reads(), clause.input.as_ref())
    };
    let clauses: Vec<Clause> = rest.clauses.extract_if(.., is_test).collect();
    let whole = Query { atoms: [&rest.atoms, &*edges].concat(), ..rest.clone() };
    // A table with at most one row for a vertex, of which nothing else is used, only tests that vertex.
    let is_member_test = |atom: &mut Atom| {
        let Some((vertex, others)) = atom.variables.split_at_checked(1) else { return false };
        others.iter().all(|&other| whole.ignores(other))
            && attributes.is_keyed_by(&atom.input, |column| column == 0)
            && fits(vertex, Some(&atom.input))
    };
    let members: Vec<Atom> = rest.atoms.extract_if(.., is_member_test).collect();
    for edge in edges {
        let ends = edge.variables[..2].to_vec();
        let mut narrowed =
            Query { output: ends.iter().map(|&end| rest.variable(end)).collect(), ..rest.emptied() };
        // An end at a time, so that like conditions give like matrices whatever the variables' names.
        for variables in [&ends[..1], &ends[1..]] {
            narrowed.atoms.extend(members.iter().filter(|atom| atom.variables[..1] == *variables).cloned());
        }
        narrowed.clauses.extend(clauses.iter().filter(|clause| lies_on(edge, &clause.step.reads())).cloned());
        narrowed.clauses.sort_by_key(|clause| clause.step.reads().contains(&ends[1]));
        if !narrowed.atoms.is_empty() || !narrowed.clauses.is_empty() {
            narrowed.atoms.insert(0, edge.clone());
            *edge = Atom { input: narrowed.into_plan(attributes), variables: ends };
        }
    }
}
