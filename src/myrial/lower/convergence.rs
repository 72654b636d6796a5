//! `do .. until convergence`.
//!
//! Rules whose branches are plain queries of each other are a fixpoint, evaluated semi-naively. Any
//! others, such as those that count, are a loop that derives everything again until nothing is new.

use super::body::Body;
use super::branches::{branches, mentions, stated_names};
use super::loops::going_on;
use super::operator::require_types;
use super::query::{Emitted, name_values};
use super::scalar::{Place, Scalars};
use super::term::{constant, missing_from, substitute};
use super::{Lowering, columns, null, origin};
use crate::error::Result;
use crate::myrial::syntax::ast::{self, Form, Output, Rule};
use crate::myrial::{Relation, reaches};
use crate::plan::{Expr, Extreme, Fold, Op, Plan, Reduction, Scope, Select};
use crate::storage::Type;
use crate::syntax::{refuse, require_distinct};

/// How a rule's rows become its relation, which is held with its keys first.
struct Head {
    /// The types of the body's columns, which are the variables of `held`.
    body_types: Vec<Type>,
    held: Vec<Expr>,
    reduction: Reduction,
    /// For each held column, its place among those that users see.
    places: Vec<usize>,
    names: Vec<String>,
}

struct Member {
    head: Head,
    variable: Plan,
    seeds: Vec<Plan>,
    steps: Vec<Plan>,
}

impl Lowering<'_> {
    pub(super) fn converge(&mut self, keyword: &ast::Name, rules: &[Rule]) -> Result<()> {
        require_distinct(rules.iter().map(|rule| &rule.variable), "rule")?;
        let (mut scope, mut first_index) = (Scope::fresh(), 0);
        let mut members = self.members(rules, scope, first_index)?;
        let whole = if members.iter().all(|member| member.is_semi_naive(scope)) {
            let seeds = members.iter().map(|member| member.union(member.seeds.clone()));
            let steps = members.iter().map(|member| member.union(member.steps.clone()));
            let reductions = members.iter().map(|member| member.head.reduction.clone()).collect();
            Plan::new(Op::Fixpoint { scope, reductions }, seeds.chain(steps).collect(), Vec::new())
        } else {
            (scope, first_index) = (Scope::fresh(), 1);
            members = self.members(rules, scope, first_index)?;
            repetition(scope, &members)
        };
        let whole = whole.with_origin(Some(origin(keyword)));
        for ((index, rule), member) in (first_index..).zip(rules).zip(&members) {
            let last = Plan::new(Op::Output(index), vec![whole.clone()], member.variable.schema.clone());
            self.publish(rule, &member.head, last.with_origin(member.variable.origin.clone()));
        }
        Ok(())
    }

    fn publish(&mut self, rule: &Rule, head: &Head, mut plan: Plan) {
        if !head.places.is_sorted() {
            let origin = origin(&rule.variable).with_columns(&head.names);
            let held = |shown| head.places.iter().position(|&place| place == shown);
            plan = plan.project((0..head.places.len()).filter_map(held)).with_origin(Some(origin));
        }
        let relation = Relation { plan, names: head.names.clone(), is_single: false };
        self.session.variables.insert(rule.variable.text.clone(), relation);
    }

    /// A rule gets its types from its first branch that reads only rules whose types are known.
    fn members(&mut self, rules: &[Rule], scope: Scope, first_index: usize) -> Result<Vec<Member>> {
        let mut members: Vec<Option<Member>> = rules.iter().map(|_| None).collect();
        while let Some(untyped) = members.iter().position(Option::is_none) {
            let open = || (0..rules.len()).filter(|&at| members[at].is_none());
            let is_ready =
                |branch: &&ast::Relation| open().all(|at| !mentions(branch, &rules[at].variable.text));
            let ready =
                open().find_map(|at| Some((at, branches(&rules[at].body).into_iter().find(is_ready)?)));
            let Some((at, branch)) = ready else {
                let name = &rules[untyped].variable;
                let help = "add a `+` branch that does not read it, to start from";
                return Err(refuse(&name.span, format!("`{}` has no first rows", name.text), help));
            };
            let mut body = self.relation(branch)?;
            // The first branch names the columns, even if it cannot be typed yet.
            let mut stated = stated_names(branches(&rules[at].body)[0]).into_iter();
            body.names =
                columns::unique(body.names.into_iter().map(|name| stated.next().flatten().or(Some(name))));
            let head = self.head(&rules[at].head, body)?;
            let op = Op::Variable { scope, index: first_index + at };
            let origin =
                origin(&rules[at].variable).with_columns(head.places.iter().map(|&it| &head.names[it]));
            let variable = Plan::leaf(op, head.held.iter().map(Expr::ty).collect(), origin);
            self.publish(&rules[at], &head, variable.clone());
            members[at] = Some(Member { head, variable, seeds: Vec::new(), steps: Vec::new() });
        }
        let mut members: Vec<Member> = members.into_iter().flatten().collect();
        for (rule, member) in rules.iter().zip(&mut members) {
            self.origin = Some(origin(&rule.variable));
            for branch in branches(&rule.body) {
                let rows = null::optional_as(&self.relation(branch)?.plan, &member.head.body_types);
                require_types(&member.head.body_types, &rows.schema, &branch.span)?;
                let held = member.head.over(&rows).with_origin(member.variable.origin.clone());
                if is_recursive(&held, scope) { &mut member.steps } else { &mut member.seeds }.push(held);
            }
        }
        Ok(members)
    }

    fn head(&self, outputs: &[Output], rows: Relation) -> Result<Head> {
        let (body_types, mut body) = (rows.plan.schema.clone(), Body::default());
        body.list_source("".into(), rows);
        let mut scalars = Scalars::new(self, &mut body, Place::Head);
        let (mut shown, mut folds, mut folded) = (Vec::new(), Vec::new(), 0..0);
        for output in outputs {
            match scalars.head_aggregate(output)?.filter(|_| folds.is_empty()) {
                Some((fold, columns)) => {
                    (folds, folded) = (vec![fold], shown.len()..shown.len() + columns.len());
                    shown.extend(columns);
                }
                None => shown.extend(scalars.output(output)?),
            }
        }
        let places = Vec::from_iter((0..folded.start).chain(folded.end..shown.len()).chain(folded.clone()));
        Ok(Head {
            body_types,
            held: places.iter().map(|&column| shown[column].value.clone()).collect(),
            reduction: Reduction { keys: shown.len() - folded.len(), folds },
            places,
            names: columns::unique(shown.into_iter().map(|column| column.name)),
        })
    }
}

impl Scalars<'_> {
    /// The fold and its columns, if the output is an aggregate that a head may have.
    fn head_aggregate(&mut self, output: &Output) -> Result<Option<(Fold, Vec<Emitted>)>> {
        let Output::Value(ast::Expr { form: Form::Builtin(function, arguments), span, .. }, names) = output
        else {
            return Ok(None);
        };
        let (fold, values) = match (&*function.text, arguments.len()) {
            ("count" | "countall", 0) => (Fold::COUNT, vec![Fold::ONE]),
            ("min", 1) | ("lexmin", 1..) => {
                let fold =
                    Fold::Best { extreme: Extreme::Min, tie_breakers: arguments.len() - 1, witnesses: 0 };
                (fold, self.each(arguments, &[])?)
            }
            _ => return Ok(None),
        };
        if values.iter().any(|value| value.ty().is_optional()) {
            let message = format!("the `{}` of a rule cannot take a null", function.text);
            return Err(refuse(span, message, "leave the nulls out with `where x is not null`"));
        }
        let mut columns = name_values(values, names, None, span)?;
        for column in columns.iter_mut().filter(|_| names.is_empty() && &*function.text == "lexmin") {
            column.name = column.value.as_variable().map(|variable| self.body.names[variable].clone());
        }
        Ok(Some((fold, columns)))
    }
}

impl Head {
    /// A branch's rows as they are held. A query stays one node.
    fn over(&self, rows: &Plan) -> Plan {
        let Some(select) = rows.as_select() else { return rows.map(self.held.clone()) };
        let output = self.held.iter().map(|value| substitute(value, &select.output)).collect();
        Plan::select(Select { output, ..select.clone() }, rows.inputs.clone())
    }
}

impl Member {
    fn union(&self, parts: Vec<Plan>) -> Plan {
        Plan::union(self.variable.schema.clone(), parts)
    }

    fn reduced(&self, parts: Vec<Plan>) -> Plan {
        self.union(parts).reduce(self.head.reduction.clone()).with_origin(self.variable.origin.clone())
    }

    /// Whether joining only the deltas is enough: repeats change nothing, and members are read only as atoms.
    fn is_semi_naive(&self, scope: Scope) -> bool {
        let is_plain = |step: &Plan| {
            let atoms = step.as_select().map_or(0, |select| select.atoms.len());
            let is_variable = |input: &Plan| matches!(input.op, Op::Variable { .. });
            (0..)
                .zip(&step.inputs)
                .all(|(at, input)| (at < atoms && is_variable(input)) || !is_recursive(input, scope))
        };
        self.head.reduction.is_idempotent() && self.steps.iter().all(is_plain)
    }
}

/// Keeps what was derived before, except that a count starts again from its seeds.
fn repetition(scope: Scope, members: &[Member]) -> Plan {
    let next = |member: &Member| {
        let is_kept = member.head.reduction.is_idempotent();
        let start = if is_kept { vec![member.variable.clone()] } else { member.seeds.clone() };
        member.reduced([start, member.steps.clone()].concat())
    };
    let next: Vec<Plan> = members.iter().map(next).collect();
    let news = |(member, next): (&Member, &Plan)| missing_from(next, &member.variable, vec![constant(true)]);
    let goes_on = Plan::union(vec![Type::Bool], members.iter().zip(&next).map(news).collect());
    let first = members.iter().map(|member| member.reduced(member.seeds.clone()));
    let inputs = [going_on()].into_iter().chain(first).chain([goes_on]).chain(next).collect();
    Plan::new(Op::Loop { scope }, inputs, Vec::new())
}

fn is_recursive(plan: &Plan, scope: Scope) -> bool {
    reaches(plan, |node| matches!(node.op, Op::Variable { scope: own, .. } if own == scope))
}
