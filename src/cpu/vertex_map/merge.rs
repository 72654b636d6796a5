//! The union of two vertex tables.

use super::better;
use crate::cpu::monoid::{Monoid, with_monoid};
use crate::cpu::{Cpu, parts, presence};
use crate::error::Result;
use crate::kernel::{Array, Presence, Vertices};
use crate::plan::Fold;
use crate::storage::Column;

/// One column of a table.
type Operand<'a> = (&'a Array, &'a Presence);

impl Cpu {
    pub(in crate::cpu) fn merge(
        &self,
        left: &Vertices,
        right: &Vertices,
        folds: &[Fold],
    ) -> Result<Vertices> {
        left.fetch()?;
        right.fetch()?;
        let vertices = left.ids.len();
        let neither = presence::combined(vertices, &[], &[&left.present, &right.present])?;
        let present = presence::combined(vertices, &[], &[&neither])?;
        let column = |((a, b), fold): ((&Array, &Array), &Fold)| {
            let operands = [(a, &left.present), (b, &right.present)];
            with_monoid!(fold, a.ty(), M => numbers::<M>(self, vertices, operands), _ => any_values(vertices, operands, fold))
        };
        let columns =
            left.columns.iter().zip(&right.columns).zip(folds).map(column).collect::<Result<_>>()?;
        Ok(Vertices { ids: left.ids.clone(), present, columns })
    }
}

fn numbers<M: Monoid>(cpu: &Cpu, vertices: usize, operands: [Operand; 2]) -> Result<Array> {
    let totals = cpu.totals::<M>(&parts::even(vertices), &|band| {
        operands.iter().try_for_each(|(array, present)| band.add_array(cpu.simd, array, present))
    });
    Ok(totals?.1)
}

/// For booleans and ids: lists the rows of either table alone and of both, then scatters them.
fn any_values(vertices: usize, operands: [Operand; 2], fold: &Fold) -> Result<Array> {
    let [(left, in_left), (right, in_right)] = operands;
    let members = |required: &[&Presence], excluded: &[&Presence]| -> Result<Vec<u32>> {
        let present = presence::combined(vertices, required, excluded)?;
        Ok(present.bitmap()?.map_or_else(|| (0..vertices as u32).collect(), |present| present.members()))
    };
    let (left_only, right_only) = (members(&[in_left], &[in_right])?, members(&[in_right], &[in_left])?);
    let shared = members(&[in_left, in_right], &[])?;
    let folded = better(fold, left.take(&shared)?, right.take(&shared)?)?;
    let rows = Column::concat(&left.ty(), &[&left.take(&left_only)?, &right.take(&right_only)?, &folded])?;
    if rows.len() == 0 {
        return Ok(left.clone());
    }
    let mut row_of = vec![0; vertices];
    for (row, &vertex) in left_only.iter().chain(&right_only).chain(&shared).enumerate() {
        row_of[vertex as usize] = row as u32;
    }
    Ok(rows.take(&row_of).into())
}
