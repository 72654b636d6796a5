//! A stable sort of rows by small keys.

use super::{Segments, zeroed_vec};

/// Sorts pairs of a key below `keys` and a row. Gives where each key's rows lie, and the rows.
pub(crate) fn counting_sort<I: Iterator<Item = (u32, u32)>>(
    pairs: impl Fn() -> I,
    keys: usize,
) -> (Segments, Vec<u32>) {
    let (mut offsets, mut order) = (zeroed_vec(keys + 1), zeroed_vec(pairs().count()));
    counting_sort_into(pairs, 0, &mut offsets[1..], &mut order);
    (Segments::Narrow(offsets.into()), order)
}

/// The same in place. `ends` gets where each key's rows end, given that `order` starts at the place `first`.
pub(crate) fn counting_sort_into<I: Iterator<Item = (u32, u32)>>(
    pairs: impl Fn() -> I,
    first: u32,
    ends: &mut [u32],
    order: &mut [u32],
) {
    pairs().for_each(|(key, _)| ends[key as usize] += 1);
    let mut start = first;
    for end in ends.iter_mut() {
        start += std::mem::replace(end, start);
    }
    pairs().for_each(|(key, row)| {
        let end = &mut ends[key as usize];
        order[(*end - first) as usize] = row;
        *end += 1;
    });
}
