//! Queries for a value that may be missing: a flag, and a value that is blank unless the flag is set.

use super::columns::{Columns, Shape};
use super::data::{Data, Flat, Q, Query, query_for};
use super::list::List;
use super::scalar::Scalar;
use super::term::{Kind, Term};

query_for! {
    /// An `Option` that is yet to be computed.
    pub struct Maybe<T>: Option<T>
}

impl<T: Data> Data for Option<T> {
    type Lazy = Maybe<T>;

    const SHAPE: Shape = Shape::Optional(&[("", bool::SHAPE), ("", T::SHAPE)]);

    fn from_term(term: Term) -> Maybe<T> {
        Maybe::of(term)
    }

    fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns {
        let values = values.map(|value| value?.as_ref());
        Columns::record(vec![
            bool::write(values.clone().map(|value| value.and(Some(&true)))),
            T::write(values),
        ])
    }

    fn read(columns: &Columns, row: usize) -> Option<Self> {
        let mut fields = columns.fields();
        if bool::read(fields.next()?, row)? { T::read(fields.next()?, row).map(Some) } else { Some(None) }
    }
}

impl<T: Flat> Flat for Option<T> {}

impl<T: Data, R: Query<T>> Query<Option<T>> for Option<R> {
    fn into_term(self) -> Term {
        self.map_or_else(Maybe::none, Maybe::<T>::some).term
    }
}

impl<T: Data> Maybe<T> {
    /// `Some(value)`
    pub fn some(value: impl Query<T>) -> Self {
        Self::of(Term::record(vec![true.into_term(), value.into_term()]))
    }

    /// `None`
    pub fn none() -> Self {
        Self::of(Kind::Blank(Option::<T>::SHAPE).of([]))
    }

    /// Whether there is a value.
    pub fn is_some(&self) -> Scalar<bool> {
        Scalar::of(self.term.field(0))
    }

    /// Whether there is none.
    pub fn is_none(&self) -> Scalar<bool> {
        !self.is_some()
    }

    /// `change` of the value, or else `default`.
    pub fn map_or<U: Data, R: Query<U>>(
        &self,
        default: impl Query<U>,
        change: impl FnOnce(Q<T>) -> R,
    ) -> Q<U> {
        self.is_some().if_else(change(T::from_term(self.term.field(1))), default)
    }

    /// `change` of the value, if there is one.
    pub fn map<U: Data, R: Query<U>>(&self, change: impl FnOnce(Q<T>) -> R) -> Maybe<U> {
        self.and_then(|value| Maybe::some(change(value)))
    }

    /// What `next` makes of the value, if there is one.
    pub fn and_then<U: Data>(&self, next: impl FnOnce(Q<T>) -> Maybe<U>) -> Maybe<U> {
        self.map_or::<Option<U>, _>(Maybe::none(), next)
    }

    /// The value, or else `default`.
    pub fn unwrap_or(&self, default: impl Query<T>) -> Q<T> {
        self.map_or(default, |value| value)
    }

    /// The value. If there is none, the query gives an error that says `problem`.
    #[track_caller]
    pub fn or_fail(&self, problem: &str) -> Q<T> {
        T::from_term(self.term.field(1).requiring(self.term.field(0), problem))
    }

    /// A list of the value, or an empty one.
    pub fn to_list(&self) -> List<T> {
        self.map_or::<Vec<T>, _>(List::empty(), List::once)
    }
}

impl Scalar<bool> {
    /// `Some(value)` where this holds, and `None` elsewhere.
    pub fn then_some<T: Data>(&self, value: impl Query<T>) -> Maybe<T> {
        self.if_else::<Option<T>>(Maybe::some(value), Maybe::none())
    }
}
