//! The work of an [`Op::Check`](crate::plan::Op::Check).

use super::tasks::in_pieces;
use crate::error::{Error, Result};
use crate::kernel::eval;
use crate::limits::Limits;
use crate::plan::Expr;
use crate::storage::{Batch, Type, Value};

/// Fails for the first row of a whole table that does not meet `condition`.
pub(super) fn run(
    condition: &Expr,
    message: &str,
    rows: &Batch,
    types: &[Type],
    limits: &Limits,
) -> Result<()> {
    let check_piece = |piece| Ok(check(condition, message, &rows.slice(piece), types));
    in_pieces(rows.rows, eval::BATCH, limits, check_piece)?.into_iter().collect()
}

/// The same for one batch. A row is shown in these logical `types`, if there are any.
pub(super) fn check(condition: &Expr, message: &str, batch: &Batch, types: &[Type]) -> Result<()> {
    let passed = eval::matching(condition, &batch.columns, batch.rows)?;
    match (0..batch.rows).find(|&row| passed.get(row) != Some(&(row as u32))) {
        None => Ok(()),
        Some(row) => {
            let shown = |(at, stored)| types.get(at).into_iter().fold(stored, Value::typed).to_string();
            let values: Vec<String> = batch.row(row).into_iter().enumerate().map(shown).collect();
            Err(Error::evaluation(format!("{message}, in the row ({})", values.join(", "))))
        }
    }
}
