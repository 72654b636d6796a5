//! Aggregates of a list. Each is a plan with a row for each segment, and a lookup in it.

use super::Flattener;
use super::clause::{Atom, Clause, live};
use super::lists::{after, first_rows};
use super::materialize::Carried;
use super::value::{Comprehension, Value};
use crate::collections::term::{Kind, Term};
use crate::error::{Error, Result};
use crate::plan::{Accumulation, Expr, Extreme, Fold, Function, Over, Plan, Reduction};
use crate::storage::Type;

/// The closure of a `reduce` has to be one expression for each field.
const LARGEST_COMBINER: usize = 512;

impl Flattener<'_> {
    pub(super) fn aggregate(&mut self, term: &Term) -> Result<Value> {
        let list = self.list(term, 0)?;
        Ok(match term.kind {
            Kind::Sum => self.sum(&list),
            Kind::Exists => Value::Scalar(self.exists(&list)),
            Kind::First => self.first(&list),
            _ => self.reduce(term, &list)?,
        })
    }

    fn sum(&mut self, list: &Comprehension) -> Value {
        let terms = list.item.scalars();
        let can_overflow = terms.iter().any(|term| !term.ty().is_float() && *term != Fold::ONE);
        let segment = self.segment(&list.clauses, &terms);
        let rows = self.rows(&segment, &list.clauses, &terms, can_overflow);
        let totals = self.variables.fresh_for(&rows.schema[segment.len()..]);
        let rows = self.fold(list, &segment, rows, vec![Fold::Sum; terms.len()]);
        let sum = list.item.with_scalars(self.variables.exprs(&totals));
        self.define(Clause::Lookup(Atom::new(rows, segment, totals), None));
        sum
    }

    fn exists(&mut self, list: &Comprehension) -> Expr {
        let segment = self.segment(&list.clauses, &[]);
        let nonempty = self.rows(&segment, &list.clauses, &[], false).distinct();
        let marked = self.rows(&segment, &list.clauses, &[found()], false);
        let rows = self.fold(list, &segment, marked, vec![Fold::best(Extreme::Max)]);
        let flag = self.variables.fresh(Type::Int);
        self.define(Clause::Lookup(Atom::new(rows, segment, vec![flag]), Some(nonempty)));
        self.is_found(flag)
    }

    fn first(&mut self, list: &Comprehension) -> Value {
        let item_of = |this: &mut Self, carried: &mut Carried| {
            let item = list.item.map_scalars(&mut |value| carried.column(value, &mut this.variables));
            carried.inner_lists(&item, &mut this.variables)
        };
        // Once the keys cover the whole item, as for a minimum, it does not matter who wins a tie.
        let mut parts = Carried::of(list);
        item_of(self, &mut parts);
        let key_of =
            |part: &Expr| list.keys().position(|key| key == part).map_or(list.order.len(), |at| at + 1);
        let deciding = parts.values.iter().map(key_of).max().unwrap_or(0);

        let mut carried = Carried::of(list);
        let keys = carried.keys(&list.order[..deciding], &mut self.variables);
        let item = item_of(self, &mut carried);
        let (segment, rows) = self.carry(list, &carried);
        let rows = first_rows(&rows, segment.len(), after(segment.len(), &keys));
        self.option(list, segment, &rows, carried.variables, &item)
    }

    /// In two phases: pieces of each list are combined in parallel, and then their results.
    fn reduce(&mut self, term: &Term, list: &Comprehension) -> Result<Value> {
        let items = list.item.scalars();
        let types: Vec<Type> = items.iter().map(Expr::ty).collect();
        let (state, next) = (self.variables.fresh_for(&types), self.variables.fresh_for(&types));
        let pair = [&state, &next].map(|side| list.item.with_scalars(self.variables.exprs(side)));
        self.context.enter(Vec::new());
        let combined = self.closure(term, Value::Record(pair.to_vec()))?.scalars();
        let combined = inline(&self.context.leave(), combined)?;

        let mut captured: Vec<usize> = combined.iter().flat_map(Expr::variables).collect();
        captured.retain(|read| !state.contains(read) && !next.contains(read));
        let is_started = self.variables.fresh(Type::Bool);
        let numbers = [&next[..], &captured, &[is_started], &state].concat();
        let update = combined.into_iter().zip(self.variables.exprs(&next)).map(|(combined, next)| {
            let ty = next.ty();
            Expr::call(Function::If, vec![self.variables.expr(is_started), combined, next], ty, None)
                .renumber(|variable| numbers.iter().position(|&known| known == variable).unwrap_or_default())
        });
        let update: Vec<Expr> = [Expr::Constant(true.into())].into_iter().chain(update).collect();

        let arguments = [items, self.variables.exprs(&captured)].concat();
        let segment = self.segment(&list.clauses, &arguments);
        let states = [&segment[..], &[is_started], &state].concat();
        let accumulate = |rows: Plan, over: Over, outputs: &[usize]| {
            let initial = update.iter().map(|value| Expr::blank(&value.ty())).collect();
            let machine = Accumulation { keys: segment.len(), over, initial, update: update.clone() };
            let atom = Atom::new(rows.accumulate(machine), Vec::new(), states.clone());
            self.select(&[Clause::Each(atom)], &self.variables.exprs(&[&segment, &state, outputs].concat()))
        };
        let pieces =
            accumulate(self.rows(&segment, &list.clauses, &arguments, true), Over::Pieces, &captured);
        let rows = accumulate(pieces, Over::Groups, &[]);
        let [item, _] = pair;
        Ok(self.option(list, segment, &rows, state, &item))
    }

    /// An option of `item`, which reads `columns` of the one row that each nonempty segment has.
    fn option(
        &mut self,
        list: &Comprehension,
        segment: Vec<usize>,
        rows: &Plan,
        columns: Vec<usize>,
        item: &Value,
    ) -> Value {
        let mut marked = rows.columns();
        marked.insert(segment.len(), found());
        let best = Fold::Best { extreme: Extreme::Max, tie_breakers: 0, witnesses: columns.len() };
        let rows = self.fold(list, &segment, rows.map(marked), vec![best]);
        let flag = self.variables.fresh(Type::Int);
        self.define(Clause::Lookup(Atom::new(rows, segment, [vec![flag], columns].concat()), None));
        let is_some = if list.is_nonempty { Expr::Constant(true.into()) } else { self.is_found(flag) };
        let item = item.map_lists(&mut |inner| inner.behind(self.clauses_for(&is_some)));
        Value::Record(vec![Value::Scalar(is_some), item])
    }

    /// Folds each segment's rows. One that may have none also gets a blank row.
    fn fold(&self, list: &Comprehension, segment: &[usize], mut rows: Plan, folds: Vec<Fold>) -> Plan {
        if !list.is_nonempty || self.context.guard().is_some() {
            let blanks: Vec<Expr> = rows.schema[segment.len()..].iter().map(Expr::blank).collect();
            rows = Plan::union(rows.schema.clone(), vec![self.defaults(segment, &blanks), rows]);
        }
        rows.reduce(Reduction { keys: segment.len(), folds })
    }

    fn is_found(&self, flag: usize) -> Expr {
        Expr::condition(Function::NotEqual, [self.variables.expr(flag), Expr::blank(&Type::Int)])
    }
}

/// Marks the rows of a list, as against the blank row of an empty one. It is a number, so that a kernel can take its maximum.
fn found() -> Expr {
    Expr::Constant(1_i32.into())
}

/// `values` with the definitions that they read written out.
fn inline(definitions: &[Clause], mut values: Vec<Expr>) -> Result<Vec<Expr>> {
    for definition in live(definitions.iter(), &values).iter().rev() {
        let Clause::Bind(variable, meaning) = definition else {
            return Err(Error::program(
                "the closure of a `reduce` aggregates a list that depends on an item",
            ));
        };
        for value in &mut values {
            *value =
                value.replace(&mut |part| (part.as_variable() == Some(*variable)).then(|| meaning.clone()));
            if value.size() > LARGEST_COMBINER {
                let message =
                    format!("the closure of a `reduce` has more than {LARGEST_COMBINER} operations");
                return Err(Error::program(message).with_help("write it in plain Rust, with `apply`"));
            }
        }
    }
    Ok(values)
}
