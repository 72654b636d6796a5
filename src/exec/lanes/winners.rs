//! The best cells of each row of lanes.

use std::ops::Range;

use crate::error::Result;
use crate::exec::tasks::in_pieces;
use crate::kernel::lanes::Lanes;
use crate::limits::Limits;
use crate::parallel::ROWS_PER_TASK;
use crate::plan::Extreme;
use crate::storage::{Number, with_number};

/// The cells that no other of their row beats in the first value. Only they can win a group that has the row.
pub(super) fn winners(lanes: &Lanes, extreme: Extreme, limits: &Limits) -> Result<Vec<u32>> {
    fn among<T: Number>(
        scores: &[T],
        present: Option<&[bool]>,
        width: usize,
        rows: Range<usize>,
        flip: u64,
    ) -> Vec<u32> {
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
    let (scores, present) = (lanes.matrices.values[0].host()?, lanes.matrices.flags()?);
    let flip = if extreme == Extreme::Max { u64::MAX } else { 0 };
    let width = lanes.width();
    let task = |rows| {
        Ok(with_number!(
            scores.ty(),
            T => T::items(scores).map(|it| among(it, present, width, rows, flip)),
            _ => None,
        ))
    };
    let found = in_pieces(lanes.keys.rows, (ROWS_PER_TASK / 2).div_ceil(width), limits, task)?;
    Ok(found.into_iter().flatten().flatten().collect())
}
