//! The part of an edge's term that has to wait for the value of its source.

use std::ops::Range;

use crate::cpu::monoid::numbers;
use crate::cpu::selection::Selection;
use crate::error::Result;
use crate::kernel::sum::overflow;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function};
use crate::storage::{Column, Number, Type};

pub(super) struct Formula {
    /// The largest parts of the term that do not read that value.
    pub operands: Vec<Expr>,
    /// Of the value, as variable 0, and then the operands.
    filter: Option<Expr>,
    value: Expr,
    /// If the term is a chain of plain arithmetic, which needs no evaluator and so no allocation.
    links: Option<Vec<Link>>,
}

struct Link {
    function: Function,
    operand: usize,
    operand_is_first: bool,
}

impl Formula {
    /// All the conditions of `term` read the value.
    pub fn of(term: &EdgeTerm) -> Option<Self> {
        let waits = |expr: &Expr| expr.variables().into_iter().any(|at| term.inputs[at] == EdgeInput::State);
        let mut operands = Vec::new();
        let mut rewritten = |expr: &Expr| {
            expr.replace(&mut |part| match waits(part) {
                true => part.as_variable().map(|_| Expr::Variable(0, part.ty())),
                false => {
                    operands.push(part.clone());
                    Some(Expr::Variable(operands.len(), part.ty()))
                }
            })
        };
        let (filter, value) = (term.filter.as_ref().map(&mut rewritten), rewritten(term.value.as_ref()?));
        let links = links(&value).filter(|_| filter.is_none());
        Some(Self { operands, filter, value, links })
    }

    pub fn ty(&self) -> Type {
        self.value.ty()
    }

    /// Turns the values of some edges' sources into their terms, and gives those of `passed` that still pass.
    /// The edges are at `span` in the `operands`.
    #[inline(always)]
    pub fn apply<T: Arithmetic>(
        &self,
        values: &mut [T],
        passed: Selection,
        operands: &[Column],
        span: Range<usize>,
    ) -> Result<Selection> {
        let (Some(links), Selection::All) = (&self.links, &passed) else {
            return self.evaluate(values, passed, operands, span);
        };
        for Link { function, operand, operand_is_first } in links {
            let operands = T::items(&operands[*operand]).map_or(&[][..], |all| &all[span.clone()]);
            let failed = match (function, operand_is_first) {
                (Function::Add, _) => update(values, operands, T::plus),
                (Function::Multiply, _) => update(values, operands, T::times),
                (Function::Subtract, false) => update(values, operands, T::minus),
                (Function::Subtract, true) => update(values, operands, |a, b| b.minus(a)),
                (_, false) => update(values, operands, T::over),
                (_, true) => update(values, operands, |a, b| b.over(a)),
            };
            if failed {
                return Err(overflow::<T>());
            }
        }
        Ok(passed)
    }

    fn evaluate<T: Number>(
        &self,
        values: &mut [T],
        mut passed: Selection,
        operands: &[Column],
        span: Range<usize>,
    ) -> Result<Selection> {
        let operands = operands.iter().map(|operand| operand.slice(span.clone()));
        let variables = Vec::from_iter([T::column(values.to_vec())].into_iter().chain(operands));
        if let Some(filter) = &self.filter {
            passed = passed.filter(filter, &variables, span.len())?;
        }
        if let Some(terms) = passed.evaluate(&self.value, &variables, span.len())? {
            values.copy_from_slice(&numbers(&terms)?);
        }
        Ok(passed)
    }
}

/// The operations that variable 0 goes through, in order.
fn links(value: &Expr) -> Option<Vec<Link>> {
    use Function::*;
    let (function, inner, operand, operand_is_first) = match value.as_call() {
        None => return (value.as_variable() == Some(0)).then(Vec::new),
        Some((function, [inner, Expr::Variable(operand @ 1.., _)])) => (function, inner, operand, false),
        Some((function, [Expr::Variable(operand @ 1.., _), inner])) => (function, inner, operand, true),
        _ => return None,
    };
    let mut links = links(inner).filter(|_| matches!(function, Add | Subtract | Multiply | Divide))?;
    links.push(Link { function: function.clone(), operand: operand - 1, operand_is_first });
    Some(links)
}

/// Whether any operation failed.
#[inline(always)]
fn update<T: Number>(values: &mut [T], operands: &[T], operation: impl Fn(T, T) -> Option<T>) -> bool {
    values.iter_mut().zip(operands).fold(false, |failed, (value, &operand)| {
        let result = operation(*value, operand);
        *value = result.unwrap_or_default();
        failed | result.is_none()
    })
}

/// `None` where the evaluator would fail.
pub(super) trait Arithmetic: Number {
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    fn over(self, other: Self) -> Option<Self>;
}

macro_rules! arithmetic {
    ($($name:ident: $checked:ident $operator:tt),+) => {
        impl Arithmetic for i32 { $(fn $name(self, other: Self) -> Option<Self> { self.$checked(other) })+ }
        impl Arithmetic for i64 { $(fn $name(self, other: Self) -> Option<Self> { self.$checked(other) })+ }
        impl Arithmetic for f32 { $(fn $name(self, other: Self) -> Option<Self> { Some(self $operator other) })+ }
        impl Arithmetic for f64 { $(fn $name(self, other: Self) -> Option<Self> { Some(self $operator other) })+ }
    };
}

arithmetic!(plus: checked_add +, minus: checked_sub -, times: checked_mul *, over: checked_div /);
