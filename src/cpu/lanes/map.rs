//! A row of lanes for each match.

use super::cells;
use super::term::{Scope, Term};
use crate::error::Result;
use crate::kernel::lanes::{LaneJob, Matrices, Rows};
use crate::plan::Expr;

pub(super) fn map(job: &LaneJob) -> Result<Matrices> {
    let (&LaneJob { groups: rows, width, limits, .. }, (body, matches)) = (job, job.bodies[0]);
    let lease = limits.lease(rows * width * (1 + 8 * body.values.len()))?;
    let scope = Scope { body, matches, width };
    let matrix = |expr: &Expr| {
        let term = Term::new(scope, expr, Some((&lease, limits)))?;
        match term.as_matrix() {
            Some((matrix, &Rows::Joined(list))) if matches.rows[list].iter().copied().eq(0..rows as u32) => {
                Ok(matrix.slice(0..rows * width))
            }
            _ => cells::assemble(&expr.ty(), (rows, width), limits, &|rows| term.evaluate(rows)),
        }
    };
    let values = body.values.iter().map(|value| matrix(&scope.masked(value, Expr::blank(&value.ty()))));
    let values = values.collect::<Result<_>>()?;
    let present = body.mask.as_ref().map(matrix).transpose()?;
    Ok(Matrices::new(rows * width, values, present.as_ref().and_then(cells::flags).cloned()))
}
