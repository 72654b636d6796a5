//! A chain of multiplications and divisions, taken apart so that its factors can be regrouped.

use super::{Expr, Function};

/// [`Function::Multiply`] or [`Function::Divide`], and by what.
pub(crate) type Factor<'a> = (Function, &'a Expr);

impl Expr {
    /// In the written order. An expression that is no product is its only one.
    pub fn factors(&self) -> Vec<Factor<'_>> {
        match self.as_call() {
            Some((Function::Multiply, [left, right])) => [left.factors(), right.factors()].concat(),
            Some((Function::Divide, [left, right])) => {
                [left.factors(), vec![(Function::Divide, right)]].concat()
            }
            _ => vec![(Function::Multiply, self)],
        }
    }

    pub fn times(self, factors: &[Factor]) -> Self {
        let ty = self.ty();
        factors.iter().fold(self, |product, (function, factor)| {
            Self::call(function.clone(), vec![product, (*factor).clone()], ty.clone(), None)
        })
    }
}
