//! The scalar functions, and the properties that rewrites rely on.

use super::Call;
use crate::storage::Type;

/// A function of one row. Unless a variant says otherwise, its arguments share one type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    /// On integers, overflow is an error here and in the other arithmetic.
    Add,
    Subtract,
    Multiply,
    /// Integers round toward zero and fail on a zero divisor; floats follow IEEE 754.
    Divide,
    /// Has the dividend's sign.
    Remainder,
    Negate,
    Abs,
    Least,
    Greatest,
    /// Between numbers, to the call's type. Cuts toward zero, and fails if the value does not fit.
    Cast,
    /// Comparisons follow the total order of [`Value`](crate::Value).
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// The second argument is evaluated only where it decides, as for `Or` and `If`.
    And,
    Or,
    Not,
    /// A condition, the value if it holds, and the value if not.
    If,
    /// Double to double, as are `Exp`, `Log` and `Pow`. None of them fails.
    Sqrt,
    Exp,
    Log,
    Pow,
}

impl Call {
    pub fn can_fail(&self) -> bool {
        use Function::*;
        match self.function {
            Add | Subtract | Multiply | Divide | Remainder | Negate | Abs => self.ty.is_integer(),
            Cast => self.arguments.iter().any(|argument| argument.ty() > self.ty && self.ty != Type::Bool),
            _ => false,
        }
    }
}
