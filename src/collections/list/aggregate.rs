//! Methods that make one value of a list.

use super::List;
use crate::collections::data::{Data, Flat, Q, Query, lazy};
use crate::collections::maybe::Maybe;
use crate::collections::scalar::{Additive, Numeric, Scalar, equal};
use crate::collections::term::{Kind, Term};

impl<T: Data> List<T> {
    /// The number of items.
    pub fn len(&self) -> Scalar<i64> {
        self.map(|_| 1_i64).sum()
    }

    /// Whether there is no item.
    pub fn is_empty(&self) -> Scalar<bool> {
        !self.has_items()
    }

    pub(super) fn has_items(&self) -> Scalar<bool> {
        Scalar::of(Kind::Exists.of([self.term.clone()]))
    }

    /// Whether some item passes `test`.
    pub fn any(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Scalar<bool> {
        self.filter(test).has_items()
    }

    /// Whether every item passes `test`.
    pub fn all(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Scalar<bool> {
        !self.any(|item| !test(item))
    }

    /// The first item that passes `test`.
    pub fn find(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> Maybe<T> {
        self.filter(test).first()
    }

    /// The first item with the least key.
    pub fn min_by<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> Maybe<T> {
        self.sort_by(key).first()
    }

    /// The first item with the greatest key.
    pub fn max_by<K: Flat, R: Query<K>>(&self, key: impl FnOnce(Q<T>) -> R) -> Maybe<T> {
        self.sort_by_descending(key).first()
    }
}

impl<T: Flat> List<T> {
    /// Whether some item equals `wanted`.
    pub fn contains(&self, wanted: impl Query<T>) -> Scalar<bool> {
        self.any(|item| equal(item, wanted))
    }

    /// The least item.
    pub fn min(&self) -> Maybe<T> {
        self.min_by::<T, _>(|item| item)
    }

    /// The greatest item.
    pub fn max(&self) -> Maybe<T> {
        self.max_by::<T, _>(|item| item)
    }

    /// All items combined, in no fixed order: `combine` must be commutative and associative.
    /// It may not aggregate a list that depends on its arguments.
    pub fn reduce<R: Query<T>>(&self, combine: impl FnOnce(Q<T>, Q<T>) -> R) -> Maybe<T> {
        let operand = |pair: &Term, side| T::from_term(pair.field(side));
        Maybe::of(
            Kind::Reduce.over(&self.term, |pair| combine(operand(&pair, 0), operand(&pair, 1)).into_term()),
        )
    }

    /// `initial` and all items combined, as for [`reduce`](Self::reduce).
    pub fn fold<R: Query<T>>(&self, initial: impl Query<T>, combine: impl FnOnce(Q<T>, Q<T>) -> R) -> Q<T> {
        let initial = lazy(initial);
        self.prepend(initial.clone()).reduce(combine).unwrap_or(initial)
    }
}

impl<T: Additive> List<T> {
    /// The sum, or 0 for no item. Floats are added in no fixed order.
    pub fn sum(&self) -> Scalar<T> {
        Scalar::of(Kind::Sum.of([self.term.clone()]))
    }
}

impl<T: Numeric> List<T> {
    /// The product, or 1 for no item.
    pub fn product(&self) -> Scalar<T> {
        self.reduce(|left, right| left * right).unwrap_or(T::from(1))
    }

    /// The arithmetic mean.
    pub fn mean(&self) -> Maybe<f64> {
        let terms = self.map::<(f64, f64), _>(|item| (item.cast(), 1.0));
        let (total, count) = <(f64, f64)>::from_term(Kind::Sum.of([terms.term]));
        count.gt(0.0).then_some(total / count)
    }
}
