//! Judging overflow on final values, so that the order of the rounds has no say in it.
//!
//! A candidate value too large for a minimum, or too small for a maximum, loses to any that fits. Rules
//! skip such candidates, and one is an error only if it arises at the end and its key has no row.

use super::{Member, Operand, Rule};
use crate::error::Result;
use crate::exec::{Partition, Peers, Relation, Repeats, select};
use crate::limits::Limits;
use crate::plan::{Expr, Extreme, Function, Select, Step, blame};
use crate::storage::{Type, Value};

/// Each assignment can double an expression that is written out.
const LARGEST_INLINED: usize = 1 << 12;

pub(super) struct Guarded {
    /// All the rules, skipping the candidates that overflow for the worse.
    pub rules: Vec<Rule>,
    /// Queries that compute those candidates for the keys with no row, and so fail if there is one.
    judges: Vec<Rule>,
}

impl Guarded {
    /// `None` if no rule can overflow in that way.
    pub fn new(members: &[Member], rules: &[Rule]) -> Option<Self> {
        let (mut rules, mut judges) = (rules.to_vec(), Vec::new());
        for rule in &mut rules {
            let Some((place, overflows)) = guard(rule, members) else { continue };
            judges.push(judge(rule, &members[rule.head], place, &overflows)?);
            rule.select.steps.insert(place, Step::Filter(Expr::condition(Function::Not, [overflows])));
        }
        (!judges.is_empty()).then_some(Self { rules, judges })
    }

    pub fn judge(&self, results: &[Relation], peers: Option<&dyn Peers>, limits: &Limits) -> Result<()> {
        self.judges.iter().try_for_each(|rule| {
            let judge = &mut |select: &Select, inputs: Vec<Relation>| {
                select::collect(select, &inputs, limits).map(drop).map_err(blame(&rule.origin))
            };
            let inputs = rule.operands.iter().map(|operand| match operand {
                Operand::Fixed(relation) => relation.clone(),
                Operand::Member(member) => results[*member].clone(),
            });
            match peers {
                Some(peers) => {
                    let parts = Vec::from_iter(inputs.map(|rows| Partition::new(rows, false)));
                    peers.join(&rule.select, &parts, Repeats::Ignored, judge)
                }
                None => judge(&rule.select, inputs.collect()),
            }
        })
    }
}

/// When a rule's candidate overflows for the worse, and the first step that might compute it.
fn guard(rule: &Rule, members: &[Member]) -> Option<(usize, Expr)> {
    let (select, reduction) = (&rule.select, members[rule.head].reduction);
    let extreme = reduction.extreme()?;
    let value =
        |(atom, member): (usize, usize)| select.atoms[atom].get(members[member].reduction.keys).copied();
    let values: Vec<usize> = rule.recursive_atoms().filter_map(value).collect();
    let moves = |expr: &Expr| expr.variables().iter().any(|variable| values.contains(variable));
    let overflows = overflow(&inlined(&select.output[reduction.keys], select)?, extreme, &moves)?;
    let may_overflow = |step: &Step| {
        step.expr().is_some_and(|expr| expr.can_fail() && inlined(expr, select).as_ref().is_none_or(moves))
    };
    let place = select.steps.iter().position(may_overflow).unwrap_or(select.steps.len());
    let mut reads = overflows.variables();
    for key in &select.output[..reduction.keys] {
        reads.extend(inlined(key, select)?.variables());
    }
    let is_too_early = select.steps[place..].iter().filter_map(Step::binds).any(|late| reads.contains(&late));
    (!is_too_early).then_some((place, overflows))
}

fn judge(rule: &Rule, head: &Member, place: usize, overflows: &Expr) -> Option<Rule> {
    let mut judge = rule.clone();
    let mut steps = vec![Step::Filter(overflows.clone())];
    let mut terms = vec![None; head.schema.len()];
    for (term, key) in terms.iter_mut().zip(&rule.select.output[..head.reduction.keys]) {
        let variable = *term.insert(judge.select.new_variable(key.ty()));
        steps.push(Step::Bind(variable, inlined(key, &rule.select)?));
    }
    steps.push(Step::Absent(terms));
    let earlier_negations = rule.select.steps[..place].iter().filter(|step| matches!(step, Step::Absent(_)));
    judge.operands.insert(rule.select.atoms.len() + earlier_negations.count(), Operand::Member(rule.head));
    judge.select.steps.splice(place..place, steps);
    Some(judge)
}

/// `expr` without the variables that steps assign, unless that is too large.
fn inlined(expr: &Expr, select: &Select) -> Option<Expr> {
    select.steps.iter().rev().try_fold(expr.clone(), |expr, step| {
        let Step::Bind(variable, value) = step else { return Some(expr) };
        let expr = expr.replace(&mut |part| (part.as_variable() == Some(*variable)).then(|| value.clone()));
        (expr.size() <= LARGEST_INLINED).then_some(expr)
    })
}

/// Whether a sum, difference or product that `moves` with the recursion leaves its type on the
/// losing side. Computing the condition overflows only where an operand leaves it on the other.
fn overflow(expr: &Expr, extreme: Extreme, moves: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    use Function::*;
    let (function, [a, b]) = expr.as_call().filter(|_| moves(expr))? else { return None };
    let (limit, zero) = match (expr.ty(), extreme) {
        (Type::Int, Extreme::Min) => (Value::Int(i32::MAX), Value::Int(0)),
        (Type::Int, Extreme::Max) => (Value::Int(i32::MIN), Value::Int(0)),
        (Type::Long, Extreme::Min) => (Value::Long(i64::MAX), Value::Long(0)),
        (Type::Long, Extreme::Max) => (Value::Long(i64::MIN), Value::Long(0)),
        _ => return None,
    };
    let (limit, zero) = (&Expr::Constant(limit), &Expr::Constant(zero));
    let less = |x: &Expr, y: &Expr| Expr::condition(Less, [x.clone(), y.clone()]);
    let worse = |x: &Expr, y: &Expr| if extreme == Extreme::Min { less(y, x) } else { less(x, y) };
    let (a, b) = if *function == Multiply && !moves(a) { (b, a) } else { (a, b) };
    let (worsens, inverse) = match function {
        Add => (worse(b, zero), Subtract),
        Subtract => (worse(zero, b), Add),
        Multiply => (less(zero, b), Divide),
        _ => return None,
    };
    let room = Expr::call(inverse, vec![limit.clone(), b.clone()], expr.ty(), None);
    let own = Expr::condition(And, [worsens, worse(a, &room)]);
    let operands = [Some(a), (*function == Add).then_some(b)].into_iter().flatten();
    Some(
        operands
            .filter_map(|operand| overflow(operand, extreme, moves))
            .rfold(own, |later, first| Expr::condition(Or, [first, later])),
    )
}
