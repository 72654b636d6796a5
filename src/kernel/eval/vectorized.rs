//! The loops that all numeric functions share, shaped so that the compiler vectorises them.

use crate::error::{Error, Result};
use crate::kernel::simd::{Simd, vectorize};
use crate::storage::{Buffer, Column};

/// Values, or the first row that has none.
pub(super) type Checked<T> = Result<Vec<T>, usize>;

pub(super) fn map<T: Copy, U: Copy + Default>(items: &[T], function: impl Fn(T) -> U) -> Vec<U> {
    fill(items.iter(), |&item| (function(item), false)).0
}

/// `function` gives a result, and whether it failed.
pub(super) fn try_map<T: Copy, U: Copy + Default>(
    items: &[T],
    function: impl Fn(T) -> (U, bool) + Copy,
) -> Checked<U> {
    try_fill(items.iter(), move |&item| function(item))
}

pub(super) fn zip<T: Copy, U: Copy + Default>(
    a: &[T],
    b: &[T],
    function: impl Fn(T, T) -> U + Copy,
) -> Vec<U> {
    try_zip(a, b, move |a, b| (function(a, b), false)).unwrap_or_default()
}

pub(super) fn try_zip<T: Copy, U: Copy + Default>(
    a: &[T],
    b: &[T],
    function: impl Fn(T, T) -> (U, bool) + Copy,
) -> Checked<U> {
    match (a, b) {
        (&[a], b) => try_fill(b.iter(), move |&b| function(a, b)),
        (a, &[b]) => try_fill(a.iter(), move |&a| function(a, b)),
        (a, b) => try_fill(a.iter().zip(b), move |(&a, &b)| function(a, b)),
    }
}

/// `yes` where the flag is set, and `no` elsewhere.
pub(super) fn blend<T: Copy + Default>(flags: &[bool], yes: &[T], no: &[T]) -> Vec<T> {
    let pick = |flag, yes, no| (std::hint::select_unpredictable(flag, yes, no), false);
    let flags = flags.iter().copied();
    match (yes, no) {
        (&[yes], &[no]) => fill(flags, move |flag| pick(flag, yes, no)),
        (&[yes], no) => fill(flags.zip(no), move |(flag, &no)| pick(flag, yes, no)),
        (yes, &[no]) => fill(flags.zip(yes), move |(flag, &yes)| pick(flag, yes, no)),
        (yes, no) => fill(flags.zip(yes).zip(no), |((flag, &yes), &no)| pick(flag, yes, no)),
    }
    .0
}

fn try_fill<I, U>(mut inputs: I, function: impl Fn(I::Item) -> (U, bool) + Copy) -> Checked<U>
where
    I: ExactSizeIterator + Clone,
    U: Copy + Default,
{
    match fill(inputs.clone(), function) {
        (results, false) => Ok(results),
        (_, true) => Err(inputs.position(|input| function(input).1).unwrap_or_default()),
    }
}

/// The results, and whether any failed. Leaving at the first failure would keep the loop scalar.
fn fill<I, U>(inputs: I, function: impl Fn(I::Item) -> (U, bool)) -> (Vec<U>, bool)
where
    I: ExactSizeIterator,
    U: Copy + Default,
{
    let mut results = vec![U::default(); inputs.len()];
    let slots = results.as_mut_slice();
    let any_failed = vectorize!(Simd::chosen(), move || {
        let (function, mut any_failed) = (function, false);
        for (slot, input) in slots.iter_mut().zip(inputs) {
            let (result, failed) = function(input);
            *slot = result;
            any_failed |= failed;
        }
        any_failed
    });
    (results, any_failed)
}

pub(super) fn flags(column: &Column) -> Result<&Buffer<bool>> {
    match column {
        Column::Bool(flags) => Ok(flags),
        other => Err(Error::internal(format!("a condition of type {}", other.ty()))),
    }
}

/// The selection vector of the rows whose flag is `wanted`. Unlike [`crate::storage::positions`], which takes any
/// predicate, it can skip a stretch of flags with one SIMD test.
pub(super) fn selection(flags: &[bool], wanted: bool) -> Vec<u32> {
    const STRETCH: usize = 64;
    let (mut rows, mut found) = (vec![0; flags.len()], 0);
    for (first, flags) in (0..).step_by(STRETCH).zip(flags.chunks(STRETCH)) {
        // A selective filter leaves most stretches empty.
        if flags.iter().fold(false, |any, &flag| any | (flag == wanted)) {
            for (row, &flag) in (first..).zip(flags) {
                rows[found] = row;
                found += usize::from(flag == wanted);
            }
        }
    }
    rows.truncate(found);
    rows
}
