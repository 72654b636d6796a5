//! Finds the nodes that change a table in place, by adding rows to it or taking some out.
//!
//! That pays only where the result becomes the same table again, so that its indexes serve many times.

use hashbrown::{HashMap, HashSet};

use crate::limits::with_stack;
use crate::plan::{Op, Operator, PhysicalPlan, Plan};

pub(super) type Changes<'a> = HashMap<&'a Plan, Operator>;

pub(super) fn in_place<'a>(nodes: &[&'a Plan], physical: &PhysicalPlan) -> Changes<'a> {
    let mut changes = Changes::new();
    for &plan in nodes {
        if let Op::Loop { scope } = plan.op {
            for (index, next) in plan.inputs[plan.inputs.len() / 2..].iter().enumerate() {
                trace(next, &Op::Variable { scope, index }, &mut HashSet::new(), &mut changes);
            }
        }
        // A stored table comes back in a later run, unless this one reads it for another purpose.
        let is_stored = |part: &Plan| matches!(part.op, Op::Scan { .. }) && physical[part].users == 1;
        let is_result = physical[plan].is_result && physical[plan].users == 1;
        if let Some(table) =
            parts(plan).iter().position(is_stored).filter(|_| is_result && parts(plan).len() > 1)
        {
            changes.insert(plan, Operator::Append { table });
        }
    }
    changes
}

/// Whether `plan` is `variable` with rows added and removed. If so, notes the nodes that do it.
fn trace<'a>(plan: &'a Plan, variable: &Op, seen: &mut HashSet<&'a Plan>, changes: &mut Changes<'a>) -> bool {
    if plan.op == *variable || !seen.insert(plan) {
        return plan.op == *variable;
    }
    let mut leads_back = |input: &'a Plan| with_stack(|| trace(input, variable, seen, changes));
    let operator = match plan.op {
        Op::ReadPass | Op::Check { .. } | Op::Kernel(..) => return leads_back(&plan.inputs[0]),
        Op::WritePass => return leads_back(&plan.inputs[2]),
        Op::Output(index) if matches!(plan.inputs[0].op, Op::Loop { .. }) => {
            return leads_back(&plan.inputs[0].inputs[index]);
        }
        Op::Select(_) => {
            (plan.as_difference().is_some() && leads_back(&plan.inputs[0])).then_some(Operator::Remove)
        }
        _ => parts(plan).iter().position(leads_back).map(|table| Operator::Append { table }),
    };
    changes.extend(operator.map(|operator| (plan, operator)));
    operator.is_some()
}

/// What a union, or a reduction that can take its rows a few at a time, puts together.
fn parts(plan: &Plan) -> &[Plan] {
    match &plan.op {
        Op::Union => &plan.inputs,
        Op::Reduce(reduction)
            if reduction.keys > 0
                && (reduction.is_associative(&plan.schema)
                    || reduction.folds.iter().all(|fold| fold.properties().is_invertible)) =>
        {
            plan.inputs[0].branches()
        }
        _ => &[],
    }
}
