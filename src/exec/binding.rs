//! Giving a run's parameters to the expressions of a plan.

use super::{Executor, with_stack};
use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::plan::{Expr, Function, Select};
use crate::storage::{Type, Value};

impl Executor<'_> {
    /// Replaces parameters by their values, and computes what reads no variable. A part that
    /// fails is left, as no row may ever reach it.
    pub fn bind(&self, expr: &Expr) -> Result<Expr> {
        let call = match expr {
            Expr::Variable(..) | Expr::Constant(_) => return Ok(expr.clone()),
            Expr::Parameter(name, _) => {
                let missing = || Error::program(format!("the parameter ${name} has no value"));
                return Ok(Expr::Constant(
                    self.environment().parameters.get(name).ok_or_else(missing)?.clone(),
                ));
            }
            Expr::Call(call) => call,
        };
        let arguments = call.arguments.iter().map(|argument| with_stack(|| self.bind(argument)));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        if let (Function::If, [Expr::Constant(Value::Bool(holds)), yes, no]) =
            (&call.function, &arguments[..])
        {
            return Ok(if *holds { yes } else { no }.clone());
        }
        // A list may be long, and a user's function is not called unless a row asks for it.
        let is_constant = arguments.iter().all(|argument| matches!(argument, Expr::Constant(_)))
            && !matches!(call.ty, Type::List(_))
            && !matches!(call.function, Function::User(_));
        let bound = Expr::call(call.function.clone(), arguments, call.ty.clone(), call.span.clone());
        Ok(is_constant.then(|| eval::constant(&bound).ok()).flatten().map_or(bound, Expr::Constant))
    }

    pub(super) fn bind_select(&self, select: &Select) -> Result<Select> {
        let mut failure = None;
        let bound = select.map_exprs(|expr| {
            self.bind(expr).unwrap_or_else(|error| {
                failure = Some(error);
                expr.clone()
            })
        });
        failure.map_or(Ok(bound), Err)
    }
}
