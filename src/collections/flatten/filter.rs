//! Conditions on a list, which is where joins come from.

use hashbrown::HashSet;

use super::Flattener;
use super::clause::Clause;
use super::materialize::Carried;
use super::value::{Comprehension, Value};
use crate::plan::{Expr, Function, Op};

impl Flattener<'_> {
    pub(super) fn filter(&mut self, mut list: Comprehension, mut guards: Vec<Clause>) -> Comprehension {
        (list.is_numbered, list.is_nonempty) = (false, false);
        guards.reverse();
        while let Some(guard) = guards.pop() {
            match guard {
                Clause::Each(_) => self.log.record("find_semi_join", None),
                Clause::Absent(_) => self.log.record("find_anti_join", None),
                _ => {}
            }
            if let Some([own, outer]) = join_keys(&guard, &list.locals()) {
                // A key that is the same throughout one list does not order it.
                list.order.retain(|(key, _)| key != own);
                if own.can_fail() && outer.can_fail() && self.reads_nothing_outside(&list) {
                    let key;
                    (list, key, guards) = self.materialize_key(list, own, guards);
                    list.clauses.push(Clause::Filter(Expr::condition(Function::Equal, [key, outer.clone()])));
                    continue;
                }
            }
            list.clauses.push(guard);
        }
        list
    }

    /// A hash join cannot use a key that may raise an error, so this materializes the list with the key as a
    /// column. It gives that list, the key's column, and `guards` in terms of the new columns.
    fn materialize_key(
        &mut self,
        list: Comprehension,
        key: &Expr,
        guards: Vec<Clause>,
    ) -> (Comprehension, Expr, Vec<Clause>) {
        let mut carried = Carried::of(&list);
        let key = carried.column(key, &mut self.variables);
        let guards = Comprehension::new(guards, Vec::new(), Value::Record(Vec::new()));
        let guards = carried.inner_list(&guards, &mut self.variables).clauses;
        (self.materialize_with(list, carried), key, guards)
    }

    fn reads_nothing_outside(&self, list: &Comprehension) -> bool {
        let locals: Vec<usize> = list.locals().into_iter().collect();
        self.segment(&list.clauses, &self.variables.exprs(&locals)).is_empty()
    }

    /// Whether the segments partition one table by a key, so that materializing them all is no larger than
    /// it. The graph's edges do not count, as they are best left where a kernel can see them.
    pub(super) fn is_partition(&self, list: &Comprehension) -> bool {
        let locals = list.locals();
        let keys: Vec<[&Expr; 2]> =
            list.clauses.iter().filter_map(|clause| join_keys(clause, &locals)).collect();
        let is_key = |&variable: &usize| keys.iter().any(|[_, outer]| outer.as_variable() == Some(variable));
        let segment = self.segment(&list.clauses, &[]);
        let generators: Vec<&Clause> = list.clauses.iter().filter(|clause| clause.is_generator()).collect();
        matches!(generators[..], [Clause::Each(table)] if table.rows.op != Op::Edges)
            && !segment.is_empty()
            && segment.iter().all(is_key)
    }
}

/// For an equi-join condition, the side that reads the list's variables and the side that reads outer ones.
fn join_keys<'a>(clause: &'a Clause, locals: &HashSet<usize>) -> Option<[&'a Expr; 2]> {
    let Clause::Filter(condition) = clause else { return None };
    let (Function::Equal, [a, b]) = condition.as_call()? else { return None };
    let reads_only =
        |side: &Expr, own: bool| side.variables().iter().all(|read| locals.contains(read) == own);
    [[a, b], [b, a]].into_iter().find(|[own, outer]| reads_only(own, true) && reads_only(outer, false))
}
