//! Splits a join on `a == x or b == y` into a join on each equality, where it would test all pairs.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Clause, Query};
use crate::plan::{Expr, Function, Plan, Step};

/// Each split may lead to another, so these bound the number of joins.
const MOST_ATOMS: usize = 4;
const MOST_ALTERNATIVES: usize = 4;

pub(super) fn split_disjunction(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    plan.as_select().filter(|select| (2..=MOST_ATOMS).contains(&select.atoms.len()))?;
    let query = Query::of(plan);
    let (index, alternatives) = query.clauses.iter().enumerate().find_map(|(index, clause)| {
        let alternatives =
            clause.as_filter().filter(|condition| !condition.can_fail())?.operands_of(&Function::Or);
        let links = |alternative: &&Expr| {
            alternative.operands_of(&Function::And).into_iter().any(|part| links_unjoined_atoms(part, &query))
        };
        ((2..=MOST_ALTERNATIVES).contains(&alternatives.len()) && alternatives.iter().all(links))
            .then_some((index, alternatives))
    })?;
    // A match belongs to the first alternative that it meets.
    let join = |chosen: usize| {
        let not = |&earlier: &&Expr| Expr::condition(Function::Not, [earlier.clone()]);
        let conditions =
            [alternatives[chosen].clone()].into_iter().chain(alternatives[..chosen].iter().map(not));
        let mut query = query.clone();
        query
            .clauses
            .splice(index..=index, conditions.map(|condition| Clause::from(Step::Filter(condition))));
        query.into_plan(attributes).with_origin(plan.origin.clone())
    };
    Some(Plan::union(plan.schema.clone(), (0..alternatives.len()).map(join).collect()))
}

/// Whether this equates columns of two atoms that share none.
fn links_unjoined_atoms(condition: &Expr, query: &Query) -> bool {
    let Some((Function::Equal, [a, b])) = condition.as_call() else { return false };
    let atom = |side: &Expr| {
        let variable = side.as_variable()?;
        query.atoms.iter().map(|atom| &atom.variables).find(|variables| variables.contains(&variable))
    };
    atom(a).zip(atom(b)).is_some_and(|(a, b)| !a.iter().any(|variable| b.contains(variable)))
}
