//! An aggregate in a body, as one in a helper's head. Its *keys* are the variables that it shares with the rule.

use super::domain::{Domain, Place};
use super::scope::Variables;
use super::{Expansion, Stand, in_variable};
use crate::error::Result;
use crate::plan::Function;
use crate::rules::aggregate::BUILT_IN;
use crate::rules::syntax::ast::{Atom, Expr, Form, Literal, Name, Subquery};
use crate::rules::table::Purpose;
use crate::syntax::refuse;

impl Subquery {
    /// Whether it has a value even with no match.
    pub(super) fn has_zero(&self) -> bool {
        matches!(&*self.name.text, "count" | "sum" | "inc" | "list")
    }
}

impl Expansion<'_> {
    pub(super) fn aggregate(&mut self, query: &Subquery, place: &Place) -> Result<Stand> {
        let Name { text: function, span } = &query.name;
        let is_built_in = BUILT_IN.contains(&&**function) && &**function != "add" || &**function == "list";
        if !is_built_in && !self.environment.functions.contains_key(function) {
            let help = "use $count, $sum, $min, $max, $avg, $argmin, $list or $rank";
            return Err(refuse(span, format!("`${function}` cannot be given a body"), help));
        }
        if let Some(stand) = with_values_read(query, &place.keys) {
            return Ok(stand);
        }
        let made = |form| Expr::made(form, span);
        let named = |text: &str| Name { text: text.into(), span: span.clone() };
        let (one, wildcard) = (made(Form::Constant(1.into())), made(Form::Wildcard));
        // A list is folded from lists of one item, and so are its sort keys.
        let alone = |item: &Expr| made(Form::Call(named("arraynew"), vec![one.clone(), item.clone()]));
        let descending = query.order.iter().map(|&(_, descends)| descends).collect();
        let (function, values, purpose) = match &**function {
            _ if query.values.is_empty() => ("inc", vec![one.clone()], Purpose::Helper),
            "list" => ("list", query.values.iter().map(alone).collect(), Purpose::List(descending)),
            other => (other, query.values.clone(), Purpose::Helper),
        };
        let (domain, keys) =
            (self.domain(query, place)?, Vec::from_iter(place.keys.values().copied().cloned()));
        let reached = match &domain {
            Domain::Table(table) => vec![Literal::Atom(Atom::made(table, keys.clone()))],
            Domain::Needless | Domain::Unknown => Vec::new(),
        };
        let mut inner = [&reached[..], &query.body].concat();
        let order = Vec::from_iter(query.order.iter().map(|(key, _)| in_variable(&alone(key), &mut inner)));
        let call = |values| made(Form::Call(named(function), values));
        let (columns, id) = ([&keys[..], &[call(values)], &order].concat(), self.tables.len());
        let table = self.declare(&format!("${}", query.name.text), &columns, purpose, span);
        self.define(&table, columns, inner)?;
        self.results.insert(table.text.clone(), Vec::new());

        // Comparing the keys, where a join would widen them, leaves the rule's variables their types.
        let own = |name: &str| Expr::variable(&format!("{name}#{id}"), span);
        let own_keys = Vec::from_iter(place.keys.keys().map(|name| own(name)));
        let (result, blank) =
            (own(&format!("${function}")), |column| made(Form::Blank(id, keys.len() + column)));
        let atom = |keys: &[Expr], value: &Expr| {
            Atom::made(
                &table,
                [keys.to_vec(), vec![value.clone()], vec![wildcard.clone(); order.len()]].concat(),
            )
        };
        let equal =
            |(own, key): (&Expr, &Expr)| Literal::Comparison(Function::Equal, own.clone(), key.clone());
        let mut literals = vec![Literal::Atom(atom(&own_keys, &result))];
        literals.extend(own_keys.iter().zip(&keys).map(equal));
        if query.has_zero() && matches!(domain, Domain::Unknown) {
            let zero =
                vec![Literal::Negated(atom(&keys, &wildcard)), Literal::Assignment(result.clone(), blank(0))];
            literals = vec![Literal::Or(vec![literals, zero], span.clone())];
        } else if query.has_zero() && (keys.is_empty() || !reached.is_empty()) {
            let zero = keys.iter().cloned().chain([call(vec![blank(0)])]).chain((1..=order.len()).map(blank));
            self.define(&table, zero.collect(), reached)?;
        }
        let has_state = matches!(function, "avg" | "count" | "argmin");
        Ok((if has_state { Form::Field(result.into(), named("value")) } else { result.form }, literals))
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
