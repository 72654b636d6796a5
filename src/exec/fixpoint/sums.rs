//! A recursion whose rules only add to its values, and whether rounding could improve one on a cycle.

use super::{Member, Operand, Rule, System};
use crate::error::Result;
use crate::exec::{Peers, Relation, Shape};
use crate::kernel::propagate::Interval;
use crate::plan::{Expr, Extreme, Op, Shift, Step};

/// A bound on a sum is an expression as deep as the sum has terms.
const MOST_TERMS: usize = 1 << 8;

pub(super) struct Sums {
    pub extreme: Extreme,
    /// The value that each rule gives.
    pub values: Vec<Shift>,
}

impl Sums {
    /// `None` unless all members share one extreme, and each rule adds up the values that it reads.
    pub fn of(members: &[Member], rules: &[Rule]) -> Option<Self> {
        let extreme = members.first()?.reduction.extreme()?;
        members.iter().all(|member| member.reduction.extreme() == Some(extreme)).then_some(())?;
        let keys = |member: usize| members[member].reduction.keys;
        let value = |rule: &Rule| {
            let recursive = rule.recursive_atoms().map(|(atom, member)| (atom, keys(member)));
            let trend = rule.select.trend(recursive, keys(rule.head), extreme);
            let sum = trend.into_shift(&rule.select.output[keys(rule.head)])?;
            rule.recursive_atoms().all(|(atom, _)| sum.atoms.contains(&atom)).then_some(sum)
        };
        Some(Self { extreme, values: rules.iter().map(value).collect::<Option<_>>()? })
    }

    /// `None` unless rounding on a cycle could improve a value, which takes a term that improves one.
    pub fn that_may_drift(system: System) -> Result<Option<Self>> {
        let System { members, rules, .. } = system;
        let has_floats = |member: &Member| member.schema[member.reduction.keys].is_float();
        // A rule that draws gives other values each time, so they cannot be checked.
        let can_check = |sums: &Self| {
            members.iter().all(has_floats)
                && !rules.iter().any(|rule| rule.select.has_draws())
                && sums.values.iter().all(|sum| sum.len() <= MOST_TERMS)
        };
        let Some(sums) = Self::of(members, rules).filter(can_check) else { return Ok(None) };
        let may_gain =
            |term: Interval| if sums.extreme == Extreme::Min { term.low < 0.0 } else { term.high > 0.0 };
        let mut gains = false;
        for (rule, sum) in rules.iter().zip(&sums.values) {
            let ranges = ranges(rule, sum, system.peers)?;
            gains |= sum.fixed.iter().any(|term| may_gain(Interval::of(term, &|variable| ranges[variable])));
        }
        // Where a rule adds two values, a seed can act as such a term.
        if sums.values.iter().any(|sum| sum.atoms.len() > 1) {
            for (member, seeds) in members.iter().zip(system.seeds) {
                gains |= may_gain(range(&seeds.clone().into(), member.reduction.keys, system.peers)?);
            }
        }
        Ok(gains.then_some(sums))
    }
}

/// The range of each variable that the fixed terms may read.
fn ranges(rule: &Rule, sum: &Shift, peers: Option<&dyn Peers>) -> Result<Vec<Interval>> {
    let select = &rule.select;
    let assigned = select.steps.iter().filter(|step| matches!(step, Step::Bind(..))).flat_map(Step::reads);
    let read: Vec<usize> = sum.fixed.iter().flat_map(Expr::variables).chain(assigned).collect();
    let mut ranges = vec![Interval::ANY; select.variables.len()];
    for (atom, operand) in select.atoms.iter().zip(&rule.operands) {
        let Operand::Fixed(table) = operand else { continue };
        for (column, &variable) in atom.iter().enumerate() {
            if read.contains(&variable) && select.variables[variable].is_number() {
                ranges[variable] = range(table, column, peers)?;
            }
        }
    }
    for step in &select.steps {
        if let Step::Bind(variable, value) = step {
            ranges[*variable] = Interval::of(value, &|variable| ranges[variable]);
        }
    }
    Ok(ranges)
}

/// The range of a column. On a cluster, the workers exchange only which signs they have.
fn range(table: &Relation, column: usize, peers: Option<&dyn Peers>) -> Result<Interval> {
    let own = match table.shape() {
        _ if table.len()? == 0 => Interval::point(0.0),
        Shape::Graph(graph) if column == Op::WEIGHT_COLUMN => Interval::of_weights(&graph.facts),
        _ => Interval::of_column(&table.batch()?.columns[column]),
    };
    let Some(peers) = peers else { return Ok(own) };
    let end = |is_past_zero: bool, far: f64| {
        peers.total(is_past_zero.into()).map(|machines| if machines > 0 { far } else { 0.0 })
    };
    Ok(Interval { low: end(own.low < 0.0, f64::NEG_INFINITY)?, high: end(own.high > 0.0, f64::INFINITY)? })
}
