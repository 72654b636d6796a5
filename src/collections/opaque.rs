//! Rust closures on plain values, which run as user functions.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use super::columns::{Columns, Shape};
use super::data::{Data, Flat, Q, Query};
use super::list::List;
use super::term::{Kind, Term};
use crate::error::{Error, Result};
use crate::plan::{NamedFunction, Signature, UserFunction};
use crate::storage::Series;

/// Calls a Rust closure on the value of a query.
///
/// The closure runs on any thread, and must give the same result for the same argument. The optimizer
/// cannot see into it, and a GPU or a cluster cannot run it.
pub fn apply<T: Flat, U: Flat>(
    argument: impl Query<T>,
    function: impl Fn(T) -> U + Send + Sync + 'static,
) -> Q<U> {
    U::from_term(call::<T, U, _>(argument.into_term(), false, move |value| [function(value)]))
}

impl<T: Flat> List<T> {
    /// [`map`](Self::map) by a closure on plain values, as for [`apply`].
    pub fn map_with<U: Flat>(&self, change: impl Fn(T) -> U + Send + Sync + 'static) -> List<U> {
        self.map(|item| apply(item, change))
    }

    /// [`filter`](Self::filter) by a closure on plain values, as for [`apply`].
    pub fn filter_with(&self, keep: impl Fn(T) -> bool + Send + Sync + 'static) -> Self {
        self.filter(|item| apply(item, keep))
    }

    /// [`flat_map`](Self::flat_map) by a closure on plain values, as for [`apply`].
    pub fn flat_map_with<U: Flat>(&self, expand: impl Fn(T) -> Vec<U> + Send + Sync + 'static) -> List<U> {
        self.flat_map(|item| List::of(call::<T, U, _>(item.into_term(), true, expand)))
    }
}

fn call<T: Flat, U: Flat, I: IntoIterator<Item = U>>(
    argument: Term,
    generator: bool,
    function: impl Fn(T) -> I + Send + Sync + 'static,
) -> Term {
    let (code, captures) = (function.type_id(), size_of_val(&function) > 0);
    let function =
        NamedFunction::new("closure", Arc::new(Closure { function, generator, argument: PhantomData }));
    Kind::Apply { function, result: U::SHAPE, code, captures }.of([argument])
}

struct Closure<T, F> {
    /// Unless this is a generator, it gives exactly one item.
    function: F,
    generator: bool,
    argument: PhantomData<fn(T)>,
}

impl<T: Flat, I: IntoIterator<Item: Flat>, F: Fn(T) -> I + Send + Sync> UserFunction for Closure<T, F> {
    fn signature(&self) -> Signature {
        let types = |shape: Shape| shape.fields().1;
        Signature {
            arguments: Some(types(T::SHAPE)),
            results: types(I::Item::SHAPE),
            generator: self.generator,
        }
    }

    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
        let mistyped = || Error::internal("a closure's arguments are not of its type");
        let mut columns = arguments.iter().map(|series| series.0.clone());
        let arguments = Columns::of_flat(T::SHAPE, &mut columns).ok_or_else(mistyped)?;
        let (mut results, mut lengths) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        for row in 0..rows {
            let before = results.len();
            results.extend((self.function)(T::read(&arguments, row).ok_or_else(mistyped)?));
            lengths.push(results.len() - before);
        }
        let results = I::Item::write(results.iter().map(Some))
            .checked()?
            .split()
            .0
            .into_iter()
            .zip(I::Item::SHAPE.fields().1);
        results
            .map(|(column, ty)| Series::new(&column, ty))
            .map(|items| if self.generator { Series::from_lists(&lengths, items) } else { Ok(items) })
            .collect()
    }
}
