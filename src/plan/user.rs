//! Functions that the caller supplies.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::setters::setters;
use crate::storage::{Column, Series, Type};

/// A function for rules to call, a batch of rows at a time and from any thread.
///
/// Where its arguments come from a table's rows, it must give the same results for the same
/// arguments. With none, or only constants, it is called for each match, so it may draw random numbers.
/// One that takes two values of a type and returns that type can also stand in a head, as an
/// aggregate: `f(stored, new)`.
pub trait UserFunction: Send + Sync {
    /// The types that go in and come out. It is asked for once, when the function is registered.
    fn signature(&self) -> Signature;

    /// Computes a series of `rows` entries for each result, from one for each argument.
    /// A generator's entries are lists, and those of one row have the same length.
    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>>;

    /// As an aggregate, what is left of each list in `groups` once its values are combined in order.
    /// By default `None`, and [`call`](Self::call) is then used for each value of the longest.
    fn fold(&self, _groups: &Series) -> Result<Option<Series>> {
        Ok(None)
    }
}

/// The types of a [`UserFunction`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// Arguments are widened to these. `None` takes any number of any type, as they are.
    pub arguments: Option<Vec<Type>>,
    /// Several results are a tuple, which a rule unpacks: `(a, b) = $f(x)`.
    pub results: Vec<Type>,
    /// Whether a call gives any number of matches, rather than one.
    pub generator: bool,
}

impl Signature {
    /// Of a function that takes these arguments, and gives one row of results.
    pub fn new(arguments: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Self {
        Self { arguments: Some(arguments.into()), ..Self::variadic(results) }
    }

    /// The same for one that takes any arguments.
    pub fn variadic(results: impl Into<Vec<Type>>) -> Self {
        Self { arguments: None, results: results.into(), generator: false }
    }

    setters! {
        with_generator(generator: bool);
    }
}

/// A registered function. Two are equal only if they come from one registration.
#[derive(Clone)]
pub(crate) struct NamedFunction {
    pub name: Arc<str>,
    pub signature: Arc<Signature>,
    /// It is called for each row, even on the same arguments.
    pub is_draw: bool,
    /// The logical types of a call's arguments. Empty for an aggregate.
    taken: Arc<[Type]>,
    code: Arc<dyn UserFunction>,
}

impl NamedFunction {
    pub fn new(name: &str, code: Arc<dyn UserFunction>) -> Self {
        Self {
            name: name.into(),
            signature: Arc::new(code.signature()),
            is_draw: false,
            taken: [].into(),
            code,
        }
    }

    /// The function as it is called on arguments of these logical types.
    pub fn taking(&self, types: impl Iterator<Item = Type>) -> Self {
        Self { taken: types.collect(), ..self.clone() }
    }

    /// The function as a draw, which equals no other.
    pub fn as_draw(&self) -> Self {
        Self { signature: Signature::clone(&self.signature).into(), is_draw: true, ..self.clone() }
    }

    /// The type of a call. A tuple is packed as bytes, and a generator gives a list to unnest.
    pub fn result_type(&self) -> Type {
        self.per_row(if let [only] = &self.signature.results[..] { only } else { &Type::Bytes })
    }

    fn per_row(&self, ty: &Type) -> Type {
        if self.signature.generator { ty.clone().list() } else { ty.clone() }
    }

    /// A column for each result, checked against the signature.
    pub fn call(&self, arguments: &[Column], rows: usize) -> Result<Vec<Column>> {
        let series = |(at, column): (usize, &Column)| {
            // An aggregate takes the type that it returns.
            let logical = self.taken.get(at).or(self.signature.results.first());
            Series::new(
                column,
                logical.filter(|ty| ty.erased() == column.ty()).map_or(column.ty(), Type::clone),
            )
        };
        let arguments: Vec<Series> = arguments.iter().enumerate().map(series).collect();
        self.checked(self.code.call(&arguments, rows)?, rows)
    }

    /// A value for each list, if the function folds whole groups.
    pub fn fold(&self, groups: &Column) -> Result<Option<Column>> {
        let lists = Series::new(groups, self.result_type().list());
        let Some(folded) = self.code.fold(&lists)? else { return Ok(None) };
        Ok(self.checked(vec![folded], groups.len())?.pop())
    }

    fn checked(&self, results: Vec<Series>, rows: usize) -> Result<Vec<Column>> {
        let promised: Vec<Type> = self.signature.results.iter().map(|ty| self.per_row(ty)).collect();
        let returned: Vec<Type> = results.iter().map(Series::ty).collect();
        if returned != promised {
            let spell = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
            return Err(self.fault(format!("({}), not ({})", spell(&returned), spell(&promised))));
        }
        match results.iter().find(|result| result.len() != rows) {
            Some(result) => Err(self.fault(format!("{} values for {rows} rows", result.len()))),
            None => Ok(results.into_iter().map(|result| result.0).collect()),
        }
    }

    pub fn fault(&self, returned: impl std::fmt::Display) -> Error {
        Error::evaluation(format!("the function ${} returned {returned}", self.name))
    }
}

impl PartialEq for NamedFunction {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.signature, &other.signature) && self.taken == other.taken
    }
}

impl Eq for NamedFunction {}

impl Hash for NamedFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for NamedFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "${}", self.name)
    }
}
