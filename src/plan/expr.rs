//! Typed scalar expressions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Function;
use crate::error::Span;
use crate::storage::{Type, Value, sorted_set};

/// A value computed from one row. Front ends insert every conversion as a [`Function::Cast`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Expr {
    /// A variable of the operator that holds the expression.
    Variable(usize, Type),
    Constant(Value),
    /// Replaced by a constant just before evaluation, so one plan serves all its values.
    Parameter(Arc<str>, Type),
    Call(Arc<Call>),
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Call {
    pub function: Function,
    pub arguments: Vec<Expr>,
    pub ty: Type,
    /// Where a failure is reported. It takes no part in equality.
    pub span: Option<Span>,
    /// The types of the arguments and then of the result, if erasure changed any. They serve only messages.
    pub logical: Option<Arc<[Type]>>,
}

impl Call {
    pub fn with_arguments(&self, arguments: Vec<Expr>) -> Self {
        let Self { function, ty, span, logical, .. } = self;
        Self {
            function: function.clone(),
            arguments,
            ty: ty.clone(),
            span: span.clone(),
            logical: logical.clone(),
        }
    }

    /// A stored value as users know it, if it is that of the argument at `position`.
    pub fn shown(&self, position: usize, stored: Value) -> Value {
        self.logical.iter().filter_map(|types| types.get(position)).fold(stored, Value::typed)
    }

    /// The type of the result, as users know it.
    pub fn shown_type(&self) -> &Type {
        self.logical.as_ref().and_then(|types| types.last()).unwrap_or(&self.ty)
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        (&self.function, &self.arguments, &self.ty) == (&other.function, &other.arguments, &other.ty)
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.function, &self.arguments, &self.ty).hash(state);
    }
}

impl Expr {
    pub fn call(function: Function, arguments: Vec<Self>, ty: Type, span: Option<Span>) -> Self {
        Self::Call(Arc::new(Call { function, arguments, ty, span, logical: None }))
    }

    /// A call that gives a truth value.
    pub fn condition(function: Function, operands: impl Into<Vec<Self>>) -> Self {
        Self::call(function, operands.into(), Type::Bool, None)
    }

    /// The condition that a float is not NaN.
    pub fn is_ordered(&self) -> Self {
        Self::condition(Function::LessOrEqual, [self.clone(), self.clone()])
    }

    /// A placeholder for a value that is never read: zero, false or empty.
    pub fn blank(ty: &Type) -> Self {
        Self::Constant(Value::blank(ty))
    }

    /// The conditions in order, each guarding the next. `None` if there is none.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        conditions.into_iter().reduce(|left, right| Self::condition(Function::And, [left, right]))
    }

    /// Converts a number, a list of them, or a time. `span` is where a value that does not fit is reported.
    pub fn cast(self, ty: &Type, span: Option<&Span>) -> Self {
        match (&self, self.as_call()) {
            _ if self.ty() == *ty => self,
            (Self::Constant(value), _)
                if value.ty().widens_to(ty)
                    && let Some(wider) = value.converted(ty) =>
            {
                Self::Constant(wider)
            }
            // Casting back after an exact cast gives the original value.
            (_, Some((Function::CastExactly, [original]))) if original.ty() == *ty => original.clone(),
            _ => Self::call(Function::Cast, vec![self], ty.clone(), span.cloned()),
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Variable(_, ty) | Self::Parameter(_, ty) => ty.clone(),
            Self::Constant(value) => value.ty(),
            Self::Call(call) => call.ty.clone(),
        }
    }

    pub fn as_variable(&self) -> Option<usize> {
        if let Self::Variable(variable, _) = self { Some(*variable) } else { None }
    }

    pub fn as_call(&self) -> Option<(&Function, &[Self])> {
        if let Self::Call(call) = self { Some((&call.function, &call.arguments)) } else { None }
    }

    /// The operands of a chain of calls of `function`, in order. Any other expression is its only one.
    pub fn operands_of(&self, function: &Function) -> Vec<&Self> {
        let (mut operands, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            match expr.as_call() {
                Some((called, parts)) if called == function => pending.extend(parts.iter().rev()),
                _ => operands.push(expr),
            }
        }
        operands
    }

    /// Visits this expression and all inside it, outermost first.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        if let Self::Call(call) = self {
            call.arguments.iter().for_each(|argument| argument.walk(visit));
        }
    }

    /// Whether this expression or one inside it passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || self.as_call().is_some_and(|(_, arguments)| arguments.iter().any(|it| it.contains(test)))
    }

    /// The number of calls and leaves.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }

    /// The variables read, ascending and without repeats.
    pub fn variables(&self) -> Vec<usize> {
        let mut variables = Vec::new();
        self.walk(&mut |expr| variables.extend(expr.as_variable()));
        sorted_set(variables)
    }

    /// Replaces each outermost subexpression for which `replacement` has an answer.
    pub fn replace(&self, replacement: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        match (replacement(self), self) {
            (Some(replaced), _) => replaced,
            (None, Self::Call(call)) => {
                let arguments = call.arguments.iter().map(|argument| argument.replace(replacement)).collect();
                Self::Call(call.with_arguments(arguments).into())
            }
            (None, leaf) => leaf.clone(),
        }
    }

    pub fn renumber(&self, renumbered: impl Fn(usize) -> usize) -> Self {
        self.replace(&mut |expr| Some(Self::Variable(renumbered(expr.as_variable()?), expr.ty())))
    }

    /// Whether some row could make this an error, so that it may not run ahead of its guards.
    pub fn can_fail(&self) -> bool {
        self.contains(&|expr| matches!(expr, Self::Call(call) if call.can_fail()))
    }
}
