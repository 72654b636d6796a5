//! Grouping, and the one definition of each aggregate.
//!
//! Only the code that computes a fold names it. The rest asks for a property, so a new fold is
//! declined or accepted everywhere by what [`Fold::properties`] declares.

use super::{Expr, Function, NamedFunction, Sketch};
use crate::storage::{Type, Value};

/// Keeps one row for each value of the first `keys` columns, folding the other columns.
///
/// Rows go out with the types they came in with, so a result can be folded again: by a later
/// rule, a later round or another node. With no fold this removes duplicates.
/// No input gives no row, even with no keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Reduction {
    pub keys: usize,
    /// Each takes the next [`Fold::width`] columns.
    pub folds: Vec<Fold>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fold {
    /// Of numbers, or item by item of lists. Overflow is judged on the total.
    Sum,
    /// Of doubles: the logarithm of the sum of their exponentials.
    LogSum,
    /// The least or greatest of one column, and the columns that come with the winning row.
    /// Ties go to the row whose `tie_breakers` are least, whichever the extreme. The `witnesses`
    /// after those come from any winner, and in a fixpoint from one that strictly improved.
    /// NaN loses to every number under both extremes.
    Best { extreme: Extreme, tie_breakers: usize, witnesses: usize },
    /// Of sets, each held as a sorted list without repeats.
    Union,
    /// Of lists: all their items, sorted. Each further column is a list of sort keys, one for each item, and
    /// comes with whether it descends. The items themselves break ties.
    List { descending: Vec<bool> },
    /// Of approximate sets, as [`Function::SketchOf`](super::Function::SketchOf) makes them.
    Sketch(Sketch),
    /// `f(stored, next)` over a group's rows, in order. It need not be associative.
    User(NamedFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Extreme {
    Min,
    Max,
}

/// The algebra of a fold.
pub(crate) struct Properties {
    pub name: &'static str,
    /// The scalar function that folds two values, if there is one.
    pub operator: Option<Function>,
    /// Gives the value of a type that changes no result.
    pub identity: Option<fn(&Type) -> Value>,
    /// A repeated row changes nothing.
    pub is_idempotent: bool,
    /// A row can be taken back, by folding in its negation.
    pub is_invertible: bool,
    /// A group of one row has that row as its result.
    pub keeps_a_lone_row: bool,
    pub growth: Growth,
    pub regrouping: Regrouping,
}

/// Which way a result can move as rows arrive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Growth {
    /// Only toward this extreme: it is the best of the rows.
    Toward(Extreme),
    /// By each row's value, so one way if all have one sign.
    Additive,
    /// It is a set that only gains members.
    Superset,
    Unknown,
}

/// What comes of folding parts of a group first, and then their results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Regrouping {
    Exact,
    /// The same, except that a part may be rounded, or may overflow where the whole does not.
    Arithmetic,
    /// The result may differ.
    Inexact,
}

impl Reduction {
    pub fn distinct(columns: usize) -> Self {
        Self { keys: columns, folds: Vec::new() }
    }

    /// Adds up a column of counts after the keys.
    pub fn count(keys: usize) -> Self {
        Self { keys, folds: vec![Fold::COUNT] }
    }

    /// Each fold, and the first of its columns.
    pub fn placed_folds(&self) -> impl Iterator<Item = (&Fold, usize)> {
        self.folds
            .iter()
            .scan(self.keys, |next, fold| Some((fold, std::mem::replace(next, *next + fold.width()))))
    }

    /// Whether repeating an input row changes nothing.
    pub fn is_idempotent(&self) -> bool {
        self.folds.iter().all(Fold::is_idempotent)
    }

    /// Whether some of the rows may be reduced first, rounding aside.
    pub fn is_associative(&self, schema: &[Type]) -> bool {
        self.placed_folds().all(|(fold, first)| {
            fold.properties().regrouping == Regrouping::Exact || fold.rounds(&schema[first])
        })
    }

    /// The extreme, if the only fold is a minimum or maximum.
    pub fn extreme(&self) -> Option<Extreme> {
        if let [only] = &self.folds[..] { only.extreme() } else { None }
    }
}

impl Fold {
    /// A count is a sum of ones, so that counts can be folded again.
    pub const COUNT: Self = Self::Sum;
    /// What each row gives a count.
    pub const ONE: Expr = Expr::Constant(Value::Long(1));

    pub fn best(extreme: Extreme) -> Self {
        Self::Best { extreme, tie_breakers: 0, witnesses: 0 }
    }

    pub fn properties(&self) -> Properties {
        // Claiming nothing is always safe: such a fold runs only in the general reducer.
        let opaque = |name| Properties {
            name,
            operator: None,
            identity: None,
            is_idempotent: false,
            is_invertible: false,
            keeps_a_lone_row: false,
            growth: Growth::Unknown,
            regrouping: Regrouping::Inexact,
        };
        let set = |name, regrouping| Properties {
            identity: Some(Value::blank),
            is_idempotent: true,
            growth: Growth::Superset,
            regrouping,
            ..opaque(name)
        };
        match *self {
            Self::Sum => Properties {
                operator: Some(Function::Add),
                identity: Some(Value::blank),
                is_invertible: true,
                keeps_a_lone_row: true,
                growth: Growth::Additive,
                regrouping: Regrouping::Arithmetic,
                ..opaque("sum")
            },
            Self::LogSum => Properties { keeps_a_lone_row: true, ..opaque("logsumexp") },
            Self::Best { extreme, .. } => Properties {
                operator: Some(if extreme == Extreme::Min { Function::Least } else { Function::Greatest }),
                is_idempotent: true,
                keeps_a_lone_row: true,
                growth: Growth::Toward(extreme),
                regrouping: Regrouping::Exact,
                ..opaque(if extreme == Extreme::Min { "min" } else { "max" })
            },
            Self::Union => set("union", Regrouping::Exact),
            Self::Sketch(Sketch::Count) => set("sketch", Regrouping::Exact),
            // Each part sizes a Bloom filter of its own.
            Self::Sketch(Sketch::Members) => set("sketch", Regrouping::Inexact),
            Self::List { .. } => Properties { regrouping: Regrouping::Exact, ..opaque("list") },
            Self::User(_) => opaque("user"),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Best { tie_breakers, witnesses, .. } => 1 + tie_breakers + witnesses,
            Self::List { descending } => 1 + descending.len(),
            _ => 1,
        }
    }

    pub fn tie_breakers(&self) -> usize {
        if let Self::Best { tie_breakers, .. } = *self { tie_breakers } else { 0 }
    }

    pub fn extreme(&self) -> Option<Extreme> {
        if let Growth::Toward(extreme) = self.properties().growth { Some(extreme) } else { None }
    }

    /// Whether kernels have code for it: a sum, or a minimum or maximum that no other column follows.
    pub fn is_elementary(&self) -> bool {
        matches!(self, Self::Sum | Self::Best { tie_breakers: 0, witnesses: 0, .. })
    }

    pub fn is_idempotent(&self) -> bool {
        self.properties().is_idempotent
    }

    /// Whether `term` is a constant that changes no result. A sum of lists has none, as lengths vary.
    pub fn is_identity(&self, term: &Expr) -> bool {
        let Properties { identity, growth, .. } = self.properties();
        (term.ty().is_number() || growth == Growth::Superset)
            && identity.is_some_and(|identity| *term == Expr::Constant(identity(&term.ty())))
    }

    /// Whether the result for part of a group of `ty` may be rounded.
    pub fn rounds(&self, ty: &Type) -> bool {
        self.properties().regrouping == Regrouping::Arithmetic && ty.is_float()
    }

    /// Whether part of a group of `ty` may overflow where the whole does not.
    pub fn may_overflow(&self, ty: &Type) -> bool {
        self.properties().regrouping == Regrouping::Arithmetic && !ty.is_float()
    }

    /// A term that folds as `count` copies of `term` would. Both have one type.
    pub fn repeated(&self, term: &Expr, count: Expr) -> Option<Expr> {
        match (self.properties().growth, term) {
            _ if self.is_idempotent() => Some(term.clone()),
            (Growth::Additive, Expr::Constant(one)) if one.as_f64() == Some(1.0) => Some(count),
            // An integer product could overflow where the total does not.
            (Growth::Additive, _) if term.ty().is_float() => {
                Some(Expr::call(Function::Multiply, vec![term.clone(), count], term.ty(), None))
            }
            _ => None,
        }
    }
}

/// A mean is held as a sum and a count, so that means can be folded again.
pub(crate) struct Mean;

impl Mean {
    pub const FOLDS: [Fold; 2] = [Fold::Sum, Fold::COUNT];

    /// What a double, or a list of them, gives each fold.
    pub fn terms(value: Expr) -> [Expr; 2] {
        [value, Fold::ONE]
    }

    pub fn of(sum: Expr, count: Expr) -> Expr {
        Expr::call(Function::Divide, vec![sum.clone(), count.cast(&Type::Double, None)], sum.ty(), None)
    }
}
