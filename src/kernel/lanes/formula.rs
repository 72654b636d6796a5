//! The arithmetic that one match of keys does on its rows of lanes.

use std::sync::Arc;

use super::Cells;
use crate::plan::{Expr, Function};
use crate::storage::Type;

#[derive(Clone)]
pub(crate) struct Formula {
    /// By variable. Those after the query's own are flags for cells that are present.
    pub operands: Vec<Option<Operand>>,
    /// The terms of each match: one, or one for each inner lane.
    pub terms_per_match: usize,
    /// The output columns that the join does not give.
    pub values: Vec<Expr>,
    /// Which cells count, unless all do.
    pub mask: Option<Expr>,
}

/// Where a variable's values are.
#[derive(Clone)]
pub(crate) struct Operand {
    pub cells: Cells,
    /// Whether they are a matrix, with a value for each lane of a row.
    pub is_wide: bool,
    pub rows: Rows,
}

/// Which row of an operand a term reads.
#[derive(Clone, PartialEq)]
pub(crate) enum Rows {
    First,
    /// That of the match, in one of the join's lists of rows.
    Joined(usize),
    /// The cell of that row for the term's inner lane.
    Cell(usize),
    /// The one for the term's inner lane.
    Inner(Arc<[u32]>),
}

impl Formula {
    /// A new variable, for flags of cells.
    pub fn flags(&mut self, operand: Operand) -> Expr {
        self.operands.push(Some(operand));
        Expr::Variable(self.operands.len() - 1, Type::Bool)
    }

    /// One of the values, or if that is an array, each of its items.
    pub fn term(&self, value: usize) -> Expr {
        on_items(&self.values[value]).unwrap_or_else(|| self.values[value].clone())
    }
}

/// Arithmetic on arrays as the same on their items. `None` if it does anything else with one, or with a sketch.
pub(crate) fn on_items(expr: &Expr) -> Option<Expr> {
    use Function::*;
    let has_vector = expr.contains(&|part| matches!(part, Expr::Variable(_, Type::List(_) | Type::Bytes)));
    match (expr, expr.ty()) {
        (Expr::Variable(variable, _), Type::List(item)) => {
            Some(Expr::Variable(*variable, Type::clone(&item)))
        }
        (Expr::Call(call), Type::List(item))
            if matches!(call.function, Add | Subtract | Multiply | Divide | Negate | Abs | Cast) =>
        {
            let arguments = call.arguments.iter().map(on_items).collect::<Option<_>>()?;
            Some(Expr::call(call.function.clone(), arguments, Type::clone(&item), call.span.clone()))
        }
        (_, Type::List(_)) => None,
        (Expr::Variable(..), _) => Some(expr.clone()),
        _ => (!has_vector).then(|| expr.clone()),
    }
}
