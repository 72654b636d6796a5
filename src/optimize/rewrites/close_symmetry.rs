//! Takes the recursion out of `Link(a, b) :- Link(b, a)`, which is done after one round.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::Query;
use crate::plan::{Op, Plan};

pub(super) fn close_symmetry(plan: &Plan, _: &Attributes) -> Option<Plan> {
    let fixpoint = plan.inputs.first().filter(|_| plan.op == Op::Output(0))?;
    let (Op::Fixpoint { scope, reductions }, [seed, step]) = (&fixpoint.op, &fixpoint.inputs[..]) else {
        return None;
    };
    let step = Query::of(step);
    let (input, columns) = step.as_projection()?;
    if input.op != (Op::Variable { scope: *scope, index: 0 })
        || !reductions[0].folds.is_empty()
        || !matches!(columns[..], [1, 0] | [1, 0, 2])
    {
        return None;
    }
    Some(Plan::union(plan.schema.clone(), vec![seed.clone(), seed.project(columns)]).distinct())
}
