//! Keeping rounding from passing for a gain, where a recursion adds floats round a cycle.
//!
//! `0.3 + 2 - 2` is less than `0.3`. A value that has been improved like that descends from itself, so
//! it cannot be traced back to a seed. Only then is the recursion solved again, for a *bound* on each
//! exact sum that is always rounded for the worse. A cycle that improves a bound has a true gain.

use super::divergence::endless;
use super::sums::Sums;
use super::{Member, Operand, Rule, System};
use crate::error::{Error, Result};
use crate::exec::{Relation, select};
use crate::kernel::eval;
use crate::plan::{Expr, Extreme, Fold, Function, Math, Reduction, Select, Shift, Step, blame};
use crate::storage::{Batch, Type};

pub(super) fn solve(system: System, sums: &Sums) -> Result<Vec<Relation>> {
    if let Ok(results) = system.solve()?
        && let Some(traced) = trace(system, &results)?
    {
        return Ok(traced);
    }
    let results = solve_by_bounds(system, sums)?;
    // Ties are for the values to break, not the bounds.
    Ok(trace(system, &results)?.unwrap_or(results))
}

/// Derives the results again from the seeds, using only the derivations that give a final value. `None` if
/// that leaves some out.
fn trace(system: System, results: &[Relation]) -> Result<Option<Vec<Relation>>> {
    let (mut finals, mut seeds) = (Vec::new(), Vec::new());
    for ((member, result), own_seeds) in system.members.iter().zip(results).zip(system.seeds) {
        let columns = 0..=member.reduction.keys;
        let values = Relation::from(result.batch()?.project(columns.clone()));
        let mut unimproved = Select::over(member.schema, Vec::new(), Vec::new());
        unimproved.output = (0..member.schema.len()).map(|column| unimproved.variable(column)).collect();
        unimproved.atoms.push(columns.collect());
        seeds.push(select::collect(&unimproved, &[own_seeds.clone().into(), values.clone()], system.limits)?);
        finals.push(values);
    }
    let rules = Vec::from_iter(system.rules.iter().map(|rule| giving_only(rule, &finals[rule.head])));
    let traced = System { rules: &rules, seeds: &seeds, only_shifts_values: false, ..system }.solve()??;
    let rows = |relations: &[Relation]| relations.iter().map(Relation::len).sum::<Result<usize>>();
    let lost = rows(results)? - rows(&traced)?;
    Ok((system.peers.map_or(Ok(lost), |peers| peers.total(lost))? == 0).then_some(traced))
}

/// The rule, kept to the rows that start with a row of `wanted`.
fn giving_only(rule: &Rule, wanted: &Relation) -> Rule {
    let (mut select, mut operands) = (rule.select.clone(), rule.operands.clone());
    let variable = |output: &Expr| {
        let matched = output.as_variable().filter(|variable| select.atoms.concat().contains(variable));
        matched.unwrap_or_else(|| {
            let variable = select.new_variable(output.ty());
            let sides = [select.variable(variable), output.clone()];
            select.steps.push(Step::Filter(Expr::condition(Function::Equal, sides)));
            variable
        })
    };
    let atom = rule.select.output[..wanted.schema().len()].iter().map(variable).collect();
    operands.insert(select.atoms.len(), Operand::Fixed(wanted.clone()));
    select.atoms.push(atom);
    Rule { select, operands, ..rule.clone() }
}

/// Each member gains a bound after its keys, and its own columns come with the best one.
fn solve_by_bounds(system: System, sums: &Sums) -> Result<Vec<Relation>> {
    let (mut reductions, mut schemas, mut seeds) = (Vec::new(), Vec::new(), Vec::new());
    for (member, own_seeds) in system.members.iter().zip(system.seeds) {
        let keys = member.reduction.keys;
        let best =
            Fold::Best { extreme: sums.extreme, tie_breakers: 0, witnesses: member.schema.len() - keys };
        let bound = Expr::Variable(keys, member.schema[keys].clone()).cast(&Type::Double, None);
        let mut bounded = own_seeds.clone();
        bounded.columns.insert(keys, eval::evaluate(&bound, &own_seeds.columns, own_seeds.rows)?);
        reductions.push(Reduction { keys, folds: vec![best] });
        schemas.push([&member.schema[..keys], &[Type::Double], &member.schema[keys..]].concat());
        seeds.push(bounded);
    }
    let member =
        |(at, member): (usize, &Member)| Member::empty(&reductions[at], &schemas[at], &member.origin);
    let members = Vec::from_iter(system.members.iter().enumerate().map(member));
    let outward = if sums.extreme == Extreme::Min { "nextUp" } else { "nextDown" };
    let outward = Math::named(outward).ok_or_else(|| Error::internal(outward))?;
    let rules =
        system.rules.iter().zip(&sums.values).map(|(rule, sum)| with_bounds(rule, sum, &members, outward));
    let bounded = System { members: &members, rules: &Vec::from_iter(rules), seeds: &seeds, ..system };
    let traced =
        trace(bounded, &bounded.solve()??)?.ok_or_else(endless).map_err(blame(&members[0].origin))?;
    let without_bound = |(result, member): (Relation, &Member)| {
        let mut rows: Batch = result.batch()?;
        rows.columns.remove(member.reduction.keys);
        Ok(rows.into())
    };
    traced.into_iter().zip(&members).map(without_bound).collect()
}

/// A fixed term is moved `outward` too, since it stands for any number that rounds to it. So a cycle
/// of 0.3, -0.1 and -0.2 is no gain.
fn with_bounds(rule: &Rule, sum: &Shift, members: &[Member], outward: Math) -> Rule {
    let mut rule = rule.clone();
    let mut bounds = vec![0; rule.select.atoms.len()];
    for (atom, member) in rule.recursive_atoms().collect::<Vec<_>>() {
        bounds[atom] = rule.select.new_variable(Type::Double);
        rule.select.atoms[atom].insert(members[member].reduction.keys, bounds[atom]);
    }
    let worse = |number: Expr| Expr::call(Function::Math(outward), vec![number], Type::Double, None);
    let terms = sum
        .atoms
        .iter()
        .map(|&atom| rule.select.variable(bounds[atom]))
        .chain(sum.fixed.iter().cloned().map(worse));
    let bound = terms.reduce(|a, b| worse(Expr::call(Function::Add, vec![a, b], Type::Double, None)));
    let keys = members[rule.head].reduction.keys;
    rule.select.output.insert(keys, bound.unwrap_or_else(|| Expr::blank(&Type::Double)));
    rule.checks
        .iter_mut()
        .for_each(|(condition, _)| *condition = condition.renumber(|at| at + usize::from(at >= keys)));
    rule
}
