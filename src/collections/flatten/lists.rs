//! The primitives that make a list from a list.

use super::clause::{Atom, Clause};
use super::materialize::Carried;
use super::value::{Comprehension, Value};
use super::{Flattener, mistyped};
use crate::collections::term::{Kind, Term};
use crate::error::Result;
use crate::plan::{Expr, Extreme, Fold, Function, Plan, Reduction};
use crate::storage::Type;

impl Flattener<'_> {
    pub(super) fn transform(&mut self, term: &Term) -> Result<Value> {
        let list = self.list(term, 0)?;
        let list = match term.kind {
            Kind::Append => {
                let other = self.list(term, 1)?;
                self.append(list, other)
            }
            Kind::Reverse => {
                let order = list.order.iter().map(|(key, descends)| (key.clone(), !descends)).collect();
                Comprehension { order, is_numbered: false, ..list }
            }
            Kind::Number => {
                let count = (term.inputs.len() > 1).then(|| self.scalar(term, 1)).transpose()?;
                self.enumerate(list, count)
            }
            _ => self.iterate(term, list)?,
        };
        Ok(self.materialize_if_useful(list, self.scopes.is_shared(term)).into())
    }

    /// Evaluates a term's closure once, for all items of all segments.
    fn iterate(&mut self, term: &Term, mut list: Comprehension) -> Result<Comprehension> {
        // An aggregate in the closure iterates once more, to find its segments.
        if self.scopes.inside(term, 2).iter().any(|inner| inner.kind.is_aggregate())
            && self.is_partition(&list)
        {
            list = self.materialize(list);
        }
        let mut list = list.instance(&mut self.variables);
        self.context.enter(std::mem::take(&mut list.clauses));
        let body = self.closure(term, list.item.clone())?;
        let guards = match (&term.kind, &body) {
            (Kind::Filter, Value::Scalar(condition)) => self.clauses_for(condition),
            _ => Vec::new(),
        };
        list.clauses = self.context.leave();
        Ok(match term.kind {
            Kind::FlatMap => self.flat_map(list, &body.into_list().ok_or_else(mistyped)?),
            Kind::Filter => self.filter(list, guards),
            Kind::Sort { descending } => {
                let order =
                    body.scalars().into_iter().map(|key| (key, descending)).chain(list.order).collect();
                Comprehension { order, is_numbered: false, ..list }
            }
            Kind::Group => self.group(&list, &body),
            _ => self.distinct(&list, &body),
        })
    }

    fn flat_map(&mut self, outer: Comprehension, inner: &Comprehension) -> Comprehension {
        let inner = inner.instance(&mut self.variables);
        let is_map = inner.clauses.iter().all(Clause::is_definition);
        if !is_map {
            self.log.record("unnest_comprehension", None);
        }
        Comprehension {
            clauses: [outer.clauses, inner.clauses].concat(),
            order: if is_map { outer.order } else { [outer.order, inner.order].concat() },
            item: inner.item,
            is_numbered: outer.is_numbered && is_map,
            is_nonempty: outer.is_nonempty && inner.is_nonempty,
        }
    }

    /// Pairs of a position and an item, for the first `count` items.
    fn enumerate(&mut self, list: Comprehension, count: Option<Expr>) -> Comprehension {
        let limit = match &count {
            Some(Expr::Constant(count)) if !list.is_numbered => {
                count.as_i64().map(|count| count.max(0) as usize)
            }
            _ => None,
        };
        let mut list = if list.is_numbered { list } else { self.number(list, limit) };
        let position = list.order[0].0.clone();
        if let (Some(count), None) = (count, limit) {
            list.clauses.push(Clause::Filter(Expr::condition(Function::Less, [position.clone(), count])));
            list.is_nonempty = false;
        }
        Comprehension { item: Value::Record(vec![Value::Scalar(position), list.item]), ..list }
    }

    /// The same list, or its first `limit` items, in the order of a position that is computed now.
    pub(super) fn number(&mut self, list: Comprehension, limit: Option<usize>) -> Comprehension {
        let mut carried = Carried::of(&list);
        let keys = carried.keys(&list.order, &mut self.variables);
        let item = carried.item(&list.item, &mut self.variables);
        let (segment, rows) = self.carry(&list, &carried);
        let rows = rows.numbered(segment.len(), after(segment.len(), &keys), limit);
        let position = self.variables.fresh(Type::Long);
        Comprehension {
            clauses: self.each(rows, segment, [carried.variables, vec![position]].concat()),
            order: vec![(self.variables.expr(position), false)],
            item,
            is_numbered: true,
            is_nonempty: list.is_nonempty && limit != Some(0),
        }
    }

    /// The members are the stored items, with the key as one more column of their segment.
    fn group(&mut self, list: &Comprehension, key: &Value) -> Comprehension {
        let mut carried = Carried::of(list);
        let key = key.map_scalars(&mut |value| carried.column(value, &mut self.variables));
        let key_columns = carried.values.len();
        let order = carried.order(&list.order, &mut self.variables);
        let item = carried.item(&list.item, &mut self.variables);
        let (segment, rows) = self.carry(list, &carried);
        let (keys, binds) = carried.variables.split_at(key_columns);
        let groups = rows.project(0..segment.len() + key_columns).distinct();
        let reached_by =
            self.context.generators().map(|outer| outer.iter().chain([&groups]).cloned().collect());
        let members = Atom { rows, given: [&segment, keys].concat(), binds: binds.to_vec(), reached_by };
        let members = Comprehension {
            is_nonempty: true,
            ..Comprehension::new(vec![Clause::Each(members)], order, item)
        };
        let order = key.scalars().into_iter().map(|key| (key, false)).collect();
        let item = Value::Record(vec![key, members.into()]);
        Comprehension {
            is_nonempty: list.is_nonempty,
            ..Comprehension::new(self.each(groups, segment, keys.to_vec()), order, item)
        }
    }

    fn distinct(&mut self, list: &Comprehension, key: &Value) -> Comprehension {
        let mut carried = Carried::of(list);
        key.scalars().iter().for_each(|value| _ = carried.place(value, &mut self.variables));
        let key_columns = carried.values.len();
        let mut keys = carried.keys(&list.order, &mut self.variables);
        keys.retain(|&(place, _)| place >= key_columns);
        let order = carried.order(&list.order, &mut self.variables);
        let item = carried.item(&list.item, &mut self.variables);
        let (segment, rows) = self.carry(list, &carried);
        let rows = first_rows(&rows, segment.len() + key_columns, after(segment.len(), &keys));
        Comprehension {
            is_nonempty: list.is_nonempty,
            ..Comprehension::new(self.each(rows, segment, carried.variables), order, item)
        }
    }
}

/// Sort keys of carried columns, as columns of a plan that starts with a segment.
pub(super) fn after(segment: usize, keys: &[(usize, bool)]) -> Vec<(usize, bool)> {
    keys.iter().map(|&(place, descends)| (segment + place, descends)).collect()
}

/// The first row for each value of the leading columns. The columns of `order` come right after those.
pub(super) fn first_rows(rows: &Plan, keys: usize, order: Vec<(usize, bool)>) -> Plan {
    let Some((&(_, descends), tie_breakers)) = order.split_first() else { return rows.distinct() };
    if tie_breakers.iter().any(|&(_, descends)| descends) {
        return rows.numbered(keys, order, Some(1)).project(0..rows.schema.len());
    }
    let best = Fold::Best {
        extreme: if descends { Extreme::Max } else { Extreme::Min },
        tie_breakers: tie_breakers.len(),
        witnesses: rows.schema.len() - keys - order.len(),
    };
    rows.reduce(Reduction { keys, folds: vec![best] })
}
