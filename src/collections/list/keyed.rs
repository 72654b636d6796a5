//! Lists of pairs, and their joins.
//!
//! These are plain comprehensions. The compiler finds the joins in them, as it does in a user's own.

use super::List;
use crate::collections::data::{Data, Flat, Query, lazy};
use crate::collections::maybe::Maybe;
use crate::collections::scalar::equal;

/// The values of one key on the two sides of a join.
type Sides<V, W> = (Option<V>, Option<W>);
type Groups<V, W> = (Vec<V>, Vec<W>);

impl<K: Data, V: Data> List<(K, V)> {
    /// The first of each pair.
    pub fn keys(&self) -> List<K> {
        self.map(|(key, _)| key)
    }

    /// The second of each pair.
    pub fn values(&self) -> List<V> {
        self.map(|(_, value)| value)
    }

    /// [`keys`](Self::keys) and [`values`](Self::values).
    pub fn unzip(&self) -> (List<K>, List<V>) {
        (self.keys(), self.values())
    }
}

impl<K: Flat, V: Data> List<(K, V)> {
    /// The values that go with a key.
    pub fn values_of(&self, wanted: impl Query<K>) -> List<V> {
        self.filter(|(key, _)| equal(key, wanted)).values()
    }

    /// The first value that goes with a key.
    pub fn lookup(&self, key: impl Query<K>) -> Maybe<V> {
        self.values_of(key).first()
    }

    /// Each key, ascending, with its values in their order.
    pub fn group_by_key(&self) -> List<(K, Vec<V>)> {
        self.group_by::<K, _>(|(key, _)| key).map(|(key, pairs)| (key, pairs.values()))
    }

    /// Each pair with each value that `other` has for its key, in this order and then `other`'s.
    pub fn join<W: Data>(&self, other: impl Query<Vec<(K, W)>>) -> List<(K, (V, W))> {
        let other = lazy(other);
        self.flat_map(|(key, left)| other.values_of(key.clone()).map(|right| (key, (left, right))))
    }

    /// A [`join`](Self::join) that also keeps the pairs with no match, in their places.
    pub fn left_join<W: Data>(&self, other: impl Query<Vec<(K, W)>>) -> List<(K, (V, Option<W>))> {
        let other = lazy(other);
        self.flat_map(|(key, left)| {
            let matches = other.values_of(key.clone());
            let missing = matches.is_empty().then_some(Maybe::<W>::none()).to_list();
            matches.map(Maybe::some).chain(missing).map(|right| (key, (left, right)))
        })
    }

    /// A [`left_join`](Self::left_join) from `other`'s side, and so in its order.
    pub fn right_join<W: Data>(&self, other: impl Query<Vec<(K, W)>>) -> List<(K, (Option<V>, W))> {
        lazy(other).left_join(self).map(|(key, (right, left))| (key, (left, right)))
    }

    /// A [`left_join`](Self::left_join), and then `other`'s pairs with no match.
    pub fn full_join<W: Data>(&self, other: impl Query<Vec<(K, W)>>) -> List<(K, Sides<V, W>)> {
        let (other, keys) = (lazy(other), self.keys());
        let unmatched = other.filter(|(key, _)| !keys.contains(key));
        self.left_join(&other)
            .map(|(key, (left, right))| (key, (Maybe::some(left), right)))
            .chain(unmatched.map(|(key, right)| (key, (Maybe::none(), Maybe::some(right)))))
    }

    /// Each key of either list, ascending, with its values in each.
    pub fn cogroup<W: Data>(&self, other: impl Query<Vec<(K, W)>>) -> List<(K, Groups<V, W>)> {
        let other = lazy(other);
        let keys = self.keys().chain(other.keys()).group_by::<K, _>(|key| key).keys();
        keys.map(|key| (key.clone(), (self.values_of(key.clone()), other.values_of(key))))
    }

    /// A [`join`](Self::join) with salted keys: each key's pairs are split among `blocks` blocks, and `other`
    /// is copied to every one. On a cluster, that shares a very frequent key among the nodes.
    pub fn block_join<W: Data>(&self, other: impl Query<Vec<(K, W)>>, blocks: u32) -> List<(K, (V, W))> {
        let (other, blocks) = (lazy(other), i64::from(blocks.max(1)));
        let salted =
            self.enumerate().map::<((i64, K), V), _>(|(at, (key, value))| ((at % blocks, key), value));
        let copies = other.flat_map(|(key, value)| List::range(0, blocks).map(|block| ((block, key), value)));
        salted.join(copies).map(|((_, key), values)| (key, values))
    }
}
