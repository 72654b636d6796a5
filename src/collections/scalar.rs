//! Queries for one number, string or truth value.

use std::ops;

use super::columns::{Columns, Shape, Tree};
use super::data::{Data, Flat, Q, Query, query_for};
use super::list::List;
use super::term::{Kind, Term};
use crate::plan::Function;
use crate::storage::{Column, Type};

query_for! {
    /// A number, string or truth value that is yet to be computed.
    ///
    /// Numbers have `+ - * / %` and `-`, strings `+`, and truth values `& | !`. The right side of `&` and
    /// `|` is evaluated only where it decides. Integer overflow and division by zero are errors.
    pub struct Scalar<T>: T
}

/// A type whose query is a [`Scalar`]: `bool`, `String`, a number, a time, a duration or a decimal.
pub trait Atomic: Flat<Lazy = Scalar<Self>> {
    #[doc(hidden)]
    fn ty() -> Type;
}

/// A type that has a sum: a number, a duration or a decimal.
pub trait Additive: Atomic + Query<Self> {}

/// `i32`, `i64`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "numbers are i32, i64, f32 and f64"
)]
pub trait Numeric: Additive + From<u8> {}

macro_rules! atomic {
    ($($native:ty: $variant:ident, |$value:ident| $written:expr, |$items:ident, $row:ident| $read:expr;)*) => {$(
        impl Data for $native {
            type Lazy = Scalar<Self>;

            const SHAPE: Shape = Shape::Scalar(Self::ty);

            fn from_term(term: Term) -> Scalar<Self> {
                Scalar::of(term)
            }

            fn write<'a>(values: impl Iterator<Item = Option<&'a Self>> + Clone) -> Columns {
                let written = values.map(|value| value.map(|$value| $written).unwrap_or_default());
                Columns(Tree::Scalar(Column::$variant(written.collect())))
            }

            #[inline]
            fn read(columns: &Columns, $row: usize) -> Option<Self> {
                if let Tree::Scalar(Column::$variant($items)) = &columns.0 { $read } else { None }
            }
        }

        impl Flat for $native {}

        impl Atomic for $native {
            fn ty() -> Type {
                Type::$variant
            }
        }

        impl Query<$native> for $native {
            fn into_term(self) -> Term {
                Kind::Constant(self.into()).of([])
            }
        }
    )*};
}

atomic! {
    bool: Bool, |value| *value, |items, row| items.get(row).copied();
    i32: Int, |value| *value, |items, row| items.get(row).copied();
    i64: Long, |value| *value, |items, row| items.get(row).copied();
    f32: Float, |value| *value, |items, row| items.get(row).copied();
    f64: Double, |value| *value, |items, row| items.get(row).copied();
    String: String, |value| value.as_bytes(), |items, row| (row < items.len()).then(|| items.text(row).to_owned());
}

impl Additive for i32 {}
impl Additive for i64 {}
impl Additive for f32 {}
impl Additive for f64 {}
impl Numeric for i32 {}
impl Numeric for i64 {}
impl Numeric for f32 {}
impl Numeric for f64 {}

impl Query<String> for &str {
    fn into_term(self) -> Term {
        Kind::Constant(self.into()).of([])
    }
}

pub(super) fn call<T: Atomic>(function: Function, arguments: impl Into<Vec<Term>>) -> Scalar<T> {
    Scalar::of(Kind::Call(function, T::ty()).of(arguments))
}

/// Whether two values agree in every field.
pub(super) fn equal<T: Flat>(left: impl Query<T>, right: impl Query<T>) -> Scalar<bool> {
    Scalar::of(Kind::Equal.of([left.into_term(), right.into_term()]))
}

impl<T: Atomic> Scalar<T> {
    fn unary<U: Atomic>(&self, function: Function) -> Scalar<U> {
        call(function, [self.term.clone()])
    }

    fn binary<U: Atomic>(&self, function: Function, other: impl Query<T>) -> Scalar<U> {
        call(function, [self.term.clone(), other.into_term()])
    }

    /// `self == other`
    pub fn eq(&self, other: impl Query<T>) -> Scalar<bool> {
        equal(self, other)
    }

    /// `self != other`
    pub fn ne(&self, other: impl Query<T>) -> Scalar<bool> {
        !self.eq(other)
    }

    /// `self < other`
    pub fn lt(&self, other: impl Query<T>) -> Scalar<bool> {
        self.binary(Function::Less, other)
    }

    /// `self <= other`
    pub fn le(&self, other: impl Query<T>) -> Scalar<bool> {
        self.binary(Function::LessOrEqual, other)
    }

    /// `self > other`
    pub fn gt(&self, other: impl Query<T>) -> Scalar<bool> {
        call(Function::Less, [other.into_term(), self.term.clone()])
    }

    /// `self >= other`
    pub fn ge(&self, other: impl Query<T>) -> Scalar<bool> {
        call(Function::LessOrEqual, [other.into_term(), self.term.clone()])
    }

    /// The lesser of the two.
    pub fn min(&self, other: impl Query<T>) -> Self {
        self.binary(Function::Least, other)
    }

    /// The greater of the two.
    pub fn max(&self, other: impl Query<T>) -> Self {
        self.binary(Function::Greatest, other)
    }

    /// The value as output files spell it.
    pub fn to_text(&self) -> Scalar<String> {
        self.unary(Function::Format)
    }
}

impl<T: Numeric> Scalar<T> {
    /// The number in another type, cut toward zero. It is an error if it does not fit.
    pub fn cast<U: Numeric>(&self) -> Scalar<U> {
        if T::ty() == U::ty() { Scalar::of(self.term.clone()) } else { self.unary(Function::Cast) }
    }
}

impl<T: Additive> Scalar<T> {
    /// The absolute value.
    pub fn abs(&self) -> Self {
        self.unary(Function::Abs)
    }
}

impl Scalar<f64> {
    /// The square root.
    pub fn sqrt(&self) -> Self {
        self.unary(Function::Sqrt)
    }

    /// `e` to this power.
    pub fn exp(&self) -> Self {
        self.unary(Function::Exp)
    }

    /// The natural logarithm.
    pub fn ln(&self) -> Self {
        self.unary(Function::Log)
    }

    /// This to a power.
    pub fn powf(&self, exponent: impl Query<f64>) -> Self {
        self.binary(Function::Pow, exponent)
    }
}

impl Scalar<bool> {
    /// `if self { yes } else { no }`. A branch is evaluated only where it is chosen.
    pub fn if_else<T: Data>(&self, yes: impl Query<T>, no: impl Query<T>) -> Q<T> {
        T::from_term(Kind::If.of([self.term.clone(), yes.into_term(), no.into_term()]))
    }
}

impl Scalar<String> {
    /// The number of characters.
    pub fn char_count(&self) -> Scalar<i64> {
        self.unary::<i32>(Function::Length).cast()
    }

    /// The characters from `start` up to `end`. Positions count from 0, and are clipped.
    pub fn slice(&self, start: impl Query<i64>, end: impl Query<i64>) -> Self {
        call(Function::Slice, [self.term.clone(), start.into_term(), end.into_term()])
    }

    /// Whether the text fits a pattern, in which `%` is any text and `_` any character.
    pub fn like(&self, pattern: impl Query<String>) -> Scalar<bool> {
        self.binary(Function::Like, pattern)
    }

    /// The number that the text spells. It is an error if it spells none.
    pub fn parse<T: Numeric>(&self) -> Scalar<T> {
        self.unary(Function::Parse)
    }

    /// The pieces between delimiters, without the last if that is empty.
    pub fn split(&self, delimiter: impl Query<String>) -> List<String> {
        List::of_array(Function::Split, [self.term.clone(), delimiter.into_term()])
    }

    pub(super) fn digest(&self) -> Scalar<i64> {
        self.unary(Function::Md5)
    }
}

/// A unary or binary operator whose first operand is a scalar, or a reference to one.
macro_rules! operator {
    ($name:ident::$method:ident for [$($generics:tt)*] $ty:ty, |$left:ident $(, $right:ident: $R:ident)?| $body:expr) => {
        impl<$($R: Query<$ty>,)? $($generics)*> ops::$name$(<$R>)? for &Scalar<$ty> {
            type Output = Scalar<$ty>;

            fn $method(self $(, $right: $R)?) -> Scalar<$ty> {
                let $left = self;
                $body
            }
        }

        impl<$($R: Query<$ty>,)? $($generics)*> ops::$name$(<$R>)? for Scalar<$ty> {
            type Output = Self;

            fn $method(self $(, $right: $R)?) -> Self {
                ops::$name::$method(&self $(, $right)?)
            }
        }
    };
}

/// Arithmetic, which also takes a plain number on its left.
macro_rules! arithmetic {
    ($($name:ident::$method:ident is $function:ident for $bound:ident),*) => {$(
        operator!($name::$method for [T: $bound] T, |left, right: R| left.binary(Function::$function, right));
        arithmetic!($name::$method from i32, i64, f32, f64);
    )*};
    ($name:ident::$method:ident from $($native:ty),*) => {$(
        impl ops::$name<Scalar<$native>> for $native {
            type Output = Scalar<$native>;

            fn $method(self, right: Scalar<$native>) -> Scalar<$native> {
                ops::$name::$method(super::lazy::<$native>(self), right)
            }
        }
    )*};
}

arithmetic!(
    Add::add is Add for Additive,
    Sub::sub is Subtract for Additive,
    Mul::mul is Multiply for Numeric,
    Div::div is Divide for Numeric,
    Rem::rem is Remainder for Numeric
);
operator!(Neg::neg for [T: Additive] T, |value| value.unary(Function::Negate));
operator!(Add::add for [] String, |left, right: R| left.binary(Function::Concatenate, right));
operator!(BitAnd::bitand for [] bool, |left, right: R| left.if_else::<bool>(right, false));
operator!(BitOr::bitor for [] bool, |left, right: R| left.if_else::<bool>(true, right));
operator!(Not::not for [] bool, |value| value.unary(Function::Not));
