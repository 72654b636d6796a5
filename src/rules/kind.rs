//! The language's types, and how each is held in the plan's columns.

use std::fmt;

use crate::error::{Error, Span};
use crate::plan::Sketch;
use crate::storage::Type;
use crate::syntax::refuse;

/// A type as programs see it. The types inside an accumulator come from the rules that fill it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Plain(Type),
    /// An id of the graph, which has no arithmetic.
    Vertex(Type),
    /// The sum of doubles, lists of them, times or decimals, and how many there were.
    Avg(Type),
    /// The least score, and its id.
    ArgMin {
        score: Type,
        id: Box<Kind>,
    },
    /// The distinct values, as a list.
    Count(Type),
    /// A Bloom filter, or a distinct-count sketch, of values of this type.
    Sketch(Sketch, Type),
    /// The results of a user function, packed as bytes.
    Tuple(Vec<Type>),
}

impl Kind {
    pub fn layout(&self) -> Vec<Type> {
        match self {
            Self::Plain(ty) | Self::Vertex(ty) => vec![ty.clone()],
            Self::Avg(of) => vec![if of.is_counted() { Type::Double } else { of.clone() }, Type::Long],
            Self::ArgMin { score, id } => [vec![score.clone()], id.layout()].concat(),
            Self::Count(item) => vec![item.clone().list()],
            Self::Sketch(..) | Self::Tuple(_) => vec![Type::Bytes],
        }
    }

    /// What `explain` calls each column of the [`layout`](Self::layout) of a value called `name`.
    pub fn part_names(&self, name: &str) -> Vec<String> {
        match self {
            Self::Avg(_) => vec![format!("{name}.sum"), format!("{name}.count")],
            Self::ArgMin { .. } => vec![format!("{name}.score"), format!("{name}.id")],
            _ => vec![name.into()],
        }
    }

    /// The type of an ordinary value, which can be compared and joined on.
    pub fn simple(&self) -> Option<&Type> {
        if let Self::Plain(ty) | Self::Vertex(ty) = self { Some(ty) } else { None }
    }

    /// The kind that also holds null. An accumulator has none.
    pub fn optional(self) -> Self {
        match self {
            Self::Plain(ty) => Self::Plain(ty.optional()),
            Self::Vertex(ty) => Self::Vertex(ty.optional()),
            accumulator => accumulator,
        }
    }

    pub fn is_optional(&self) -> bool {
        self.simple().is_some_and(Type::is_optional)
    }

    /// The kind of the values that are not null.
    pub fn required(&self) -> Self {
        match self {
            Self::Plain(ty) => Self::Plain(ty.required().clone()),
            Self::Vertex(ty) => Self::Vertex(ty.required().clone()),
            accumulator => accumulator.clone(),
        }
    }

    /// As [`widest`](Self::widest), for a column that stores both and so is optional if either is.
    pub fn holding(&self, other: &Self) -> Option<Self> {
        let values = self.required().widest(&other.required())?;
        Some(if self.is_optional() || other.is_optional() { values.optional() } else { values })
    }

    pub fn is_summable(&self) -> bool {
        match self {
            Self::Plain(Type::List(item)) => item.is_number(),
            Self::Plain(ty) => ty.is_additive(),
            _ => false,
        }
    }

    /// The narrowest kind that values of both fit. A plain type is preferred to `vertex`.
    pub fn widest(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Self::Avg(a), Self::Avg(b)) => Self::Avg(a.widest(b)?),
            (Self::Count(a), Self::Count(b)) => Self::Count(a.widest(b)?),
            (Self::Sketch(own, a), Self::Sketch(other, b)) if own == other => {
                Self::Sketch(*own, a.widest(b)?)
            }
            (Self::ArgMin { score: a, id }, Self::ArgMin { score: b, id: other_id }) => {
                Self::ArgMin { score: a.widest(b)?, id: Box::new(id.widest(other_id)?) }
            }
            _ => Self::Plain(self.simple()?.widest(other.simple()?)?),
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain(ty) => return ty.fmt(f),
            Self::Vertex(Type::Optional(_)) => "vertex?",
            Self::Vertex(_) => "vertex",
            Self::Avg(Type::List(_)) => "Avg[]",
            Self::Avg(_) => "Avg",
            Self::ArgMin { .. } => "ArgMin",
            Self::Count(_) => "Count",
            Self::Sketch(Sketch::Members, _) => "ApproxSet",
            Self::Sketch(Sketch::Count, _) => "ApproxCount",
            Self::Tuple(_) => "a tuple",
        })
    }
}

pub(super) fn incomparable(left: &Kind, right: &Kind, span: &Span) -> Error {
    let is_text_beside_time =
        left.simple() == Some(&Type::String) && right.simple().is_some_and(Type::is_counted);
    let help = if left.simple().is_some() && !is_text_beside_time {
        advice(right, left)
    } else {
        advice(left, right)
    };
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
        (_, Some(from), Some(to)) if let Some(advice) = from.advice(to) => advice,
        (_, Some(from), Some(to)) if from.is_numeric() && to.is_number() => {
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
