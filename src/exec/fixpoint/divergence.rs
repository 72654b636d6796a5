//! Telling that a recursive minimum or maximum will improve for ever.

use std::collections::{BTreeSet, VecDeque};

use super::{Member, Rule};
use crate::error::{Error, Result};
use crate::exec::Peers;
use crate::exec::keys::Words;
use crate::exec::reduce::Shards;
use crate::plan::{Expr, Extreme, Fold, Function, Step};

const FIRST_CHECKPOINT: usize = 8;
/// Checkpoints are a quarter further apart each time, so the oldest spans most of the rounds.
const KEPT_CHECKPOINTS: usize = 8;

/// Without a proof that it is endless a recursion runs on. The user is told once it has had a round
/// for each key and this many more.
const SPARE_ROUNDS: usize = 1 << 20;

/// Every later improvement stems from the changes of a given round. If rules only shift values
/// and all those rows have since improved, the same derivations will improve them all again.
pub(super) struct Watch {
    only_shifts_values: bool,
    /// The changes of each member at some past rounds, less those seen to have improved.
    checkpoints: VecDeque<Vec<Vec<Words>>>,
    next_checkpoint: usize,
}

impl Watch {
    pub fn new(only_shifts_values: bool) -> Self {
        Self { only_shifts_values, checkpoints: VecDeque::new(), next_checkpoint: FIRST_CHECKPOINT }
    }

    /// Whether this is the round at which to say that the recursion may be endless.
    pub fn is_overdue(round: usize, rows: impl Iterator<Item = usize>) -> bool {
        round > SPARE_ROUNDS && round - SPARE_ROUNDS == rows.sum::<usize>()
    }

    pub fn is_due(&self, round: usize) -> bool {
        self.only_shifts_values && round >= self.next_checkpoint
    }

    /// Takes the changes of each member, before a round that [is due](Self::is_due).
    pub fn observe(
        &mut self,
        round: usize,
        changes: Vec<Vec<Words>>,
        members: &[&Shards],
        peers: Option<&dyn Peers>,
    ) -> Result<()> {
        for checkpoint in &mut self.checkpoints {
            let unimproved =
                checkpoint.iter_mut().zip(members).any(|(parts, member)| !have_improved(parts, member));
            if peers.map_or(Ok(unimproved.into()), |peers| peers.total(unimproved.into()))? == 0 {
                return Err(endless());
            }
        }
        if self.checkpoints.len() == KEPT_CHECKPOINTS {
            self.checkpoints.pop_front();
        }
        self.checkpoints.push_back(changes);
        self.next_checkpoint = round + round / 4;
        Ok(())
    }
}

pub(super) fn endless() -> Error {
    Error::evaluation("the recursion never ends: a cycle improves its values for ever")
        .with_help("look for a cycle of negative length under a minimum, or a positive one under a maximum")
}

/// Drops rows that have improved until it meets one that has not, which is usually at once.
fn have_improved(parts: &mut Vec<Words>, member: &Shards) -> bool {
    const ROWS_AT_A_TIME: usize = 64;
    while let Some(part) = parts.last_mut() {
        let rest = part.rows.saturating_sub(ROWS_AT_A_TIME);
        if !member.has_improved_on(&part.take(&(rest as u32..part.rows as u32).collect::<Vec<_>>())) {
            return false;
        }
        part.rows = rest;
        parts.pop_if(|part| part.rows == 0);
    }
    true
}

/// Whether improving a value that a rule reads always improves the one it gives by as much.
pub(super) fn only_shifts_values(members: &[Member], rules: &[Rule]) -> bool {
    let extreme = |member: &Member| match member.reduction.folds[..] {
        [Fold::Best { extreme, .. }] => Some(extreme),
        _ => None,
    };
    let Some(first) = members.first().and_then(extreme) else { return false };
    members.iter().all(|member| extreme(member) == Some(first))
        && rules.iter().all(|rule| shifts(rule, members, first))
}

/// How an expression depends on the values that the recursion has reached.
#[derive(Clone, PartialEq)]
enum Dependence {
    /// It is the sum of those of these atoms and of something fixed. With no atom, it is fixed.
    Sum(BTreeSet<usize>),
    Other,
}

const FIXED: Dependence = Dependence::Sum(BTreeSet::new());

fn shifts(rule: &Rule, members: &[Member], extreme: Extreme) -> bool {
    let select = &rule.select;
    let mut variables = vec![FIXED; select.variables.len()];
    for (atom, member) in rule.recursive_atoms() {
        for (position, &variable) in select.atoms[atom][members[member].reduction.keys..].iter().enumerate() {
            if select.atoms.iter().flatten().filter(|&&other| other == variable).count() > 1 {
                return false;
            }
            variables[variable] =
                if position == 0 { Dependence::Sum([atom].into()) } else { Dependence::Other };
        }
    }
    for step in &select.steps {
        match step {
            Step::Bind(variable, value) => variables[*variable] = dependence(value, &variables),
            Step::Filter(condition) if keeps_holding(condition, &variables, extreme) => {}
            _ if step.reads().iter().all(|&variable| variables[variable] == FIXED) => {}
            _ => return false,
        }
    }
    let keys = members[rule.head].reduction.keys;
    let Dependence::Sum(terms) = dependence(&select.output[keys], &variables) else { return false };
    select.output[..keys].iter().all(|key| dependence(key, &variables) == FIXED)
        && rule.recursive_atoms().all(|(atom, _)| terms.contains(&atom))
}

fn dependence(expr: &Expr, variables: &[Dependence]) -> Dependence {
    let Some((function, arguments)) = expr.as_call() else {
        return expr.as_variable().map_or(FIXED, |variable| variables[variable].clone());
    };
    let parts: Vec<Dependence> = arguments.iter().map(|argument| dependence(argument, variables)).collect();
    match (function, &parts[..]) {
        _ if parts.iter().all(|part| *part == FIXED) => FIXED,
        (Function::Add, [Dependence::Sum(a), Dependence::Sum(b)]) => Dependence::Sum(a | b),
        (Function::Subtract, [kept, taken]) if *taken == FIXED => kept.clone(),
        (Function::Cast, [kept]) if !expr.ty().widens_to(&arguments[0].ty()) || expr.ty().is_float() => {
            kept.clone()
        }
        _ => Dependence::Other,
    }
}

/// Whether a condition that holds still does once the values improve.
fn keeps_holding(condition: &Expr, variables: &[Dependence], extreme: Extreme) -> bool {
    match condition.as_call() {
        Some((Function::And | Function::Or, parts)) => {
            parts.iter().all(|part| keeps_holding(part, variables, extreme))
        }
        Some((Function::Less | Function::LessOrEqual, [low, high])) => {
            let (moving, bound) = if extreme == Extreme::Min { (low, high) } else { (high, low) };
            dependence(moving, variables) != Dependence::Other && dependence(bound, variables) == FIXED
        }
        _ => dependence(condition, variables) == FIXED,
    }
}
