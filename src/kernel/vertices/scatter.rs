//! From rows to vertex arrays.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Array, Presence, Vertices};
use crate::parallel::{self, ROWS_PER_TASK};
use crate::storage::{Bitmap, Codes, Column, Dictionary, Number, large_vec, with_number, zeroed_vec};

impl Vertices {
    /// Puts row `i` of `columns` at vertex `codes[i]`. Gives `None` if a code repeats or is out of range, or
    /// if a column cannot be an [`Array`].
    pub fn scatter(ids: Arc<Dictionary>, codes: &[u32], columns: &[Column]) -> Option<Self> {
        let vertices = ids.len();
        let fits = |column: &Column| match column {
            Column::Dictionary(coded) => Arc::ptr_eq(&coded.dictionary, &ids),
            Column::Bool(_) => true,
            plain => plain.ty().is_number(),
        };
        if !columns.iter().all(fits) {
            return None;
        }
        if Self::is_identity(codes, vertices) {
            let columns = columns.iter().cloned().map(Array::from).collect();
            return Some(Self { columns, ..Self::all(ids) });
        }

        let ascends = codes.is_sorted() && codes.last().is_none_or(|&last| (last as usize) < vertices);
        let (rows, words) = if ascends { rows_of_sorted(codes, vertices) } else { rows_of(codes, vertices)? };
        // A repeated code leaves fewer vertices than rows.
        let present = Bitmap { words: words.into() };
        if present.count() != codes.len() {
            return None;
        }
        let array = |column: &Column| match column.len() {
            0 => Array::from(Self::filler(column, vertices)),
            _ => Array::from(column.take(&rows)),
        };
        let present = if codes.len() == vertices { Presence::All } else { present.into() };
        Some(Self { ids, present, columns: columns.iter().map(array).collect() })
    }

    /// Whether the codes are `0..vertices`, in order.
    pub fn is_identity(codes: &[u32], vertices: usize) -> bool {
        let rows = codes.par_iter().enumerate().with_min_len(ROWS_PER_TASK);
        codes.len() == vertices && rows.all(|(row, &code)| row == code as usize)
    }

    /// A placeholder column of the same kind as `like`, for vertices that are all absent.
    fn filler(like: &Column, vertices: usize) -> Column {
        match like {
            Column::Dictionary(coded) => coded.with_codes(Codes::Run(0..vertices as u32)),
            plain => with_number!(
                plain.ty(),
                T => T::column(zeroed_vec::<T>(vertices)),
                _ => Column::Bool(zeroed_vec(vertices).into()),
            ),
        }
    }
}

/// Each vertex's row, or 0, and the words of the bitmap of those that have one. `None` if a code is out of range.
fn rows_of(codes: &[u32], vertices: usize) -> Option<(Vec<u32>, Vec<u64>)> {
    // Rows are counted from 1 here.
    let mut slots = large_vec(vertices);
    slots.par_extend((0..vertices).into_par_iter().with_min_len(ROWS_PER_TASK).map(|_| AtomicU32::new(0)));
    codes.par_iter().enumerate().with_min_len(ROWS_PER_TASK).try_for_each(|(row, &code)| {
        slots.get(code as usize).map(|slot| slot.store(row as u32 + 1, Relaxed))
    })?;
    let word = |slots: &[AtomicU32]| {
        slots.iter().rfold(0, |word, slot| word << 1 | u64::from(slot.load(Relaxed) != 0))
    };
    let words = slots.par_chunks(64).with_min_len(ROWS_PER_TASK / 64).map(word).collect();
    let row_of = |slot: AtomicU32| slot.into_inner().saturating_sub(1);
    Some((slots.into_par_iter().with_min_len(ROWS_PER_TASK).map(row_of).collect(), words))
}

/// The same in one pass, where a range of vertices has a range of rows.
fn rows_of_sorted(codes: &[u32], vertices: usize) -> (Vec<u32>, Vec<u64>) {
    let (mut rows, mut words) = (zeroed_vec::<u32>(vertices), zeroed_vec::<u64>(vertices.div_ceil(64)));
    let tasks = rows.chunks_mut(ROWS_PER_TASK).zip(words.chunks_mut(ROWS_PER_TASK / 64)).enumerate();
    parallel::for_each(tasks, |(task, (rows, words))| {
        let first = task * ROWS_PER_TASK;
        let [start, end] =
            [first, first + rows.len()].map(|at| codes.partition_point(|&it| (it as usize) < at));
        for (&code, row) in codes[start..end].iter().zip(start as u32..) {
            let at = code as usize - first;
            rows[at] = row;
            words[at / 64] |= 1 << (at % 64);
        }
    });
    (rows, words)
}
