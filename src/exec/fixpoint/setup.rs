//! From a [`Op::Fixpoint`] or [`Op::Recursion`] node to its members and rules.

use std::sync::Arc;

use super::recursion::Recursion;
use super::{Member, Operand, Rule, run, run_distributed};
use crate::error::Result;
use crate::exec::source::Source;
use crate::exec::{Context, Relation};
use crate::plan::{Extreme, Op, Origin, Plan, Reduction, Scope, Select};

struct Setup<'a, 'e> {
    context: &'a mut dyn Context<'e>,
    plan: &'a Plan,
    scope: Scope,
    rules: Vec<Rule>,
}

/// The final value of each member.
pub(in crate::exec) fn evaluate(
    context: &mut dyn Context,
    plan: &Plan,
    scope: Scope,
    reductions: &[Reduction],
) -> Result<Vec<Relation>> {
    let (members, rules) = members_and_rules(context, plan, scope, reductions)?;
    match context.peers() {
        Some(peers) => run_distributed(members, rules, peers, context.limits()),
        None => run(&members, &rules, None, context.limits()),
    }
}

/// The same for a [`Op::Recursion`], with the name of the method.
pub(in crate::exec) fn evaluate_recursion(
    context: &mut dyn Context,
    plan: &Plan,
    (scope, reductions): (Scope, &[Reduction]),
    tables: &[Arc<str>],
    growth: Option<Extreme>,
) -> Result<(Vec<Relation>, String)> {
    let (mut members, rules) = members_and_rules(context, plan, scope, reductions)?;
    let limits = context.limits();
    let seeds =
        |member: &mut Member| Source::collect_all(&std::mem::take(&mut member.seeds), member.schema, limits);
    let seeds = members.iter_mut().map(seeds).collect::<Result<_>>()?;
    let recursion = Recursion { members: &members, rules, seeds, tables, growth, limits };
    match context.peers() {
        Some(peers) => recursion.solve_on_cluster(peers),
        None => recursion.solve().map(|(results, method)| (results, method.into())),
    }
}

fn members_and_rules<'a>(
    context: &mut dyn Context,
    plan: &'a Plan,
    scope: Scope,
    reductions: &'a [Reduction],
) -> Result<(Vec<Member<'a>>, Vec<Rule>)> {
    let (seeds, steps) = plan.inputs.split_at(reductions.len());
    let (mut setup, mut members) = (Setup { context, plan, scope, rules: Vec::new() }, Vec::new());
    for (head, ((seed, step), reduction)) in seeds.iter().zip(steps).zip(reductions).enumerate() {
        let origin = [step, seed, plan].into_iter().find_map(|plan| plan.origin.clone());
        let mut seeds = setup.context.sources_to_reduce(seed, plan, reduction)?;
        setup.add_bodies(head, reduction, step, &origin, &mut seeds)?;
        members.push(Member { seeds, ..Member::empty(reduction, &seed.schema, &origin) });
    }
    Ok((members, setup.rules))
}

impl Setup<'_, '_> {
    /// Each body of a member's step becomes a rule or, if it reads no member, one more seed.
    fn add_bodies(
        &mut self,
        head: usize,
        reduction: &Reduction,
        step: &Plan,
        origin: &Option<Origin>,
        seeds: &mut Vec<Source>,
    ) -> Result<()> {
        let mut pending = vec![(step, Vec::new())];
        while let Some((body, mut checks)) = pending.pop() {
            match &body.op {
                _ if checks.is_empty() && !self.context.physical()[body].scopes.contains(&self.scope) => {
                    seeds.extend(self.context.sources_to_reduce(body, self.plan, reduction)?);
                }
                Op::Union | Op::Check { .. } => {
                    if let Op::Check { condition, message } = &body.op {
                        checks.push((self.context.environment().bind(condition)?, message.clone()));
                    }
                    pending.extend(body.inputs.iter().rev().map(|part| (part, checks.clone())));
                }
                _ => {
                    let (select, operands) = self.join_of(body)?;
                    let origin = body.origin.as_ref().or(origin.as_ref()).cloned();
                    self.rules.push(Rule { head, select, operands, checks, origin });
                }
            }
        }
        Ok(())
    }

    fn join_of(&mut self, body: &Plan) -> Result<(Select, Vec<Operand>)> {
        let (select, inputs) = match body.as_select() {
            Some(select) => (self.context.environment().bind_select(select)?, &body.inputs[..]),
            None => (Select::identity(&body.schema), std::slice::from_ref(body)),
        };
        let operands = inputs.iter().map(|input| match input.op {
            Op::Variable { scope, index } if scope == self.scope => Ok(Operand::Member(index)),
            _ => self.context.join_input(input, body).map(Operand::Fixed),
        });
        Ok((select, operands.collect::<Result<_>>()?))
    }
}
