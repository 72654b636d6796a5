//! Optional values, which front ends take apart and put together so that no operator meets a null.

use super::{Expr, Function, Op, Plan, Select, Step};
use crate::storage::{Type, Value};

impl Expr {
    /// The lack of a value of type `ty`.
    pub fn null(ty: &Type) -> Self {
        Self::Constant(Value::Null(ty.required().clone()))
    }

    /// The condition that this value is not null.
    pub fn is_present(&self) -> Self {
        match self.as_guarded() {
            Some([condition, _]) => condition.clone(),
            None if !self.ty().is_optional() => Self::Constant(true.into()),
            None => Self::condition(Function::IsPresent, [self.clone()]),
        }
    }

    /// The condition that this value is null.
    pub fn is_null(&self) -> Self {
        Self::condition(Function::Not, [self.is_present()])
    }

    /// The same value in an optional type.
    pub fn wrapped(self) -> Self {
        let ty = self.ty();
        if ty.is_optional() { self } else { Self::call(Function::List, vec![self], ty.optional(), None) }
    }

    /// The value that [`wrapped`](Self::wrapped) made this one from, if it did.
    pub fn as_wrapped(&self) -> Option<&Self> {
        match self.as_call()? {
            (Function::List, [value]) if self.ty().is_optional() => Some(value),
            _ => None,
        }
    }

    /// The same value in a type that is not optional. Where this is null it means nothing, and may even fail.
    pub fn unwrapped(&self) -> Self {
        match (self.as_wrapped().or(self.as_guarded().map(|[_, value]| value)), self.ty()) {
            (Some(value), _) => value.clone(),
            (_, Type::Optional(ty)) => {
                Self::call(Function::Unwrap, vec![self.clone()], Type::clone(&ty), None)
            }
            _ => self.clone(),
        }
    }

    /// Widens to `ty`, and stays optional if it is.
    pub fn cast_values(self, ty: &Type) -> Self {
        if self.ty().is_optional() { self.cast(&ty.clone().optional(), None) } else { self.cast(ty, None) }
    }

    /// The conditions under which none of `values` is null.
    pub fn presence<'a>(values: impl IntoIterator<Item = &'a Self>) -> impl Iterator<Item = Self> {
        values
            .into_iter()
            .filter(|it| it.ty().is_optional() && it.as_wrapped().is_none())
            .map(Self::is_present)
    }

    /// Null where one of `operands` is, and elsewhere this value, which is computed only there.
    pub fn unless_null(self, operands: &[Self]) -> Self {
        Self::all(Self::presence(operands)).into_iter().fold(self, Self::only_if)
    }

    /// This value where `condition` holds, and elsewhere null.
    pub fn only_if(self, condition: Self) -> Self {
        let ty = self.ty().optional();
        Self::call(Function::If, vec![condition, self.wrapped(), Self::null(&ty)], ty, None)
    }

    /// The condition and the value of what [`only_if`](Self::only_if) made.
    fn as_guarded(&self) -> Option<[&Self; 2]> {
        match self.as_call()? {
            (Function::If, [condition, value, Self::Constant(Value::Null(_))]) => {
                Some([condition, value.as_wrapped()?])
            }
            _ => None,
        }
    }
}

impl Plan {
    /// The rows that have a value in each of `columns`, which are then not optional.
    pub fn without_nulls(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        let (mut output, mut steps) = (self.columns(), Vec::new());
        for column in columns.into_iter().filter(|&column| self.schema[column].is_optional()) {
            steps.push(Step::Filter(output[column].is_present()));
            output[column] = output[column].unwrapped();
        }
        if steps.is_empty() {
            return self.clone();
        }
        Self::select(Select::over(&self.schema, steps, output), vec![self.clone()])
    }

    /// The same rows, in which `column` is not optional. A null in it fails the run with `message`.
    pub fn refusing_nulls(&self, column: usize, message: &str) -> Self {
        let check = Op::Check { condition: self.column(column).is_present(), message: message.into() };
        let checked =
            Self::new(check, vec![self.clone()], self.schema.clone()).with_origin(self.origin.clone());
        checked.without_nulls([column])
    }
}
