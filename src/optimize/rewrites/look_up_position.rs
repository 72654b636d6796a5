//! Solves `position + 1 == n` for the position, so that a segment's n-th row is looked up.

use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Clause, Query};
use crate::plan::{Expr, Function, Measure, Op, Plan, Step, Window};
use crate::storage::{Type, Value};

pub(super) fn look_up_position(plan: &Plan, attributes: &Attributes) -> Option<Plan> {
    let is_numbered =
        |input: &Plan| matches!(input.op, Op::Window(Window { measure: Measure::Position { .. }, .. }));
    plan.as_select().filter(|_| plan.inputs.iter().any(is_numbered))?;
    let mut query = Query::of(plan);
    let numbered = query.atoms.iter().filter(|atom| is_numbered(&atom.input));
    let positions = Vec::from_iter(numbered.filter_map(|atom| atom.variables.last().copied()));
    let spelled = |expr: &Expr| {
        let binds = |clause: &&_| matches!(clause, Clause { step: Step::Bind(own, _), .. } if Some(*own) == expr.as_variable());
        query.clauses.iter().find(binds).and_then(|clause| clause.step.expr()).unwrap_or(expr).clone()
    };
    let solved = |rank: &Expr, wanted: &Expr| {
        let (mut rank, long) =
            (spelled(rank), |function, a, b| Expr::call(function, vec![a, b], Type::Long, None));
        while let Some((Function::Cast | Function::CastExactly, [inner])) =
            rank.as_call().filter(|_| rank.ty().is_integer())
        {
            rank = spelled(inner);
        }
        let (Function::Add, [position, first @ Expr::Constant(Value::Long(0..))]) = rank.as_call()? else {
            return None;
        };
        // A constant is a bound, which `limit_positions` makes use of.
        (positions.contains(&position.as_variable()?) && !wanted.variables().is_empty()).then_some(())?;
        let wanted =
            long(Function::Greatest, wanted.clone().cast(&Type::Long, None), Expr::Constant(Value::Long(-1)));
        Some(Expr::condition(
            Function::Equal,
            [position.clone(), long(Function::Subtract, wanted, first.clone())],
        ))
    };
    let (at, test) = query.clauses.iter().enumerate().find_map(|(at, clause)| {
        let (Function::Equal, [a, b]) = clause.as_filter()?.as_call()? else { return None };
        Some((at, solved(a, b).or_else(|| solved(b, a)).filter(|_| a.ty().is_integer())?))
    })?;
    query.clauses[at].step = Step::Filter(test);
    Some(query.into_plan(attributes))
}
