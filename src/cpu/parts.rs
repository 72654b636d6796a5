//! Cutting rows into parts for the thread pool, and filling an array from them.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::parallel::{self, ROWS_PER_TASK, pieces};
use crate::storage::{Segments, large_vec, zeroed_vec};

/// The rows of one bitmap word. Parts start at multiples of it, so they never share a word.
pub(super) const WORD: usize = 64;

/// The bitmap words of a part.
pub(super) fn words_of(rows: &Range<usize>) -> Range<usize> {
    rows.start / WORD..rows.end.div_ceil(WORD)
}

/// Parts for work that is the same for every row.
pub(super) fn even(rows: usize) -> Vec<Range<usize>> {
    pieces(0..rows, ROWS_PER_TASK).collect()
}

/// How many entries make one task: enough to be worth starting, yet with several tasks for each thread.
pub(super) fn grain(entries: usize) -> usize {
    const LEAST: usize = 1 << 15;
    const MOST: usize = 1 << 18;
    if entries <= LEAST { LEAST } else { (entries / most_tasks()).clamp(LEAST, MOST) }
}

/// Enough tasks to keep every thread busy when their costs differ.
pub(super) fn most_tasks() -> usize {
    8 * rayon::current_num_threads()
}

/// Parts with about equal numbers of entries in `matrices`. A part with a hub may have far more.
pub(super) fn balanced(rows: usize, matrices: &[&Segments]) -> Vec<Range<usize>> {
    const ENTRIES_LIKE_A_ROW: usize = 4;
    let cost_before = |row: usize| {
        row * ENTRIES_LIKE_A_ROW + matrices.iter().map(|matrix| matrix.offset(row)).sum::<usize>()
    };
    let total = cost_before(rows);
    let grain = grain(total);
    let end_of = |part: usize| {
        let mut words = 0..rows.div_ceil(WORD);
        while !words.is_empty() {
            let middle = words.start.midpoint(words.end);
            match cost_before(middle * WORD) < (part + 1) * grain {
                true => words.start = middle + 1,
                false => words.end = middle,
            }
        }
        rows.min(words.start * WORD)
    };
    let mut bounds = vec![0];
    match total.div_ceil(grain) {
        parts @ ..1024 => bounds.extend((0..parts).map(end_of)),
        parts => bounds.par_extend((0..parts).into_par_iter().map(end_of)),
    }
    bounds.dedup();
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Builds an array from pieces that are given with their lengths. A task writes each into its place.
pub(super) fn concat<P: Send, T: Zeroable + Send>(
    pieces: Vec<(usize, P)>,
    write: impl Fn(P, &mut [T]) + Sync,
) -> Vec<T> {
    let mut items = zeroed_vec(pieces.iter().map(|(len, _)| len).sum());
    let mut rest = &mut items[..];
    let tasks = pieces.into_iter().filter_map(|(len, piece)| Some((piece, rest.split_off_mut(..len)?)));
    parallel::for_each(tasks, |(piece, place)| write(piece, place));
    items
}

/// An array whose items come from `items`, a range at a time.
pub(super) fn tabulate<T: Zeroable + Copy + Send, I: Iterator<Item = T>>(
    simd: Simd,
    len: usize,
    items: impl Fn(Range<usize>) -> I + Sync,
) -> Result<Vec<T>> {
    let write = |range: Range<usize>, slots: &mut [T]| {
        vectorize!(simd, || slots.iter_mut().zip(items(range)).for_each(|(slot, item)| *slot = item));
        Ok(())
    };
    Ok(fill(&even(len), &write)?.0)
}

/// Work on one part, given its place in the array.
type Filler<'a, T, R> = dyn Fn(Range<usize>, &mut [T]) -> Result<R> + Sync + 'a;

/// Builds an array from parts that follow one another. Each is zeroed by the thread that fills
/// it, while it is in that thread's cache.
pub(super) fn fill<T: Zeroable + Copy + Send, R: Send>(
    parts: &[Range<usize>],
    work: &Filler<T, R>,
) -> Result<(Vec<T>, Vec<R>)> {
    let len = parts.iter().map(Range::len).sum();
    let mut items = large_vec(len);
    let mut rest = &mut items.spare_capacity_mut()[..len];
    let places = parts.iter().filter_map(|part| Some((part.clone(), rest.split_off_mut(..part.len())?)));
    let results = parallel::try_map(places, |(part, place)| {
        place.fill(MaybeUninit::new(T::zeroed()));
        // SAFETY: the line above wrote every item.
        work(part, unsafe { place.assume_init_mut() })
    })?;
    // SAFETY: the places cover the first `len` items, and with no error each was filled.
    unsafe { items.set_len(len) };
    Ok((items, results))
}
