//! Finds the variables that carry nulls: those that only pass from a column of an atom to optional columns of
//! the head. It reads a rule as written, before subqueries become rules of their own.

use std::sync::Arc;

use super::program::{Item, Rule};
use super::syntax::ast::{Atom, Expr, Form, Literal, Subquery};
use super::table::Table;

/// Sets [`Atom::carried`] in the bodies of all rules.
pub(super) fn mark(items: &mut [Item], tables: &[Table]) {
    for item in items {
        match item {
            Item::Block(rules) => rules.iter_mut().for_each(|rule| mark_rule(rule, &tables[rule.table])),
            Item::Loop(inner) => mark(&mut inner.body, tables),
            _ => {}
        }
    }
}

/// What an argument of a head stores as it is, without aggregating it.
pub(super) fn stored(argument: &Expr) -> &Expr {
    match &argument.form {
        Form::Call(name, values) if let ("any" | "replace", [value]) = (&*name.text, &values[..]) => value,
        _ => argument,
    }
}

fn mark_rule(Rule { syntax, names, .. }: &mut Rule, table: &Table) {
    let head = syntax.head.clone();
    let passed = |at: usize| {
        let is_optional = table.columns.get(at).is_some_and(|column| column.kind.is_optional());
        stored(&head.arguments[at]).as_variable().filter(|_| is_optional)
    };
    for name in (0..head.arguments.len()).filter_map(passed) {
        // A loop over rows has bound its variables already.
        if names.rows.iter().any(|row| mentions(name, &row.arguments) > 0) {
            continue;
        }
        let mut others = (0..head.arguments.len())
            .filter(|&at| passed(at) != Some(name) && mentions(name, [&head.arguments[at]]) > 0);
        match (others.next(), others.next()) {
            (None, _) => mark_body(name, &mut syntax.body),
            (Some(at), None) if mentions(name, syntax.body.iter().flat_map(Literal::expressions)) == 0 => {
                mark_rank(name, vec![&mut Arc::make_mut(&mut syntax.head).arguments[at]]);
            }
            _ => {}
        }
    }
}

/// Marks each mention of a variable that is an atom's argument, and shares no branch with another.
fn mark_body(name: &str, body: &mut [Literal]) {
    let mut users = body.iter_mut().filter(|literal| mentions(name, literal.expressions()) > 0);
    match (users.next(), users.next()) {
        (Some(Literal::Or(alternatives, _)), None) => {
            alternatives.iter_mut().for_each(|it| mark_body(name, it))
        }
        (Some(Literal::Atom(Atom { arguments, carried, .. })), None)
            if mentions(name, &*arguments) == 1
                && let Some(at) = arguments.iter().position(|it| it.as_variable() == Some(name)) =>
        {
            carried.push(at);
        }
        (Some(literal), None) => mark_rank(name, literal.expressions_mut()),
        _ => {}
    }
}

/// A rank binds its variables for the rest of the rule, so one can pass through it, even as a group.
fn mark_rank(name: &str, expressions: Vec<&mut Expr>) {
    let all = mentions(name, expressions.iter().map(|it| &**it));
    let mut marked = |part: &Expr| {
        let rank = part.as_subquery().filter(|query| &*query.name.text == "rank")?;
        let groups = rank.groups.iter().filter(|group| group.as_variable() == Some(name)).count();
        (groups + mentions(name, rank.body.iter().flat_map(Literal::expressions)) == all).then(|| {
            let mut rank = Subquery::clone(rank);
            mark_body(name, &mut rank.body);
            Form::Subquery(rank.into())
        })
    };
    expressions.into_iter().for_each(|expr| _ = expr.replace(&mut marked));
}

pub(super) fn mentions<'a>(name: &str, expressions: impl IntoIterator<Item = &'a Expr>) -> usize {
    expressions.into_iter().flat_map(Expr::parts).filter(|part| part.as_variable() == Some(name)).count()
}
