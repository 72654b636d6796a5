//! The offers of a recursion over floats as sums of terms, and whether any term can improve a value.

use super::{Operand, Rule, System};
use crate::error::Result;
use crate::exec::{Peers, Relation, Shape};
use crate::kernel::propagate::Interval;
use crate::plan::{Expr, Extreme, Fold, Function, Op, Step};
use crate::storage::Type;

/// Each assignment can double the terms of a sum.
const MOST_TERMS: usize = 1 << 8;

pub(super) struct Sums {
    pub extreme: Extreme,
    /// For each rule.
    pub offers: Vec<Sum>,
}

#[derive(Default)]
pub(super) struct Sum {
    /// The atoms whose values it adds.
    pub atoms: Vec<usize>,
    /// The doubles that it adds to those, which the recursion does not change.
    pub fixed: Vec<Expr>,
}

impl Sums {
    /// `None` unless rounding on a cycle could improve a value, which takes a term that is a gain.
    pub fn that_may_drift(system: System) -> Result<Option<Self>> {
        let Some(sums) = Self::of(system) else { return Ok(None) };
        let may_gain =
            |term: Interval| if sums.extreme == Extreme::Min { term.low < 0.0 } else { term.high > 0.0 };
        let mut gains = false;
        for (rule, sum) in system.rules.iter().zip(&sums.offers) {
            let ranges = ranges(rule, sum, system.peers)?;
            gains |= sum.fixed.iter().any(|term| may_gain(Interval::of(term, &|variable| ranges[variable])));
        }
        // One value is then a term for another.
        if sums.offers.iter().any(|sum| sum.atoms.len() > 1) {
            for (member, seeds) in system.members.iter().zip(system.seeds) {
                gains |= may_gain(range(&seeds.clone().into(), member.reduction.keys, system.peers)?);
            }
        }
        Ok(gains.then_some(sums))
    }

    fn of(System { members, rules, only_shifts_values, .. }: System) -> Option<Self> {
        let [Fold::Best { extreme, .. }] = members.first()?.reduction.folds[..] else { return None };
        let are_floats = only_shifts_values
            && members.iter().all(|member| member.schema[member.reduction.keys].is_float());
        // A rule that draws gives other offers each time, so they cannot be checked.
        if !are_floats || rules.iter().any(|rule| rule.select.has_draws()) {
            return None;
        }
        let offer = |rule: &Rule| {
            let mut terms =
                Terms { rule, values: vec![None; rule.select.variables.len()], sum: Sum::default() };
            for (atom, member) in rule.recursive_atoms() {
                terms.values[rule.select.atoms[atom][members[member].reduction.keys]] = Some(Value::Of(atom));
            }
            terms.note_assignments();
            terms.add(&rule.select.output[members[rule.head].reduction.keys]).map(|()| terms.sum)
        };
        Some(Self { extreme, offers: rules.iter().map(offer).collect::<Option<_>>()? })
    }
}

/// A variable that moves with the recursion.
#[derive(Clone, Copy)]
enum Value<'a> {
    Of(usize),
    Assigned(&'a Expr),
}

struct Terms<'a> {
    rule: &'a Rule,
    values: Vec<Option<Value<'a>>>,
    sum: Sum,
}

impl Terms<'_> {
    fn note_assignments(&mut self) {
        for step in &self.rule.select.steps {
            if let Step::Bind(variable, value) = step {
                self.values[*variable] = self.moves(value).then_some(Value::Assigned(value));
            }
        }
    }

    fn moves(&self, expr: &Expr) -> bool {
        expr.variables().into_iter().any(|variable| self.values[variable].is_some())
    }

    fn add(&mut self, expr: &Expr) -> Option<()> {
        let double = |term: &Expr| term.clone().cast(&Type::Double, None);
        match expr.as_call() {
            _ if !self.moves(expr) => self.sum.fixed.push(double(expr)),
            Some((Function::Add | Function::Cast, terms)) => {
                terms.iter().try_for_each(|term| self.add(term))?
            }
            Some((Function::Subtract, [kept, taken])) => {
                self.add(kept)?;
                self.sum.fixed.push(Expr::call(Function::Negate, vec![double(taken)], Type::Double, None));
            }
            _ => match self.values[expr.as_variable()?]? {
                Value::Of(atom) => self.sum.atoms.push(atom),
                Value::Assigned(value) => self.add(value)?,
            },
        }
        (self.sum.atoms.len() + self.sum.fixed.len() <= MOST_TERMS).then_some(())
    }
}

/// Where the variables lie that the fixed terms may read.
fn ranges(rule: &Rule, sum: &Sum, peers: Option<&dyn Peers>) -> Result<Vec<Interval>> {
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

/// Of a column. Machines tell one another only which signs they have.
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
