//! A body with `or`, for a table that would show a match twice if two of its branches found it.
//!
//! The branches only list the distinct values of the alternatives' variables. The rest of the body is joined
//! with that list, and so keeps its own number of matches.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::body::Body;
use super::head::{complete, head_values};
use super::{Conjunction, Context, Read, Rule, Source};
use crate::error::{Error, Result, Span};
use crate::plan::{Expr, Step};
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{self, Literal};
use crate::storage::Type;
use crate::syntax::refuse;

/// Variables by name, each with a mention of it and its kind.
type Shared<'a> = IndexMap<&'a str, (&'a ast::Expr, Kind)>;

/// One join for the whole of a rule that has several branches. In a recursion the list has the head's key
/// too, so that no key depends on the matches of another.
pub(in crate::rules) fn counting_once(
    rule: &ast::Rule,
    is_recursive: bool,
    context: &mut Context,
) -> Result<Rule> {
    let (choices, rest): (Vec<_>, Vec<_>) = rule.body.iter().partition(|it| matches!(it, Literal::Or(..)));
    let Some(Literal::Or(_, span)) = choices.first() else { return Err(Error::internal("no alternatives")) };
    let branches = ast::branches(&rule.body);
    let key = rule.head.arguments.iter().filter(|it| is_recursive && !matches!(it.form, ast::Form::Call(..)));
    let listed = Vec::from_iter(choices.iter().flat_map(|it| it.expressions()).chain(key));
    let shared = shared_variables(rule, &listed, &branches, context)?;
    let values = |literals: &Vec<_>| {
        let mut body = Body::new(context);
        head_values(&mut body, rule, literals)?;
        let column = |(name, (_, kind)): (&&str, &(_, Kind))| body.bound[name].stored_as(kind);
        // A relation needs a column, even if there are no variables.
        let output =
            shared.iter().map(column).chain(shared.is_empty().then(|| Expr::blank(&Type::Int))).collect();
        Ok(body.finish(output))
    };
    let source = Source::Distinct(branches.iter().map(values).collect::<Result<_>>()?);
    let filler = ast::Expr::new(ast::Form::Wildcard, span.clone())?;
    let mut columns = Vec::from_iter(shared.values().map(|(mention, kind)| (kind.clone(), *mention)));
    columns.extend(shared.is_empty().then_some((Kind::Plain(Type::Int), &filler)));
    let mut body = Body::new(context);
    body.join(Read { source, span: span.clone() }, &columns)?;
    let whole = complete(body, rule, &rest)?;
    require_repeatable(&whole.body, span).map(|()| whole)
}

/// The variables of `listed` that every branch binds.
fn shared_variables<'a>(
    rule: &'a ast::Rule,
    listed: &[&'a ast::Expr],
    branches: &[Vec<&'a Literal>],
    context: &mut Context,
) -> Result<Shared<'a>> {
    let mut scopes = Vec::new();
    for literals in branches {
        let mut body = Body::new(context);
        head_values(&mut body, rule, literals)?;
        let kinds = body.bound.into_iter().map(|(name, term)| (name.to_owned(), term.kind));
        scopes.push(HashMap::<_, _>::from_iter(kinds));
    }
    let mut shared = Shared::new();
    for (name, mention) in listed.iter().copied().flat_map(ast::Expr::variables) {
        let kinds: Option<Vec<&Kind>> = scopes.iter().map(|bound| bound.get(name)).collect();
        if let Some(kinds) = kinds {
            let common = |a: Kind, b: &&Kind| common_kind(&a, b, name, &mention.span);
            shared.insert(name, (mention, kinds.iter().try_fold(kinds[0].clone(), common)?));
        }
    }
    Ok(shared)
}

/// An int does not widen to a float here, as that would change the arithmetic of the rest of the body.
fn common_kind(a: &Kind, b: &Kind, name: &str, span: &Span) -> Result<Kind> {
    let Some((x, y)) = a.simple().map(Type::required).zip(b.simple().map(Type::required)) else {
        let message = format!("alternatives whose matches are counted cannot share `{name}`, which is {a}");
        return Err(refuse(span, message, "read its value into a variable outside the `or`"));
    };
    a.holding(b).filter(|_| x == y || x.is_integer() && y.is_integer()).ok_or_else(|| {
        let message = format!("`{name}` is {a} in one alternative and {b} in another");
        refuse(span, message, "give it one type, with a cast or a literal such as `1.0`")
    })
}

/// The rest of the body is computed in the branches too, and a user's function may give another value each time.
fn require_repeatable(rest: &Conjunction, span: &Span) -> Result<()> {
    if rest.select.steps.iter().filter_map(Step::expr).any(Expr::calls_user) {
        let message = "these alternatives cannot be counted beside a call of a registered function";
        return Err(refuse(span, message, "put the alternatives in a table of their own"));
    }
    Ok(())
}
