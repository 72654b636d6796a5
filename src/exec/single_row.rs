//! Selects and reductions of single rows, such as a loop's counter and its condition.
//!
//! Ordering a join and setting up a hash table would cost several times the work itself.

use super::{Context, Shape};
use crate::attempt::{Attempt, OrDecline, decline, speculate};
use crate::error::Result;
use crate::kernel::eval;
use crate::plan::{Expr, Plan, blame};
use crate::storage::{Batch, Column, Type};

/// The one row, if it passes. Whether and how a failure counts is for the vector operators to say.
pub(super) fn evaluate(context: &mut dyn Context, plan: &Plan) -> Attempt<Batch> {
    let body = if plan.as_select().is_some() { plan } else { &plan.inputs[0] };
    let select = body.as_select().or_decline("it is no select")?;
    let mut variables = vec![Column::empty(&Type::Bool); select.variables.len()];
    for (atom, input) in select.atoms.iter().zip(&body.inputs) {
        let input = context.evaluate(input).map_err(blame(&body.origin))?;
        let Shape::Rows(Batch { rows: 1, columns }) = input.shape() else {
            return decline("an input is not one plain row");
        };
        atom.iter().zip(columns).for_each(|(&variable, column)| variables[variable] = column.clone());
    }
    let mut negated = context.evaluate_all(&body.inputs[select.atoms.len()..])?.into_iter();
    let value_of = |expr: &Expr, variables: &[Column]| -> Result<Column> {
        let has_parameter = expr.contains(&|part| matches!(part, Expr::Parameter(..)));
        let bound = has_parameter.then(|| context.environment().bind(expr)).transpose()?;
        eval::evaluate(bound.as_ref().unwrap_or(expr), variables, 1)
    };
    for step in &select.steps {
        let Some(expr) = step.expr() else {
            // The negation has only wildcards.
            match negated.next().map(|input| input.len()).transpose()? {
                Some(0) => continue,
                _ => return Ok(Batch::empty(&plan.schema)),
            }
        };
        match (step.binds(), speculate(value_of(expr, &variables))?) {
            (Some(variable), value) => variables[variable] = value,
            (None, Column::Bool(passes)) if passes[0] => {}
            (None, _) => return Ok(Batch::empty(&plan.schema)),
        }
    }
    let columns = select.output.iter().map(|output| speculate(value_of(output, &variables)));
    Ok(Batch { rows: 1, columns: columns.collect::<Attempt<_>>()? })
}
