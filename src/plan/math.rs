//! The rest of Java's `Math`: functions from doubles to a double, none of which fails.

/// One entry of the table below.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Math(usize);

#[derive(Clone, Copy)]
pub(crate) enum MathCode {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    Ternary(fn(f64, f64, f64) -> f64),
}

use MathCode::{Binary, Ternary, Unary};

const FUNCTIONS: &[(&str, MathCode)] = &[
    ("rint", Unary(f64::round_ties_even)),
    ("IEEEremainder", Binary(ieee_remainder)),
    ("acos", Unary(f64::acos)),
    ("asin", Unary(f64::asin)),
    ("atan", Unary(f64::atan)),
    ("atan2", Binary(f64::atan2)),
    ("cbrt", Unary(f64::cbrt)),
    ("ceil", Unary(f64::ceil)),
    ("copySign", Binary(f64::copysign)),
    ("cos", Unary(f64::cos)),
    ("cosh", Unary(f64::cosh)),
    ("expm1", Unary(f64::exp_m1)),
    ("floor", Unary(f64::floor)),
    ("fma", Ternary(f64::mul_add)),
    ("hypot", Binary(f64::hypot)),
    ("log10", Unary(f64::log10)),
    ("log1p", Unary(f64::ln_1p)),
    ("nextAfter", Binary(next_after)),
    ("nextDown", Unary(f64::next_down)),
    ("nextUp", Unary(f64::next_up)),
    ("round", Unary(round_ties_up)),
    ("signum", Unary(|x| if x == 0.0 { x } else { x.signum() })),
    ("sin", Unary(f64::sin)),
    ("sinh", Unary(f64::sinh)),
    ("tan", Unary(f64::tan)),
    ("tanh", Unary(f64::tanh)),
    ("toDegrees", Unary(f64::to_degrees)),
    ("toRadians", Unary(f64::to_radians)),
    ("ulp", Unary(|x| if x.is_infinite() { x.abs() } else { x.abs().next_up() - x.abs() })),
];

impl Math {
    /// `rint`, which is first in the table.
    pub const NEAREST: Self = Self(0);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FUNCTIONS.len()).map(Self)
    }

    /// The function that Java calls `name`. Here `round` gives a double, for a cast to follow.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        FUNCTIONS[self.0].0
    }

    pub fn code(self) -> MathCode {
        FUNCTIONS[self.0].1
    }

    pub fn arity(self) -> usize {
        match self.code() {
            Unary(_) => 1,
            Binary(_) => 2,
            Ternary(_) => 3,
        }
    }
}

impl std::fmt::Debug for Math {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// Adding a half first would round 0.49999999999999994 up.
fn round_ties_up(x: f64) -> f64 {
    if x - x.floor() >= 0.5 { x.floor() + 1.0 } else { x.floor() }
}

fn next_after(x: f64, toward: f64) -> f64 {
    match x.partial_cmp(&toward) {
        Some(std::cmp::Ordering::Less) => x.next_up(),
        Some(std::cmp::Ordering::Greater) => x.next_down(),
        Some(std::cmp::Ordering::Equal) => toward,
        None => f64::NAN,
    }
}

/// What is left of `x` after taking away the nearest multiple of `y`, the even one on a tie.
fn ieee_remainder(x: f64, y: f64) -> f64 {
    let y = y.abs();
    let left = (x % y).abs();
    let quotient_is_odd = (x % (2.0 * y)).abs() >= y;
    let rounds_up = 2.0 * left > y || 2.0 * left == y && quotient_is_odd;
    x.signum() * if rounds_up { left - y } else { left }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_go_as_in_java() {
        assert_eq!([-2.5, 2.5, 0.49999999999999994].map(round_ties_up), [-2.0, 3.0, 0.0]);
        assert_eq!([5.0, 7.0, -7.0, 6.5].map(|x| ieee_remainder(x, 2.0)), [1.0, -1.0, 1.0, 0.5]);
    }
}
