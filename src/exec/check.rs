//! The work of an [`Op::Check`](crate::plan::Op::Check).

use super::tasks::in_pieces;
use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::limits::Limits;
use crate::plan::Expr;
use crate::storage::{Batch, Value};

/// Fails for the first row of a whole table that does not meet `condition`.
pub(super) fn run(condition: &Expr, message: &str, rows: &Batch, limits: &Limits) -> Result<()> {
    let check_piece = |piece| Ok(check(condition, message, &rows.slice(piece)));
    in_pieces(rows.rows, eval::BATCH, limits, check_piece)?.into_iter().collect()
}

/// The same for one batch.
pub(super) fn check(condition: &Expr, message: &str, batch: &Batch) -> Result<()> {
    let passed = eval::matching(condition, &batch.columns, batch.rows)?;
    match (0..batch.rows).find(|&row| passed.get(row) != Some(&(row as u32))) {
        None => Ok(()),
        Some(row) => {
            let values: Vec<String> = batch.row(row).iter().map(Value::to_string).collect();
            Err(Error::evaluation(format!("{message}, in the row ({})", values.join(", "))))
        }
    }
}
