//! A relaxation's algebra: the operations that take the source's value along an edge.

use super::{Bounds, Interval};
use crate::plan::{EdgeInput, Expr, Extreme, Function, Slope, Trend};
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
    /// A sum, a difference, a least or greatest, or a product or quotient that keeps the sign.
    pub function: &'a Function,
    /// It does not read the state.
    pub operand: &'a Expr,
}

impl<'a> Chain<'a> {
    /// The chain of each value that `expr` may pick, if it is the best of some, or the edge decides among them.
    pub fn branches(expr: &'a Expr, bounds: &Bounds) -> Option<Vec<Self>> {
        let reads_state = |expr: &Expr| bounds.is_read_by(expr, EdgeInput::State);
        let branches = match expr.as_call() {
            Some((Function::If, [condition, branches @ ..])) if !reads_state(condition) => branches,
            Some((Function::Least | Function::Greatest, branches)) if branches.iter().all(reads_state) => {
                branches
            }
            _ => return Some(vec![Self::of(expr, bounds)?]),
        };
        branches.iter().try_fold(Vec::new(), |mut chains, branch| {
            chains.extend(Self::branches(branch, bounds)?);
            Some(chains)
        })
    }

    /// `None` unless `expr` reads the state exactly once, in a way known to keep its order.
    fn of(mut expr: &'a Expr, bounds: &Bounds) -> Option<Self> {
        let reads_state = |expr: &Expr| bounds.is_read_by(expr, EdgeInput::State);
        let mut chain = Self { links: Vec::new(), types: Vec::new(), truncates: false };
        while let Expr::Call(call) = expr {
            let mut moving = (0..call.arguments.len()).filter(|&at| reads_state(&call.arguments[at]));
            let (Some(position), None) = (moving.next(), moving.next()) else { return None };
            call.slope(position, &|operand| bounds.of(operand).low)
                .filter(|&slope| slope != Slope::Falling)?;
            expr = &call.arguments[position];
            chain.types.push(call.ty.clone());
            chain.truncates |=
                call.ty.is_integer() && (expr.ty().is_float() || call.function == Function::Divide);
            match &call.arguments[..] {
                [_] => {}
                pair @ [_, _] if call.ty != Type::Bool => {
                    chain.links.push(Link { function: &call.function, operand: &pair[1 - position] })
                }
                _ => return None,
            }
        }
        reads_state(expr).then_some(chain)
    }

    fn only(&self, functions: [Function; 2]) -> bool {
        self.links.iter().all(|link| functions.contains(link.function))
    }

    pub fn only_shifts(&self) -> bool {
        self.only([Function::Add, Function::Subtract])
    }

    pub fn only_scales(&self) -> bool {
        self.only([Function::Multiply, Function::Divide])
    }

    /// All that is added.
    pub fn shift(&self, bounds: &Bounds) -> Interval {
        self.links
            .iter()
            .filter_map(|link| link.shift(bounds))
            .reduce(Interval::plus)
            .unwrap_or(Interval::point(0.0))
    }

    /// The sizes of all the operands, added up.
    pub fn magnitude(&self, bounds: &Bounds) -> f64 {
        self.links.iter().map(|link| bounds.of(link.operand).magnitude()).sum()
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
        let is_harmless = |link: &Link| match link.function {
            Function::Least => extreme == Extreme::Max,
            Function::Greatest => extreme == Extreme::Min,
            Function::Add | Function::Subtract => {
                link.shift(bounds).is_some_and(|shift| is_no_better(shift, 0.0))
            }
            _ => stays_positive && is_no_better(link.scaled(Interval::point(1.0), bounds), 1.0),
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
        match self.function {
            Function::Add => Some(bounds.of(self.operand)),
            Function::Subtract => Some(bounds.of(self.operand).negated()),
            _ => None,
        }
    }

    fn scaled(&self, factor: Interval, bounds: &Bounds) -> Interval {
        match self.function {
            Function::Multiply => factor.times(bounds.of(self.operand)),
            Function::Divide => factor.over(bounds.of(self.operand)),
            _ => factor,
        }
    }
}

/// Whether an edge that passes the filter still does once its source's value improves.
pub(super) fn is_monotone_filter(filter: &Expr, extreme: Extreme, bounds: &Bounds) -> bool {
    let trend = |input: usize| {
        if bounds.term.inputs[input] == EdgeInput::State { Trend::Rising } else { Trend::Fixed }
    };
    Trend::of(filter, &trend, &|operand| bounds.of(operand).low).keeps_holding(extreme)
}

pub(super) fn without_casts(mut expr: &Expr) -> &Expr {
    while let Some((Function::Cast | Function::CastExactly, [inner])) = expr.as_call() {
        expr = inner;
    }
    expr
}
