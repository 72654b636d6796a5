//! `select`, comprehensions and literal rows.

use super::body::Body;
use super::operator::top;
use super::scalar::{Place, Scalars};
use super::term::require_boolean;
use super::{Lowering, columns, null};
use crate::error::{Result, Span, counted};
use crate::limits::{LONGEST_BODY, check_width};
use crate::myrial::Relation;
use crate::myrial::syntax::ast::{self, Form, Name, Output};
use crate::plan::Expr;
use crate::syntax::{refuse, require_distinct};

/// One column of a query's result.
pub(super) struct Emitted {
    pub value: Expr,
    pub name: Option<String>,
    pub span: Span,
}

impl Lowering<'_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        if let Some((_, alias)) = query.sources.get(LONGEST_BODY) {
            let message = format!("this query has more than {LONGEST_BODY} sources");
            return Err(refuse(&alias.span, message, "join some of them in a query of their own"));
        }
        require_distinct(query.sources.iter().map(|(_, alias)| alias), "source")?;
        let mut body = Body::default();
        for (source, alias) in &query.sources {
            body.list_source(alias.text.clone(), self.relation(source)?);
            check_width(body.names.len()).map_err(|error| error.at(&alias.span))?;
        }
        if let Some(syntax) = &query.condition {
            body = body.restricted(|body| {
                let condition =
                    null::is_true(&Scalars::new(self, body, Place::Condition).value(syntax, &[])?);
                require_boolean(&condition.ty(), "a condition", &syntax.span).map(|()| condition)
            })?;
        }
        let mut relation = self.emit(body, &query.outputs, Place::Output)?;
        let Some((keys, limit)) = &query.top else {
            return Ok(if query.distinct { relation.with_rows(|rows| rows.distinct()) } else { relation });
        };
        let key =
            |(name, descends): &(Name, bool)| Ok((columns::position(&relation.names, name)?, *descends));
        let order: Vec<(usize, bool)> = keys.iter().map(key).collect::<Result<_>>()?;
        if query.distinct {
            // `distinct` comes after the limit, and the rows are then put in order again.
            relation = relation.with_rows(|rows| top(rows, order.clone(), *limit).distinct());
        }
        Ok(relation.with_rows(|rows| top(rows, order, *limit)))
    }

    pub(super) fn emit(&self, mut body: Body, outputs: &[Output], place: Place) -> Result<Relation> {
        let mut scalars = Scalars::new(self, &mut body, place);
        let emitted: Vec<Vec<Emitted>> =
            outputs.iter().map(|output| scalars.output(output)).collect::<Result<_>>()?;
        let emitted: Vec<Emitted> = emitted.into_iter().flatten().collect();
        let names = columns::unique(emitted.iter().map(|column| column.name.clone()));
        if !body.aggregates.is_empty() {
            return self.grouped(body, emitted).map(|(plan, is_single)| Relation { plan, names, is_single });
        }
        let plan = self.matches(&body, |_| true, emitted.into_iter().map(|column| column.value).collect());
        Ok(Relation { plan, names, is_single: body.is_single() })
    }
}

impl Scalars<'_> {
    pub(super) fn output(&mut self, output: &Output) -> Result<Vec<Emitted>> {
        match output {
            Output::All(alias, span) => self.all(alias.as_ref(), span),
            Output::Value(syntax, names) => self.named(syntax, names),
        }
    }

    /// `*` or `alias.*`.
    fn all(&self, alias: Option<&Name>, span: &Span) -> Result<Vec<Emitted>> {
        let source = alias.map(|alias| self.source(alias)).transpose()?.map(|at| &self.body.sources[at]);
        let (first, names) =
            source.map_or((0, &self.body.names), |it| (it.columns.start, &it.relation.names));
        if names.is_empty() {
            return Err(refuse(
                span,
                "there are no columns here for `*`",
                "write `*name` to unbox a variable",
            ));
        }
        let names = names.iter().cloned().map(Some);
        Ok(emitted(self.body.values(first..first + names.len()), names, span))
    }

    fn named(&mut self, syntax: &ast::Expr, names: &[Name]) -> Result<Vec<Emitted>> {
        let values = self.values(syntax, &[])?;
        let own_name = match &syntax.form {
            Form::Column(None, name) if self.is_defined(name) || self.is_null(name) => None,
            Form::Column(..) | Form::Unbox(..) => Some(self.column(syntax)?.1),
            _ => None,
        };
        name_values(values, names, own_name, &syntax.span)
    }
}

/// Pairs values with the names after `as`, or else gives them `own_name`.
pub(super) fn name_values(
    values: Vec<Expr>,
    names: &[Name],
    own_name: Option<String>,
    span: &Span,
) -> Result<Vec<Emitted>> {
    if names.is_empty() {
        return Ok(emitted(values, std::iter::repeat(own_name), span));
    }
    if names.len() != values.len() {
        let message = format!(
            "this gives {}, but has {}",
            counted(values.len(), "column"),
            counted(names.len(), "name")
        );
        return Err(refuse(span, message, "name each column, as in `as [a, b]`"));
    }
    Ok(emitted(values, names.iter().map(|name| Some(name.text.to_string())), span))
}

fn emitted(values: Vec<Expr>, names: impl Iterator<Item = Option<String>>, span: &Span) -> Vec<Emitted> {
    values.into_iter().zip(names).map(|(value, name)| Emitted { value, name, span: span.clone() }).collect()
}
