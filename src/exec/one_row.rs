//! Selects and reductions of single rows, such as a loop's counter and its condition.
//!
//! Ordering a join and setting up a table of groups would cost several times the work itself.

use std::time::Instant;

use super::{Executor, Relation, Shape, blame};
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::{Expr, Fold, Op, Plan, Select, Step};
use crate::storage::{Batch, Column, Type};

/// `None` if the node is not such a one, or if it fails: whether and how is for the operators to say.
pub(super) fn try_evaluate(executor: &mut Executor, plan: &Plan) -> Result<Option<Relation>> {
    // A table of groups would turn -0 into 0.
    let is_kept = |ty: &Type| ty.is_integer() || matches!(ty, Type::Bool | Type::String);
    let (operator, body) = match &plan.op {
        Op::Select(_) => ("select", plan),
        Op::Reduce(reduction)
            if reduction.folds.iter().all(Fold::is_elementary)
                && plan.schema.iter().all(is_kept)
                && executor.can_stream(&plan.inputs[0], plan) =>
        {
            ("reduce", &plan.inputs[0])
        }
        _ => return Ok(None),
    };
    let Some(select) = body.as_select() else { return Ok(None) };
    let mut variables = Vec::new();
    for (atom, input) in select.atoms.iter().zip(&body.inputs) {
        let input = executor.evaluate(input).map_err(blame(&body.origin))?;
        let Shape::Rows(Batch { rows: 1, columns }) = input.shape() else { return Ok(None) };
        variables.resize_with(select.variables.len(), || None);
        for (&variable, column) in atom.iter().zip(columns) {
            if variables[variable].replace(column.clone()).is_some() {
                return Ok(None);
            }
        }
    }
    let start = Instant::now();
    let Some(rows) = matched(executor, select, variables) else { return Ok(None) };
    executor.record_operator(plan, operator, rows.rows, start);
    Ok(Some(rows.into()))
}

/// The row, if it passes, given the values of the atoms' variables.
fn matched(executor: &Executor, select: &Select, mut known: Vec<Option<Column>>) -> Option<Batch> {
    known.resize_with(select.variables.len(), || None);
    let or_unbound = |column: Option<Column>| column.unwrap_or_else(|| Column::empty(&Type::Bool));
    let mut variables: Vec<Column> = known.into_iter().map(or_unbound).collect();
    let evaluate = |expr: &Expr, variables: &[Column]| {
        let mut has_parameter = false;
        expr.walk(&mut |part| has_parameter |= matches!(part, Expr::Parameter(..)));
        let bound = has_parameter.then(|| executor.bind(expr)).transpose().ok()?;
        eval::evaluate(bound.as_ref().unwrap_or(expr), variables, 1).ok()
    };
    select.steps.iter().all(|step| matches!(step, Step::Filter(_) | Step::Bind(..))).then_some(())?;
    for step in &select.steps {
        match (step.binds(), evaluate(step.expr()?, &variables)?) {
            (Some(variable), value) => variables[variable] = value,
            (None, Column::Bool(passes)) if passes[0] => {}
            (None, _) => return Some(Batch::empty(&Vec::from_iter(select.output.iter().map(Expr::ty)))),
        }
    }
    let columns = select.output.iter().map(|output| evaluate(output, &variables));
    Some(Batch { rows: 1, columns: columns.collect::<Option<_>>()? })
}
