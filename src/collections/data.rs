//! The traits that tie Rust values to queries.

use super::columns::{Columns, Shape};
use super::term::Term;

/// The query for a value of type `T`. It is what a closure gets in place of an item.
pub type Q<T> = <T as Data>::Lazy;

/// A type that queries can hold: a scalar, a [`record!`](super::record), or a tuple, `Option` or
/// `Vec` of such types.
#[diagnostic::on_unimplemented(
    message = "a query cannot hold `{Self}`",
    note = "it holds bool, i32, i64, f32, f64, String, jiff's times, Fixed decimals, structs declared in `record!`, \
            and tuples, options and vectors of those"
)]
pub trait Data: Sized + 'static {
    /// The query for such a value, which [`Q`] spells more briefly.
    type Lazy: Query<Self> + Clone;

    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn from_term(term: Term) -> Self::Lazy;

    /// A missing value is written as zeros and empty lists.
    #[doc(hidden)]
    fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns;

    #[doc(hidden)]
    fn read(columns: &Columns, row: usize) -> Option<Self>;
}

/// [`Data`] with no list in it, so that it can be a key or the row of a table.
///
/// Such values compare field by field, and `None` is least. The two zeros of a float are equal,
/// and NaN equals itself and is sorted last.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key or a row",
    note = "keys and rows are scalars, or tuples, options and records of them: they hold no list"
)]
pub trait Flat: Data {}

/// Anything that stands for a `T` in a query: a [`Q<T>`], a plain `T`, or a tuple that mixes the two.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query for `{T}`",
    note = "operands have one type: convert a number with `.cast()`, and test equality with `.eq(..)`"
)]
pub trait Query<T> {
    #[doc(hidden)]
    fn into_term(self) -> Term;
}

/// Turns a plain value, or a tuple of values and queries, into a query.
pub fn lazy<T: Data>(value: impl Query<T>) -> Q<T> {
    T::from_term(value.into_term())
}

/// Declares a wrapper of a [`Term`], and lets it and a reference to it stand for `$data`.
macro_rules! query_for {
    ($(#[$docs:meta])* pub struct $wrapper:ident<T>: $data:ty) => {
        $(#[$docs])*
        #[must_use = "a query does nothing until an engine collects it"]
        pub struct $wrapper<T> {
            pub(super) term: Term,
            data: std::marker::PhantomData<fn() -> T>,
        }

        impl<T> Clone for $wrapper<T> {
            fn clone(&self) -> Self {
                Self::of(self.term.clone())
            }
        }

        impl<T> $wrapper<T> {
            pub(super) fn of(term: Term) -> Self {
                Self { term, data: std::marker::PhantomData }
            }
        }

        impl<T> Query<$data> for $wrapper<T> {
            fn into_term(self) -> Term {
                self.term
            }
        }

        impl<T> Query<$data> for &$wrapper<T> {
            fn into_term(self) -> Term {
                self.term.clone()
            }
        }
    };
}

pub(super) use query_for;
