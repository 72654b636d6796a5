//! An aggregate in a body, as one in a helper's head.
//!
//! Its *keys* are the variables that it shares with the rest of the rule. Its *domain* is a second helper,
//! which lists the keys that the rest reaches. That limits the work to them, and gives each one a zero.

use std::sync::Arc;

use super::scope::{Variables, bound_by, mentioned, weakened};
use super::{Expansion, Stand, in_variable};
use crate::error::{Error, Result};
use crate::plan::Function;
use crate::rules::aggregate::BUILT_IN;
use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, Name, Subquery, branches};
use crate::rules::table::Purpose;
use crate::syntax::refuse;

/// A subquery's place in a rule.
struct Place<'a> {
    /// Those that hold it.
    branches: Vec<Vec<&'a Literal>>,
    keys: Variables<'a>,
}

impl<'a> Place<'a> {
    fn of(query: &'a Arc<Subquery>, head: &'a [Expr], body: &'a [Literal]) -> Self {
        let is_it = |part: &Expr| part.as_subquery().is_some_and(|it| Arc::ptr_eq(it, query));
        let expressions =
            |branch: &[&'a Literal]| Vec::from_iter(branch.iter().flat_map(|it| it.expressions()));
        let mut branches = branches(body);
        branches.retain(|it| head.iter().chain(expressions(it)).flat_map(Expr::parts).any(is_it));
        let around = head.iter().chain(branches.iter().flat_map(|it| expressions(it)));
        let outside = Variables::from_iter(around.flat_map(Expr::variables));
        let mut keys = mentioned(query.expressions());
        keys.retain(|name, _| outside.contains_key(name));
        Self { branches, keys }
    }

    /// A body for each branch that binds the keys, from some of its literals and values.
    fn domain(
        &self,
        takes: &dyn Fn(&Literal) -> bool,
        is_usable: &dyn Fn(&Expr) -> bool,
    ) -> Result<Vec<Vec<Literal>>, &'a Expr> {
        let body = |branch: &Vec<&Literal>| {
            let taken = Vec::from_iter(branch.iter().copied().filter(|literal| takes(literal)));
            weakened(&taken, &self.keys, &|value| !value.has_subquery() && is_usable(value))
        };
        self.branches.iter().map(body).collect()
    }
}

/// Whether the rule binds its keys without the subqueries that are left.
pub(super) fn is_ready(query: &Arc<Subquery>, head: &[Expr], body: &[Literal]) -> bool {
    Place::of(query, head, body).domain(&|_| true, &|_| true).is_ok()
}

impl Subquery {
    pub fn is_rank(&self) -> bool {
        &*self.name.text == "rank"
    }

    /// Whether it has a value even with no match.
    pub(super) fn has_zero(&self) -> bool {
        matches!(&*self.name.text, "count" | "sum" | "inc" | "list")
    }
}

impl Expansion<'_> {
    pub(super) fn unready(&self, query: &Arc<Subquery>, head: &[Expr], body: &[Literal]) -> Error {
        let Err(key) = Place::of(query, head, body).domain(&|_| true, &|_| true) else {
            return Error::internal("an aggregate that waits for nothing");
        };
        let name = key.as_variable().unwrap_or_default();
        let message = format!("`{name}` is also used outside `${}`, and has no value there", query.name.text);
        refuse(
            &key.span,
            message,
            format!("bind it outside, as `Node({name})` would, or use another name inside"),
        )
    }

    pub(super) fn aggregate(
        &mut self,
        query: &Arc<Subquery>,
        head: &[Expr],
        body: &[Literal],
    ) -> Result<Stand> {
        let (place, Name { text: function, span }) = (Place::of(query, head, body), &query.name);
        let is_built_in = BUILT_IN.contains(&&**function) && &**function != "add" || &**function == "list";
        if !is_built_in && !self.environment.functions.contains_key(function) {
            let help = "use $count, $sum, $min, $max, $avg, $argmin, $list or $rank";
            return Err(refuse(span, format!("`${function}` cannot be given a body"), help));
        }
        if let Some(stand) = with_values_read(query, &place.keys) {
            return Ok(stand);
        }
        let is_whole = place.keys.is_empty() || self.needs_no_domain(query, &place);
        let domain = if is_whole { None } else { self.domain(query, &place)? };
        let keys = Vec::from_iter(place.keys.values().copied().cloned());
        let reached = Vec::from_iter(domain.map(|table| Literal::Atom(Atom::made(&table, keys.clone()))));

        let made = |form| Expr::made(form, span);
        let (function, values) = match &query.values[..] {
            [] => ("inc".into(), vec![made(Form::Constant(1.into()))]),
            values => (function.clone(), values.to_vec()),
        };
        let call = |values| made(Form::Call(Name { text: function.clone(), span: span.clone() }, values));
        let mut inner = [&reached[..], &query.body].concat();
        let array = Name { text: "arraynew".into(), span: span.clone() };
        let alone =
            |key: &Expr| made(Form::Call(array.clone(), vec![made(Form::Constant(1.into())), key.clone()]));
        let order = Vec::from_iter(query.order.iter().map(|(key, _)| in_variable(&alone(key), &mut inner)));
        let values = if &*function == "list" { values.iter().map(alone).collect() } else { values };
        let columns = [&keys[..], &[call(values)], &order].concat();
        let purpose = match &*function {
            "list" => Purpose::List(query.order.iter().map(|&(_, descends)| descends).collect()),
            _ => Purpose::Helper,
        };
        let (id, table) =
            (self.tables.len(), self.declare(&format!("${}", query.name.text), &columns, purpose, span));
        self.define(&table, columns, inner)?;

        // Comparing the keys, where a join would widen them, leaves the rule's variables their types.
        let own = |name: &str| Expr::variable(&format!("{name}#{id}"), span);
        let (result, blank) = (own(&function), |column| made(Form::Blank(id, keys.len() + column)));
        let atom = |keys: Vec<Expr>, result: &Expr| {
            Atom::made(&table, [keys, vec![result.clone()], vec![made(Form::Wildcard); order.len()]].concat())
        };
        let mut literals =
            vec![Literal::Atom(atom(place.keys.keys().map(|name| own(name)).collect(), &result))];
        let equal =
            |(name, key): (&&str, &&Expr)| Literal::Comparison(Function::Equal, own(name), Expr::clone(key));
        literals.extend(place.keys.iter().map(equal));
        if query.has_zero() && (keys.is_empty() || !reached.is_empty()) {
            let zero = keys.iter().cloned().chain([call(vec![blank(0)])]).chain((1..=order.len()).map(blank));
            self.define(&table, zero.collect(), reached)?;
        } else if query.has_zero() && !is_whole {
            let absent = Literal::Negated(atom(keys.clone(), &made(Form::Wildcard)));
            let zero = vec![absent, Literal::Assignment(result.clone(), blank(0))];
            literals = vec![Literal::Or(vec![literals, zero], span.clone())];
        }
        let value = match &*function {
            "avg" | "count" | "argmin" => {
                Form::Field(result.into(), Name { text: "value".into(), span: span.clone() })
            }
            _ => result.form,
        };
        Ok((value, literals))
    }

    /// Whether it is just one table's rows, and the rest of the rule cannot reach a key that needs a zero.
    fn needs_no_domain(&self, query: &Subquery, place: &Place) -> bool {
        let [Literal::Atom(atom)] = &query.body[..] else { return false };
        let Some((table, _)) = self.relation(atom) else { return false };
        let own = Vec::from_iter(self.tables[table].without_pass(&atom.arguments));
        let seen = mentioned(own.iter().copied().filter(|it| it.as_variable().is_some()));
        let is_plain = seen.len() == own.iter().filter(|it| !it.is_wildcard()).count()
            && query.values.iter().all(|value| value.as_variable().is_some())
            && query.order.is_empty()
            && place.keys.keys().all(|key| seen.contains_key(key));
        let agrees = |(own, other): (&&Expr, &Expr)| {
            own.as_variable()
                .is_none_or(|name| !place.keys.contains_key(name) || other.as_variable() == Some(name))
        };
        let is_witness = |literal: &&Literal| {
            matches!(literal, Literal::Atom(other) if self.relation(other) == self.relation(atom)
                && own.iter().zip(self.tables[table].without_pass(&other.arguments)).all(agrees))
        };
        is_plain && (!query.has_zero() || place.branches.iter().all(|branch| branch.iter().any(is_witness)))
    }

    /// Defines the domain, unless only the rule's own recursion could give it and the subquery can do without.
    fn domain(&mut self, query: &Subquery, place: &Place) -> Result<Option<Name>> {
        let span = &query.name.span;
        let is_finished = |literal: &Literal| !matches!(literal, Literal::Atom(atom) | Literal::Negated(atom) if self.is_recursive(atom));
        // A registered function may give the rule another value than it gave the domain.
        let is_repeatable = |value: &Expr| {
            let is_registered = |name: &Name| self.environment.functions.contains_key(&name.text);
            !value.parts().iter().any(|part| matches!(&part.form, Form::Call(name, _) if is_registered(name)))
        };
        // What is written later may count on a test of this aggregate to keep it from failing.
        let is_safe = |value: &Expr| {
            let computes =
                |part: &&Expr| matches!(part.form, Form::Call(..) | Form::Cast(..) | Form::Arithmetic(..));
            value.span.bytes.start < span.bytes.start || !value.parts().iter().any(computes)
        };
        let finished = place
            .domain(&is_finished, &|value| is_repeatable(value) && is_safe(value))
            .or_else(|_| place.domain(&is_finished, &is_repeatable));
        let inside = mentioned(bound_by(&query.body));
        if finished.is_err() && place.keys.keys().all(|key| inside.contains_key(key)) {
            return Ok(None);
        }
        let bodies = finished.or_else(|_| place.domain(&|_| true, &is_repeatable)).map_err(|key| {
            let message = format!("`${}` cannot use the result of a registered function", query.name.text);
            refuse(&key.span, message, "put that result in a table first")
        })?;
        let keys = Vec::from_iter(place.keys.values().copied().cloned());
        let table = self.declare(&format!("keys of ${}", query.name.text), &keys, Purpose::Helper, span);
        bodies.into_iter().try_for_each(|body| self.define(&table, keys.clone(), body))?;
        Ok(Some(table))
    }
}

/// The state of an aggregate cannot be a key. So if the subquery reads `key.value`, this reads it outside.
fn with_values_read(query: &Subquery, keys: &Variables) -> Option<Stand> {
    let (mut query, mut reads) = (query.clone(), Vec::new());
    let mut read = |part: &Expr| {
        let Form::Field(state, _) = &part.form else { return None };
        let name = state.as_variable().filter(|name| keys.contains_key(name))?;
        let value = Expr::variable(&format!("{name}.value"), &part.span);
        reads.push(Literal::Assignment(value.clone(), part.clone()));
        Some(value.form)
    };
    let heading = query.values.iter_mut().chain(query.order.iter_mut().map(|(key, _)| key));
    heading
        .chain(query.body.iter_mut().flat_map(Literal::expressions_mut))
        .for_each(|it| _ = it.replace(&mut read));
    (!reads.is_empty()).then(|| (Form::Subquery(query.into()), reads))
}
