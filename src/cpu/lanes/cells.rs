//! Moving rows of lanes between a matrix and the flat columns that expressions are evaluated on.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::kernel::eval::{self, BATCH};
use crate::kernel::simd::{Simd, vectorize};
use crate::limits::Limits;
use crate::parallel::{self, ROWS_PER_TASK, pieces};
use crate::plan::Expr;
use crate::storage::{Batch, Buffer, Column, Number, Type, with_number, zeroed_vec};

/// Rows are copied in blocks of this many cells, so that a short one needs no call. The last block overlaps.
const BLOCK: usize = 8;

/// Some rows of a matrix, end to end.
pub(super) fn gather(matrix: &Column, width: usize, rows: &[u32]) -> Column {
    let first = rows.first().map_or(0, |&row| row as usize);
    if rows.iter().zip(first as u32..).fold(true, |all, (&row, next)| all & (row == next)) {
        return matrix.slice(first * width..(first + rows.len()) * width);
    }
    let copied = match matrix {
        _ if width < BLOCK => None,
        Column::Bool(flags) => Some(Column::Bool(copy(flags, width, rows).into())),
        _ => {
            with_number!(matrix.ty(), T => T::items(matrix).map(|it| T::column(copy(it, width, rows))), _ => None)
        }
    };
    let cells = |&row: &u32| row * width as u32..(row + 1) * width as u32;
    copied.unwrap_or_else(|| match width {
        1 => matrix.take(rows),
        _ => matrix.take(&Vec::from_iter(rows.iter().flat_map(cells))),
    })
}

/// Each value, once for each lane. A single one already stands for all.
pub(super) fn broadcast(values: Column, width: usize) -> Column {
    if width == 1 || values.len() == 1 {
        return values;
    }
    with_number!(values.ty(), T => T::items(&values).map(|it| T::column(spread(it, width))), _ => None)
        .unwrap_or_else(|| values.take(&spread(&Vec::from_iter(0..values.len() as u32), width)))
}

fn copy<T: Copy + Default>(matrix: &[T], width: usize, rows: &[u32]) -> Vec<T> {
    in_blocks(
        rows,
        width,
        #[inline(always)]
        |row, lane, block: &mut [T]| {
            block.copy_from_slice(&matrix[row as usize * width + lane..][..BLOCK]);
        },
    )
}

pub(super) fn spread<T: Copy + Default>(values: &[T], width: usize) -> Vec<T> {
    in_blocks(
        values,
        width,
        #[inline(always)]
        |value, _, block: &mut [T]| block.fill(value),
    )
}

/// A row for each item. Where that is shorter than a block, the next row overwrites what `write` spills.
#[inline(always)]
fn in_blocks<A: Copy, T: Copy + Default>(
    items: &[A],
    width: usize,
    write: impl Fn(A, usize, &mut [T]),
) -> Vec<T> {
    let mut cells = vec![T::default(); items.len() * width + BLOCK];
    let (places, last) = (&mut cells[..], width.saturating_sub(BLOCK));
    vectorize!(Simd::chosen(), move || {
        for (row, &item) in items.iter().enumerate() {
            let mut lane = 0;
            while lane < last {
                write(item, lane, &mut places[row * width + lane..][..BLOCK]);
                lane += BLOCK;
            }
            write(item, last, &mut places[row * width + last..][..BLOCK]);
        }
    });
    cells.truncate(items.len() * width);
    cells
}

/// A matrix of numbers or flags, of which `part` gives any batch of rows.
pub(super) fn assemble(
    ty: &Type,
    (rows, width): (usize, usize),
    limits: &Limits,
    part: &(dyn Fn(Range<usize>) -> Result<Column> + Sync),
) -> Result<Column> {
    fn fill<T: bytemuck::Zeroable + Copy + Send + Sync>(
        (rows, width): (usize, usize),
        part: &(dyn Fn(Range<usize>) -> Result<Column> + Sync),
        items: fn(&Column) -> Option<&Buffer<T>>,
    ) -> Result<Vec<T>> {
        let (mut cells, batch) = (zeroed_vec(rows * width), BATCH.div_ceil(width));
        let size = batch * (ROWS_PER_TASK / BATCH);
        parallel::try_map(pieces(0..rows, size).zip(cells.chunks_mut(size * width)), |(rows, cells)| {
            pieces(rows, batch).zip(cells.chunks_mut(batch * width)).try_for_each(|(rows, cells)| {
                cells.copy_from_slice(items(&part(rows)?.decoded()).ok_or_else(mistyped)?);
                Ok(())
            })
        })?;
        Ok(cells)
    }
    let part = &|rows| limits.check().and_then(|()| part(rows));
    with_number!(ty, T => fill((rows, width), part, T::items).map(T::column), _ => {
        fill((rows, width), part, flags).map(|flags| Column::Bool(flags.into()))
    })
}

/// An expression of whole matrices of one size, which are its variables.
pub(super) fn compute(expr: &Expr, matrices: Vec<Column>, limits: &Limits) -> Result<Column> {
    let matrices = Batch::new(matrices);
    let part =
        |cells: Range<usize>| eval::evaluate(expr, &matrices.slice(cells.clone()).columns, cells.len());
    assemble(&expr.ty(), (matrices.rows, 1), limits, &part)
}

pub(super) fn flags(column: &Column) -> Option<&Buffer<bool>> {
    if let Column::Bool(flags) = column { Some(flags) } else { None }
}

fn mistyped() -> Error {
    Error::internal("a matrix is not of numbers or flags")
}
