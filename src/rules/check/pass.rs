//! Pass numbers, and when two are sure to be the same.

use std::sync::Arc;

use super::Conjunction;
use crate::rules::program::{CounterId, Names};
use crate::rules::syntax::ast::{Expr, Form};
use crate::syntax::Operands;

#[derive(Clone)]
pub(in crate::rules) struct Pass {
    pub key: PassKey,
    /// One row that holds the number.
    pub number: Arc<Conjunction>,
}

/// A pass number as a symbolic base plus a constant. Two with one base are equal exactly if their offsets
/// are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::rules) struct PassKey {
    pub base: Base,
    pub offset: i128,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::rules) enum Base {
    Zero,
    /// By its id, since several loops may share a name.
    Counter(CounterId),
    /// Any other constant, parameter or operation, and its operands.
    Other(String, Vec<Base>),
}

impl PassKey {
    pub fn of(number: &Expr, names: &Names) -> Self {
        let (base, offset) = number.split_offset();
        Self { base: base.map_or(Base::Zero, |base| Base::of(base, names)), offset }
    }
}

impl Base {
    fn of(expr: &Expr, names: &Names) -> Self {
        let label = match &expr.form {
            Form::Dollar(name) if let Some(&counter) = names.counters.get(name) => {
                return Self::Counter(counter);
            }
            Form::Dollar(name) | Form::Variable(name) => name.to_string(),
            Form::Call(name, _) | Form::Field(_, name) => format!("{}()", name.text),
            Form::Constant(value) => format!("{value:?}"),
            Form::Cast(ty, _) => format!("({ty})"),
            Form::Arithmetic(function, _) | Form::Logic(function, _) => format!("{function:?}"),
            Form::Wildcard | Form::Null | Form::Subquery(_) | Form::Blank(..) => "_".into(),
        };
        Self::Other(label, expr.form.operands().iter().map(|operand| Self::of(operand, names)).collect())
    }

    /// Whether it depends on any of the counters that `is_meant` picks.
    pub fn reads(&self, is_meant: impl Fn(CounterId) -> bool + Copy) -> bool {
        match self {
            Self::Zero => false,
            Self::Counter(own) => is_meant(*own),
            Self::Other(_, operands) => operands.iter().any(|operand| operand.reads(is_meant)),
        }
    }
}
