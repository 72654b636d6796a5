//! `do .. while`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::term::{choose, constant, failure, require_boolean, spell_all};
use super::{Lowering, null, origin};
use crate::error::Result;
use crate::myrial::Relation;
use crate::myrial::syntax::ast::{self, Loop, Name};
use crate::plan::{Expr, Extreme, Fold, Function, Op, Origin, Plan, Reduction, Scope};
use crate::storage::Type;
use crate::syntax::refuse;

type Variables = HashMap<Arc<str>, Relation>;

impl Loop {
    /// The variables that the body assigns, each where it first does.
    fn assigned(&self) -> impl Iterator<Item = &Name> {
        let mut seen = HashSet::new();
        self.body.iter().map(|assignment| &assignment.variable).filter(move |&name| seen.insert(&name.text))
    }

    fn condition_origin(&self) -> Origin {
        Origin::new("while", Some(self.condition.span.clone()))
    }
}

/// The state between passes: a row if the loop goes on, and then each assigned variable.
type State = Vec<Option<Plan>>;

impl Lowering<'_> {
    pub(super) fn do_while(&mut self, syntax: &Loop) -> Result<()> {
        let assigned = Vec::from_iter(syntax.assigned());
        let before = self.session.variables.clone();
        let earlier = |name: &&Name| before.get(&name.text).map(|relation| relation.plan.clone());
        let mut first: State = [Some(going_on())].into_iter().chain(assigned.iter().map(earlier)).collect();

        let (mut scope, mut next) = self.any_pass(syntax, &before, &first)?;
        // A value that no pass reads is dead, since the first pass always replaces it.
        let read = Plan::post_order(&next);
        for (index, first) in first.iter_mut().enumerate().skip(1) {
            first.take_if(|_| read.iter().all(|node| node.op != Op::Variable { scope, index }));
        }
        if mismatch(&first, &next).is_some() {
            // The first pass changes a type, so it runs ahead of the loop, on the types it was given.
            self.session.variables = before.clone();
            first = self.one_pass(syntax)?.into_iter().map(Some).collect();
            loop {
                (scope, next) = self.any_pass(syntax, &before, &first)?;
                let Some((index, plan)) = mismatch(&first, &next) else { break };
                first[index] = Some(widened(plan, &next[index].schema, assigned[index - 1])?);
            }
        }

        let first = first.into_iter().zip(&next);
        let first =
            first.map(|(first, next)| first.unwrap_or_else(|| Plan::union(next.schema.clone(), Vec::new())));
        let whole = Plan::new(Op::Loop { scope }, first.chain(next.iter().cloned()).collect(), Vec::new());
        let whole = whole.with_origin(Some(origin(&syntax.keyword)));
        for (index, name) in (1..).zip(assigned) {
            let last = Plan::new(Op::Output(index), vec![whole.clone()], next[index].schema.clone());
            if let Some(relation) = self.session.variables.get_mut(&name.text) {
                relation.plan = last.with_origin(Some(origin(name).with_columns(&relation.names)));
            }
        }
        Ok(())
    }

    /// Lowers a pass that reads the variables of a new loop, which have the types of `first`.
    fn any_pass(&mut self, syntax: &Loop, before: &Variables, first: &State) -> Result<(Scope, Vec<Plan>)> {
        let scope = Scope::fresh();
        let variable = |index, first: &Plan, origin| {
            Plan::leaf(Op::Variable { scope, index }, first.schema.clone(), origin)
        };
        self.session.variables = before.clone();
        for ((index, name), first) in (1..).zip(syntax.assigned()).zip(&first[1..]) {
            if let Some((relation, first)) = self.session.variables.get_mut(&name.text).zip(first.as_ref()) {
                relation.plan = variable(index, first, origin(name).with_columns(&relation.names));
                relation.is_single = false;
            }
        }
        self.pass = Some(variable(0, &going_on(), syntax.condition_origin()));
        let next = self.one_pass(syntax)?;
        self.pass = None;
        let like_first = |(next, first): (&Plan, &Option<Plan>)| {
            first.as_ref().map_or_else(|| next.clone(), |first| null::optional_as(next, &first.schema))
        };
        Ok((scope, next.iter().zip(first).map(like_first).collect()))
    }

    /// The state after the body.
    fn one_pass(&mut self, syntax: &Loop) -> Result<Vec<Plan>> {
        syntax.body.iter().try_for_each(|assignment| self.assign(assignment))?;
        self.origin = Some(syntax.condition_origin());
        let goes_on = self.goes_on(&syntax.condition)?.with_origin(self.origin.clone());
        let last = syntax.assigned().map(|name| Ok(self.variable(name)?.plan.clone()));
        [Ok(goes_on)].into_iter().chain(last).collect()
    }

    fn goes_on(&mut self, syntax: &ast::Relation) -> Result<Plan> {
        let Relation { plan, is_single, .. } = self.relation(syntax)?;
        let plan =
            if plan.schema[0].is_optional() { plan.map(vec![null::is_true(&plan.column(0))]) } else { plan };
        require_boolean(&plan.schema[0], "the first column of a loop's condition", &syntax.span)?;
        let holding = if is_single {
            plan.filter(plan.column(0))
        } else {
            let folds = vec![Fold::COUNT, Fold::best(Extreme::Max)];
            let flags = plan.map(vec![Fold::ONE, plan.column(0).cast(&Type::Long, None)]);
            let summary = flags.reduce(Reduction { keys: 0, folds });
            let [is_alone, holds] =
                [0, 1].map(|at| Expr::condition(Function::Equal, [summary.column(at), constant(1_i64)]));
            let several = failure("a loop's condition has more than one row", Type::Bool, &syntax.span);
            summary.filter(choose(is_alone, holds, several))
        };
        Ok(holding.map(vec![constant(true)]))
    }
}

pub(super) fn going_on() -> Plan {
    Plan::row(vec![constant(true)])
}

/// A variable whose types differ after a pass, and its value before.
fn mismatch<'a>(first: &'a State, next: &[Plan]) -> Option<(usize, &'a Plan)> {
    let differs = |index: usize| first[index].as_ref().filter(|first| first.schema != next[index].schema);
    (1..next.len()).find_map(|index| Some((index, differs(index)?)))
}

/// Casts a variable's int columns that a later pass makes floats, and lets in the nulls that one gives. Any other change of type is refused.
fn widened(plan: &Plan, types: &[Type], variable: &Name) -> Result<Plan> {
    let widen = |(column, ty): (usize, &Type)| {
        let (from, to) = (plan.schema[column].required(), ty.required());
        (from == to || (from, to) == (&Type::Long, &Type::Double))
            .then(|| plan.column(column).cast_values(to))
    };
    let columns: Option<Vec<Expr>> = types.iter().enumerate().map(widen).collect();
    columns.map(|columns| null::optional_as(&plan.map(columns), types)).ok_or_else(|| {
        let (name, from, to) = (&variable.text, spell_all(&plan.schema), spell_all(types));
        let message = format!("the types of `{name}` still change after the first pass, from {from} to {to}");
        refuse(&variable.span, message, "give it its final types before the loop")
    })
}
