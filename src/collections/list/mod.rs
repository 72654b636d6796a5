//! Queries for lists. Each file beside this one has a family of methods.

mod aggregate;
mod keyed;
mod order;
mod position;

use super::columns::{Columns, Shape, Tree};
use super::data::{Data, Flat, Q, Query, lazy, query_for};
use super::maybe::Maybe;
use super::scalar::{Atomic, Scalar};
use super::term::{Kind, Term};
use crate::plan::Function;

query_for! {
    /// An ordered list that is yet to be computed. Cloning copies nothing.
    ///
    /// Each method gives another query, and calls its closure once, at once, on a query for an item.
    pub struct List<T>: Vec<T>
}

impl<T: Data> Data for Vec<T> {
    type Lazy = List<T>;

    const SHAPE: Shape = Shape::List(&T::SHAPE);

    fn from_term(term: Term) -> List<T> {
        List::of(term)
    }

    fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns {
        let items = T::write(values.clone().flatten().flatten().map(Some));
        Columns::lists(values.map(|list| list.map_or(0, Vec::len)), items)
    }

    fn read(columns: &Columns, row: usize) -> Option<Self> {
        let Tree::List(spans, items) = &columns.0 else { return None };
        let span = spans.get(row)?.clone();
        let mut list = Self::with_capacity(span.len());
        for item in span {
            list.push(T::read(items, item)?);
        }
        Some(list)
    }
}

impl<T: Data> Query<Vec<T>> for Vec<T> {
    fn into_term(self) -> Term {
        List::from(self).term
    }
}

impl<T: Data> List<T> {
    /// A list of no item.
    pub fn empty() -> Self {
        Self::of(Kind::Blank(Vec::<T>::SHAPE).of([]))
    }

    /// A list of one item.
    pub fn once(item: impl Query<T>) -> Self {
        Self::of(Kind::Once.of([item.into_term()]))
    }

    fn each<U, R: Query<U>>(&self, kind: Kind, body: impl FnOnce(Q<T>) -> R) -> Term {
        kind.over(&self.term, |item| body(T::from_term(item)).into_term())
    }

    /// `change` of each item.
    pub fn map<U: Data, R: Query<U>>(&self, change: impl FnOnce(Q<T>) -> R) -> List<U> {
        self.flat_map(|item| List::once(change(item)))
    }

    /// The lists that `expand` makes of the items, end to end.
    pub fn flat_map<U: Data>(&self, expand: impl FnOnce(Q<T>) -> List<U>) -> List<U> {
        List::of(self.each(Kind::FlatMap, expand))
    }

    /// The items for which `keep` holds.
    pub fn filter(&self, keep: impl FnOnce(Q<T>) -> Scalar<bool>) -> Self {
        Self::of(self.each(Kind::Filter, keep))
    }

    /// The values that `change` gives for some of the items.
    pub fn filter_map<U: Data>(&self, change: impl FnOnce(Q<T>) -> Maybe<U>) -> List<U> {
        self.flat_map(|item| change(item).to_list())
    }

    /// The items for which `test` holds, and the others.
    pub fn partition(&self, test: impl FnOnce(Q<T>) -> Scalar<bool>) -> (Self, Self) {
        let tested = self.map::<(bool, T), _>(|item| (test(item.clone()), item));
        (tested.values_of(true), tested.values_of(false))
    }

    /// For each number below `count`, the items to which `stratum` gives it.
    pub fn stratify(&self, count: usize, stratum: impl FnOnce(Q<T>) -> Scalar<i64>) -> Vec<Self> {
        let placed = self.map::<(i64, T), _>(|item| (stratum(item.clone()), item));
        (0..count).map(|number| placed.values_of(number as i64)).collect()
    }

    /// These items, and then those of `other`.
    pub fn chain(&self, other: impl Query<Vec<T>>) -> Self {
        Self::of(Kind::Append.of([self.term.clone(), other.into_term()]))
    }

    /// `item`, and then these.
    pub fn prepend(&self, item: impl Query<T>) -> Self {
        Self::once(item).chain(self)
    }
}

impl<T: Data> List<Vec<T>> {
    /// The inner lists, end to end.
    pub fn flatten(&self) -> List<T> {
        self.flat_map(|list| list)
    }
}

impl<T: Flat> List<T> {
    /// This without one item for each of `other`'s that equals it, the earliest first.
    pub fn diff(&self, other: impl Query<Vec<T>>) -> Self {
        let removed = lazy(other).map::<(T, bool), _>(|item| (item, true));
        let kept = self
            .enumerate()
            .group_by::<T, _>(|(_, item)| item)
            .flat_map(|(item, copies)| copies.skip(removed.values_of(item).len()));
        kept.sort_by::<i64, _>(|(position, _)| position).values()
    }
}

impl<T: Atomic> List<T> {
    /// The items of the array that a function gives.
    pub(super) fn of_array(function: Function, arguments: [Term; 2]) -> Self {
        Self::of(Kind::Items(T::ty()).of([Kind::Call(function, T::ty().list()).of(arguments)]))
    }
}

impl List<i64> {
    /// The integers from `start` up to, but without, `end`.
    pub fn range(start: impl Query<i64>, end: impl Query<i64>) -> Self {
        Self::of_array(Function::Range, [start.into_term(), end.into_term()])
    }
}
