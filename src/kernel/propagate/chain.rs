//! A term's algebra: what happens to the source's value on its way along an edge.

use super::{Bounds, Interval};
use crate::plan::{EdgeInput, Expr, Extreme, Function};
use crate::storage::Type;

/// The operations that the state goes through, each of which keeps its order. So a term that
/// has a chain is monotone. Casts keep order too, and are left out.
pub(super) struct Chain<'a> {
    pub links: Vec<Link<'a>>,
    /// The types that the value has on its way.
    pub types: Vec<Type>,
    /// Some step cuts a fraction off.
    pub truncates: bool,
}

pub(super) struct Link<'a> {
    pub operation: Operation,
    /// It does not read the state.
    pub operand: &'a Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Subtract,
    /// By what is never negative.
    Multiply,
    /// By what is always positive.
    Divide,
    Least,
    Greatest,
}

impl<'a> Chain<'a> {
    /// `None` unless `expr` reads the state exactly once, in a way known to keep its order.
    pub fn of(mut expr: &'a Expr, bounds: &Bounds) -> Option<Self> {
        let reads_state = |expr: &Expr| bounds.is_read_by(expr, EdgeInput::State);
        let mut chain = Self { links: Vec::new(), types: Vec::new(), truncates: false };
        while let Some((function, arguments)) = expr.as_call() {
            chain.types.push(expr.ty());
            let whole = expr.ty().is_integer();
            let (inner, operand, state_is_first) = match arguments {
                [inner] if matches!(function, Function::Cast | Function::CastExactly) => {
                    chain.truncates |= whole && inner.ty().is_float();
                    expr = inner;
                    continue;
                }
                [first, second] if !reads_state(second) => (first, second, true),
                [first, second] if !reads_state(first) => (second, first, false),
                _ => return None,
            };
            let operation = match function {
                Function::Add => Operation::Add,
                Function::Subtract if state_is_first => Operation::Subtract,
                Function::Multiply if bounds.of(operand).low >= 0.0 => Operation::Multiply,
                Function::Divide if state_is_first && bounds.of(operand).low > 0.0 => Operation::Divide,
                Function::Least => Operation::Least,
                Function::Greatest => Operation::Greatest,
                _ => return None,
            };
            chain.truncates |= whole && operation == Operation::Divide;
            chain.links.push(Link { operation, operand });
            expr = inner;
        }
        reads_state(expr).then_some(chain)
    }

    fn only(&self, operations: [Operation; 2]) -> bool {
        self.links.iter().all(|link| operations.contains(&link.operation))
    }

    pub fn only_shifts(&self) -> bool {
        self.only([Operation::Add, Operation::Subtract])
    }

    pub fn only_scales(&self) -> bool {
        self.only([Operation::Multiply, Operation::Divide])
    }

    /// All that is added.
    pub fn shift(&self, bounds: &Bounds) -> Interval {
        self.links
            .iter()
            .filter_map(|link| link.shift(bounds))
            .reduce(Interval::plus)
            .unwrap_or(Interval::point(0.0))
    }

    /// All that it is multiplied by.
    pub fn factor(&self, bounds: &Bounds) -> Interval {
        self.links.iter().fold(Interval::point(1.0), |factor, link| link.scaled(factor, bounds))
    }

    /// Whether no edge makes a value better, rounding aside, starting from these seeds.
    pub fn never_improves(&self, extreme: Extreme, seeds: Interval, bounds: &Bounds) -> bool {
        let is_no_better = |range: Interval, neutral: f64| match extreme {
            Extreme::Min => range.low >= neutral,
            Extreme::Max => range.high <= neutral,
        };
        // Scaling moves a negative value the other way.
        let stays_positive = seeds.low >= 0.0 && (self.only_scales() || extreme == Extreme::Min);
        let is_harmless = |link: &Link| match link.operation {
            Operation::Least => extreme == Extreme::Max,
            Operation::Greatest => extreme == Extreme::Min,
            Operation::Add | Operation::Subtract => {
                link.shift(bounds).is_some_and(|shift| is_no_better(shift, 0.0))
            }
            Operation::Multiply | Operation::Divide => {
                stays_positive && is_no_better(link.scaled(Interval::point(1.0), bounds), 1.0)
            }
        };
        // Links of one kind may also make up for each other, unless a fraction is cut off between them.
        // Adding a float and taking it away again may leave a gain.
        let adds_integers = self.only_shifts() && self.types.iter().all(Type::is_integer);
        let cancel_out = adds_integers && is_no_better(self.shift(bounds), 0.0)
            || self.only_scales() && stays_positive && is_no_better(self.factor(bounds), 1.0);
        self.links.iter().all(is_harmless)
            || cancel_out && (!self.truncates || extreme == Extreme::Max && self.only_scales())
    }
}

impl Link<'_> {
    fn shift(&self, bounds: &Bounds) -> Option<Interval> {
        match self.operation {
            Operation::Add => Some(bounds.of(self.operand)),
            Operation::Subtract => Some(bounds.of(self.operand).negated()),
            _ => None,
        }
    }

    fn scaled(&self, factor: Interval, bounds: &Bounds) -> Interval {
        match self.operation {
            Operation::Multiply => factor.times(bounds.of(self.operand)),
            Operation::Divide => factor.over(bounds.of(self.operand)),
            _ => factor,
        }
    }
}

/// Whether an edge that passes the filter still does once its source's value improves.
pub(super) fn is_monotone_filter(filter: &Expr, extreme: Extreme, bounds: &Bounds) -> bool {
    let reads_state = |expr: &Expr| bounds.is_read_by(expr, EdgeInput::State);
    match filter.as_call() {
        _ if !reads_state(filter) => true,
        Some((Function::And | Function::Or, parts)) => {
            parts.iter().all(|part| is_monotone_filter(part, extreme, bounds))
        }
        Some((Function::Not, [negated])) => {
            let opposite = if extreme == Extreme::Min { Extreme::Max } else { Extreme::Min };
            is_monotone_filter(negated, opposite, bounds)
        }
        Some((Function::Less | Function::LessOrEqual, [less, greater])) => {
            let (moving, fixed) = if extreme == Extreme::Min { (less, greater) } else { (greater, less) };
            !reads_state(fixed) && Chain::of(moving, bounds).is_some()
        }
        _ => false,
    }
}

pub(super) fn without_casts(mut expr: &Expr) -> &Expr {
    while let Some((Function::Cast | Function::CastExactly, [inner])) = expr.as_call() {
        expr = inner;
    }
    expr
}
