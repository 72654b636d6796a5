//! Whole rules and queries: a body, and the columns that come out of it.

use super::atom::matched;
use super::body::Body;
use super::call::require_count;
use super::{Conjunction, Context, Read, Relation, Rule, Source, null};
use crate::error::{Result, Span};
use crate::plan::{Expr, Function};
use crate::rules::aggregate::{Aggregate, called, collects, contribution};
use crate::rules::carry::{mentions, stored};
use crate::rules::kind::{Kind, advice};
use crate::rules::program::TableId;
use crate::rules::syntax::ast::{self, Form, Literal};
use crate::rules::table::{Column, Table};
use crate::rules::term::Term;
use crate::storage::Type;
use crate::syntax::refuse;

/// A rule for each branch of the body. `position` is its place in its block.
pub(in crate::rules) fn rule(rule: &ast::Rule, position: usize, context: &mut Context) -> Result<Vec<Rule>> {
    let branches = ast::branches(&rule.body);
    let branch_of = (branches.len() > 1).then_some(position);
    let check = |literals: &Vec<_>| Ok(Rule { branch_of, ..complete(Body::new(context), rule, literals)? });
    branches.iter().map(check).collect()
}

/// Adds `literals` and the rule's head to a body.
pub(super) fn complete<'a>(
    mut body: Body<'a, '_>,
    rule: &'a ast::Rule,
    literals: &[&'a Literal],
) -> Result<Rule> {
    let functions = body.context.environment.functions;
    let (head, table, values) = head_values(&mut body, rule, literals)?;
    let mut output = Vec::new();
    for ((column, argument), values) in
        table.row_columns().zip(table.without_pass(&rule.head.arguments)).zip(values)
    {
        output.extend(contribution(&column.kind, &values).ok_or_else(|| {
            let found = values.iter().map(|value| value.kind.to_string()).collect::<Vec<_>>().join(" and ");
            let message = format!(
                "column `{}` of `{}` has type {}, but is given {found}",
                column.name, table.name, column.kind
            );
            refuse(&argument.span, message, advice(&values[0].kind.required(), &column.kind.required()))
        })?);
    }
    let aggregate = Aggregate::of_head(&rule.head, table, functions)?;
    Ok(Rule { head, aggregate, body: body.finish(output), branch_of: None, span: rule.span.clone() })
}

/// Checks a rule's body, and gives for each column of the row the value, or the aggregate's arguments.
pub(super) fn head_values<'a, 'c>(
    body: &mut Body<'a, 'c>,
    rule: &'a ast::Rule,
    literals: &[&'a Literal],
) -> Result<(Relation, &'c Table, Vec<Vec<Term>>)> {
    let (head, table) = body.relation(&rule.head)?;
    let mut columns = Vec::new();
    for (column, argument) in table.row_columns().zip(table.without_pass(&rule.head.arguments)) {
        let values = match &argument.form {
            Form::Call(name, values) => {
                require_count(name, values, if &*name.text == "argmin" { 2 } else { 1 }, &argument.span)?;
                values
            }
            _ => std::slice::from_ref(argument),
        };
        body.expect(&values[0], &column.kind);
        columns.push((values, column, argument));
    }
    body.add(literals)?;
    let functions = body.context.environment.functions;
    let terms = |(values, column, argument): (&[ast::Expr], &Column, &ast::Expr)| match called(argument) {
        _ if argument.is_wildcard() => Ok(vec![whole_range(body, column, &argument.span)?]),
        _ if stored(argument).is_null() => Ok(vec![null::in_column(column, &stored(argument).span)?]),
        Some(name) if collects(name, table, functions) => Ok(vec![body.term(&values[0], None)?.in_array()]),
        _ => values.iter().map(|value| body.term(value, Some(&column.kind.required()))).collect(),
    };
    Ok((head, table, columns.into_iter().map(terms).collect::<Result<_>>()?))
}

/// What `_` means in a head: a match for each value in the column's range.
fn whole_range(body: &mut Body, column: &Column, span: &Span) -> Result<Term> {
    let Some((range, ty)) = column.range.as_ref().zip(column.kind.simple()) else {
        let message = format!("`_` has no value, as the column `{}` has no range to fill", column.name);
        return Err(refuse(
            span,
            message,
            "name a variable and bind it in the body, or declare a range like `int a:0..99`",
        ));
    };
    // Offsets from the start, since the end may be the greatest long.
    let count = i64::try_from(i128::from(*range.end()) - i128::from(*range.start()) + 1).unwrap_or(i64::MAX);
    let [zero, count, start] = [0, count, *range.start()].map(|number| Expr::Constant(number.into()));
    let offsets = Expr::call(Function::Range, vec![zero, count], Type::Long.list(), Some(span.clone()));
    let value = Expr::widening(Function::Add, &[body.each(offsets, &Type::Long), start], span);
    Ok(Term { kind: column.kind.clone(), parts: vec![value.cast(ty, Some(span))] })
}

/// The rows that match a `?-`, in the columns that users see. Its pass number may be a variable.
pub(in crate::rules) fn query(atom: &ast::Atom, context: &mut Context) -> Result<(TableId, Conjunction)> {
    let (id, tables) = (context.names.table_of(atom, context.tables)?, context.tables);
    let table = &tables[id];
    let mut body = Body::new(context);
    let pass = table.pass.map(|position| &atom.arguments[position]);
    let open_pass = pass.filter(|pass| body.is_free(pass));
    let source =
        if open_pass.is_some() { Source::Passes(id) } else { Source::Relation(body.relation(atom)?.0) };
    let is_only_shown =
        |at: usize| atom.arguments[at].as_variable().is_some_and(|name| mentions(name, &atom.arguments) == 1);
    let mut columns = Vec::from_iter(open_pass.map(|pass| (Kind::Plain(Type::Int), pass)));
    columns.extend(matched(table, atom, is_only_shown)?);
    let terms = body.join(Read { source, span: atom.span.clone() }, &columns)?;
    body.solve()?;
    let mut output: Vec<Expr> = terms.iter().map(Term::shown).collect();
    if let Some((position, pass)) = table.pass.zip(pass) {
        let number = if open_pass.is_some() {
            output.remove(0)
        } else {
            body.term(pass, None)?.expr().cast(&Type::Int, None)
        };
        output.insert(position, number);
    }
    let shown =
        |(value, column): (Expr, &Column)| if column.kind.is_optional() { value.wrapped() } else { value };
    Ok((id, body.finish(output.into_iter().zip(&table.columns).map(shown).collect())))
}
