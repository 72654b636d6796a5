//! A rule in two halves: the early one finds its matches, and the late one gives their rows.

use super::super::{Operand, Rule};
use super::columns::Columns;
use crate::error::Result;
use crate::exec::select::{Input, Pipeline};
use crate::exec::{Destination, Peers};
use crate::limits::Limits;
use crate::plan::{Expr, Select, Step};
use crate::storage::{Type, sorted_set};

pub(super) struct Split {
    /// The early half, as a rule from keys to keys.
    pub keys: Rule,
    /// The same join. It gives the head's key, each key that is read, and what the late half needs.
    pub matches: Select,
    pub reads: Vec<Read>,
    /// The late half. Its first input has the matches, with a number in place of each key, and then the
    /// late columns of each atom. It gives the number of the head's key, and the head's late columns.
    pub rows: Pipeline,
    /// Its other inputs. A member has the number of a key, and the late columns.
    pub operands: Vec<Operand>,
    /// Whether the late half can drop a match.
    pub has_conditions: bool,
}

/// A member that a rule reads.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub member: usize,
    pub usage: Use,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Joined,
    /// The key must have no row.
    KeyAbsent,
    /// The key must not have a given row.
    RowAbsent,
}

/// A relation needs a column, so a member with no early column has one key: zero.
pub(super) fn or_zero(key: Vec<Expr>) -> Vec<Expr> {
    if key.is_empty() { vec![Expr::blank(&Type::Int)] } else { key }
}

impl Split {
    /// On a cluster, the tables that the late half looks up by values are broadcast.
    pub fn new(rule: &Rule, columns: &Columns, peers: Option<&dyn Peers>, limits: &Limits) -> Result<Self> {
        let (select, early) = (&rule.select, columns.early(rule));
        let [key, values] = columns.split(rule.head, select.output.iter().cloned());
        let blank = Select { atoms: Vec::new(), steps: Vec::new(), output: or_zero(key), ..select.clone() };
        let (mut first, mut first_operands) = (blank.clone(), Vec::new());
        let (mut second, mut operands) = (blank, Vec::new());
        let (mut numbers, mut reads, mut gathered) = (vec![second.new_variable(Type::Int)], vec![], vec![]);
        let mut read_keys = Vec::new();
        let mut add_read = |member, usage, key: &[usize], second: &mut Select| {
            reads.push(Read { member, usage });
            read_keys.extend(or_zero(key.iter().map(|&variable| select.variable(variable)).collect()));
            numbers.push(second.new_variable(Type::Int));
            numbers.last().copied()
        };

        let mut inputs = rule.operands.iter();
        for ((atom, &is_early), operand) in select.atoms.iter().zip(&early.atoms).zip(&mut inputs) {
            let (half, inputs, atom) = match *operand {
                Operand::Member(member) => {
                    let [mut key, late] = columns.split(member, atom.iter().copied());
                    add_read(member, Use::Joined, &key, &mut second);
                    gathered.extend(late);
                    if key.is_empty() {
                        key.push(first.new_variable(Type::Int));
                    }
                    (&mut first, &mut first_operands, key)
                }
                _ if is_early => (&mut first, &mut first_operands, atom.clone()),
                _ => (&mut second, &mut operands, atom.clone()),
            };
            half.atoms.push(atom);
            inputs.push(operand.clone());
        }

        let is_first = steps_for_keys(rule, &early.steps, columns);
        for (step, is_first) in select.steps.iter().zip(is_first) {
            let (mut step, operand) = (step.clone(), step.expr().is_none().then(|| inputs.next()).flatten());
            if let (Step::Absent(terms), Some(&Operand::Member(member))) = (&mut step, operand) {
                let [key, late] = columns.split(member, terms.iter().copied());
                let usage = if late.iter().all(Option::is_none) { Use::KeyAbsent } else { Use::RowAbsent };
                let number = add_read(member, usage, &Vec::from_iter(key.into_iter().flatten()), &mut second);
                if usage == Use::KeyAbsent {
                    continue;
                }
                *terms = [vec![number], late].concat();
            }
            let (half, inputs) =
                if is_first { (&mut first, &mut first_operands) } else { (&mut second, &mut operands) };
            half.steps.push(step);
            inputs.extend(operand.cloned());
        }

        second.output = [vec![second.variable(numbers[0])], values].concat();
        let mut passed = [&gathered[..], &second.atoms.concat()].concat();
        passed.extend(second.steps.iter().flat_map(Step::reads));
        passed.extend(second.output.iter().flat_map(Expr::variables));
        passed.retain(|&variable| {
            variable < select.variables.len()
                && early.variables[variable]
                && second.steps.iter().all(|step| step.binds() != Some(variable))
        });
        let passed = sorted_set(passed);
        let mut matches = first.clone();
        matches.output.extend(read_keys.into_iter().chain(passed.iter().map(|&at| select.variable(at))));
        second.atoms.insert(0, [numbers, passed, gathered].concat());
        let has_conditions = second.has_equi_join()
            || second.atoms.len() > 1
            || second.steps.iter().any(|step| !matches!(step, Step::Bind(..)))
            || reads.iter().any(|read| read.usage != Use::Joined);
        for operand in &mut operands {
            if let (Operand::Fixed(table), Some(peers)) = (operand, peers) {
                *table = peers.send(table, Destination::Everywhere)?;
            }
        }
        let unknown = Input { runs: &[], key: None };
        let inputs = operands.iter().map(|operand| operand.table().map_or(unknown, Input::fixed));
        let inputs = Vec::from_iter([unknown].into_iter().chain(inputs));
        let rows = Pipeline::plan_from(0, &second, &inputs, false, limits)?;

        // Only a check of the key can end a recursion on keys. The finished table is checked in any case.
        let [key_columns, _] = columns.split(rule.head, 0..);
        let place = |column: usize| key_columns.binary_search(&column);
        let mut checks = rule.checks.clone();
        checks.retain(|(condition, _)| condition.variables().into_iter().all(|column| place(column).is_ok()));
        checks.iter_mut().for_each(|(it, _)| *it = it.renumber(|column| place(column).unwrap_or_default()));
        let origin = rule.origin.clone();
        let keys = Rule { head: rule.head, select: first, operands: first_operands, checks, origin };
        Ok(Self { keys, matches, reads, rows, operands, has_conditions })
    }

    /// Whether it can give a key that no table has.
    pub fn computes_keys(&self) -> bool {
        let Select { atoms, output, .. } = &self.keys.select;
        let is_matched = |variable| atoms.iter().flatten().any(|&other| other == variable);
        output.iter().any(|key| !key.variables().is_empty() && !key.as_variable().is_some_and(is_matched))
    }
}

/// The early steps, less the assignments that no key waits for. Those may fail where a late condition guards them.
fn steps_for_keys(rule: &Rule, are_early: &[bool], columns: &Columns) -> Vec<bool> {
    let [key, _] = columns.split(rule.head, &rule.select.output);
    let mut needed = Vec::from_iter(key.into_iter().flat_map(Expr::variables));
    for (member, variables) in rule.reads() {
        needed.extend(columns.split(member, variables)[0].iter().flatten());
    }
    let mut chosen = are_early.to_vec();
    for (step, is_chosen) in rule.select.steps.iter().zip(&mut chosen).rev() {
        *is_chosen &= step.binds().is_none_or(|variable| needed.contains(&variable));
        needed.extend(step.reads().into_iter().filter(|_| *is_chosen));
    }
    chosen
}
