//! Sorting, grouping and removing repeats.

use super::List;
use crate::collections::data::{Data, Flat, Q, Query};
use crate::collections::term::Kind;

impl<T: Data> List<T> {
    /// The items, last first.
    pub fn rev(&self) -> Self {
        Self::of(Kind::Reverse.of([self.term.clone()]))
    }

    /// The items by ascending key. Those with equal keys keep their order.
    pub fn sort_by<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> Self {
        Self::of(self.each(Kind::Sort { descending: false }, key))
    }

    /// The items by descending key. Those with equal keys keep their order.
    pub fn sort_by_descending<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> Self {
        Self::of(self.each(Kind::Sort { descending: true }, key))
    }

    /// The `count` items with the least keys, ascending.
    pub fn top_k<K: Flat, R: Query<K>>(&self, count: impl Query<i64>, key: impl FnOnce(Q<T>) -> R) -> Self {
        self.sort_by(key).take(count)
    }

    /// Each key, ascending, with its items in their order.
    pub fn group_by<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> List<(K, Vec<T>)> {
        List::of(self.each(Kind::Group, key))
    }

    /// The first item with each key.
    pub fn distinct_by<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> Self {
        Self::of(self.each(Kind::Distinct, key))
    }

    /// The items in an order that looks random, and that only `seed` and the length decide.
    pub fn shuffle(&self, seed: u64) -> Self {
        self.enumerate()
            .sort_by::<i64, _>(|(position, _)| (position.to_text() + format!(" {seed}")).digest())
            .values()
    }
}

impl<T: Flat> List<T> {
    /// The items, ascending.
    pub fn sorted(&self) -> Self {
        self.sort_by::<T, _>(|item| item)
    }

    /// The first of each set of equal items.
    pub fn distinct(&self) -> Self {
        self.distinct_by::<T, _>(|item| item)
    }
}
