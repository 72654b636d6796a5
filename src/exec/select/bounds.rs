//! The comparisons that confine a row's matches to one range of a sorted relation.

use crate::plan::{Expr, Function, Slope};
use crate::storage::Type;

/// A test that holds for all keys up to some point, or for all from some point on.
#[derive(Clone)]
pub(super) struct Bound {
    pub endpoint: Endpoint,
    /// Of variables that are known before the join.
    pub operands: Vec<Expr>,
    /// Of the key as variable 0, and then the operands.
    pub test: Expr,
}

/// What a [`Bound`] asks of a relation's order.
#[derive(Clone, PartialEq)]
pub(super) struct Endpoint {
    /// Of the relation's columns.
    pub key: Expr,
    /// Whether it is the low keys that pass.
    pub is_upper: bool,
    /// The test computes with a float key, so an infinity or a NaN could break its order.
    pub needs_finite_keys: bool,
}

impl Bound {
    fn negated(mut self) -> Self {
        self.endpoint.is_upper ^= true;
        Self { test: Expr::condition(Function::Not, [self.test]), ..self }
    }
}

/// `conditions`, and what follows by transitivity through each side that is not at hand yet. So
/// `a < b, b < c, c < a + 7` confines `b` to a band before any `c` is known.
pub(super) fn chained(mut conditions: Vec<Expr>, is_at_hand: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    use Function::{Less, LessOrEqual};
    let sides = |condition: &Expr| match condition.as_call() {
        Some((function @ (Less | LessOrEqual), [low, high])) if !condition.is_draw() => {
            Some((low.clone(), *function == Less, high.clone()))
        }
        _ => None,
    };
    let mut pending = Vec::from_iter(conditions.iter().filter_map(sides));
    while let Some(middle) = pending.iter().map(|(_, _, high)| high).find(|high| !is_at_hand(high)).cloned() {
        let below = Vec::from_iter(pending.extract_if(.., |(_, _, high)| *high == middle));
        let above = Vec::from_iter(pending.extract_if(.., |(low, _, _)| *low == middle));
        for (low, is_strict, _) in below.iter().filter(|(low, ..)| *low != middle) {
            for (_, also_strict, high) in &above {
                let link = (low.clone(), *is_strict || *also_strict, high.clone());
                if !pending.contains(&link) {
                    let function = if link.1 { Less } else { LessOrEqual };
                    conditions.push(Expr::condition(function, [low.clone(), high.clone()]));
                    pending.push(link);
                }
            }
        }
    }
    conditions
}

/// What `condition` implies for the atom with the variables `atom`. It reads only those, and `known` ones.
pub(super) fn implied_by(condition: &Expr, atom: &[usize], known: &[bool]) -> Vec<Bound> {
    use Function::*;
    let comparisons = match condition.as_call() {
        // NaN equals itself, which is to be neither less nor greater.
        Some((Equal, [a, b])) => {
            let not_less = |[low, high]: [&Expr; 2]| {
                Sides { atom, known }
                    .bound(&Expr::condition(Less, [low.clone(), high.clone()]))
                    .map(Bound::negated)
            };
            return [[b, a], [a, b]].into_iter().filter_map(not_less).collect();
        }
        Some((function @ (Less | LessOrEqual), [low, high])) => match low.as_call() {
            Some((Abs, [inner])) if Sides { atom, known }.is_mixed(inner) => {
                let negated = Expr::call(Negate, vec![inner.clone()], inner.ty(), None);
                vec![(function.clone(), inner.clone(), high), (function.clone(), negated, high)]
            }
            _ => vec![(function.clone(), low.clone(), high)],
        },
        _ => Vec::new(),
    };
    let bound = |(function, low, high): (Function, Expr, &Expr)| {
        Sides { atom, known }.bound(&Expr::condition(function, [low, high.clone()]))
    };
    comparisons.into_iter().filter_map(bound).collect()
}

/// The share of a relation's `rows` that these bounds leave, as a guess.
pub(super) fn rows_within(bounds: &[Bound], rows: f64) -> f64 {
    let endpoints = || bounds.iter().map(|bound| &bound.endpoint);
    let pairs = endpoints().filter(|endpoint| endpoint.is_upper).flat_map(|upper| {
        endpoints()
            .filter(|endpoint| !endpoint.is_upper)
            .map(|lower| upper.key.variables() == lower.key.variables())
    });
    // A band on one column is found exactly, and one long interval blurs the search for the others.
    match pairs.max() {
        Some(true) => rows.powf(0.2),
        Some(false) => rows.powf(0.6),
        None => rows / 3.0,
    }
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    atom: &'a [usize],
    known: &'a [bool],
}

impl Sides<'_> {
    fn is_known(self, expr: &Expr) -> bool {
        expr.variables().into_iter().all(|variable| self.known[variable])
    }

    fn is_mixed(self, expr: &Expr) -> bool {
        !self.is_known(expr) && expr.variables().into_iter().any(|variable| self.known[variable])
    }

    /// Follows the one unknown argument down to where it reads nothing else.
    fn bound(self, comparison: &Expr) -> Option<Bound> {
        use Function::*;
        let (mut key, mut is_upper, mut float_sums) = (comparison, false, 0);
        while self.is_mixed(key) {
            let Expr::Call(call) = key else { return None };
            let (function, arguments) = (&call.function, &call.arguments);
            let mut unknown = arguments.iter().enumerate().filter(|(_, argument)| !self.is_known(argument));
            let ((position, argument), None) = (unknown.next()?, unknown.next()) else { return None };
            // Other monotone functions may turn only some keys into NaN.
            (std::ptr::eq(key, comparison) || matches!(function, Add | Subtract | Negate | Cast))
                .then_some(())?;
            is_upper ^= call.slope(position, &|_| f64::NEG_INFINITY)? == Slope::Falling;
            float_sums += usize::from(matches!(function, Add | Subtract) && key.ty().is_float());
            key = argument;
        }
        // One sum of a finite key is never NaN for only some keys.
        if std::ptr::eq(key, comparison) || float_sums > 1 || matches!(key.ty(), Type::List(_)) {
            return None;
        }
        let mut operands = Vec::new();
        let test = comparison.replace(&mut |part| match part {
            _ if part == key => Some(Expr::Variable(0, key.ty())),
            _ if self.is_known(part) => {
                operands.push(part.clone());
                Some(Expr::Variable(operands.len(), part.ty()))
            }
            _ => None,
        });
        let column = |variable| self.atom.iter().position(|&other| other == variable).unwrap_or_default();
        let endpoint = Endpoint { key: key.renumber(column), is_upper, needs_finite_keys: float_sums > 0 };
        Some(Bound { endpoint, operands, test })
    }
}
