//! A row of lanes for each match, and the best cells of each row.

use std::ops::Range;

use super::body::{Body, Rows};
use super::cells;
use super::matches::Matches;
use super::term::{Scope, Term};
use crate::error::Result;
use crate::exec::tasks::in_pieces;
use crate::limits::{Limits, check_addressable};
use crate::parallel::ROWS_PER_TASK;
use crate::plan::{Expr, Extreme};
use crate::storage::{Axes, Column, Lanes, Number, with_number};

/// Each of `matches` is a group of its own.
pub(super) fn map(body: &Body, axes: Axes, matches: &Matches, limits: &Limits) -> Result<Lanes> {
    let (rows, width) = (matches.keys.rows, body.width());
    check_addressable(rows * width)?;
    let lease = limits.lease(rows * width * (1 + 8 * body.values.len()))?;
    let scope = Scope { body, matches: &matches.joins[0], width };
    let matrix = |expr: &Expr| {
        let term = Term::new(scope, expr, Some((&lease, limits)))?;
        match term.as_matrix() {
            Some((matrix, &Rows::Joined(list)))
                if scope.matches.rows[list].iter().copied().eq(0..rows as u32) =>
            {
                Ok(matrix.slice(0..rows * width))
            }
            _ => cells::assemble(&expr.ty(), (rows, width), limits, &|rows| term.evaluate(rows)),
        }
    };
    let values = body.values.iter().map(|value| matrix(&scope.masked(value, Expr::blank(&value.ty()))));
    let values = values.collect::<Result<_>>()?;
    let present = body.mask.as_ref().map(matrix).transpose()?;
    let present = present.as_ref().and_then(cells::flags).cloned();
    Ok(Lanes::new(axes, matches.keys.clone(), body.labels.clone(), values, present))
}

/// The cells that no other of their row beats in `scores`. Only they can win a group that has the row.
pub(super) fn winners(lanes: &Lanes, scores: &Column, extreme: Extreme, limits: &Limits) -> Result<Vec<u32>> {
    fn among<T: Number>(scores: &[T], lanes: &Lanes, rows: Range<usize>, flip: u64) -> Vec<u32> {
        let (width, present) = (lanes.width(), lanes.present.as_deref());
        let is_present = |cell: usize| present.is_none_or(|present| present[cell]);
        let cells = rows.start * width..rows.end * width;
        let mut keys = Vec::from_iter(scores[cells.clone()].iter().map(|score| score.directed_key(flip)));
        if let Some(present) = present {
            keys.iter_mut()
                .zip(&present[cells])
                .for_each(|(key, &it)| *key = if it { *key } else { u64::MAX });
        }
        let (mut found, mut count) = (vec![0; keys.len()], 0);
        for (row, keys) in rows.zip(keys.chunks_exact(width)) {
            let best = keys.iter().fold(u64::MAX, |best, &key| best.min(key));
            for (cell, &key) in (row * width..).zip(keys) {
                found[count] = cell as u32;
                count += usize::from((key == best) & is_present(cell));
            }
        }
        found.truncate(count);
        found
    }
    let flip = if extreme == Extreme::Max { u64::MAX } else { 0 };
    let task = |rows| {
        Ok(with_number!(scores.ty(), T => T::items(scores).map(|it| among(it, lanes, rows, flip)), _ => None))
    };
    let found = in_pieces(lanes.keys.rows, (ROWS_PER_TASK / 2).div_ceil(lanes.width()), limits, task)?;
    Ok(found.into_iter().flatten().flatten().collect())
}
