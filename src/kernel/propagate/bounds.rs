//! What a term can yield, from the ranges of its inputs.

use super::Interval;
use crate::error::Result;
use crate::kernel::{Edges, Vertices};
use crate::plan::{Call, EdgeInput, EdgeTerm, Expr, Function};
use crate::storage::Facts;

/// A term, and the range of each of its variables.
#[derive(Clone)]
pub(crate) struct Bounds<'a> {
    pub term: &'a EdgeTerm,
    pub(super) ranges: Vec<Interval>,
}

impl<'a> Bounds<'a> {
    /// Before any data is read, only the weights are known.
    pub fn from_facts(term: &'a EdgeTerm, facts: &Facts) -> Self {
        let unknown = Self { term, ranges: vec![Interval::ANY; term.inputs.len()] };
        unknown.with(EdgeInput::Weight, Interval::of_weights(facts))
    }

    pub fn measured(edges: &Edges<'a>) -> Result<Self> {
        let mut bounds = Self::from_facts(edges.term, &edges.graph.facts);
        for variable in edges.term.expressions().flat_map(Expr::variables) {
            bounds.ranges[variable] = match edges.term.inputs[variable] {
                EdgeInput::State | EdgeInput::Carried(_) | EdgeInput::Weight => continue,
                EdgeInput::Column(column) => {
                    let (low, high) = edges.graph.columns[column].1;
                    Interval { low, high }
                }
                EdgeInput::SourceId | EdgeInput::TargetId => Interval::of_column(&edges.graph.ids.extremes()),
                EdgeInput::Source(column) => column_range(edges.source, column)?,
                EdgeInput::Target(column) => column_range(edges.target, column)?,
            };
        }
        Ok(bounds)
    }

    /// Where `expr`, a part of the term, lies over all edges.
    pub fn of(&self, expr: &Expr) -> Interval {
        Interval::of(expr, &|variable| self.ranges[variable])
    }

    /// The same term, with another range for one input.
    pub fn with(&self, input: EdgeInput, range: Interval) -> Self {
        let choose = |(&other, &old): (&EdgeInput, &Interval)| if other == input { range } else { old };
        Self { term: self.term, ranges: self.term.inputs.iter().zip(&self.ranges).map(choose).collect() }
    }

    /// What edges with these weights contribute from these states, or `None` if none passes the filter.
    pub fn candidates(&self, states: Interval, weights: Interval) -> Option<Interval> {
        let variables = |variable: usize| match self.term.inputs[variable] {
            EdgeInput::State => states,
            EdgeInput::Weight => weights,
            _ => self.ranges[variable],
        };
        let range =
            |expr: &Option<Expr>| expr.as_ref().map_or(Interval::ANY, |expr| Interval::of(expr, &variables));
        (range(&self.term.filter) != Interval::FALSE).then(|| range(&self.term.value))
    }

    /// Whether an edge could fail other than by carrying its source's value out of range.
    pub fn may_fail(&self) -> bool {
        use Function::*;
        let from_zero = self.with(EdgeInput::State, Interval::point(0.0));
        let is_safe = |part: &Expr, call: &Call| match (&call.function, &call.arguments[..]) {
            (Add | Subtract | Multiply | Negate | Abs | Cast, _) => from_zero.of(part).fits(&call.ty),
            (Divide | Remainder | FloorDivide | FloorRemainder, [_, divisor]) => self.of(divisor).low > 0.0,
            _ => false,
        };
        let may_fail =
            |part: &Expr| matches!(part, Expr::Call(call) if call.can_fail() && !is_safe(part, call));
        self.term.expressions().any(|expr| expr.contains(&may_fail))
    }

    pub fn is_read_by(&self, expr: &Expr, input: EdgeInput) -> bool {
        expr.variables().iter().any(|&variable| self.term.inputs[variable] == input)
    }
}

fn column_range(table: Option<&Vertices>, column: usize) -> Result<Interval> {
    let Some(table) = table else { return Ok(Interval::ANY) };
    let (_, columns) = Vertices { columns: vec![table.columns[column].clone()], ..table.clone() }.gather()?;
    Ok(columns.first().map_or(Interval::ANY, Interval::of_column))
}
