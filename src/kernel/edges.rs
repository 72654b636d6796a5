//! The edges that a kernel runs over, and what each contributes.

use super::Vertices;
use crate::error::Result;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function};
use crate::storage::{Bitmap, Graph};

/// A matrix joined with a vertex table at either end. An edge counts only if its ends are present
/// in those tables. Weights and ids are read in the types of the term's variables.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub graph: &'a Graph,
    pub source: Option<&'a Vertices>,
    pub target: Option<&'a Vertices>,
    pub term: &'a EdgeTerm,
}

impl<'a> Edges<'a> {
    /// The sources whose edges count, on the host, or `None` for all.
    pub fn present_sources(&self) -> Result<Option<&'a Bitmap>> {
        self.source.map_or(Ok(None), |table| table.present.bitmap())
    }

    /// The targets whose edges count, on the host, or `None` for all.
    pub fn present_targets(&self) -> Result<Option<&'a Bitmap>> {
        self.target.map_or(Ok(None), |table| table.present.bitmap())
    }
}

impl EdgeTerm {
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.filter.iter().chain(&self.value)
    }

    /// The inputs that the filter or the value reads.
    pub(crate) fn inputs_read(&self) -> impl Iterator<Item = EdgeInput> {
        self.expressions().flat_map(Expr::variables).map(|variable| self.inputs[variable])
    }

    /// Whether the value is the state plus the weight, of which no fraction is cut off.
    pub(crate) fn adds_weight(&self) -> bool {
        let is =
            |expr: &Expr, input| expr.as_variable().is_some_and(|variable| self.inputs[variable] == input);
        let is_weight = |expr: &Expr| match expr.as_call() {
            Some((Function::Cast, [weight])) if expr.ty().is_float() || weight.ty().is_integer() => {
                is(weight, EdgeInput::Weight)
            }
            _ => is(expr, EdgeInput::Weight),
        };
        let adds = |a, b| is(a, EdgeInput::State) && is_weight(b);
        matches!(self.value.as_ref().and_then(Expr::as_call), Some((Function::Add, [a, b])) if adds(a, b) || adds(b, a))
    }

    pub(crate) fn reads(&self, input: EdgeInput) -> bool {
        self.inputs_read().any(|read| read == input)
    }
}
