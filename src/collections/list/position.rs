//! Methods that go by an item's position, which counts from 0.

use super::List;
use crate::collections::data::{Data, Q, Query, lazy};
use crate::collections::maybe::Maybe;
use crate::collections::scalar::Scalar;
use crate::collections::term::Kind;

impl<T: Data> List<T> {
    /// Each position with its item.
    pub fn enumerate(&self) -> List<(i64, T)> {
        List::of(Kind::Number.of([self.term.clone()]))
    }

    /// Each item with its number, which counts from 1.
    pub fn number(&self) -> List<(T, i64)> {
        self.enumerate().map(|(position, item)| (item, position + 1))
    }

    /// Pairs of the items at each position, as far as the shorter list goes.
    pub fn zip<U: Data>(&self, other: impl Query<Vec<U>>) -> List<(T, U)> {
        self.enumerate().join(lazy(other).enumerate()).values()
    }

    /// The first `count` items, or all if there are fewer.
    pub fn take(&self, count: impl Query<i64>) -> Self {
        List::<(i64, T)>::of(Kind::Number.of([self.term.clone(), count.into_term()])).values()
    }

    /// All but the first `count` items.
    pub fn skip(&self, count: impl Query<i64>) -> Self {
        self.enumerate().filter(|(position, _)| position.ge(count)).values()
    }

    /// [`take`](Self::take) and [`skip`](Self::skip).
    pub fn split_at(&self, count: impl Query<i64>) -> (Self, Self) {
        let count = lazy(count);
        (self.take(&count), self.skip(&count))
    }

    /// The items before the first that fails `test`, and the rest. Every item is tested.
    pub fn span(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> (Self, Self) {
        self.split_at(self.position(|item| !test(item)).unwrap_or(i64::MAX))
    }

    /// The first half of a [`span`](Self::span).
    pub fn take_while(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Self {
        self.span(test).0
    }

    /// The second half of a [`span`](Self::span).
    pub fn skip_while(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Self {
        self.span(test).1
    }

    /// The position of the first item that passes `test`.
    pub fn position(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Maybe<i64> {
        self.enumerate().filter(|(_, item)| test(item)).keys().first()
    }

    /// The first item, if there is one.
    pub fn first(&self) -> Maybe<T> {
        Maybe::of(Kind::First.of([self.term.clone()]))
    }

    /// The last item, if there is one.
    pub fn last(&self) -> Maybe<T> {
        self.rev().first()
    }

    /// The item at a position, if there is one.
    pub fn get(&self, position: impl Query<i64>) -> Maybe<T> {
        self.enumerate().lookup(position)
    }

    /// The item at a position. If there is none, the query gives an error.
    #[track_caller]
    pub fn at(&self, position: impl Query<i64>) -> Q<T> {
        self.get(position).or_fail("an index is out of range")
    }

    /// The first item. If there is none, the query gives an error.
    #[track_caller]
    pub fn head(&self) -> Q<T> {
        self.first().or_fail("an empty list has no head")
    }

    /// All but the first item. If there is none, the query gives an error.
    #[track_caller]
    pub fn tail(&self) -> Self {
        Self::of(self.skip(1).term.requiring(self.has_items().into_term(), "an empty list has no tail"))
    }

    /// All but the last item. If there is none, the query gives an error.
    #[track_caller]
    pub fn init(&self) -> Self {
        let init = self.rev().skip(1).rev();
        Self::of(
            init.term.requiring(self.has_items().into_term(), "an empty list has no last item to leave out"),
        )
    }
}
