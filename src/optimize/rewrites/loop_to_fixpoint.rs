//! Turns a loop that merges what it derives into a table, until nothing changes, into a fixpoint.
//!
//! The fixpoint joins only deltas, and kernels can take it. It may take rows in any order,
//! so the loop has to be one whose result does not depend on that:
//!
//! - each pass is `x = reduce(x + steps)`, for a set or for one minimum or maximum;
//! - the steps are joins, and under an extreme a better value never gives a worse one;
//! - the loop goes on exactly while a pass changes `x`.

use super::loop_conditions::stops_when_stable;
use crate::optimize::attributes::Attributes;
use crate::plan::{Op, Plan, Reduction, Scope};

pub(super) fn loop_to_fixpoint(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let (Op::Output(output), [whole]) = (&plan.op, &plan.inputs[..]) else { return None };
    let Op::Loop { scope } = whole.op else { return None };
    let (firsts, nexts) = whole.inputs.split_at(whole.inputs.len() / 2);
    let next = &nexts[*output];
    let Op::Reduce(reduction) = &next.op else { return None };
    let runs_once = firsts[0].as_select().is_some_and(|row| row.atoms.is_empty() && row.steps.is_empty());
    let carries_next = |branch: &Plan| match branch.op {
        Op::Variable { scope: own, index } if own == scope && nexts[index] == *next => {
            Some((branch.clone(), index))
        }
        _ => None,
    };
    let branches = next.inputs[0].branches();
    let (table, index) = branches.iter().find_map(carries_next).filter(|_| runs_once)?;
    let varies = |input: &Plan| attributes.of(input).scopes.contains(&scope);
    let (steps, fixed): (Vec<&Plan>, Vec<&Plan>) =
        branches.iter().filter(|&branch| *branch != table).partition(|branch| varies(branch));
    let is_join = |step: &Plan| {
        let atoms = step.as_select().map_or(0, |select| select.atoms.len());
        (0..).zip(&step.inputs).all(|(at, input)| (at < atoms && *input == table) || !varies(input))
    };
    let is_set = reduction.folds.is_empty() && attributes.of(&firsts[index]).key.is_some();
    if steps.is_empty()
        || !steps.iter().all(|step| is_join(step) && is_monotone(step, &table, reduction))
        || !stops_when_stable(&nexts[0], &table, next, is_set)
    {
        return None;
    }

    let scope = Scope::fresh();
    let variable = Plan::new(Op::Variable { scope, index: 0 }, Vec::new(), plan.schema.clone());
    let rescoped = |step: &Plan| {
        step.with_inputs(
            step.inputs.iter().map(|input| if *input == table { &variable } else { input }.clone()).collect(),
        )
    };
    let seeds = fixed.into_iter().chain([&firsts[index]]).cloned().collect();
    let inputs = [seeds, steps.into_iter().map(rescoped).collect()]
        .map(|parts| Plan::union(plan.schema.clone(), parts));
    let fixpoint =
        Plan::new(Op::Fixpoint { scope, reductions: vec![reduction.clone()] }, inputs.into(), Vec::new());
    Some(Plan::new(Op::Output(0), vec![fixpoint.with_origin(plan.origin.clone())], plan.schema.clone()))
}

/// Whether a step is a query whose rows from a value are all matched or beaten by those from a better one.
fn is_monotone(step: &Plan, table: &Plan, reduction: &Reduction) -> bool {
    let Some(select) = step.as_select() else { return false };
    let Some(extreme) = reduction.extreme() else { return reduction.folds.is_empty() };
    let recursive = (0..select.atoms.len()).filter(|&atom| step.inputs[atom] == *table);
    reduction.folds[0].width() == 1
        && select.trend(recursive.map(|atom| (atom, reduction.keys)), reduction.keys, extreme).never_falls()
}
