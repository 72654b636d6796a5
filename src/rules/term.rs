//! The language's types, and how a value of each is held in the plan's columns.

use std::fmt;

use crate::error::{Error, Result, Span};
use crate::plan::{Expr, Function, Sketch};
use crate::storage::{Type, Value};
use crate::syntax::refuse;

/// A type as programs see it. The types inside an accumulator come from the rules that fill it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Plain(Type),
    /// An id of the graph, which has no arithmetic.
    Vertex(Type),
    /// The sum of doubles, or of lists of them, and how many there were.
    Avg(Type),
    /// The least score, and its id.
    ArgMin {
        score: Type,
        id: Box<Kind>,
    },
    /// The distinct values, as a list.
    Count(Type),
    /// A Bloom filter of values of this type.
    ApproxSet(Type),
    /// A distinct-count sketch of values of this type.
    ApproxCount(Type),
    /// The results of a user function, packed as bytes.
    Tuple(Vec<Type>),
}

/// A value of some kind, as an expression for each column of its [`Kind::layout`].
#[derive(Clone)]
pub(super) struct Term {
    pub kind: Kind,
    pub parts: Vec<Expr>,
}

impl Kind {
    pub fn layout(&self) -> Vec<Type> {
        match self {
            Self::Plain(ty) | Self::Vertex(ty) => vec![ty.clone()],
            Self::Avg(sum) => vec![sum.clone(), Type::Long],
            Self::ArgMin { score, id } => [vec![score.clone()], id.layout()].concat(),
            Self::Count(item) => vec![item.clone().list()],
            Self::ApproxSet(_) | Self::ApproxCount(_) | Self::Tuple(_) => vec![Type::Bytes],
        }
    }

    /// The type of an ordinary value, which can be compared and joined on.
    pub fn simple(&self) -> Option<&Type> {
        if let Self::Plain(ty) | Self::Vertex(ty) = self { Some(ty) } else { None }
    }

    pub fn is_summable(&self) -> bool {
        match self {
            Self::Plain(Type::List(item)) => item.is_number(),
            Self::Plain(ty) => ty.is_number(),
            _ => false,
        }
    }

    pub fn sketch(&self) -> Option<(Sketch, &Type)> {
        match self {
            Self::ApproxSet(item) => Some((Sketch::Members, item)),
            Self::ApproxCount(item) => Some((Sketch::Count, item)),
            _ => None,
        }
    }

    /// The narrowest kind that values of both fit. A plain type is preferred to `vertex`.
    pub fn widest(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Self::Count(a), Self::Count(b)) => Self::Count(widest(a, b)?),
            (Self::ApproxSet(a), Self::ApproxSet(b)) => Self::ApproxSet(widest(a, b)?),
            (Self::ApproxCount(a), Self::ApproxCount(b)) => Self::ApproxCount(widest(a, b)?),
            (Self::ArgMin { score: a, id }, Self::ArgMin { score: b, id: other_id }) => {
                Self::ArgMin { score: widest(a, b)?, id: Box::new(id.widest(other_id)?) }
            }
            _ => Self::Plain(widest(self.simple()?, other.simple()?)?),
        })
    }
}

/// The type that both widen to, along int < long < float < double, and likewise for arrays.
pub(super) fn widest(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        (Type::List(a), Type::List(b)) => Some(widest(a, b)?.list()),
        _ => (a == b || a.is_number() && b.is_number()).then(|| a.max(b).clone()),
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain(ty) => return ty.fmt(f),
            Self::Vertex(_) => "vertex",
            Self::Avg(Type::List(_)) => "Avg[]",
            Self::Avg(_) => "Avg",
            Self::ArgMin { .. } => "ArgMin",
            Self::Count(_) => "Count",
            Self::ApproxSet(_) => "ApproxSet",
            Self::ApproxCount(_) => "ApproxCount",
            Self::Tuple(_) => "a tuple",
        })
    }
}

impl Term {
    pub fn plain(expr: Expr) -> Self {
        Self { kind: Kind::Plain(expr.ty()), parts: vec![expr] }
    }

    /// The expression of an ordinary value, or the main part of any other.
    pub fn expr(&self) -> Expr {
        self.parts[0].clone()
    }

    /// What `.value` reads of an accumulator.
    pub fn value(&self) -> Option<Self> {
        let derived = |function, ty| Expr::call(function, vec![self.expr()], ty, None);
        Some(match &self.kind {
            Kind::Avg(sum) => {
                let count = cast(self.parts[1].clone(), &Type::Double, None);
                Self::plain(Expr::call(Function::Divide, vec![self.expr(), count], sum.clone(), None))
            }
            Kind::ArgMin { id, .. } => Self { kind: (**id).clone(), parts: self.parts[1..].to_vec() },
            Kind::Count(_) => Self::plain(derived(Function::Length, Type::Int)),
            kind => {
                let estimate = derived(Function::SketchEstimate(kind.sketch()?.0), Type::Long);
                Self::plain(cast(estimate, &Type::Int, None))
            }
        })
    }

    /// The one column that users see.
    pub fn shown(&self) -> Expr {
        self.value().as_ref().unwrap_or(self).expr()
    }

    /// The same value as an ordinary `kind`, if that needs no cast.
    pub fn widened(&self, kind: &Kind) -> Option<Self> {
        let (from, to) = (self.kind.simple()?, kind.simple()?);
        let is_arithmetic = matches!(self.kind, Kind::Vertex(_)) && from != to;
        let fits = !is_arithmetic && widest(from, to).as_ref() == Some(to);
        fits.then(|| Self { kind: kind.clone(), parts: vec![cast(self.expr(), to, None)] })
    }

    pub fn as_type(&self, ty: &Type, span: &Span) -> Result<Expr> {
        let kind = Kind::Plain(ty.clone());
        let mismatch =
            || refuse(span, format!("expected {ty}, found {}", self.kind), advice(&self.kind, &kind));
        Ok(self.widened(&kind).ok_or_else(mismatch)?.expr())
    }

    /// Two ordinary values in the kind that both fit.
    pub fn comparable(left: &Self, right: &Self, span: &Span) -> Result<(Kind, [Expr; 2])> {
        let both = |kind: Kind| {
            let ty = kind.simple()?.clone();
            Some((kind, [left, right].map(|term| cast(term.expr(), &ty, None))))
        };
        left.kind
            .widest(&right.kind)
            .and_then(both)
            .ok_or_else(|| incomparable(&left.kind, &right.kind, span))
    }

    /// The plan's type for an item, if this is an array.
    pub fn item_type(&self) -> Option<Type> {
        if let Kind::Plain(Type::List(item)) | Kind::Avg(Type::List(item)) = &self.kind {
            Some((**item).clone())
        } else {
            None
        }
    }

    /// An item of this array. One of an `Avg[]` is an `Avg`, with the array's count.
    pub fn with_item(&self, item: Expr) -> Self {
        let kind = if let Kind::Avg(_) = self.kind { Kind::Avg(item.ty()) } else { Kind::Plain(item.ty()) };
        Self { kind, parts: [&[item], &self.parts[1..]].concat() }
    }

    pub fn item(&self, position: Expr, span: &Span) -> Option<Self> {
        let item =
            Expr::call(Function::Item, vec![self.expr(), position], self.item_type()?, Some(span.clone()));
        Some(self.with_item(item))
    }
}

/// Converts between numbers, or arrays of them.
pub(super) fn cast(expr: Expr, ty: &Type, span: Option<&Span>) -> Expr {
    if expr.ty() == *ty {
        return expr;
    }
    match (&expr, expr.as_call()) {
        (Expr::Constant(value), _)
            if value.ty() < *ty
                && let Some(value) = convert(value, ty) =>
        {
            return Expr::Constant(value);
        }
        // Only a join of an int with a long narrows exactly, and this undoes it.
        (_, Some((Function::CastExactly, [wide]))) if wide.ty() == *ty => return wide.clone(),
        _ => {}
    }
    Expr::call(Function::Cast, vec![expr], ty.clone(), span.cloned())
}

/// A number as another type. Only a float may be rounded.
pub(super) fn convert(value: &Value, ty: &Type) -> Option<Value> {
    match (ty, value.as_i64()) {
        _ if value.ty() == *ty => Some(value.clone()),
        (Type::Int, whole) => whole?.try_into().ok().map(Value::Int),
        (Type::Long, whole) => whole.map(Value::Long),
        (Type::Float, Some(whole)) => Some(Value::Float(whole as f32)),
        (Type::Float, None) => {
            Some(value.as_f64()? as f32).filter(|single| single.is_finite()).map(Value::Float)
        }
        (Type::Double, _) => value.as_f64().map(Value::Double),
        _ => None,
    }
}

/// Any value as a string.
pub(super) fn spell(expr: Expr) -> Expr {
    if expr.ty() == Type::String {
        expr
    } else {
        Expr::call(Function::Format, vec![expr], Type::String, None)
    }
}

pub(super) fn condition(function: Function, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::call(function, arguments.into(), Type::Bool, None)
}

pub(super) fn incomparable(left: &Kind, right: &Kind, span: &Span) -> Error {
    let help = if left.simple().is_some() { advice(right, left) } else { advice(left, right) };
    refuse(span, format!("cannot compare {left} with {right}"), help)
}

/// What to do about a value of one kind where another is wanted.
pub(super) fn advice(found: &Kind, wanted: &Kind) -> String {
    match (found, found.simple(), wanted.simple()) {
        (Kind::Tuple(_), ..) => "unpack it: `(a, b) = $f(x)`".into(),
        (_, None, Some(_)) => "read an accumulator with `.value`".into(),
        (.., None) => "fill an accumulator with its own aggregate, from values of one type".into(),
        (Kind::Vertex(id), _, Some(ty)) if id.is_number() && ty.is_number() => {
            format!("a vertex is a name, with no arithmetic; `({ty}) v` gives its id as a number")
        }
        (_, Some(from), Some(to)) if from.is_number() && to.is_number() => {
            format!("narrowing needs a cast: `({to}) x`")
        }
        (_, Some(Type::String), Some(to)) if to.is_number() => {
            "convert text with `$toInt`, `$toLong` or `$toDouble`".into()
        }
        (.., Some(Type::String)) => "convert it with `$toStr`".into(),
        (_, Some(Type::List(_)), Some(to)) if to.is_number() => "take an item with `$itemAt`".into(),
        _ => format!("use a value of type {wanted}"),
    }
}
