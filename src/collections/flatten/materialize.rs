//! Materializing a list: turning its clauses into a plan, and the list into a scan of that plan.

use hashbrown::HashSet;

use super::Flattener;
use super::clause::{Atom, Clause};
use super::value::{Comprehension, Renaming, Value, Variables};
use crate::plan::{Expr, Plan};

/// The columns that a plan needs in order to stand for a comprehension, each with a new variable.
pub(super) struct Carried {
    locals: HashSet<usize>,
    pub values: Vec<Expr>,
    pub variables: Vec<usize>,
}

impl Carried {
    pub fn of(list: &Comprehension) -> Self {
        Self { locals: list.locals(), values: Vec::new(), variables: Vec::new() }
    }

    /// The place of a value among the columns, where it is added if need be.
    pub fn place(&mut self, value: &Expr, variables: &mut Variables) -> usize {
        self.values.iter().position(|known| known == value).unwrap_or_else(|| {
            self.values.push(value.clone());
            self.variables.push(variables.fresh_like(value));
            self.values.len() - 1
        })
    }

    pub fn column(&mut self, value: &Expr, variables: &mut Variables) -> Expr {
        let place = self.place(value, variables);
        variables.expr(self.variables[place])
    }

    fn is_local(&self, value: &Expr) -> bool {
        value.variables().iter().any(|variable| self.locals.contains(variable))
    }

    /// The places of the keys that tell one list's items apart, and whether each descends.
    pub fn keys(&mut self, order: &[(Expr, bool)], variables: &mut Variables) -> Vec<(usize, bool)> {
        let mut keys: Vec<(usize, bool)> = Vec::new();
        for (key, descends) in order {
            let place = self.is_local(key).then(|| self.place(key, variables));
            keys.extend(place.filter(|&place| keys.iter().all(|key| key.0 != place)).zip(Some(*descends)));
        }
        keys
    }

    pub fn order(&mut self, order: &[(Expr, bool)], variables: &mut Variables) -> Vec<(Expr, bool)> {
        let keys = self.keys(order, variables);
        keys.into_iter().map(|(place, descends)| (variables.expr(self.variables[place]), descends)).collect()
    }

    /// A scalar that reads an outer variable is left to be computed later, since the plan would
    /// otherwise need a segment for each value of that.
    pub fn item(&mut self, item: &Value, variables: &mut Variables) -> Value {
        let item = item.map_scalars(&mut |value| {
            let is_outer =
                |read: &usize| !self.locals.contains(read) && !variables.globals.contains_key(read);
            if self.is_local(value) && !value.variables().iter().any(is_outer) {
                return self.column(value, variables);
            }
            value.replace(&mut |part| {
                self.locals.contains(&part.as_variable()?).then(|| self.column(part, variables))
            })
        });
        self.inner_lists(&item, variables)
    }

    /// An inner list stays a comprehension, and only the variables that it reads are carried.
    pub fn inner_lists(&mut self, item: &Value, variables: &mut Variables) -> Value {
        item.map_lists(&mut |list| self.inner_list(list, variables))
    }

    pub fn inner_list(&mut self, list: &Comprehension, variables: &mut Variables) -> Comprehension {
        let mut renaming = Renaming::new();
        for read in list.free_variables() {
            if self.locals.contains(&read) {
                let place = self.place(&variables.expr(read), variables);
                renaming.insert(read, self.variables[place]);
            }
        }
        list.renamed(&renaming)
    }
}

impl Flattener<'_> {
    /// The segment, and the plan of it and the carried columns.
    pub(super) fn carry(&self, list: &Comprehension, carried: &Carried) -> (Vec<usize>, Plan) {
        let segment = self.segment(&list.clauses, &carried.values);
        let rows = self.rows(&segment, &list.clauses, &carried.values, false);
        (segment, rows)
    }

    /// A generator for rows that were made for this context.
    pub(super) fn each(&self, rows: Plan, segment: Vec<usize>, binds: Vec<usize>) -> Vec<Clause> {
        vec![Clause::Each(Atom { rows, given: segment, binds, reached_by: self.context.generators() })]
    }

    /// The same list, whose work is done in one plan for all its users.
    pub(super) fn materialize(&mut self, list: Comprehension) -> Comprehension {
        let locals = list.locals();
        let computes = |value: &Expr| {
            value.as_call().is_some() && value.variables().iter().any(|read| locals.contains(read))
        };
        let is_plain =
            matches!(list.clauses[..], [] | [Clause::Each(_)]) && !list.item.scalars().iter().any(computes);
        if is_plain || list.is_surely_empty() {
            return list;
        }
        let carried = Carried::of(&list);
        self.materialize_with(list, carried)
    }

    /// Materializes a list, with the columns that `carried` already has.
    pub(super) fn materialize_with(&mut self, list: Comprehension, mut carried: Carried) -> Comprehension {
        let order = carried.order(&list.order, &mut self.variables);
        let item = carried.item(&list.item, &mut self.variables);
        let (segment, rows) = self.carry(&list, &carried);
        Comprehension { clauses: self.each(rows, segment, carried.variables), order, item, ..list }
    }

    /// Materializes a list where that may save work. The optimizer fuses it again if it has one user.
    pub(super) fn materialize_if_useful(&mut self, list: Comprehension, is_shared: bool) -> Comprehension {
        /// Beyond these, a list that is iterated twice in each of many steps would grow without bound.
        const MOST_CLAUSES: usize = 32;
        const MOST_GENERATORS: usize = 8;
        const MOST_KEYS: usize = 8;
        if list.order.len() > MOST_KEYS {
            return self.number(list, None);
        }
        let generators = list.clauses.iter().filter(|clause| clause.is_generator()).count();
        let calls_a_closure = list.clauses.iter().filter_map(Clause::expr).any(Expr::calls_user);
        // With two generators a join condition may yet follow, and materializing would make a cross product.
        let is_complete = self.context.is_outermost() && (generators <= 1 || is_shared);
        let is_large = list.clauses.len() > MOST_CLAUSES || generators > MOST_GENERATORS;
        if is_complete || is_large || calls_a_closure { self.materialize(list) } else { list }
    }
}
