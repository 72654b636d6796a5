//! Typed values, as expressions of the plan.

use super::kind::{Kind, advice, incomparable};
use crate::error::{Result, Span};
use crate::plan::{Expr, Function, Mean};
use crate::storage::Type;
use crate::syntax::refuse;

/// A value of some kind, as an expression for each column of its [`Kind::layout`].
#[derive(Clone)]
pub(super) struct Term {
    pub kind: Kind,
    pub parts: Vec<Expr>,
}

impl Term {
    pub fn plain(expr: Expr) -> Self {
        Self { kind: Kind::Plain(expr.ty()), parts: vec![expr] }
    }

    /// The expression of an ordinary value, or an accumulator's first column.
    pub fn expr(&self) -> Expr {
        self.parts[0].clone()
    }

    /// What `.value` reads of an accumulator.
    pub fn value(&self) -> Option<Self> {
        let derived = |function, ty| Expr::call(function, vec![self.expr()], ty, None);
        Some(match &self.kind {
            Kind::Avg(of) => Self::plain(Mean::of_type(of, self.expr(), self.parts[1].clone())),
            Kind::ArgMin { id, .. } => Self { kind: (**id).clone(), parts: self.parts[1..].to_vec() },
            Kind::Count(_) => Self::plain(derived(Function::Length, Type::Int)),
            Kind::Sketch(sketch, _) => {
                Self::plain(derived(Function::SketchEstimate(*sketch), Type::Long).cast(&Type::Int, None))
            }
            _ => return None,
        })
    }

    /// The one column that users see.
    pub fn shown(&self) -> Expr {
        self.value().as_ref().unwrap_or(self).expr()
    }

    /// The same value as an ordinary `kind`, if that needs no cast.
    pub fn widened(&self, kind: &Kind) -> Option<Self> {
        let (from, to) = (self.kind.simple()?.required(), kind.simple()?.required());
        let is_arithmetic = matches!(self.kind, Kind::Vertex(_)) && from != to;
        let fits = !is_arithmetic && from.widens_to(to) && (kind.is_optional() || !self.kind.is_optional());
        fits.then(|| Self { kind: kind.clone(), parts: vec![self.stored_as(kind)] })
    }

    /// An ordinary value as a column of `kind` holds it.
    pub fn stored_as(&self, kind: &Kind) -> Expr {
        let value = self.expr().cast_values(&kind.required().layout()[0]);
        if kind.is_optional() { value.wrapped() } else { value }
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
            Some((kind, [left, right].map(|term| term.expr().cast(&ty, None))))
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

    /// The array of just this value, unless it is an array or an accumulator.
    pub fn in_array(self) -> Self {
        match self.kind.simple() {
            None | Some(Type::List(_)) => self,
            Some(ty) => Self::plain(Expr::call(Function::List, vec![self.expr()], ty.clone().list(), None)),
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

/// Any value as a string.
pub(super) fn spell(expr: Expr) -> Expr {
    if expr.ty() == Type::String {
        expr
    } else {
        Expr::call(Function::Format, vec![expr], Type::String, None)
    }
}
