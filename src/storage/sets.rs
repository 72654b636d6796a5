//! Sets kept in plain vectors.

/// The items, ascending and without repeats.
pub(crate) fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut set = Vec::from_iter(items);
    set.sort_unstable();
    set.dedup();
    set
}

/// The position of `item`, which is added at the end if it is new.
pub(crate) fn position_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
