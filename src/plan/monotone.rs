//! Monotonicity: which way an expression moves when some of its variables rise.
//!
//! A condition rises from false to true. So one analysis tells both whether a better value gives a
//! better result, and whether it still passes a filter.

use super::{Call, Expr, Extreme, Function, Select, Step};
use crate::storage::Type;

/// Each assignment can double the terms of a [`Shift`].
const MOST_TERMS: usize = 1 << 12;

/// How a call moves when one argument rises and the others stay.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slope {
    /// By as much, rounding aside.
    Unit,
    Rising,
    Falling,
}

/// How an expression moves when the values that it reads rise. Only a shift moves strictly.
#[derive(Clone, PartialEq)]
pub(crate) enum Trend {
    Fixed,
    Shifted(Shift),
    Rising,
    Falling,
    Unknown,
}

/// A sum of moving values and fixed terms.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Shift {
    /// The atom that gives each value.
    pub atoms: Vec<usize>,
    /// As doubles.
    pub fixed: Vec<Expr>,
}

/// Gives the least value that a number can have, or negative infinity.
pub(crate) type LowerBound<'a> = &'a dyn Fn(&Expr) -> f64;

impl Call {
    /// `None` if the call is not known to be monotone in the argument at `position`.
    pub fn slope(&self, position: usize, least: LowerBound) -> Option<Slope> {
        use Function::*;
        Some(match (&self.function, position) {
            (Add, _) | (Subtract, 0) => Slope::Unit,
            (Cast, _) if self.ty.is_float() || self.arguments[0].ty() == Type::Int => Slope::Unit,
            (Cast | CastExactly | Least | Greatest | And | Or, _) | (Less | LessOrEqual, 1) | (If, 1 | 2) => {
                Slope::Rising
            }
            (Subtract | Negate | Not | Less | LessOrEqual, _) => Slope::Falling,
            (Multiply, _) if least(&self.arguments[1 - position]) >= 0.0 => Slope::Rising,
            (Divide, 0) if least(&self.arguments[1]) > 0.0 => Slope::Rising,
            _ => return None,
        })
    }
}

impl Trend {
    pub fn of(expr: &Expr, variables: &dyn Fn(usize) -> Self, least: LowerBound) -> Self {
        let Expr::Call(call) = expr else { return expr.as_variable().map_or(Self::Fixed, variables) };
        let parts =
            Vec::from_iter(call.arguments.iter().map(|argument| Self::of(argument, variables, least)));
        let moving = parts.iter().enumerate().filter(|(_, part)| **part != Self::Fixed);
        let mut are_unit = true;
        let directions = moving.map(|(position, part)| {
            let slope = call.slope(position, least);
            are_unit &= slope == Some(Slope::Unit);
            match (slope, part) {
                (None, _) | (_, Self::Unknown) => Self::Unknown,
                _ if (slope == Some(Slope::Falling)) == (*part == Self::Falling) => Self::Rising,
                _ => Self::Falling,
            }
        });
        match directions.reduce(|a, b| if a == b { a } else { Self::Unknown }) {
            Some(Self::Rising) if are_unit => Shift::of(call, parts).map_or(Self::Rising, Self::Shifted),
            direction => direction.unwrap_or(Self::Fixed),
        }
    }

    pub fn never_falls(&self) -> bool {
        !matches!(self, Self::Falling | Self::Unknown)
    }

    /// Whether a condition with this trend that holds still does once the values move toward `extreme`.
    pub fn keeps_holding(&self, extreme: Extreme) -> bool {
        if extreme == Extreme::Max { self.never_falls() } else { matches!(self, Self::Fixed | Self::Falling) }
    }

    /// `expr`, whose trend this is, as a sum.
    pub fn into_shift(self, expr: &Expr) -> Option<Shift> {
        match self {
            Self::Fixed => {
                Some(Shift { atoms: Vec::new(), fixed: vec![expr.clone().cast(&Type::Double, None)] })
            }
            Self::Shifted(shift) => Some(shift),
            _ => None,
        }
    }
}

impl Shift {
    /// Of a call whose moving arguments all have a unit slope.
    fn of(call: &Call, parts: Vec<Trend>) -> Option<Self> {
        let mut sum = Self::default();
        for (position, (part, argument)) in parts.into_iter().zip(&call.arguments).enumerate() {
            let Self { atoms, fixed } = part.into_shift(argument)?;
            let signed = |term| match (&call.function, position) {
                (Function::Subtract, 1) => Expr::call(Function::Negate, vec![term], Type::Double, None),
                _ => term,
            };
            sum.atoms.extend(atoms);
            sum.fixed.extend(fixed.into_iter().map(signed));
        }
        (sum.len() <= MOST_TERMS).then_some(sum)
    }

    pub fn len(&self) -> usize {
        self.atoms.len() + self.fixed.len()
    }
}

impl Select {
    /// The trend of the output after the first `keys`, in a rule of a recursion toward `extreme`.
    /// `recursive` has each atom that reads the recursion, and the column of its value.
    /// It is unknown if a better value could lose a match, or change a key.
    pub fn trend(
        &self,
        recursive: impl Iterator<Item = (usize, usize)>,
        keys: usize,
        extreme: Extreme,
    ) -> Trend {
        let mut variables = vec![Trend::Fixed; self.variables.len()];
        for (atom, column) in recursive {
            for (at, &variable) in self.atoms[atom][column..].iter().enumerate() {
                if self.atoms.iter().flatten().filter(|&&other| other == variable).count() > 1 {
                    return Trend::Unknown;
                }
                // The columns after a value change with it, in no known way.
                let value = Trend::Shifted(Shift { atoms: vec![atom], fixed: Vec::new() });
                variables[variable] = if at == 0 { value } else { Trend::Unknown };
            }
        }
        let least = |expr: &Expr| match expr {
            Expr::Constant(value) => value.as_f64().unwrap_or(f64::NEG_INFINITY),
            _ => f64::NEG_INFINITY,
        };
        let trend = |expr: &Expr, variables: &[Trend]| Trend::of(expr, &|at| variables[at].clone(), &least);
        for step in &self.steps {
            match step {
                Step::Bind(variable, value) => variables[*variable] = trend(value, &variables),
                Step::Filter(condition) if trend(condition, &variables).keeps_holding(extreme) => {}
                _ if step.reads().iter().all(|&variable| variables[variable] == Trend::Fixed) => {}
                _ => return Trend::Unknown,
            }
        }
        let keeps_keys = self.output[..keys].iter().all(|key| trend(key, &variables) == Trend::Fixed);
        if keeps_keys { trend(&self.output[keys], &variables) } else { Trend::Unknown }
    }
}
