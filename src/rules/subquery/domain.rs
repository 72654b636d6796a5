//! The *domain* of an aggregate in a body: a helper that lists the keys which the rest of the rule reaches.
//! It limits the work to those keys, and gives each one its zero.

use std::sync::Arc;

use super::Expansion;
use super::scope::{Variables, bound_by, mentioned, weakened};
use crate::error::Result;
use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, Name, Subquery, branches};
use crate::rules::table::Purpose;
use crate::syntax::refuse;

/// An aggregate's place in a rule.
pub(super) struct Place<'a> {
    /// Those that hold it.
    branches: Vec<Vec<&'a Literal>>,
    /// The variables that it shares with the rest.
    pub keys: Variables<'a>,
}

pub(super) enum Domain {
    Table(Name),
    /// No key that the rule reaches lacks a row.
    Needless,
    /// Only the rule's own recursion could give it.
    Unknown,
}

impl<'a> Place<'a> {
    /// Refuses a key that the rule cannot bind without the subqueries that are left.
    pub fn of(query: &'a Arc<Subquery>, head: &'a [Expr], body: &'a [Literal]) -> Result<Self> {
        let values = |branch: &[&'a Literal]| Vec::from_iter(branch.iter().flat_map(|it| it.expressions()));
        let mut branches = branches(body);
        branches.retain(|it| head.iter().chain(values(it)).flat_map(Expr::parts).any(|it| it.is(query)));
        let around = head.iter().chain(branches.iter().flat_map(|it| values(it)));
        let outside = Variables::from_iter(around.flat_map(Expr::variables));
        let mut keys = mentioned(query.expressions());
        keys.retain(|name, _| outside.contains_key(name));
        let place = Self { branches, keys };
        let Err(key) = place.bodies(&|_| true, &|_| true) else { return Ok(place) };
        let name = key.as_variable().unwrap_or_default();
        let message = format!("`{name}` is also used outside `${}`, and has no value there", query.name.text);
        let help = format!("bind it outside, as `Node({name})` would, or use another name inside");
        Err(refuse(&key.span, message, help))
    }

    /// For each branch, a body that binds the keys from only some of its atoms and values.
    fn bodies(
        &self,
        reads: &dyn Fn(&Atom) -> bool,
        computes: &dyn Fn(&Expr) -> bool,
    ) -> Result<Vec<Vec<Literal>>, &'a Expr> {
        let is_kept = |it: &&Literal| !matches!(it, Literal::Atom(it) | Literal::Negated(it) if !reads(it));
        let body = |branch: &Vec<&Literal>| {
            let kept = Vec::from_iter(branch.iter().copied().filter(is_kept));
            weakened(&kept, &self.keys, &|value| !value.has_subquery() && computes(value))
        };
        self.branches.iter().map(body).collect()
    }
}

impl Expansion<'_> {
    pub(super) fn domain(&mut self, query: &Subquery, place: &Place) -> Result<Domain> {
        let (scanned, span) = (self.scanned(query, &place.keys), &query.name.span);
        let has_every_key = |atom| !query.has_zero() || self.has_witness(atom, place);
        if place.keys.is_empty() || scanned.is_some_and(has_every_key) {
            return Ok(Domain::Needless);
        }
        let is_finished = |atom: &Atom| !self.is_recursive(atom);
        // A scan cannot fail, so it needs no guard from the subqueries before it.
        let is_needed = |atom: &Atom| {
            is_finished(atom) && !(scanned.is_some() && self.results.contains_key(&atom.table.text))
        };
        // A registered function may give the rule another value than it gave the domain.
        let is_registered = |part: &&Expr| matches!(&part.form, Form::Call(name, _) if self.environment.functions.contains_key(&name.text));
        let is_repeatable = |value: &Expr| !value.parts().iter().any(is_registered);
        // What is written later may count on a test of this aggregate to keep it from failing.
        let can_fail = |it: &&Expr| matches!(it.form, Form::Call(..) | Form::Cast(..) | Form::Arithmetic(..));
        let is_safe = |it: &Expr| it.span.bytes.start < span.bytes.start || !it.parts().iter().any(can_fail);
        let finished = place
            .bodies(&is_needed, &|value| is_repeatable(value) && is_safe(value))
            .or_else(|_| place.bodies(&is_finished, &is_repeatable));
        let inside = mentioned(bound_by(&query.body));
        // The zero would come from an alternative, and each of those calls the function again.
        let may_repeat = !query.has_zero() || place.bodies(&|_| true, &is_repeatable).is_ok();
        if finished.is_err() && may_repeat && place.keys.keys().all(|key| inside.contains_key(key)) {
            return Ok(Domain::Unknown);
        }
        let bodies = finished.or_else(|_| place.bodies(&|_| true, &is_repeatable)).map_err(|key| {
            let message = format!("`${}` cannot use the result of a registered function", query.name.text);
            refuse(&key.span, message, "put that result in a table first")
        })?;
        let keys = Vec::from_iter(place.keys.values().copied().cloned());
        let table = self.declare(&format!("keys of ${}", query.name.text), &keys, Purpose::Helper, span);
        bodies.into_iter().try_for_each(|body| self.define(&table, keys.clone(), body))?;
        Ok(Domain::Table(table))
    }

    /// The subquery's one atom, if it only reads all of that table's rows, keys included.
    fn scanned<'q>(&self, query: &'q Subquery, keys: &Variables) -> Option<&'q Atom> {
        let [Literal::Atom(atom)] = &query.body[..] else { return None };
        let row = self.tables[self.relation(atom).ok()?.0].without_pass(&atom.arguments);
        let named = Vec::from_iter(row.filter(|argument| !argument.is_wildcard()));
        let variables = mentioned(named.iter().copied());
        let mut values = named.iter().copied().chain(&query.values).chain(query.order.iter().map(|it| &it.0));
        let is_plain = variables.len() == named.len() && values.all(|value| value.as_variable().is_some());
        (is_plain && keys.keys().all(|key| variables.contains_key(key))).then_some(atom)
    }

    /// Whether every branch joins a row that the scan `atom` also finds.
    fn has_witness(&self, atom: &Atom, place: &Place) -> bool {
        let agrees = |(own, other): (&Expr, &Expr)| {
            own.as_variable().is_none_or(|it| !place.keys.contains_key(it) || other.as_variable() == Some(it))
        };
        // The scan passes over a row with a null in a column that it names.
        let mut columns =
            self.relation(atom).into_iter().flat_map(|(id, _)| &self.tables[id].columns).zip(&atom.arguments);
        if columns.any(|(column, argument)| column.kind.is_optional() && !argument.is_wildcard()) {
            return false;
        }
        let is_witness = |literal: &Literal| {
            matches!(literal, Literal::Atom(other) if self.relation(other).ok() == self.relation(atom).ok()
                && atom.arguments.iter().zip(&other.arguments).all(agrees))
        };
        let is_or_ranks_one = |literal: &&Literal| match literal {
            Literal::Atom(it) if let Some(ranked) = self.results.get(&it.table.text) => {
                ranked.iter().any(is_witness)
            }
            other => is_witness(other),
        };
        place.branches.iter().all(|branch| branch.iter().any(is_or_ranks_one))
    }
}
